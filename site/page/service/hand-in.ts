// The "Hand in" button, and past attempts.
import { unansweredReminder } from "../lesson/questions.ts";
import { downloadNotebook, handInOf } from "../notebook/files/hand-in-file.ts";
import { scoreAnnouncement } from "../notebook/checking/results.ts";
import { confirmDialog } from "../ui/dialog.ts";
import { all, announce, button, type Child, el, icon, setChildren } from "../ui/dom.ts";
import { download } from "../ui/files.ts";
import { noticeBox } from "../ui/notices.ts";
import { lab } from "../ui/page-data.ts";
import { t } from "../ui/text.ts";
import { type AttemptHistory, showAttempt, showGrade, showLimits } from "./attempts.ts";
import { ApiError, asApiError } from "./client.ts";
import { leaderboard } from "./leaderboard.ts";
import { pendingList, receiptText } from "./pending.ts";
import { regradePanel } from "./regrades.ts";
import type { Session } from "./sign-in.ts";
import { submit } from "./submit.ts";
import { Terms } from "./terms.ts";

const MAX_POLL_MS = 30_000;
const DOUBLE_CLICK_MS = 1000;

export function handInPanel({ client, student, outbox, syncs }: Session): Child[] {
  const sync = syncs.of(lab.slug), { store } = sync;
  const terms = new Terms(client, student, lab.slug);
  const limits = el("ul", { class: "limits muted" });
  const help = el("span", { class: "muted" }, t("service_hand_in_help"));
  const state = el("div", { id: "service-state", role: "status" });
  const past = el("div", { id: "attempts" });
  let shown = "", clickedAt = -Infinity, isSubmitting = false;
  let timer: ReturnType<typeof setTimeout> | undefined;

  async function refresh(pause = 1000): Promise<void> {
    const error = await terms.refresh();
    clearTimeout(timer);
    const isQueued = terms.history?.submissions.some(({ status }) => status === "queued");
    if (error ? !error.isFinal && error.status !== 401 : isQueued) {
      timer = setTimeout(refresh, pause, Math.min(1.5 * pause, MAX_POLL_MS));
    }
  }

  function showHistory(history: AttemptHistory): void {
    const rule = history.chosen ? t("service_chosen") : t("service_hand_in_help");
    help.textContent = terms.refusal?.reason ?? rule;
    const content = JSON.stringify({ ...history, now: "" });
    if (shown === content) return;
    shown = content;
    const before = new Map(
      all<HTMLDetailsElement>("details", past).map((x) => [x.dataset.attempt, x]),
    );
    const focused = document.activeElement?.closest<HTMLElement>("[data-attempt]")?.dataset.attempt;
    const entries = history.submissions.map((attempt) => {
      const entry = showAttempt(attempt, history, getFeedback);
      const earlier = before.get(attempt.id);
      entry.open = earlier?.open ?? false;
      const isNews = earlier?.dataset.status === "queued" && attempt.score !== null;
      if (isNews) announce(scoreAnnouncement(attempt));
      return entry;
    });
    setChildren(limits, ...showLimits(history));
    const heading = entries.length > 0 && el("h3", {}, t("service_attempts"));
    setChildren(past, showGrade(history), heading, ...entries);
    entries.find(({ dataset }) => dataset.attempt === focused)?.querySelector("summary")?.focus();
  }

  async function getFeedback(id: string): Promise<void> {
    const page = await client.text(`submissions/${id}/feedback`).catch(asApiError);
    if (page instanceof ApiError) setChildren(state, noticeBox("problem", page.reason));
    else download(`${lab.slug}-feedback.html`, page);
  }

  async function submitWork(): Promise<void> {
    if (isSubmitting || performance.now() - clickedAt < DOUBLE_CLICK_MS) return;
    clickedAt = performance.now();
    isSubmitting = true;
    const checking = noticeBox("", t("service_sending"));
    setChildren(state, checking);
    const confirm = (warnings: string[]) => {
      checking.remove();
      return confirmDialog(
        t("hand_in"),
        t("service_hand_in"),
        ...warnings,
        unansweredReminder(store),
      );
    };
    const refusal = await submit(sync, terms, outbox, confirm).finally(() => isSubmitting = false);
    checking.remove();
    if (!refusal) return;
    const save = button("", () => downloadNotebook(handInOf(store)), t("storage_download"));
    const text = t("service_cannot_hand_in", { reason: refusal.reason });
    setChildren(state, noticeBox("problem", text, save));
  }

  function followRenames(): void {
    // A page from before the change still asks under the old id.
    const isAsked = (id: string) => lab.written.some((question) => question.id === id);
    const renamed = Object.entries(terms.history?.renamed_questions ?? {});
    store.followRenames(Object.fromEntries(renamed.filter(([, id]) => isAsked(id))));
  }

  store.subscribe(followRenames);
  terms.addEventListener("change", followRenames);
  outbox.addEventListener("receipt", (event) => {
    const { receipt } = (event as CustomEvent).detail;
    if (receipt.lab !== lab.slug) return;
    const reminder = !receipt.isOutdated && unansweredReminder(store);
    const text = el("span", {}, receiptText(receipt), " ", reminder);
    setChildren(state, noticeBox(receipt.isOutdated ? "" : "good", text));
  });
  outbox.addEventListener("change", () => {
    if (outbox.pending.every((each) => each.lab !== lab.slug || each.refusal)) refresh();
    else state.replaceChildren(); // the waiting hand-in speaks for itself
  });
  terms.addEventListener("change", () => showHistory(terms.history!));
  sync.addEventListener("received", () => refresh());
  document.addEventListener("visibilitychange", () => document.hidden || refresh());
  if (terms.history) showHistory(terms.history);
  refresh();

  const send = button("primary", submitWork, icon("upload"), t("service_hand_in"));
  send.id = "send-hand-in";
  const buttons = el("p", { class: "buttons" }, send, help);
  const more = [regradePanel(terms, student), leaderboard(terms)];
  return [limits, buttons, pendingList(outbox), state, past, ...more];
}
