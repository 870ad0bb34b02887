// The "You are done when" goals and the hints.
import type { WorkStore } from "../storage/store.ts";
import { all, byId, onClick, words } from "../ui/dom.ts";
import { t } from "../ui/text.ts";

export function setUpGoals(store: WorkStore): void {
  const boxes = all<HTMLInputElement>("#goals input");
  byId("goals")?.addEventListener("change", () => {
    store.update({ ticks: boxes.filter((box) => box.checked).map((box) => Number(box.value)) });
  });
  store.subscribe(({ passed, ticks }) => {
    for (const box of boxes) box.checked = ticks.includes(Number(box.value));
    for (const goal of all("#goals [data-checks]")) {
      const met = words(goal.dataset.checks).every((id) => passed.includes(id));
      goal.classList.toggle("met", met);
      goal.querySelector(".mark")!.setAttribute("aria-label", met ? t("goal_met") : t("goal_open"));
    }
  });
}

export class Hints {
  readonly #hints = all("#hints > li");

  constructor(private readonly store: WorkStore) {
    if (!this.#hints.length) return;
    onClick("next-hint", () => this.reveal(this.#unseen[0]!).focus());
    store.subscribe(({ hints }) => {
      this.#hints.forEach((hint, index) => hint.hidden = !hints.includes(index));
      byId("next-hint").hidden = !this.#unseen.length;
      byId("hints-left").textContent = t("hints_left", { count: this.#unseen.length });
    });
  }

  get #unseen(): HTMLElement[] {
    return this.#hints.filter((hint) => hint.hidden);
  }

  /** The next hint for this check, or else a general one. With no check, any on unfinished work. */
  next(check?: string): HTMLElement | undefined {
    const checks = (hint: HTMLElement) => words(hint.dataset.checks);
    const wanted = (id: string) => check ? id === check : !this.store.work.passed.includes(id);
    return this.#unseen.find((hint) => checks(hint).some(wanted)) ??
      this.#unseen.find((hint) => !checks(hint).length);
  }

  reveal(hint: HTMLElement): HTMLElement {
    this.store.update({ hints: [...this.store.work.hints, this.#hints.indexOf(hint)] });
    return hint;
  }
}
