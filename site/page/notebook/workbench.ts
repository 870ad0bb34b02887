// Run, Check and Stop for the learner's own program.
import { Stopped } from "../../host/interpreter.ts";
import type { Report } from "../../host/protocol.ts";
import { Hints } from "../lesson/goals-and-hints.ts";
import { entryLine, type GoTo, OutputView } from "../python/output.ts";
import type { Python } from "../python/python.ts";
import type { WorkStore } from "../storage/store.ts";
import { byId, onClick } from "../ui/dom.ts";
import type { Editor } from "../ui/editor.ts";
import { notifyWhile } from "../ui/notices.ts";
import { t } from "../ui/text.ts";
import { openEditor } from "./files/draft.ts";
import { openPanel, revealPanel, setUpLayout } from "./layout.ts";
import { Notebook } from "./notebook.ts";
import { showAdvice, showReport } from "./checking/results.ts";
import { isPassed, needsWork, rounded } from "./checking/score.ts";
import { Tutor } from "./checking/tutor.ts";
import { Verdicts } from "./checking/verdicts.ts";

export function openWorkbench(python: Python, store: WorkStore): Editor {
  const editor = openEditor(store, byId("editor"), run);
  const goTo: GoTo = ({ line }) => editor.goTo(line);
  const notebook = new Notebook(editor, python, goTo);
  const verdicts = new Verdicts(notebook, goTo);
  const checkOutput = new OutputView(byId("check-output"), goTo);
  const tutor = new Tutor(editor, new Hints(store), python.helpers);
  let checking: string | undefined;
  let checked: string | undefined;
  let shown: Report | undefined;
  let helpers = JSON.stringify(python.helpers());
  const program = () => helpers + editor.code;
  const showStaleness = () => byId("stale").hidden = (checked ?? program()) === program();

  function run(): void {
    store.saveVersion("run");
    notebook.session.runAfresh();
  }

  async function check(): Promise<void> {
    const { code, cells } = notebook.snapshot();
    if (checking === program()) return;
    const asked = checking = program();
    store.saveVersion("run");
    notebook.session.stopIfEdited();
    byId("results").setAttribute("aria-busy", "true");
    try {
      const report = await python.check(code);
      checked = asked;
      shown = report;
      const isCurrent = asked === program();
      const atFault = report.error ??
        report.checks.find((each) => needsWork(each) && each.location);
      if (isCurrent) editor.mark(entryLine(report.error?.slip ?? atFault?.location));
      checkOutput.clear();
      if (!verdicts.isOnScreen(report)) {
        for (const output of report.output) checkOutput.add(output);
        if (report.error) checkOutput.error(report.error);
      }
      showReport(report, goTo, isCurrent && verdicts.difference(report));
      verdicts.show(report, cells);
      showStaleness();
      tutor.observe({ code, error: report.error, report });
      record(store, report);
      showResults(byId("results"), isCurrent);
      advise(report);
    } catch (cause) {
      checkOutput.clear();
      checkOutput.fail(cause);
      if (!(cause instanceof Stopped) || !shown) showResults(checkOutput.log, asked === program());
    } finally {
      if (checking === asked) {
        checking = undefined;
        byId("results").removeAttribute("aria-busy");
      }
    }
  }

  /** The points are shown first. If the audit is stopped or fails, there is just no advice. */
  async function advise(report: Report): Promise<void> {
    const audited = report.to_audit && await python.audit(report.to_audit).catch(() => null);
    if (audited && shown === report) showAdvice(report, audited, goTo);
  }

  notebook.onRun = () => store.saveVersion("run");
  notebook.onResult = (error, code) => tutor.observe({ code, error });
  store.subscribe(() => {
    const before = helpers;
    helpers = JSON.stringify(python.helpers());
    if (helpers !== before) notebook.session.outdate();
    showStaleness();
  });
  python.addEventListener("change", () => {
    const actions = { [t("check_waits_interrupt")]: () => python.stop(["run"]) };
    notifyWhile(python.checkWaits, { topic: "waiting", text: t("check_waits"), actions });
  });
  setUpLayout();
  onClick("run", run);
  onClick("check", check);
  onClick("stop", () => (notebook.session.stop(), python.stop()));
  return editor;
}

function record(store: WorkStore, { score, max_score, checks }: Report): void {
  if (score === null) return;
  const now = { score: rounded(score), max: rounded(max_score) };
  const { best, failures } = store.work;
  const failed = checks.filter(({ outcome }) => ["failed", "timed_out"].includes(outcome))
    .map(({ id }) => [id, (failures?.[id] ?? 0) + 1]);
  store.update({
    passed: checks.filter(isPassed).map(({ id }) => id),
    failures: failed.length ? Object.fromEntries(failed) : null,
    best: best && best.max === now.max && best.score > now.score ? best : now,
  });
}

function showResults(part: HTMLElement, isUnedited: boolean): void {
  openPanel("results");
  // In one column, leave the page alone if the learner has gone back to typing or reading.
  const isSideBySide = byId("fold").offsetParent !== null;
  const isWaiting = isUnedited && byId("workbench").contains(document.activeElement);
  if (isSideBySide || isWaiting) revealPanel(part);
}
