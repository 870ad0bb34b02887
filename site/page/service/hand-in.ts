// The "Hand in" button, what waits to be sent, and past attempts.
import { unansweredReminder } from "../lesson/questions.ts";
import { downloadNotebook, handInOf } from "../notebook/file-actions.ts";
import { announceScore } from "../notebook/results.ts";
import type { WorkStore } from "../storage/store.ts";
import { confirmDialog } from "../ui/dialog.ts";
import { all, button, type Child, el, icon, setChildren } from "../ui/dom.ts";
import { download } from "../ui/files.ts";
import { noticeBox, notify } from "../ui/notices.ts";
import { lab } from "../ui/page-data.ts";
import { rich, t } from "../ui/text.ts";
import { type AttemptHistory, showAttempt, showGrade, showLimits, timeText } from "./attempts.ts";
import { ApiError, asApiError, labPath } from "./client.ts";
import type { PendingHandIn } from "./outbox.ts";
import type { Session } from "./sign-in.ts";
import { read, write } from "./storage.ts";

const MAX_POLL_MS = 30_000;
const DOUBLE_CLICK_MS = 1000;

export function handInPanel({ client, outbox }: Session, store: WorkStore): Child[] {
  const limits = el("ul", { class: "limits muted" });
  const state = el("div", { id: "service-state", role: "status" });
  const waiting = el("div", { id: "outbox", "aria-live": "polite" });
  const past = el("div", { id: "attempts" });
  const cacheKey = `terms:${JSON.stringify([outbox.student, lab.slug])}`;
  // Cached, so that the deadline and the limit on attempts are known offline too.
  let history = read<AttemptHistory>(cacheKey);
  let shown = "", latestRequest = 0, clickedAt = -Infinity;
  let timer: ReturnType<typeof setTimeout> | undefined;

  async function refresh(pause = 1000): Promise<void> {
    const number = ++latestRequest;
    const path = labPath(lab.slug, "submissions");
    const answer = await client.json<AttemptHistory>(path).catch(asApiError);
    if (number !== latestRequest) return;
    if (!(answer instanceof ApiError)) {
      history = answer;
      write(cacheKey, { ...answer, grade: null, held: false, submissions: [] });
      showHistory(answer);
    }
    clearTimeout(timer);
    const isQueued = history?.submissions.some(({ status }) => status === "queued");
    if (answer instanceof ApiError ? !answer.isFinal && answer.status !== 401 : isQueued) {
      timer = setTimeout(refresh, pause, Math.min(1.5 * pause, MAX_POLL_MS));
    }
  }

  function showHistory(now: AttemptHistory): void {
    if (shown === JSON.stringify(now)) return;
    shown = JSON.stringify(now);
    const before = new Map(
      all<HTMLDetailsElement>("details", past).map((x) => [x.dataset.attempt, x]),
    );
    const focused = document.activeElement?.closest<HTMLElement>("[data-attempt]")?.dataset.attempt;
    const entries = now.submissions.map((attempt) => {
      const entry = showAttempt(attempt, now, getFeedback);
      const earlier = before.get(attempt.id);
      entry.open = earlier?.open ?? false;
      if (earlier?.dataset.status === "queued" && attempt.score !== null) announceScore(attempt);
      return entry;
    });
    setChildren(limits, ...showLimits(now));
    const heading = entries.length > 0 && el("h3", {}, t("service_attempts"));
    setChildren(past, showGrade(now), heading, ...entries);
    entries.find(({ dataset }) => dataset.attempt === focused)?.querySelector("summary")?.focus();
  }

  async function getFeedback(id: string): Promise<void> {
    const page = await client.text(`submissions/${id}/feedback`).catch(asApiError);
    if (page instanceof ApiError) setChildren(state, noticeBox("problem", page.reason));
    else download(`${lab.slug}-feedback.html`, page);
  }

  function showPending(handIn: PendingHandIn): HTMLElement {
    const time = timeText(handIn.madeAt), { refusal } = handIn, { lastError } = outbox;
    const save = button("", () => downloadNotebook(handIn.notebook), t("storage_download"));
    if (refusal) {
      const { reason } = new ApiError(refusal.status, refusal.code, refusal.detail);
      return noticeBox(
        "problem",
        rich("service_refused", { time, reason }),
        save,
        button("", () => outbox.retry(handIn), t("retry")),
        button("", () => outbox.discard(handIn), t("close")),
      );
    }
    if (!lastError) return noticeBox("", t("service_sending"));
    const { reason } = lastError;
    const text = outbox.isAtRisk
      ? rich("service_unsent_unsafe", { time, reason })
      : rich("service_unsent", { time, reason });
    return noticeBox("problem", text, button("", () => outbox.send(), t("retry")), save);
  }

  async function submitWork(): Promise<void> {
    if (performance.now() - clickedAt < DOUBLE_CLICK_MS) return;
    clickedAt = performance.now();
    const { due_at = null, max_attempts = null, attempts_used = 0 } = history ?? {};
    const warnings = [
      due_at && new Date(due_at) < new Date() && t("service_warn_late"),
      max_attempts !== null &&
      t("service_warn_limit", { left: Math.max(0, max_attempts - attempts_used) }),
    ].filter((warning) => warning);
    const confirm = () =>
      confirmDialog(t("hand_in"), t("service_hand_in"), ...warnings, unansweredReminder(store));
    if (warnings.length && !await confirm()) return;
    state.replaceChildren();
    await outbox.add(lab.slug, handInOf(store));
  }

  outbox.onReceipt = ({ lab: slug, id, received_at }, { madeAt }) => {
    if (slug !== lab.slug) return;
    const text = () =>
      rich("service_handed_in", { time: timeText(received_at), id: el("code", {}, id) });
    setChildren(state, noticeBox("good", el("span", {}, text(), " ", unansweredReminder(store))));
    // After an automatic retry the learner may no longer be looking at this panel.
    if (Date.now() - madeAt > MAX_POLL_MS) notify({ topic: "hand-in", text: text() });
  };
  outbox.addEventListener("change", () => {
    const own = outbox.pending.filter((handIn) => handIn.lab === lab.slug);
    setChildren(waiting, ...own.map(showPending));
    if (own.every(({ refusal }) => refusal)) refresh();
  });
  document.addEventListener("visibilitychange", () => document.hidden || refresh());
  if (history) showHistory(history);
  refresh();

  const submit = button("primary", submitWork, icon("upload"), t("service_hand_in"));
  submit.id = "send-hand-in";
  const help = el("span", { class: "muted" }, t("service_hand_in_help"));
  return [limits, el("p", { class: "buttons" }, submit, help), waiting, state, past];
}
