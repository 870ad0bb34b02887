import { openDialog } from "../ui/dialog.ts";
import { button, type Child, el } from "../ui/dom.ts";
import { t } from "../ui/text.ts";

/** Resolves to whether the learner pressed the button named `action`. */
export function ask(title: string, action: string, ...paragraphs: Child[]): Promise<boolean> {
  const dialog = openDialog(
    title,
    ...paragraphs.map((text) => text && el("p", {}, text)),
    el(
      "p",
      { class: "buttons" },
      button("primary", () => dialog.close("yes"), action),
      button("", () => dialog.close(), t("cancel")),
    ),
  );
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => resolve(dialog.returnValue === "yes"));
  });
}
