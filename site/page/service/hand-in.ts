// The "Hand in" button, what waits to be sent, and past attempts.
import { lab } from "../ui/page-data.ts";
import { download } from "../ui/files.ts";
import { all, announce, button, type Child, el, icon, setChildren } from "../ui/dom.ts";
import { notify } from "../ui/notices.ts";
import { countUnanswered } from "../lesson/questions.ts";
import type { WorkStore } from "../storage/store.ts";
import { rich, t } from "../ui/text.ts";
import { type History, isPast, showAttempt, showGrade, showTerms, when } from "./attempts.ts";
import { type Client, Failure, failure, labPath } from "./client.ts";
import { ask } from "./consent.ts";
import { read, write } from "./storage.ts";
import type { Outbox, Parcel } from "./outbox.ts";

const LONGEST_POLL_MS = 30_000;
const DOUBLE_CLICK_MS = 1000;

export function offerHandIn(
  client: Client,
  outbox: Outbox,
  store: WorkStore,
  notebook: () => string,
) {
  const terms = el("ul", { class: "terms muted" });
  const state = el("div", { id: "service-state", role: "status" });
  const waiting = el("div", { id: "outbox", "aria-live": "polite" });
  const past = el("div", { id: "attempts" });
  const lastSeen = `terms:${JSON.stringify([outbox.student, lab.slug])}`;
  // Remembered, so that the limits are known offline too.
  let history = read<History>(lastSeen);
  let shown = "", asked = 0, clickedAt = -Infinity;
  let timer: ReturnType<typeof setTimeout> | undefined;

  async function refresh(pause = 1000): Promise<void> {
    const number = ++asked;
    const answer = await client.json<History>(labPath(lab.slug, "submissions")).catch(failure);
    if (number !== asked) return;
    if (!(answer instanceof Failure)) {
      history = answer;
      write(lastSeen, { ...answer, grade: null, submissions: [] });
      showHistory(answer);
    }
    clearTimeout(timer);
    const isQueued = history?.submissions.some(({ status }) => status === "queued");
    if (answer instanceof Failure ? !answer.isFinal && answer.status !== 401 : isQueued) {
      timer = setTimeout(refresh, pause, Math.min(1.5 * pause, LONGEST_POLL_MS));
    }
  }

  function showHistory(now: History): void {
    if (shown === JSON.stringify(now)) return;
    shown = JSON.stringify(now);
    const before = new Map(
      all<HTMLDetailsElement>("details", past).map((x) => [x.dataset.attempt, x]),
    );
    const focused = document.activeElement?.closest<HTMLElement>("[data-attempt]")?.dataset.attempt;
    const entries = now.submissions.map((attempt) => {
      const entry = showAttempt(
        attempt,
        attempt.id === now.counting,
        () => getFeedback(attempt.id),
      );
      const earlier = before.get(attempt.id);
      entry.open = earlier?.open ?? false;
      if (earlier?.dataset.status === "queued" && attempt.score !== null) {
        announce(t("results_announced", { score: attempt.score, max: attempt.max_score }));
      }
      return entry;
    });
    setChildren(terms, ...showTerms(now));
    const heading = entries.length > 0 && el("h3", {}, t("service_attempts"));
    setChildren(past, showGrade(now), heading, ...entries);
    entries.find(({ dataset }) => dataset.attempt === focused)?.querySelector("summary")?.focus();
  }

  async function getFeedback(id: string): Promise<void> {
    const page = await client.text(`submissions/${id}/feedback`).catch(failure);
    if (page instanceof Failure) setChildren(state, problem(page.reason));
    else download(`${lab.slug}-feedback.html`, page);
  }

  function showParcel(parcel: Parcel): HTMLElement {
    const time = when(parcel.madeAt), { refusal } = parcel, { hitch } = outbox;
    const save = button(
      "",
      () => download(`${lab.slug}.ipynb`, parcel.notebook),
      t("storage_download"),
    );
    if (refusal) {
      const { reason } = new Failure(refusal.status, refusal.code, refusal.detail);
      return problem(
        rich("service_refused", { time, reason }),
        save,
        button("", () => outbox.retry(parcel), t("retry")),
        button("", () => outbox.discard(parcel), t("close")),
      );
    }
    if (!hitch) return el("p", { class: "notice" }, t("service_sending"));
    const { reason } = hitch;
    const text = outbox.isAtRisk
      ? rich("service_unsent_unsafe", { time, reason })
      : rich("service_unsent", { time, reason });
    return problem(text, button("", () => outbox.send(), t("retry")), save);
  }

  async function handIn(): Promise<void> {
    if (performance.now() - clickedAt < DOUBLE_CLICK_MS) return;
    clickedAt = performance.now();
    const { due_at = null, max_attempts = null, attempts_used = 0 } = history ?? {};
    const count = countUnanswered(store);
    const warnings = [
      isPast(due_at) && t("service_warn_late"),
      max_attempts !== null &&
      t("service_warn_limit", { left: Math.max(0, max_attempts - attempts_used) }),
    ].filter((warning) => warning);
    const reminder = count > 0 && t("hand_in_unanswered", { count });
    if (warnings.length && !await ask(t("hand_in"), t("service_hand_in"), ...warnings, reminder)) {
      return;
    }
    state.replaceChildren();
    await outbox.add(lab.slug, notebook());
  }

  outbox.onReceipt = ({ lab: slug, id, received_at }, { madeAt }) => {
    if (slug !== lab.slug) return;
    const count = countUnanswered(store);
    const text = () =>
      rich("service_handed_in", { time: when(received_at), id: el("code", {}, id) });
    const reminder = count > 0 && ` ${t("hand_in_unanswered", { count })}`;
    setChildren(state, el("div", { class: "notice good" }, el("p", {}, text(), reminder)));
    // One that went later, by itself, may do so while the learner is looking at the editor.
    if (Date.now() - madeAt > LONGEST_POLL_MS) notify({ topic: "hand-in", text: text() });
  };
  outbox.addEventListener("change", () => {
    const own = outbox.parcels.filter((parcel) => parcel.lab === lab.slug);
    setChildren(waiting, ...own.map(showParcel));
    if (own.every(({ refusal }) => refusal)) refresh();
  });
  document.addEventListener("visibilitychange", () => document.hidden || refresh());
  if (history) showHistory(history);
  refresh();

  const go = button("primary", handIn, icon("upload"), t("service_hand_in"));
  go.id = "send-hand-in";
  const help = el("span", { class: "muted" }, t("service_hand_in_help"));
  return [terms, el("p", { class: "buttons" }, go, help), waiting, state, past];
}

const problem = (text: Child, ...actions: Child[]) =>
  el("div", { class: "notice problem" }, el("p", {}, text), ...actions);
