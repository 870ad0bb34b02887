// Shows what `grader/server/learners/responses.py` tells a learner.
import type { CheckResult } from "../../host/protocol.ts";
import { button, type Child, el, icon } from "../ui/dom.ts";
import { checkRow, rounded } from "../notebook/results.ts";
import { language, rich, t } from "../ui/text.ts";
import type { Receipt } from "./outbox.ts";

export interface Attempt extends Receipt {
  status: "queued" | "graded" | "unreadable" | "grader_error";
  score: number | null;
  max_score: number;
  checks: CheckResult[];
  private: { score: number | null; max_score: number } | null;
  detail: string;
  late: boolean;
}

export interface AttemptHistory {
  due_at: string | null;
  closes_at: string | null;
  late_percent: number;
  max_attempts: number | null;
  attempts_used: number;
  counting: string | null;
  grade: { points: number; max_points: number } | null;
  submissions: Attempt[];
}

const clock = new Intl.DateTimeFormat(language, { dateStyle: "medium", timeStyle: "short" });
const exactClock = new Intl.DateTimeFormat(language, { dateStyle: "medium", timeStyle: "long" });

export const when = (time: string | number) => clock.format(new Date(time));
/** With its time zone, since a device may be set to another than the course's. */
const exactly = (time: string) => exactClock.format(new Date(time));
export const isPast = (time: string | null) => time !== null && new Date(time) < new Date();

const outOf = (points: number, max: number) =>
  el("bdi", { dir: "ltr" }, `${rounded(points)} / ${rounded(max)}`);

export function showLimits(history: AttemptHistory): Child[] {
  const { due_at, closes_at, late_percent, max_attempts, attempts_used } = history;
  return [
    due_at && rich("service_due", { time: exactly(due_at) }),
    late_percent > 0 && rich("service_penalty", { percent: late_percent }),
    closes_at && rich("service_closes", { time: exactly(closes_at) }),
    max_attempts !== null && rich("service_used", { used: attempts_used, max: max_attempts }),
  ].map((term) => term && el("li", {}, term));
}

export function showGrade({ grade }: AttemptHistory): Child {
  const score = grade && el("strong", {}, outOf(grade.points, grade.max_points));
  return score && el("p", { class: "notice good" }, rich("service_grade", { score }));
}

export function showAttempt(attempt: Attempt, counts: boolean, getFeedback: () => void) {
  const { status, score, checks } = attempt;
  const states = {
    queued: t("service_queued"),
    unreadable: t("service_unreadable"),
    grader_error: t("not_checked"),
    graded: el("strong", {}, outOf(score ?? 0, attempt.max_score)),
  };
  const label = el(
    "span",
    { class: "attempt-label" },
    el("bdi", {}, when(attempt.received_at)),
    counts && el("span", { class: "badge good" }, t("service_counts")),
    attempt.late && el("span", { class: "badge" }, t("service_late")),
    el("span", { class: "attempt-state" }, states[status]),
  );
  const fact = (name: string, value: Child) => [el("dt", {}, name), el("dd", {}, value)];
  const body = el(
    "div",
    {},
    status === "grader_error" && el("p", {}, t("service_grader_error")),
    status === "unreadable" && el("p", { lang: "en", dir: "ltr" }, attempt.detail),
    checks.length > 0 && el("ol", { class: "checks" }, ...checks.map((check) => checkRow(check))),
    status === "graded" && showPrivate(attempt),
    el(
      "dl",
      { class: "receipt" },
      ...fact(t("service_received"), exactly(attempt.received_at)),
      ...fact(t("service_receipt"), el("code", {}, attempt.id)),
      ...fact("SHA-256", el("code", {}, attempt.sha256)),
    ),
    status === "graded" && button("", getFeedback, icon("download"), t("service_feedback")),
  );
  const attributes = { class: "disclosure", "data-attempt": attempt.id, "data-status": status };
  return el("details", attributes, el("summary", {}, label, icon("down")), body);
}

function showPrivate({ private: part }: Attempt): Child {
  if (!part) return null;
  const text = part.score === null
    ? rich("service_private_withheld", { points: rounded(part.max_score) })
    : rich("service_private", { score: outOf(part.score, part.max_score) });
  return el("p", { class: "private muted" }, icon("lock"), text);
}
