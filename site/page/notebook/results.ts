// Shows the report of a Check.
import type { CheckResult, Outcome, Report } from "../../host/protocol.ts";
import { lab } from "../ui/page-data.ts";
import { announce, byId, codeBlock, el, icon, setChildren } from "../ui/dom.ts";
import { type GoTo, lineButton } from "../python/output.ts";
import { drawPicture } from "./picture.ts";
import { messageText, rich, t } from "../ui/text.ts";

const OUTCOMES: Record<Outcome, { icon: string; name: string }> = {
  passed: { icon: "tick", name: t("passed") },
  failed: { icon: "cross", name: t("failed") },
  not_attempted: { icon: "dash", name: t("not_attempted") },
  blocked: { icon: "lock", name: t("blocked") },
  timed_out: { icon: "clock", name: t("timed_out") },
  undecided: { icon: "alert", name: t("not_checked") },
  grader_error: { icon: "alert", name: t("not_checked") },
};

export const rounded = (points: number) => Number(points.toFixed(2));

export function titleOf({ id, title }: CheckResult): HTMLElement {
  const parts = (lab.checkTitles[id] ?? title).split(/`([^`]+)`/);
  const nodes = parts.map((part, index) => index % 2 ? el("code", { dir: "ltr" }, part) : part);
  // A translated title may well start with a variable's name, which says nothing of its direction.
  const translated = (lab.checkTitles[id] ?? title) !== title;
  return el("span", translated ? {} : { lang: lab.language, dir: "auto" }, ...nodes);
}

export function checkRow(check: CheckResult, goTo?: GoTo): HTMLElement {
  const outcome = OUTCOMES[check.outcome];
  const points = t("check_points", {
    points: rounded(check.points),
    max: rounded(check.max_points),
  });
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

export function showReport(report: Report, goTo: GoTo): void {
  const { error, checks, picture } = report;
  const score = report.score === null ? null : rounded(report.score);
  const max = rounded(report.max_score);
  const passed = checks.filter(({ outcome }) => outcome === "passed");
  // What needs work comes first, since only a few rows may be in view.
  const ordered = [...checks.filter((check) => !passed.includes(check)), ...passed];
  const perfect = score !== null && passed.length === checks.length;
  byId("total").textContent = score === null ? "" : `${score} / ${max}`;
  byId("total").classList.toggle("good", perfect);
  setChildren(
    byId("report"),
    score === null && el("p", { class: "notice problem" }, t("grader_error")),
    perfect && el("p", { class: "notice good" }, t("results_perfect")),
    error && el(
      "p",
      { class: "notice problem" },
      rich("results_error", { error: el("code", {}, error.kind) }),
      error.location && lineButton(error.location, goTo),
    ),
    el("ol", { class: "checks" }, ...ordered.map((check) => checkRow(check, goTo))),
  );
  setChildren(byId("picture"), picture && drawPicture(picture, goTo));
  announce(score === null ? t("grader_error") : t("results_announced", { score, max }));
}
