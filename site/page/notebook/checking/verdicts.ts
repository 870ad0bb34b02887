// Puts a Check's verdicts beside the cells, and says why it may differ from what they show.
import type { CheckResult, Location, Report } from "../../../host/protocol.ts";
import { DEFAULT_ENTRY } from "../../../host/protocol.ts";
import { followLines, type GoTo } from "../../python/output.ts";
import { all, byId, type Child, el, setChildren, words } from "../../ui/dom.ts";
import { rich, t } from "../../ui/text.ts";
import type { Cell } from "../cells/cell-field.ts";
import { hasCode, sourceOf, stepsOf } from "../cells/cells.ts";
import type { Notebook } from "../notebook.ts";
import { verdictList } from "./results.ts";
import { needsWork } from "./score.ts";
import { sourceFor } from "../running/session.ts";

/** The cell of its step, or else the one at fault, or else the one that makes what it is named for. */
function cellOf({ id, location }: CheckResult, cells: Cell[]): Cell | undefined {
  const step = all("#task .steps > li").findIndex(({ dataset }) =>
    words(dataset.checks).includes(id)
  );
  const name = id.match(/^test_(\w+)$/)?.[1];
  const makes = new RegExp(`^(def ${name}\\(|${name} ?=)`, "m");
  return cells.find(({ mark }) => step >= 0 && stepsOf(mark).includes(step + 1)) ??
    (location?.file === DEFAULT_ENTRY ? cells[location.cell] : undefined) ??
    cells.findLast(({ body }) => name && makes.test(body));
}

export class Verdicts {
  /** The cells as they were checked. */
  #cells: Cell[] = [];

  constructor(private readonly notebook: Notebook, private readonly goTo: GoTo) {
    notebook.addEventListener("change", () => {
      const locate = (location: Location) => notebook.locate(this.#cells, location);
      followLines(byId("results"), locate);
      for (const cell of notebook.cells) {
        const { verdicts } = notebook.viewOf(cell.id);
        const then = verdicts.hasChildNodes() && this.#cells.find(({ id }) => id === cell.id);
        verdicts.classList.toggle("old", then ? sourceOf(then) !== sourceOf(cell) : false);
        if (then) followLines(verdicts, locate);
      }
    });
  }

  show(report: Report, cells: Cell[]): void {
    for (const { id } of this.#cells) this.notebook.viewOf(id).verdicts.replaceChildren();
    this.#cells = cells;
    // Beside a program of one cell they would only repeat the results.
    const placed = cells.length > 1 ? report.checks : [];
    for (const [cell, checks] of Map.groupBy(placed, (check) => cellOf(check, cells))) {
      const { verdicts } = cell ? this.notebook.viewOf(cell.id) : {};
      if (!verdicts) continue;
      verdicts.dataset.old = t("results_stale");
      setChildren(verdicts, verdictList(checks, report, this.goTo));
    }
    this.notebook.changed();
  }

  /** Whether the cells already show all that the Check's own run printed and raised. */
  isOnScreen({ output, error }: Report): boolean {
    const { notebook } = this;
    const { ledger } = notebook.session;
    const cells = notebook.cells.filter(hasCode);
    const views = cells.map(({ id }) => notebook.viewOf(id));
    const checked = output.map((each) => each.type === "stdout" ? each.text : "").join("");
    return cells.every(({ id }) => ledger.hasRun(id)) && !ledger.stale(cells.map(sourceFor)).size &&
      views.map((view) => view.output.printed).join("") === checked &&
      views.find(({ result }) => result?.error)?.result?.error?.kind === error?.kind;
  }

  /** Empty unless the order in which cells ran, or a deleted one, may explain a difference. */
  difference(report: Report): Child {
    const { cells, session: { ledger } } = this.notebook;
    const sources = cells.map(sourceFor);
    const stale = ledger.stale(sources);
    const facts = (cell: Cell, name: string) => ({ line: cell.line, name: el("code", {}, name) });
    for (const cell of cells) {
      const staleness = stale.get(cell.id);
      if (staleness?.reason === "hidden") {
        return rich("differs_hidden", facts(cell, staleness.name));
      }
    }
    const partial = [...stale.values()].find(({ reason }) => reason === "partial");
    if (partial && "name" in partial) {
      return rich("differs_partial", { name: el("code", {}, partial.name) });
    }
    const leftOver = ledger.leftOver(sources);
    const texts = [report.error?.text, ...report.checks.filter(needsWork).map((c) => c.message)];
    const missed = leftOver.find((name) => texts.join(" ").split(/[^\p{L}\w]+/u).includes(name));
    if (missed) return rich("differs_deleted", { name: el("code", {}, missed) });
    const isAllRun = sources.every(({ id, source }) => !source || ledger.hasRun(id));
    const isEdited = [...stale.values()].some(({ reason }) => reason === "edited");
    if (!isAllRun || isEdited || this.isOnScreen(report)) return null;
    for (const cell of cells) {
      const staleness = stale.get(cell.id);
      if (staleness?.reason === "input") return rich("differs_input", facts(cell, staleness.name));
      const name = (!stale.size || staleness?.reason === "repeated") && ledger.repeatedIn(cell.id);
      if (name) return rich("differs_repeated", facts(cell, name));
    }
  }
}
