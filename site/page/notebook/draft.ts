// Ties the learner's editor to the store, so that no change to the code is beyond recall.
import { lab } from "../ui/page-data.ts";
import { byId, type Child } from "../ui/dom.ts";
import { Editor } from "../ui/editor.ts";
import { notify, withdraw } from "../ui/notices.ts";
import type { WorkStore } from "../storage/store.ts";
import { t } from "../ui/text.ts";

const VERSION_EVERY_MS = 120_000;
const LARGE_DELETION = 20;

/** An old starter that was left untouched has nothing of the learner's in it, and gives way. */
export function currentCode({ work: { code, starter } }: WorkStore): string {
  return code === null || code === starter ? lab.starter : code;
}

export function openDraft(store: WorkStore, onRun: () => void): Editor {
  let lastKept = 0;
  const editor = new Editor({
    parent: byId("editor"),
    label: t("your_code"),
    code: currentCode(store),
    onRun,
    onEdit(code, before, deleted) {
      const fresh = before === lab.starter;
      if (!fresh && (deleted >= LARGE_DELETION || Date.now() - lastKept > VERSION_EVERY_MS)) {
        store.keep("edit", before);
        lastKept = Date.now();
      }
      withdraw("file");
      store.update(fresh ? { code, starter: lab.starter } : { code });
    },
  });
  store.subscribe(() => editor.code = currentCode(store));
  return editor;
}

/** Put other code in the editor, keeping the old as a version and offering to undo. */
export function replaceCode(
  store: WorkStore,
  code: string,
  text: Child,
  starter = currentCode(store) === lab.starter ? lab.starter : store.work.starter,
): void {
  const before = { code: store.work.code, starter: store.work.starter };
  store.keep("replaced");
  store.update({ code, starter });
  const undo = () => {
    store.keep("replaced");
    store.update(before);
    withdraw("file");
  };
  notify({ topic: "file", text, actions: { [t("undo")]: undo } });
}
