import { button, type Child, el, icon } from "./dom.ts";
import { t } from "./text.ts";

export function openDialog(title: string, ...content: Child[]): HTMLDialogElement {
  const close = button("quiet", () => dialog.close(), icon("cross"));
  close.setAttribute("aria-label", t("close"));
  const dialog = el(
    "dialog",
    { "aria-label": title },
    el("div", { class: "dialog-head" }, el("h2", {}, title), close),
    ...content,
  );
  dialog.addEventListener("close", () => dialog.remove());
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}
