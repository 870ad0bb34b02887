import { Ledger, type Source } from "../page/notebook/running/staleness.ts";
import { equal, fc } from "./support.ts";

/** A cell's source is "binds < reads", in one-letter names. A value spells out how it was made. */
class Notebook {
  readonly ledger = new Ledger();
  readonly shown = new Map<number, string>();
  readonly cells: Source[];
  #values = new Map<string, string>();

  constructor(...sources: string[]) {
    this.cells = sources.map((source, id) => ({ id, source }));
  }

  run(...ids: number[]): this {
    for (const id of ids) {
      const cell = this.cells.find((each) => each.id === id)!;
      const [binds = [], reads = []] = cell.source.split("<").map((s) => s.match(/[a-z]/g) ?? []);
      const result = `${cell.source}(${reads.map((name) => this.#values.get(name))})`;
      for (const name of binds) this.#values.set(name, result);
      this.shown.set(id, result);
      this.ledger.record(cell, { reads, binds, changes: [], unchanged: [] }, true);
    }
    return this;
  }

  get stale(): string[] {
    return [...this.ledger.stale(this.cells)].map(([id, { reason }]) => `${id} ${reason}`);
  }

  /** Returns the cells that it ran. */
  update(last?: number): number[] {
    const ran = [];
    for (let next; (next = this.ledger.next(this.cells, last)) !== undefined;) {
      if (next === "afresh") {
        this.ledger.clear();
        this.#values.clear();
        last = this.cells.at(-1)!.id;
      } else ran.push((this.run(next), next));
      if (ran.length > 100) throw new Error("no end");
    }
    return ran;
  }
}

Deno.test("an edit makes stale only what depends on it, and only that is run again", () => {
  const notebook = new Notebook("a <", "b < a", "c < a", "d < b", "< d").run(0, 1, 2, 3);
  equal(notebook.stale, []);
  notebook.cells[1]!.source = "b < a 2";
  equal(notebook.stale, ["1 edited", "3 upstream"]);
  equal(notebook.update(), [1, 3]);
});

Deno.test("a name is blamed only if its value has changed", () => {
  const notebook = new Notebook("a <", "b <", "< a b").run(0, 1, 2, 1);
  notebook.cells[0]!.source = "a < 2";
  equal(notebook.ledger.stale(notebook.cells).get(2), { reason: "remade", name: "b" });
  notebook.cells[1]!.source = "b < 2";
  notebook.run(1);
  equal(notebook.ledger.stale(notebook.cells).get(2), { reason: "input", name: "b" });
});

Deno.test("a cell that overwrites its own input gets a new one first", () => {
  const notebook = new Notebook("a <", "a < a").run(0, 1, 1);
  equal([notebook.stale, notebook.ledger.repeatedIn(1)], [["1 repeated"], "a"]);
  notebook.cells[1]!.source = "a < a 2";
  equal(notebook.update(), [0, 1]);
});

Deno.test("a value from a later or a deleted cell is found out", () => {
  equal(new Notebook("< a", "a <").run(1, 0).stale, ["0 hidden"]);
  const notebook = new Notebook("a <", "< a").run(0, 1);
  notebook.cells.shift();
  equal([notebook.stale, notebook.ledger.leftOver(notebook.cells)], [["1 hidden"], ["a"]]);
  equal(notebook.ledger.next(notebook.cells), "afresh");
});

Deno.test("after any order of runs, updating gives what running from the top gives", () => {
  const names = fc.subarray(["a", "b", "c"]).map((some) => some.join(""));
  const sources = fc.array(fc.tuple(names, names), { minLength: 1, maxLength: 6 })
    .map((cells) => cells.map((pair, n) => `${n} ${pair.join("<")}`));
  fc.assert(fc.property(sources, fc.array(fc.nat(5)), (sources, order) => {
    const notebook = new Notebook(...sources).run(...order.filter((id) => id < sources.length));
    notebook.update(sources.length - 1);
    equal(notebook.stale, []);
    equal(notebook.shown, new Notebook(...sources).run(...sources.keys()).shown);
  }));
});

Deno.test("a name that is taken back for one cell gets its last value again", () => {
  const notebook = new Notebook("m < 1", "< m", "m < 2", "< m", "z <").run(0, 1, 2, 3, 4, 1);
  equal(notebook.update(), [0, 1, 2, 3]);
  equal(notebook.run(3).stale, []);
});

Deno.test("a change in place stays its cell's when a second run has no effect", () => {
  const notebook = new Notebook("a <", "< a 1", "< a").run(0);
  const change = { reads: ["a"], binds: [], changes: ["a"], unchanged: [] };
  notebook.ledger.record(notebook.cells[1]!, change, true);
  equal(notebook.run(2, 1).stale, []);
});

Deno.test("an edited change in place needs a new input, unless it fits a model", () => {
  for (const [models, stale] of [[[], ["1 repeated"]], [["a"], []]] as string[][][]) {
    const notebook = new Notebook("a <", "").run(0), cell = notebook.cells[1]!;
    const change = { reads: ["a"], binds: [], changes: ["a"], unchanged: [], models };
    for (const source of ["< a 1", "< a 2"]) {
      notebook.ledger.record(Object.assign(cell, { source }), change, true);
    }
    equal(notebook.stale, stale);
  }
});

Deno.test("a change in place that is made twice is stale if it alters the value again", () => {
  for (const [altered, stale] of [[["a"], ["1 repeated"]], [[], []]] as string[][][]) {
    const notebook = new Notebook("a <", "< a 1").run(0), cell = notebook.cells[1]!;
    const change = { reads: ["a"], binds: [], changes: ["a"], unchanged: [] };
    notebook.ledger.record(cell, { ...change, altered: ["a"] }, true);
    notebook.ledger.record(cell, { ...change, altered }, true);
    equal(notebook.stale, stale);
  }
});

Deno.test("a value from a stopped cell is stale until that cell has run to its end", () => {
  const notebook = new Notebook("a <", "< a");
  const made = { reads: [], binds: ["a"], changes: [], unchanged: [] };
  notebook.ledger.record(notebook.cells[0]!, made, false);
  equal([notebook.run(1).stale, notebook.update(), notebook.stale], [["1 partial"], [0, 1], []]);
});

Deno.test("a cell that failed is not taken for a deleted one", () => {
  const notebook = new Notebook("a <", "< a").run(0, 1);
  const nothing = { reads: [], binds: [], changes: [], unchanged: [] };
  notebook.ledger.record(notebook.cells[0]!, nothing, false);
  equal([notebook.stale, notebook.ledger.leftOver(notebook.cells)], [["1 failed"], []]);
});
