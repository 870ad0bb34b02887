// The dialogs for earlier versions and for an updated starter.
import { merge, showDifference } from "../ui/diff.ts";
import { lab } from "../ui/page-data.ts";
import { openDialog } from "../ui/dialog.ts";
import { button, el, icon } from "../ui/dom.ts";
import { currentCode, replaceCode } from "./draft.ts";
import type { WorkStore } from "../storage/store.ts";
import { language, t } from "../ui/text.ts";
import type { Version } from "../storage/work.ts";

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
    const label = el(
      "span",
      {},
      clock.format(at),
      " ",
      el("span", { class: "badge" }, REASONS[reason]),
    );
    const entry = el("details", { class: "disclosure" }, el("summary", {}, label, icon("down")));
    const restore = () => {
      dialog.close();
      replaceCode(store, code, t("version_restored"));
    };
    entry.addEventListener("toggle", () =>
      entry.append(el(
        "div",
        {},
        showDifference(currentCode(store), code),
        button("primary", restore, t("version_restore")),
      )), { once: true });
    return entry;
  });
  const content = entries.length ? entries : [el("p", {}, t("versions_empty"))];
  const dialog = openDialog(t("versions"), ...content);
}

export function showNewStarter(store: WorkStore): void {
  const code = store.work.code!;
  const merged = merge(store.work.starter, code, lab.starter);
  const updated = merged ?? lab.starter;
  const take = () => {
    dialog.close();
    replaceCode(store, updated, t("starter_taken"), lab.starter);
  };
  const decline = () => {
    dialog.close();
    store.update({ starter: lab.starter });
  };
  const dialog = openDialog(
    t("starter_title"),
    el("p", {}, merged === null ? t("starter_clashes") : t("starter_merges")),
    showDifference(code, updated),
    el(
      "p",
      { class: "buttons" },
      button("primary", take, t("starter_take")),
      button("", decline, t("starter_keep")),
    ),
  );
}
