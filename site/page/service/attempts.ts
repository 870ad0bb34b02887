// Shows what `grader/server/learners/responses.py` tells a learner.
import type { CheckResult } from "../../host/protocol.ts";
import { checkList } from "../notebook/checking/results.ts";
import { type Check, openPoints, rounded, scoreText } from "../notebook/checking/score.ts";
import { button, type Child, disclosure, el, icon } from "../ui/dom.ts";
import { noticeBox } from "../ui/notices.ts";
import { language, rich, t } from "../ui/text.ts";
import type { Receipt } from "./outbox.ts";

export interface Attempt extends Receipt {
  status: "queued" | "graded" | "unreadable" | "grader_error";
  score: number | null;
  max_score: number;
  /** Whether a check, perhaps a private one, waits for a person to decide it. */
  held: boolean;
  checks: (CheckResult & { set_by_staff: boolean })[];
  private: { score: number | null; max_score: number } | null;
  measures: Record<string, number | null>;
  detail: string;
  late: boolean;
}

export interface Regrades {
  may_ask: boolean;
  subjects: { item: string; title: string }[];
  requests: { item: string; reason: string; asked_at: string; reply: string | null }[];
}

export interface AttemptHistory {
  /** The server's time. */
  now: string;
  due_at: string | null;
  closes_at: string | null;
  late_percent: number;
  max_attempts: number | null;
  attempts_used: number;
  counting: string | null;
  /** Whether staff chose that attempt, so that a later one does not take its place. */
  chosen: boolean;
  grade: { points: number; max_points: number } | null;
  held: boolean;
  has_leaderboard: boolean;
  /** Today's id of each question that had another. */
  renamed_questions?: Record<string, string>;
  /** Not kept on the device. */
  regrades?: Regrades;
  submissions: Attempt[];
}

const clock = new Intl.DateTimeFormat(language, { dateStyle: "medium", timeStyle: "short" });
const exactClock = new Intl.DateTimeFormat(language, { dateStyle: "medium", timeStyle: "long" });

export const timeText = (time: string | number) => clock.format(new Date(time));
/** With its time zone, since a device may be in another zone than the course. */
const exactTimeText = (time: string) => exactClock.format(new Date(time));

const outOf = (points: number, max: number, open = 0) =>
  el("bdi", { dir: "ltr" }, scoreText(points, max, open));

export const measureText = (value: number | null) =>
  el("bdi", { dir: "ltr" }, value === null ? "–" : String(Number(value.toPrecision(6))));

export function showLimits(history: AttemptHistory): Child[] {
  const { due_at, closes_at, late_percent, max_attempts, attempts_used } = history;
  return [
    due_at && rich("service_due", { time: exactTimeText(due_at) }),
    late_percent > 0 && rich("service_penalty", { percent: late_percent }),
    closes_at && rich("service_closes", { time: exactTimeText(closes_at) }),
    max_attempts !== null && rich("service_used", { used: attempts_used, max: max_attempts }),
  ].map((limit) => limit && el("li", {}, limit));
}

export function showGrade({ grade, held }: AttemptHistory): Child {
  if (held) return noticeBox("", t("results_undecided"));
  const score = grade && el("strong", {}, outOf(grade.points, grade.max_points));
  return score && noticeBox("good", rich("service_grade", { score }));
}

export function showAttempt(
  attempt: Attempt,
  history: AttemptHistory,
  getFeedback: (id: string) => void,
) {
  const { status, score, held } = attempt;
  const counts = attempt.id === history.counting;
  // The server sends the points that a person gave only once grades are released.
  const checks = attempt.checks.map((check): Check =>
    check.set_by_staff ? { ...check, outcome: "settled" } : check
  );
  const states = {
    queued: t("service_queued"),
    unreadable: t("service_unreadable"),
    grader_error: t("not_checked"),
    graded: el("strong", {}, outOf(score ?? 0, attempt.max_score, openPoints(checks))),
  };
  const label = el(
    "span",
    { class: "attempt-label bar" },
    el("bdi", {}, timeText(attempt.received_at)),
    counts && el("span", { class: "badge good" }, t("service_counts")),
    attempt.superseded && !counts && el("span", { class: "badge" }, t("service_older")),
    attempt.late && el("span", { class: "badge" }, t("service_late")),
    counts && held && el("span", { class: "badge" }, t("undecided")),
    el("span", { class: "attempt-state" }, states[status]),
  );
  const fact = (name: string, value: Child) => [el("dt", {}, name), el("dd", {}, value)];
  const body = el(
    "div",
    {},
    status === "grader_error" && el("p", {}, t("service_grader_error")),
    status === "unreadable" && el("p", { lang: "en", dir: "ltr" }, attempt.detail),
    checks.length > 0 && checkList(checks),
    status === "graded" && showPrivate(attempt),
    el(
      "dl",
      { class: "receipt" },
      ...Object.entries(attempt.measures).flatMap(([name, at]) => fact(name, measureText(at))),
      ...fact(t("service_received"), exactTimeText(attempt.received_at)),
      ...fact(t("service_receipt"), el("code", {}, attempt.id)),
      ...fact("SHA-256", el("code", {}, attempt.sha256)),
    ),
    status === "graded" &&
      button("", () => getFeedback(attempt.id), icon("download"), t("service_feedback")),
  );
  const entry = disclosure(label, body);
  Object.assign(entry.dataset, { attempt: attempt.id, status });
  return entry;
}

function showPrivate({ private: part }: Attempt): Child {
  if (!part) return null;
  const text = part.score === null
    ? rich("service_private_withheld", { points: rounded(part.max_score) })
    : rich("service_private", { score: outOf(part.score, part.max_score) });
  return el("p", { class: "private muted" }, icon("lock"), text);
}
