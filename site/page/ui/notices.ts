// Messages that stay above the editor until they are dealt with.
import { button, byId, type Child, el, icon } from "./dom.ts";
import { t } from "./text.ts";

export interface Notice {
  /** A new notice replaces the last one on its topic. */
  topic: string;
  text: Child;
  problem?: boolean;
  actions?: Record<string, () => void>;
}

const shown = new Map<string, HTMLElement>();

export function notify({ topic, text, problem, actions = {} }: Notice): void {
  dismiss(topic);
  const close = button("quiet", () => dismiss(topic), icon("cross"));
  close.setAttribute("aria-label", t("close"));
  const notice = el(
    "div",
    { class: problem ? "notice problem" : "notice", role: "alert" },
    el("p", {}, text),
    ...Object.entries(actions).map(([label, action]) => button("", action, label)),
    close,
  );
  shown.set(topic, notice);
  byId("notices").append(notice);
}

export function dismiss(topic: string): void {
  const notice = shown.get(topic);
  if (notice?.contains(document.activeElement)) byId("workbench")?.focus({ preventScroll: true });
  notice?.remove();
  shown.delete(topic);
}
