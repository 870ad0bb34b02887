// Runs cells in Python's live session, one after another.
import { Stopped, Unreachable } from "../../../host/interpreter.ts";
import type { CellReply, MethodReply, Output } from "../../../host/protocol.ts";
import type { Python, SessionChannel } from "../../python/python.ts";
import type { Cell } from "../cells/cell-field.ts";
import { hasCode, sourceOf } from "../cells/cells.ts";
import { Ledger, type Source } from "./staleness.ts";

/** The notebook as it was when a cell was asked to run. */
export interface Snapshot {
  code: string;
  cells: Cell[];
}

export interface Task extends Snapshot {
  cell: Cell;
  inputs: string[];
  /** It is a part of Run, which goes on after an error as the grader does. */
  isOfRun?: boolean;
  /** It only makes variables again that were lost through no fault of the learner's. */
  restores?: boolean;
}

export interface SessionListener {
  snapshot(): Snapshot;
  /** A new session begins, and earlier results no longer count. */
  cleared(): void;
  began(task: Task): void;
  output(task: Task, output: Output): void;
  asked(task: Task, prompt: string, answer: (text: string) => void): void;
  ended(task: Task, reply: CellReply, seconds: number): void;
  /** With no reply: `cause` is Stopped, or a fault of ours. */
  failed(task: Task, cause: unknown, lostVariables: boolean): void;
  /** These have run, and no more are waiting. */
  drained(tasks: Task[]): void;
  method(advice: MethodReply): void;
  changed(): void;
}

export const sourceFor = (cell: Cell): Source => (
  { id: cell.id, source: hasCode(cell) ? sourceOf(cell) : "" }
);

export class Session {
  readonly ledger = new Ledger();
  running?: Task;
  asking?: Task;
  isAlive = false;
  #queue: Task[] = [];
  /** The running task, unless it is being stopped. */
  #underWay?: Task;
  #job?: AbortController;
  #startsAfresh = false;
  #isOutdated = false;
  #updating?: { last?: number; runsLeft: number };

  constructor(private readonly python: Python, private readonly listener: SessionListener) {
    python.addEventListener("reset", () => {
      this.isAlive = false;
      this.ledger.lose();
      listener.changed();
    });
  }

  isQueued(id: number): boolean {
    return this.#queue.some(({ cell }) => cell.id === id);
  }

  /** A helper file has changed, and only a new session imports it again. */
  outdate(): void {
    if (this.#isOutdated || !(this.isAlive || this.#job)) return;
    this.#isOutdated = true;
    this.ledger.lose("helper");
    this.listener.changed();
  }

  runCell(cell: Cell): void {
    if (this.#isOutdated) return this.update(cell.id);
    this.stopIfEdited();
    if (this.asking) this.stop();
    const task = { ...this.listener.snapshot(), cell, inputs: [] };
    const queued = this.#queue.find((each) => each.cell.id === cell.id);
    // A second press, while the first has yet to end, is impatience.
    if (queued) Object.assign(queued, task);
    else if (this.#underWay?.cell.id !== cell.id) this.#queue.push(task);
    this.#work();
  }

  /** The whole program, in a new session. */
  runAfresh(): void {
    const snapshot = this.listener.snapshot();
    const first = this.#underWay ?? this.#queue[0];
    const isUnderWay = this.#job && first?.isOfRun && first.code === snapshot.code;
    if (isUnderWay && !this.#isOutdated) return;
    this.stop();
    const cells = snapshot.cells.filter((cell) => hasCode(cell) || snapshot.cells.length === 1);
    this.#queue = cells.map((cell) => ({ ...snapshot, cell, inputs: [], isOfRun: true }));
    this.#startsAfresh = true;
    this.#work();
  }

  /** Run what is needed so that no cell is stale, and all down to `last` have run. */
  update(last?: number): void {
    if (this.#isOutdated) this.stop();
    this.#startsAfresh ||= this.#isOutdated;
    this.stopIfEdited();
    if (this.asking) this.stop();
    const { cells } = this.listener.snapshot();
    last ??= [...this.ledger.stale(cells.map(sourceFor)).keys()].at(-1);
    this.#updating = { last, runsLeft: 3 * cells.length };
    this.#work();
  }

  /** The learner has changed the running code, perhaps to mend an endless loop. */
  stopIfEdited(): void {
    const running = this.#underWay;
    const now = this.listener.snapshot().cells.find(({ id }) => id === running?.cell.id);
    if (running && !(now && sourceOf(now) === sourceOf(running.cell))) this.stop();
  }

  stop(): void {
    const waiting = this.asking ?? (this.#underWay ? undefined : this.#queue[0]);
    this.#job?.abort(new Stopped());
    this.#job =
      this.#updating =
      this.#underWay =
      this.asking =
        undefined;
    this.#queue = [];
    this.#startsAfresh = false;
    if (waiting) this.listener.failed(waiting, new Stopped(), false);
    this.listener.changed();
  }

  #work(): void {
    this.listener.changed();
    if (this.#job) return;
    const job = this.#job = new AbortController();
    this.python.session(job, (channel) => this.#drain(channel, job.signal))
      .catch((cause) => {
        if (!(cause instanceof Stopped)) throw cause;
        if (this.#job === job) this.stop();
      });
  }

  async #drain(channel: SessionChannel, signal: AbortSignal): Promise<void> {
    const done: Task[] = [];
    let hasNewSteps = false;
    while (!signal.aborted && !this.asking) {
      const task = this.#next();
      if (task) {
        const reply = await this.#perform(task, channel, signal);
        hasNewSteps ||= reply?.has_new_steps ?? false;
        done.push(task);
      } else if (done.length) this.listener.drained(done.splice(0));
      else if (hasNewSteps) {
        hasNewSteps = false;
        await channel.method().then((advice) => this.listener.method(advice), () => {});
      } else break;
    }
    signal.throwIfAborted();
    this.#job = undefined;
    this.listener.changed();
  }

  #next(): Task | undefined {
    if (this.#queue.length || !this.#updating) return this.#queue.shift();
    const snapshot = this.listener.snapshot();
    const sources = snapshot.cells.map(sourceFor);
    let next = this.ledger.next(sources, this.#updating.last);
    if (next === "afresh") {
      this.#updating.last = sources.findLast(({ id }) => this.ledger.hasRun(id))?.id;
      this.#startsAfresh = true;
      next = sources.find(({ source }) => source)?.id;
    }
    const cell = snapshot.cells.find(({ id }) => id === next);
    if (cell && this.#updating.runsLeft-- > 0) return { ...snapshot, cell, inputs: [] };
    return this.#updating = undefined;
  }

  async #perform(task: Task, channel: SessionChannel, signal: AbortSignal) {
    const { listener } = this;
    if (this.#startsAfresh) {
      this.#startsAfresh = this.#isOutdated = this.isAlive = false;
      this.ledger.clear();
      listener.cleared();
    }
    const hadVariables = this.isAlive;
    const standing = this.#standing(task);
    this.running = this.#underWay = task;
    listener.began(task);
    listener.changed();
    try {
      const { reply, seconds } = await this.#send(task, channel);
      if (reply.prompt !== null && !signal.aborted) this.#ask(task, reply.prompt);
      else {
        const isFinished = reply.prompt === null && ["ran", "exited"].includes(reply.outcome);
        this.ledger.record(sourceFor(task.cell), reply, isFinished);
        listener.ended(task, reply, seconds);
        const goesOn = reply.outcome === "ran" && (task.isOfRun || task.restores || !reply.error);
        if (!goesOn && !signal.aborted) [this.#queue, this.#updating] = [[], undefined];
      }
      return reply;
    } catch (cause) {
      listener.failed(task, cause, hadVariables && !this.isAlive);
      if (signal.aborted) return;
      const lacksFile = cause instanceof Unreachable;
      const goesOn = lacksFile && (task.isOfRun || task.restores);
      if (!goesOn) [this.#queue, this.#updating] = [[], undefined];
      // That costs the variables, so the cells that made them run again.
      const again = standing.map((cell) => ({ ...task, cell, inputs: [], restores: true }));
      if (lacksFile) this.#queue.unshift(...again);
    } finally {
      this.running = this.#underWay = undefined;
      listener.changed();
    }
  }

  /** The other cells whose code, as it is now, has run in this session. */
  #standing({ cells, cell }: Task): Cell[] {
    return cells.filter((each) => each.id !== cell.id && this.ledger.isLive(sourceFor(each)));
  }

  async #send(task: Task, channel: SessionChannel): Promise<{ reply: CellReply; seconds: number }> {
    const { code, cells, cell, inputs } = task;
    const starts = !this.isAlive;
    const began = performance.now();
    const request = { code, cells: cells.map(({ id }) => id), cell: cell.id, inputs, starts };
    const output = (each: Output) => this.listener.output(task, each);
    const reply = await channel.cell(request, output, () => this.listener.began(task));
    this.isAlive = reply.outcome !== "no_session";
    // A download failed and the interpreter was replaced, through no fault of the cell.
    if (!this.isAlive && !reply.error && !starts) return this.#send(task, channel);
    return { reply, seconds: (performance.now() - began) / 1000 };
  }

  #ask(task: Task, prompt: string): void {
    this.asking = task;
    this.listener.asked(task, prompt, (answer) => {
      if (this.asking !== task) return;
      this.asking = undefined;
      this.#queue.unshift({ ...task, inputs: [...task.inputs, answer] });
      this.#work();
    });
  }
}
