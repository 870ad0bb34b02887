// Which cells show a result that running from the top would not give.
import type { CellReply } from "../../../host/protocol.ts";

export interface Source {
  id: number;
  /** Empty if there is nothing to run. */
  source: string;
}

/** Why the variables are gone, or are of no more use. */
type Loss = "lost" | "helper";

export type Staleness =
  /** "upstream": its inputs are as they were, but a cell that made one is stale. */
  | { reason: "edited" | "upstream" | Loss }
  /** A cell above has changed this name. "remade": it only did the same again. */
  | { reason: "input" | "remade"; name: string }
  /** The value came from no cell above, from one that has failed since, or from this very cell. */
  | { reason: "hidden" | "failed" | "repeated"; name: string }
  /** The cell above that made it was stopped, so it may be incomplete. */
  | { reason: "partial"; name: string };

/** One value of one name. It is compared by identity. */
interface Version {
  cell: number;
  isInPlace: boolean;
  recipe: Recipe;
}

/** Shared by a cell's runs for as long as its code, and the recipes of its inputs, stay the same. */
type Recipe = symbol;

interface LastRun {
  source: string;
  inputs: Map<string, Version | undefined>;
  outputs: Map<string, Version>;
  recipe: Recipe;
  /** A name that it read from its own run before. */
  repeated?: string;
  isFinished: boolean;
  hasFailed: boolean;
  loss?: Loss;
}

type Names =
  & Pick<CellReply, "reads" | "binds" | "unchanged" | "changes">
  & Partial<Pick<CellReply, "altered" | "models" | "error">>;

export class Ledger {
  readonly #runs = new Map<number, LastRun>();
  readonly #live = new Map<string, Version>();
  /** Names that were taken back to an earlier value, for the sake of a cell that needed it. */
  readonly #rewound = new Set<string>();

  record({ id, source }: Source, names: Names, isFinished: boolean): void {
    const before = this.#runs.get(id);
    const inputs = new Map(names.reads.map((name) => [name, this.#live.get(name)]));
    const own = names.reads.filter((name) =>
      inputs.get(name)?.cell === id && before?.inputs.has(name)
    );
    const isAsBefore = (name: string) =>
      inputs.get(name)?.recipe === before?.inputs.get(name)?.recipe;
    const isRerun = before?.source === source &&
      names.reads.every((name) => own.includes(name) || isAsBefore(name));
    // Fitting a model again is as good as the first fit, and so is a change that alters nothing.
    const isModel = (name: string) => names.models?.includes(name);
    for (const name of own) {
      const isIdle = isRerun && inputs.get(name)!.isInPlace && !names.altered?.includes(name);
      const isHarmless = isModel(name) || isIdle;
      if (isHarmless) inputs.set(name, before!.inputs.get(name));
    }
    const repeated = own.find((name) => !isModel(name));
    const recipe = isRerun && !repeated ? before.recipe : Symbol();
    const hasFailed = !isFinished || Boolean(names.error);
    const outputs = new Map<string, Version>();
    const run = { source, inputs, outputs, recipe, repeated, isFinished, hasFailed };
    for (const name of [...names.binds, ...names.changes]) {
      const version = names.unchanged.includes(name) && this.#live.get(name) ||
        { cell: id, isInPlace: names.changes.includes(name), recipe };
      run.outputs.set(name, version);
      this.#live.set(name, version);
    }
    // A change in place that is made twice finds nothing left to change, and is still this cell's.
    for (const [name, version] of isFinished && before?.source === source ? before.outputs : []) {
      const stands = version.isInPlace && this.#live.get(name) === version;
      if (stands) run.outputs.set(name, version);
    }
    this.#runs.set(id, run);
  }

  /** The variables are gone, but the results are still on show. */
  lose(loss: Loss = "lost"): void {
    this.#live.clear();
    for (const run of this.#runs.values()) {
      Object.assign(run, { loss, inputs: new Map(), outputs: new Map() });
    }
  }

  clear(): void {
    this.#live.clear();
    this.#runs.clear();
    this.#rewound.clear();
  }

  hasRun(id: number): boolean {
    return this.#runs.get(id)?.isFinished ?? false;
  }

  isLive({ id, source }: Source): boolean {
    const run = this.#runs.get(id);
    return Boolean(run?.isFinished && !run.loss && run.source === source);
  }

  repeatedIn(id: number): string | undefined {
    return this.#runs.get(id)?.repeated;
  }

  /** The names in the session that none of these cells makes any more. */
  leftOver(cells: Source[]): string[] {
    const made = new Set(cells.flatMap(({ id }) => [...this.#runs.get(id)?.outputs.keys() ?? []]));
    const failed = cells.map(({ id }) => id).filter((id) => this.#runs.get(id)?.hasFailed);
    return [...this.#live].filter(([name, { cell }]) => !made.has(name) && !failed.includes(cell))
      .map(([name]) => name);
  }

  stale(cells: Source[]): Map<number, Staleness> {
    const found = new Map<number, Staleness>();
    const above = new Set<number>();
    const makers = new Map<string, number>();
    for (const { id, source } of cells) {
      const run = this.#runs.get(id);
      if (!run) continue;
      if (run.source !== source) found.set(id, { reason: "edited" });
      else if (run.loss && source) found.set(id, { reason: run.loss });
      for (const [name, used] of found.has(id) ? [] : run.inputs) {
        const maker = makers.get(name);
        const made = this.#output(maker, name);
        if (used && used !== made && (!made || !above.has(used.cell))) {
          const isOwn = used.cell === id && run.repeated;
          const isFailed = above.has(used.cell) && this.#runs.get(used.cell)!.hasFailed;
          found.set(id, { reason: isOwn ? "repeated" : isFailed ? "failed" : "hidden", name });
          break;
        }
        if (found.get(id)?.reason === "input") continue;
        if (used?.recipe !== made?.recipe) found.set(id, { reason: "input", name });
        else if (used !== made) found.set(id, { reason: "remade", name });
        else if (made && !this.hasRun(maker!)) found.set(id, { reason: "partial", name });
        else if (found.has(maker!) && !found.has(id)) found.set(id, { reason: "upstream" });
      }
      above.add(id);
      for (const name of run.outputs.keys()) makers.set(name, id);
    }
    return found;
  }

  /**
   * The next cell to run, so that none is stale and all down to `last` have run. It is "afresh" if
   * only a new session can get rid of a value.
   */
  next(cells: Source[], last?: number): number | "afresh" | undefined {
    const stale = this.stale(cells);
    const end = cells.findLastIndex(({ id }) => id === last || stale.has(id));
    const index = cells.slice(0, end + 1)
      .findIndex(({ id, source }) => stale.has(id) || (source && !this.hasRun(id)));
    const due = index < 0 ? this.#lastMaker(cells) : index;
    return due < 0 ? undefined : this.#firstNeeded(cells, due);
  }

  /** The first cell that must run again to give a rewound name its last value back. */
  #lastMaker(cells: Source[]): number {
    const makers = [...this.#rewound].flatMap((name) => {
      const at = cells.findLastIndex(({ id }) => this.#output(id, name));
      return at < 0 || this.#live.get(name) === this.#output(cells[at]!.id, name) ? [] : [at];
    });
    if (!makers.length) this.#rewound.clear();
    return makers.length ? Math.min(...makers) : -1;
  }

  /** A cell's inputs may have been overwritten since they were made, even by the cell itself. */
  #firstNeeded(cells: Source[], index: number): number | "afresh" {
    const { id, source } = cells[index]!;
    const run = this.#runs.get(id);
    for (const name of run?.inputs.keys() ?? []) {
      const maker = cells.slice(0, index).findLastIndex(({ id }) => this.#output(id, name));
      if (maker < 0) {
        if (this.#live.has(name) && run!.source === source) return "afresh";
      } else if (this.#live.get(name) !== this.#output(cells[maker]!.id, name)) {
        for (const each of this.#runs.get(cells[maker]!.id)!.outputs.keys()) {
          this.#rewound.add(each);
        }
        return this.#firstNeeded(cells, maker);
      }
    }
    return id;
  }

  #output(cell: number | undefined, name: string): Version | undefined {
    return this.#runs.get(cell!)?.outputs.get(name);
  }
}
