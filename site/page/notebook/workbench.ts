// Run, Check and Stop for the learner's own program.
import type { Report } from "../../host/protocol.ts";
import { Hints } from "../lesson/goals-and-hints.ts";
import type { GoTo } from "../python/output.ts";
import type { Python } from "../python/python.ts";
import { Runner } from "../python/runner.ts";
import type { WorkStore } from "../storage/store.ts";
import { byId, onClick } from "../ui/dom.ts";
import type { Editor } from "../ui/editor.ts";
import { openCodeEditor } from "./draft.ts";
import { showAdvice, showReport } from "./results.ts";
import { isPassed, needsWork, rounded } from "./score.ts";
import { Tutor } from "./tutor.ts";

export function openWorkbench(python: Python, store: WorkStore): Editor {
  const editor = openCodeEditor(store, run);
  const runner = new Runner(python, editor, byId("output"));
  const tutor = new Tutor(editor, new Hints(store));
  let checking: string | undefined;
  let checked: string | undefined;
  let shown: Report | undefined;
  const goTo: GoTo = ({ line }) => editor.goTo(line);
  const showStaleness = () => byId("stale").hidden = (checked ?? editor.code) === editor.code;

  function run(): void {
    store.saveVersion("run");
    runner.start();
    bringIntoView(byId("output").parentElement!);
  }

  async function check(): Promise<void> {
    const { code } = editor;
    if (checking === code) return;
    checking = code;
    store.saveVersion("run");
    byId("results").setAttribute("aria-busy", "true");
    try {
      const report = await python.check(code);
      checked = code;
      runner.view.clear();
      for (const output of report.output) runner.view.add(output);
      runner.conclude(report.error, code);
      const atFault = report.checks.find((check) => needsWork(check) && check.location);
      if (atFault && !report.error && code === editor.code) editor.mark(atFault.location!.line);
      shown = report;
      showReport(report, goTo);
      showStaleness();
      tutor.observe({ code, error: report.error, report });
      record(store, report);
      bringIntoView(byId("results"));
      advise(report);
    } catch (cause) {
      runner.fail(cause);
    } finally {
      if (checking === code) {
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

  runner.onResult = (error, code) => tutor.observe({ code, error });
  store.subscribe(showStaleness);
  onClick("run", run);
  onClick("check", check);
  onClick("stop", () => python.stop());
  onClick("enlarge", () => {
    byId("enlarge").ariaPressed = String(byId("enlarge").ariaPressed === "false");
  });
  return editor;
}

function record(store: WorkStore, { score, max_score, checks }: Report): void {
  if (score === null) return;
  const now = { score: rounded(score), max: rounded(max_score) };
  const { best } = store.work;
  store.update({
    passed: checks.filter(isPassed).map(({ id }) => id),
    best: best && best.max === now.max && best.score > now.score ? best : now,
  });
}

function bringIntoView(panel: HTMLElement): void {
  const panels = byId("panels");
  const sideBySide = getComputedStyle(panels).overflowY === "auto";
  if (sideBySide) panels.scrollTop = panel.offsetTop;
  // In one column, leave the page alone if the learner has gone back to typing or reading.
  else if (document.activeElement?.closest(".toolbar")) panel.scrollIntoView({ block: "nearest" });
}
