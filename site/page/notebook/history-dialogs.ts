// The dialogs for earlier versions and for an updated starter.
import type { WorkStore } from "../storage/store.ts";
import type { Version } from "../storage/versions.ts";
import { choiceDialog, openDialog } from "../ui/dialog.ts";
import { showDifference } from "../ui/diff.ts";
import { button, disclosure, el } from "../ui/dom.ts";
import { lab } from "../ui/page-data.ts";
import { language, t } from "../ui/text.ts";
import { currentCode, replaceCode } from "./draft.ts";
import { mergeText } from "./merge-text.ts";

const REASONS: Record<Version["reason"], string> = {
  edit: t("version_edit"),
  run: t("version_run"),
  replaced: t("version_replaced"),
  tab: t("version_tab"),
  import: t("version_import"),
  unreadable: t("version_unreadable"),
};

export function showVersions(store: WorkStore): void {
  const clock = new Intl.DateTimeFormat(language, {
    dateStyle: "medium",
    timeStyle: "medium",
    numberingSystem: "latn",
  });
  const entries = store.versions.map(({ at, reason, code }) => {
    const badge = el("span", { class: "badge" }, REASONS[reason]);
    const entry = disclosure(el("span", {}, clock.format(at), " ", badge));
    const restore = button("primary", () => {
      dialog.close();
      replaceCode(store, code, t("version_restored"));
    }, t("version_restore"));
    const body = () => el("div", {}, showDifference(currentCode(store), code), restore);
    entry.addEventListener("toggle", () => entry.append(body()), { once: true });
    return entry;
  });
  const content = entries.length ? entries : [el("p", {}, t("versions_empty"))];
  const dialog = openDialog(t("versions"), ...content);
}

export async function showNewStarter(store: WorkStore): Promise<void> {
  const code = store.work.code!;
  const merged = mergeText(store.work.starter, code, lab.starter);
  const updated = merged ?? lab.starter;
  const [take, keep] = [t("starter_take"), t("starter_keep")];
  const help = el("p", {}, merged === null ? t("starter_clashes") : t("starter_merges"));
  const difference = showDifference(code, updated);
  const choice = await choiceDialog(t("starter_title"), [take, keep], help, difference);
  if (choice === take) replaceCode(store, updated, t("starter_taken"), lab.starter);
  if (choice === keep) store.update({ starter: lab.starter });
}
