"""The page that goes back to one student."""

from grader.core.protocol import CheckResult, Picture, Report
from grader.marking.policy.grades import DAYS_LATE, TOTAL, Graded, answer_item
from grader.marking.policy.scheme import Scheme
from grader.marking.reports.pages import code_lines, render


def feedback_page(
    scheme: Scheme,
    result: Graded,
    code: str | None,
    report: Report | None,
    *,
    with_private_points: bool = True,
) -> str:
    """Self-contained HTML. Without `with_private_points` it has no grade beyond the page's own.

    The template is given only what the student may see: of the private checks their points, and
    nothing of the draw, of a grader error's cause, or of what was flagged for staff.
    """
    grade = result["grade"]
    marks = {
        item: {"points": mark["points"], "comment": mark["comment"]}
        for item, mark in grade["marks"].items()
    }
    graded = result["status"] == "graded"
    checks = [check for check in result["checks"] if graded and check["level"] != "private"]
    private = [check for check in result["checks"] if graded and check["level"] == "private"]
    earned = {check["id"]: check["points"] for check in result["checks"]}
    earned |= {item: mark["points"] for item, mark in grade["marks"].items()}
    if with_private_points and grade["points"] is not None:
        total = grade["points"], grade["max_points"]
    else:
        counted = checks + private if with_private_points else checks
        total = sum(earned[c["id"]] for c in counted), sum(c["max_points"] for c in counted)
    answers = {written["id"]: written["answer"] for written in result["written"]}
    faults = {check["line"] for check in checks if check["outcome"] != "passed"}
    picture = report["picture"] if report and graded else None
    picture = picture and _published(picture, checks, private)
    faults |= {step["line"] for step in (picture["steps"] if picture else []) if step["fault"]}
    faults |= {result["error"]["line"]} if result["error"] else set()
    return render(
        "feedback.html",
        title=scheme.title,
        student=result["student"],
        name=result["name"],
        file=result["file"].rpartition("/")[2],
        file_hash=result["hashes"]["submission"],
        attempts=result["attempts"],
        status=result["status"],
        unreadable=result["detail"] if result["status"] == "unreadable" else "",
        total=total if graded or (with_private_points and TOTAL in marks) else None,
        is_final=with_private_points and grade["points"] is not None,
        override=marks.get(TOTAL) if with_private_points else None,
        days_late=grade["days_late"],
        penalty=grade["penalty"] if with_private_points else 0,
        late_mark=marks.get(DAYS_LATE),
        checks=[(check, marks.get(check["id"])) for check in checks],
        private_count=len(private),
        private_points=sum(earned[c["id"]] for c in private) if with_private_points else None,
        private_max=sum(check["max_points"] for check in private),
        quiz=result["quiz"],
        written=[
            (question, answers[question.id], marks.get(answer_item(question.id)))
            for question in scheme.written
            if question.id in answers and (question.points or answers[question.id])
        ],
        error=result["error"],
        picture=picture,
        output=report["output"] if report else [],
        lines=code_lines(code) if code else [],
        faults=faults,
    )


def _published(picture: Picture, checks: list[CheckResult], private: list[CheckResult]) -> Picture:
    """Without the faults that only a private check found, and the notes that may go with them."""
    public = [check["advice"] for check in checks]
    secret = [c["advice"] for c in private if c["advice"] and c["advice"] not in public]
    if not any(step["fault"] in secret for step in picture["steps"]):
        return picture
    steps = picture["steps"]
    steps = [{**step, "fault": None} if step["fault"] in secret else step for step in steps]
    return {**picture, "steps": steps, "notes": []}
