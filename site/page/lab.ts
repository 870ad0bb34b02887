// Puts a lab's page together.
import type { Boot } from "./python/boot.ts";
import { lab } from "./ui/page-data.ts";
import { all, byId, closeMenusOnLeave } from "./ui/dom.ts";
import { openExample } from "./lesson/examples.ts";
import { loadExtension } from "./service/load.ts";
import { handInOf, offerFiles, offerHandIn } from "./notebook/file-actions.ts";
import { keepOffline } from "./storage/offline.ts";
import { Python } from "./python/python.ts";
import { keepWrittenAnswers, runQuiz } from "./lesson/questions.ts";
import { offerHistory, watchSaving } from "./notebook/save-status.ts";
import { WorkStore } from "./storage/store.ts";
import { trackGoals } from "./lesson/task.ts";
import { t } from "./ui/text.ts";
import { offerTransfer } from "./storage/export.ts";
import { openWorkbench } from "./notebook/workbench.ts";

const IDLE_MS = 1500;

export function openLab(boot: Boot): void {
  const python = new Python(boot);
  const store = new WorkStore(lab.slug);
  store.watch(lab.starter.repeat(2).padEnd(2000));
  const editor = openWorkbench(python, store);
  const notebook = () => handInOf(store, editor);

  watchSaving(store, notebook);
  offerHistory(store);
  offerFiles(store, editor, notebook);
  offerHandIn(store, notebook);
  offerTransfer((slug) => slug === lab.slug ? store : new WorkStore(slug));
  trackGoals(store);
  runQuiz(store);
  keepWrittenAnswers(store);
  closeMenusOnLeave();
  const examples = all("[data-example]").map((box) => openExample(box, python, store));
  for (const box of all(".prose :is(pre, .table-scroll, .math-block)")) box.tabIndex = 0;

  import("./ui/completion.ts").then(({ assist }) => {
    for (const each of [editor, ...examples]) each.extend(assist((code) => python.complete(code)));
  });
  loadExtension(store, notebook);
  whenIdle(python, async function keep(pauseMs = 10_000) {
    if (await keepOffline()) byId("offline-state").textContent = t("offline_ready");
    else setTimeout(() => keep(2 * pauseMs), pauseMs);
  });
}

/** Wait until Python has loaded and has had nothing to do for a moment. */
function whenIdle(python: Python, action: () => void): void {
  let timer: ReturnType<typeof setTimeout> | undefined;
  function wait(): void {
    clearTimeout(timer);
    if (!python.idle) return;
    timer = setTimeout(() => {
      python.removeEventListener("change", wait);
      action();
    }, IDLE_MS);
  }
  python.addEventListener("change", wait);
  wait();
}
