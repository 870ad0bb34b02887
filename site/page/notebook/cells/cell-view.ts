// What is shown around one cell's code: its step, its state, advice, verdicts and output.
import type { Location, ProgramError } from "../../../host/protocol.ts";
import { followLines, type GoTo, OutputView, traceback } from "../../python/output.ts";
import { all, button, type Child, el, icon, iconButton, setChildren } from "../../ui/dom.ts";
import { rich, t } from "../../ui/text.ts";
import type { Cell } from "./cell-field.ts";
import { stepsOf } from "./cells.ts";
import type { CellFrame } from "./frames.ts";
import type { Staleness } from "../running/staleness.ts";

export type Activity = "idle" | "queued" | "loading" | "running" | "asking";

export interface CellActions {
  /** Make it the cell that holds the cursor. */
  select(): void;
  play(): void;
  update(): void;
  goTo: GoTo;
}

export interface CellFacts {
  cell: Cell;
  number: number;
  isActive: boolean;
  activity: Activity;
  staleness?: Staleness;
  /** It failed for want of a name, and cells above it have not run. */
  lacksCellsAbove: boolean;
}

const ACTIVITIES = {
  queued: t("cell_queued"),
  loading: t("python_loading"),
  running: t("python_running"),
  asking: t("input_label"),
};

export function stalenessText(staleness: Staleness): Child {
  if (!("name" in staleness)) {
    const texts = {
      edited: t("stale_edited"),
      upstream: t("stale_upstream"),
      lost: t("stale_lost"),
      helper: t("helper_stale"),
    };
    return texts[staleness.reason];
  }
  const name = el("code", {}, staleness.name);
  if (staleness.reason === "hidden") return rich("stale_hidden", { name });
  if (staleness.reason === "failed") return rich("stale_failed", { name });
  if (staleness.reason === "partial") return rich("stale_partial", { name });
  if (staleness.reason === "repeated") return rich("stale_repeated", { name });
  return rich("stale_input", { name });
}

export class CellView implements CellFrame {
  readonly head = el("div", { class: "cell-head" });
  readonly bar = el("div", { class: "cell-bar row", role: "group", tabindex: "-1" });
  readonly advice = el("div", { class: "cell-advice" });
  readonly verdicts = el("div", { class: "cell-verdicts" });
  readonly output: OutputView;
  readonly foot: HTMLElement;
  readonly box: HTMLElement;
  /** How the last run ended. */
  result?: { text: string; error?: ProgramError | null; isStopped?: boolean };
  readonly #play: HTMLButtonElement;
  readonly #status = el("span", { class: "cell-status row" });
  readonly #stale = el("p", { class: "cell-stale" });
  #followError?: () => void;
  #shown: Record<string, string> = {};

  constructor(private readonly actions: CellActions) {
    const log = el("div", { class: "output", role: "log", tabindex: "-1" });
    log.ariaLabel = t("output");
    this.output = new OutputView(log, actions.goTo);
    this.#play = iconButton("play", t("cell_play"), actions.play);
    this.bar.append(this.#play, this.#status);
    const parts = [this.bar, this.#stale, this.advice, log, this.verdicts];
    this.foot = el("div", { class: "cell-foot" }, ...parts);
    this.box = el("div", { class: "cell" }, this.head, this.foot);
    for (const part of [this.head, this.bar]) part.addEventListener("click", actions.select, true);
  }

  /** `locate` gives where a place of that run is now. */
  showError(error: ProgramError, locate: (location: Location) => Location): void {
    const box = this.output.log.appendChild(traceback(error, this.actions.goTo));
    this.#followError = () => followLines(box, locate);
    this.#followError();
  }

  clear(): void {
    this.result = this.#followError = undefined;
    this.output.clear();
  }

  /** It is called at each keystroke, so it touches only what has changed. */
  show({ cell, number, isActive, activity, staleness, lacksCellsAbove }: CellFacts): void {
    const isStale = activity === "idle" && staleness !== undefined;
    const { result } = this;
    const ending = !result
      ? "new"
      : result.isStopped
      ? "stopped"
      : result.error
      ? "failed"
      : "done";
    const state = cell.isText
      ? "text"
      : activity !== "idle"
      ? activity
      : isStale
      ? "stale"
      : ending;
    const status = activity === "idle" ? this.result?.text ?? "" : ACTIVITIES[activity];
    this.#ifChanged("state", [state, status, isActive, number], () => {
      this.box.dataset.state = state;
      this.box.classList.toggle("active", isActive);
      this.bar.ariaLabel = t("cell", { number });
      const mark = { done: "tick", failed: "cross", stopped: "stop" }[state as string];
      const text = el("span", { class: "one-line" }, !cell.isText && status);
      setChildren(this.#status, mark && icon(mark), text);
      const label = activity === "idle" ? t("cell_play") : t("cell_interrupt");
      Object.assign(this.#play, { ariaLabel: label, title: label, tabIndex: isActive ? 0 : -1 });
      setChildren(this.#play, icon(activity === "idle" ? "play" : "stop"));
    });
    this.#ifChanged("stale", [isStale && staleness, state === "failed" && lacksCellsAbove], () => {
      const text = isStale ? stalenessText(staleness) : state === "failed" && lacksCellsAbove &&
        t("cell_above");
      const badge = isStale && el("strong", {}, t("stale"), " ");
      const update = button("line", this.actions.update, t("stale_update"));
      setChildren(this.#stale, ...text ? [el("span", {}, badge, text), update] : []);
    });
    this.#ifChanged("mark", cell.mark, () => this.#showSteps(stepsOf(cell.mark)));
    this.#followError?.();
  }

  #ifChanged(part: string, facts: unknown, show: () => void): void {
    const key = JSON.stringify(facts);
    if (this.#shown[part] !== key) show();
    this.#shown[part] = key;
  }

  #showSteps(numbers: number[]): void {
    const steps = all("#task .steps > li > div");
    const rows = numbers.filter((number) => steps[number - 1]).map((number) => {
      const { lang, dir } = steps[number - 1]!.closest<HTMLElement>("[lang]")!;
      const text = steps[number - 1]!.cloneNode(true) as HTMLElement;
      text.className = "prose";
      return el("div", { class: "cell-step", lang, dir }, el("b", {}, String(number)), text);
    });
    setChildren(this.head, ...rows);
  }
}
