// The notebook: one editor that holds the whole program, with a frame around each cell.
import { EditorView, tooltips } from "@codemirror/view";
import { Stopped } from "../../host/interpreter.ts";
import type { CellLine, CellReply, Location, Output } from "../../host/protocol.ts";
import { DEFAULT_ENTRY, type MethodReply, type ProgramError } from "../../host/protocol.ts";
import { type GoTo, lineButton } from "../python/output.ts";
import type { Python } from "../python/python.ts";
import { announce, byId, icon, onClick, setChildren } from "../ui/dom.ts";
import type { Editor } from "../ui/editor.ts";
import { language, rich, t } from "../ui/text.ts";
import { keepMarks } from "./cells/cell-edits.ts";
import { CellControls } from "./cells/cell-controls.ts";
import { type Cell, cellAt, cellField, cellsOf } from "./cells/cell-field.ts";
import { cellHistory } from "./cells/cell-history.ts";
import { type Activity, CellView } from "./cells/cell-view.ts";
import { bodyStart, CODE_MARK, hasCode, sourceOf } from "./cells/cells.ts";
import { composition } from "./cells/composition.ts";
import { Frames } from "./cells/frames.ts";
import { markScrolling } from "./cells/pointer.ts";
import { returnFocusFrom } from "./focus.ts";
import { Batch } from "./running/batch.ts";
import { leakLines, LiveMethod, markLeaks } from "./running/live-method.ts";
import {
  Session,
  type SessionListener,
  type Snapshot,
  sourceFor,
  type Task,
} from "./running/session.ts";
import { textCells } from "./cells/text-cells.ts";
import { Variables } from "./running/variables.ts";

const duration = new Intl.NumberFormat(language, {
  style: "unit",
  unit: "second",
  unitDisplay: "short",
  maximumSignificantDigits: 2,
  numberingSystem: "latn",
});

/** Sends "change" when its cells or their states may have changed. */
export class Notebook extends EventTarget implements SessionListener {
  readonly session: Session;
  onRun = () => {};
  onResult = (_error: ProgramError | null, _code: string) => {};
  readonly #view: EditorView;
  readonly #views = new Map<number, CellView>();
  /** Each cell as it was when it last ran. */
  readonly #ran = new Map<number, Cell>();
  readonly #frames: Frames;
  readonly #controls: CellControls;
  readonly #method: LiveMethod;
  readonly #variables = new Variables();
  readonly #batch = new Batch();
  #markedLeaks = "";
  #lastFailure?: { view: CellView; code: string };

  constructor(
    private readonly editor: Editor,
    private readonly python: Python,
    private readonly goTo: GoTo,
  ) {
    super();
    const view = this.#view = editor.view;
    this.session = new Session(python, this);
    this.#method = new LiveMethod(
      (place) => this.#locateUnchanged(place),
      ({ cell, offset }) => this.#lineAsRun(cell, offset),
      goTo,
    );
    this.#frames = new Frames(view, byId("output"), (id) => this.viewOf(id));
    const focusBar = () => this.viewOf(cellAt(view.state).id).bar.focus({ preventScroll: true });
    this.#controls = new CellControls(view, {
      runCell: () => this.#run(cellAt(view.state)),
      runAll: () => byId("run").click(),
      focusBar,
    });
    const toolbarEnd = () => Math.max(byId("workbench-head").getBoundingClientRect().bottom, 0);
    editor.extend([
      cellField,
      cellHistory,
      // The later filter runs first, so what it moves into a text cell becomes a comment.
      textCells,
      keepMarks,
      composition,
      leakLines,
      this.#controls.keys,
      this.#frames.extension,
      // On a phone the toolbar stays over the top of the page.
      EditorView.scrollMargins.of(({ scrollDOM }) => (
        {
          top: Math.max(toolbarEnd() - Math.max(scrollDOM.getBoundingClientRect().top, 0), 0),
          bottom: 56,
        }
      )),
      tooltips({
        tooltipSpace: () => ({
          top: toolbarEnd(),
          left: 0,
          right: innerWidth,
          bottom: innerHeight,
        }),
      }),
      EditorView.updateListener.of(({ docChanged, state, startState }) => {
        const hasMoved = startState.field(cellField, false) && cellAt(startState) !== cellAt(state);
        if (docChanged) this.#forgetDeleted();
        if (docChanged || hasMoved) this.changed();
      }),
    ]);
    byId("workbench").addEventListener("keydown", (event) => this.#controls.onKey(event));
    returnFocusFrom(byId("run").parentElement!, focusBar);
    onClick("update", () => this.#update());
    python.addEventListener("reset", () => this.#variables.show([]));
    python.addEventListener("change", () => this.changed());
    this.changed();
    this.#frames.measure();
  }

  get cells(): Cell[] {
    return cellsOf(this.#view.state);
  }

  snapshot(): Snapshot {
    return { code: this.editor.code, cells: this.cells };
  }

  viewOf(id: number): CellView {
    const cell = () => this.cells.find((each) => each.id === id)!;
    if (!this.#views.has(id)) {
      const select = () => {
        if (cellAt(this.#view.state).id === id) return;
        this.#view.dispatch({ selection: { anchor: bodyStart(cell()) } });
      };
      const play = () => this.#activity(id) === "idle" ? this.#run(cell()) : this.session.stop();
      const update = () => this.#update(id);
      this.#views.set(id, new CellView({ select, play, update, goTo: this.goTo }));
    }
    return this.#views.get(id)!;
  }

  cleared(): void {
    this.#batch.release();
    for (const view of this.#views.values()) view.clear();
    this.#ran.clear();
    this.#variables.clear();
    this.#method.clear();
    this.editor.mark(null);
  }

  began({ cell }: Task): void {
    this.#batch.add(() => {
      const view = this.viewOf(cell.id);
      // The cells below keep their place until the new output is there.
      view.foot.style.minHeight = `${view.foot.offsetHeight}px`;
      if (view.result?.error) this.editor.mark(null);
      view.clear();
      this.#ran.delete(cell.id);
    });
  }

  output({ cell }: Task, output: Output): void {
    this.#batch.add(() => {
      this.viewOf(cell.id).output.add(output);
      this.#frames.measureSoon();
    });
  }

  asked(task: Task, prompt: string, answer: (text: string) => void): void {
    const { output, foot } = this.#finish(task);
    output.ask(prompt, (text) => (this.#view.focus(), answer(text)));
    this.#frames.reveal(foot);
  }

  ended(task: Task, reply: CellReply, seconds: number): void {
    const view = this.#finish(task);
    const { error, interrupted_at: at, outcome, prompt } = reply;
    const locate = (location: Location) => this.locate(task.cells, location);
    const isStopped = outcome === "interrupted" || prompt !== null;
    const took = duration.format(Math.max(seconds, 0.01));
    view.result = { text: isStopped ? t("stopped") : error?.kind ?? took, error, isStopped };
    this.#ran.set(task.cell.id, task.cell);
    if (error) view.showError(error, locate);
    if (isStopped) {
      const line = at && rich("stopped_at", { line: lineButton(locate(at), this.goTo) });
      view.output.note(t("stopped"), " ", line, " ", t("stopped_kept"));
    }
    view.output.files(reply.written);
    requestAnimationFrame(() => markScrolling(view.foot)); // Its height may be as before.
    this.#variables.observe(reply);
  }

  failed(task: Task, cause: unknown, lostVariables: boolean): void {
    const view = this.#finish(task);
    view.output.fail(cause);
    if (lostVariables && cause instanceof Stopped) view.output.note(t("stopped_lost"));
    if (cause instanceof Stopped) view.result = { text: t("stopped"), isStopped: true };
  }

  drained(tasks: Task[]): void {
    const views = tasks.map(({ cell }) => this.viewOf(cell.id));
    const failed = views.find(({ result }) => result?.error);
    const error = failed?.result?.error ?? null;
    const { code, isOfRun } = tasks.at(-1)!;
    const printing = views.filter(({ output }) => output.log.hasChildNodes());
    if (isOfRun && !printing.length) views.at(-1)!.output.note(t("output_none"));
    // Shift+Enter may have added an empty cell.
    const isUntouched = [code, `${code}\n${CODE_MARK}\n`].includes(this.editor.code);
    this.#lastFailure = failed ? { view: failed, code } : this.#lastFailure;
    // An error that is still on show stays the one to ask the tutor about.
    const { view, code: then = code } = this.#lastFailure ?? {};
    const standing = view?.box.isConnected ? view.result?.error ?? null : null;
    const ran = standing ? then : code;
    this.onResult(standing, ran === code && isUntouched ? this.editor.code : ran);
    announce(error ? t("results_error", { error: error.kind }) : t("cell_done"));
    const place = error?.slip ?? error?.location;
    if (isUntouched && place?.file === DEFAULT_ENTRY) this.editor.mark(place.line);
    // The learner may have gone back to typing or reading.
    if (!isUntouched || !byId("workbench").contains(document.activeElement)) return;
    const active = printing.find(({ box }) => box.matches(".active"));
    const { foot } = failed ?? active ?? printing.at(-1) ?? views.at(-1)!;
    this.#frames.reveal(foot);
  }

  method(advice: MethodReply): void {
    this.#method.observe(advice);
    this.changed();
  }

  changed(): void {
    this.#batch.add(this.#showCells);
  }

  readonly #showCells = () => {
    const { cells, session: { ledger } } = this;
    const stale = ledger.stale(cells.map(sourceFor));
    const active = cellAt(this.#view.state);
    let isAnyUnrun = false;
    for (const [index, cell] of cells.entries()) {
      const view = this.viewOf(cell.id);
      view.show({
        cell,
        number: index + 1,
        isActive: cell === active,
        activity: this.#activity(cell.id),
        staleness: stale.get(cell.id),
        lacksCellsAbove: isAnyUnrun && view.result?.error?.kind === "NameError",
      });
      isAnyUnrun ||= hasCode(cell) && !ledger.hasRun(cell.id);
      const { key, rows } = this.#method.adviceFor(cell.id);
      if (view.advice.dataset.key !== key) setChildren(view.advice, ...rows()).dataset.key = key;
    }
    const { bar } = this.viewOf(active.id);
    if (this.#controls.tools.parentNode !== bar) bar.append(this.#controls.tools);
    const [update, label] = [byId("update"), t("stale_count", { count: stale.size })];
    if (update.textContent !== label) setChildren(update, icon("play"), label).hidden = !stale.size;
    this.dispatchEvent(new Event("change"));
    this.#frames.measureSoon();
    queueMicrotask(() => this.#markLeaks());
  };

  #markLeaks(): void {
    const { leaks } = this.#method;
    if (String(leaks) === this.#markedLeaks) return;
    this.#markedLeaks = String(leaks);
    this.#view.dispatch({ effects: markLeaks.of(leaks) });
  }

  #run(cell: Cell): void {
    if (cell.isText || (!hasCode(cell) && !this.viewOf(cell.id).result)) return;
    this.onRun();
    this.#batch.hold();
    this.session.runCell(cell);
  }

  #update(last?: number): void {
    this.onRun();
    // The button that was pressed is about to go.
    this.viewOf(last ?? cellAt(this.#view.state).id).bar.focus({ preventScroll: true });
    this.session.update(last);
  }

  #activity(id: number): Activity {
    const { running, asking } = this.session;
    if (running?.cell.id === id) return this.python.ready ? "running" : "loading";
    return asking?.cell.id === id ? "asking" : this.session.isQueued(id) ? "queued" : "idle";
  }

  #finish({ cell }: Task): CellView {
    this.#batch.release();
    const view = this.viewOf(cell.id);
    view.foot.style.minHeight = "";
    view.output.log.querySelector(".input")?.remove();
    return view;
  }

  /** Where a place in an earlier state of the notebook is now. */
  locate(cells: Cell[], location: Location): Location {
    const then = location.file === DEFAULT_ENTRY ? cells[location.cell] : undefined;
    return then && this.#follow(then, location.line - then.line) || location;
  }

  #locateUnchanged({ cell, offset }: CellLine): Location | undefined {
    const then = this.#ran.get(cell);
    const now = this.cells.find(({ id }) => id === cell);
    if (then && now && sourceOf(then) === sourceOf(now)) return this.#follow(then, offset);
  }

  #lineAsRun(cell: number, offset: number): string {
    const { mark, body = "" } = this.#ran.get(cell) ?? {};
    return body.split("\n")[offset - Number(Boolean(mark))]?.trim() ?? "";
  }

  #follow(then: Cell, offset: number): Location | undefined {
    const cell = this.cells.findIndex(({ id }) => id === then.id);
    const now = this.cells[cell];
    const marks = Number(Boolean(now?.mark)) - Number(Boolean(then.mark));
    return now && { file: DEFAULT_ENTRY, cell, line: now.line + offset + marks };
  }

  #forgetDeleted(): void {
    const { present, gone } = this.#view.state.field(cellField);
    const known = new Set([...present, ...gone].map(({ id }) => id));
    for (const id of this.#views.keys()) {
      if (!known.has(id)) [this.#views, this.#ran].forEach((map) => map.delete(id));
    }
  }
}
