// Shows check results: the report of a Check, and the rows of a graded hand-in.
import type { Report } from "../../host/protocol.ts";
import { type GoTo, lineButton } from "../python/output.ts";
import { announce, byId, codeBlock, el, icon, setChildren } from "../ui/dom.ts";
import { noticeBox } from "../ui/notices.ts";
import { lab } from "../ui/page-data.ts";
import { splitCode } from "../ui/template.ts";
import { messageText, rich, t } from "../ui/text.ts";
import { adviceList } from "./advice.ts";
import { drawPicture } from "./picture.ts";
import type { Check } from "./score.ts";
import { isPassed, isUndecided, needsWork, openPoints, rounded, scoreText } from "./score.ts";

const OUTCOMES: Record<Check["outcome"], { icon: string; name: string }> = {
  passed: { icon: "tick", name: t("passed") },
  failed: { icon: "cross", name: t("failed") },
  not_attempted: { icon: "dash", name: t("not_attempted") },
  blocked: { icon: "lock", name: t("blocked") },
  timed_out: { icon: "clock", name: t("timed_out") },
  undecided: { icon: "eye", name: t("undecided") },
  settled: { icon: "eye", name: t("settled") },
  grader_error: { icon: "alert", name: t("not_checked") },
};

export function titleOf({ id, title }: Check): HTMLElement {
  const nodes = splitCode(lab.checkTitles[id] ?? title)
    .map(({ text, isCode }) => isCode ? el("code", { dir: "ltr" }, text) : text);
  // A translated title takes the page's direction: `auto` would go by a leading variable name.
  const translated = (lab.checkTitles[id] ?? title) !== title;
  return el("span", translated ? {} : { lang: lab.language, dir: "auto" }, ...nodes);
}

function checkRow(check: Check, goTo?: GoTo): HTMLElement {
  const outcome = OUTCOMES[check.outcome];
  const max = rounded(check.max_points);
  const points = isUndecided(check)
    ? t("check_points_open", { max })
    : t("check_points", { points: rounded(check.points), max });
  return el(
    "li",
    { "data-check": check.id, "data-outcome": check.outcome },
    el("span", { class: "mark" }, icon(outcome.icon)),
    el(
      "div",
      {},
      el("p", { class: "check-title" }, titleOf(check)),
      el(
        "p",
        { class: "check-facts" },
        el("span", { class: "check-outcome" }, outcome.name),
        check.level === "hidden" && el("span", { class: "badge" }, t("check_hidden")),
        goTo && check.location && lineButton(check.location, goTo),
        el("span", { class: "check-points" }, points),
      ),
      check.advice && el("p", { class: "check-advice" }, messageText(check.advice)),
      check.values && codeBlock("check-values", check.values),
    ),
  );
}

export function checkList(checks: Check[], goTo?: GoTo): HTMLElement {
  return el("ol", { class: "checks" }, ...checks.map((check) => checkRow(check, goTo)));
}

/** Empty unless a check is undecided. */
function undecidedNote(checks: Check[]): string {
  const open = t("results_open_points", { points: rounded(openPoints(checks)) });
  return checks.some(isUndecided) ? `${t("results_undecided")} ${open}` : "";
}

type Scored = Pick<Report, "score" | "max_score" | "checks">;

function scoreAnnouncement({ score, max_score, checks }: Scored): string {
  if (score === null) return t("grader_error");
  const points = t("results_announced", { score: rounded(score), max: rounded(max_score) });
  return `${points} ${undecidedNote(checks)}`.trim();
}

export function announceScore(result: Scored): void {
  announce(scoreAnnouncement(result));
}

export function showReport(report: Report, goTo: GoTo): void {
  const { score, max_score, error, checks, picture } = report;
  // What needs work comes first, since only a few rows may be in view.
  const ordered = [needsWork, isUndecided, isPassed].flatMap((group) => checks.filter(group));
  const perfect = score !== null && checks.every(isPassed);
  const note = undecidedNote(checks);
  byId("total").textContent = score === null ? "" : scoreText(score, max_score, openPoints(checks));
  byId("total").classList.toggle("good", perfect);
  setChildren(
    byId("report"),
    score === null ? noticeBox("problem", t("grader_error")) : note && noticeBox("", note),
    perfect && noticeBox("good", t("results_perfect")),
    error && noticeBox(
      "problem",
      rich("results_error", { error: el("code", {}, error.kind) }),
      error.location && lineButton(error.location, goTo),
    ),
    checkList(ordered, goTo),
  );
  setChildren(byId("picture"), picture && drawPicture(picture, goTo));
  announceScore(report);
}

/** Add an audit to the report that is shown. A picture from the checks stays. */
export function showAdvice(report: Report, { audit, picture }: Report, goTo: GoTo): void {
  if (!report.picture) setChildren(byId("picture"), picture && drawPicture(picture, goTo));
  if (!audit?.findings.length) return;
  // Only a few rows may be in view, so it goes below checks only if some of them need work.
  const place = report.checks.some(needsWork) ? "afterend" : "beforebegin";
  byId("report").lastElementChild!.insertAdjacentElement(place, adviceList(audit.findings, goTo));
  announce(`${scoreAnnouncement(report)} ${t("advice_announced")}`);
}
