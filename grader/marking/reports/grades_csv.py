"""The rows of grades.csv, for `sheets.csv_text`. What is not known is blank, never zero."""

from grader.marking.intake.person import Person
from grader.marking.policy.grades import Graded
from grader.marking.policy.marks import answer_item, is_override, undecided_item
from grader.marking.policy.scheme import Scheme

Cell = str | float | None


def grades_header(scheme: Scheme) -> list[str]:
    return [
        *("student", "name", "roster_id", "status", "grade", "max_grade", "score", "max_score"),
        *(check.id for check in scheme.plan),
        *(answer_item(question.id) for question in scheme.written),
        *(["quiz_right", "quiz_passed"] if scheme.quiz else []),
        *("days_late", "late_penalty", "attempts", "overrides", "notes", "file"),
    ]


def grades_row(scheme: Scheme, result: Graded, roster_id: str | None) -> list[Cell]:
    grade, quiz = result["grade"], result["quiz"]
    checks: dict[str, Cell] = {}
    for check in result["checks"] if result["status"] == "graded" else []:
        settled = grade["marks"].get(undecided_item(check["id"]))
        known = settled if check["outcome"] == "undecided" else check
        checks[check["id"]] = known["points"] if known else None
    answers: dict[str, Cell] = {
        answer_item(written["id"]): 0 for written in result["written"] if written["answer"] == ""
    }
    answers |= {item: mark["points"] for item, mark in grade["marks"].items()}
    quiz_cells: list[Cell] = [None, None]
    if quiz and quiz["answered"]:
        quiz_cells = [quiz["right"], "yes" if quiz["passed"] else "no"]
    overrides = [
        f"{item}: {mark['points']:g} ({mark['reason']})"
        for item, mark in grade["marks"].items()
        if is_override(item)
    ]
    flags = [attention["text"] for attention in (*result["attention"], *grade["attention"])]
    return [
        *(result["student"], result["name"], roster_id, result["status"]),
        *(grade["points"], grade["max_points"], result["score"], result["max_score"]),
        *(checks.get(check.id) for check in scheme.plan),
        *(answers.get(answer_item(question.id)) for question in scheme.written),
        *(quiz_cells if scheme.quiz else []),
        *(grade["days_late"], grade["penalty"], result["attempts"]),
        *(", ".join(overrides), " ".join([*flags, *result["notes"]]), result["file"]),
    ]


def ungraded_row(scheme: Scheme, person: Person, status: str) -> list[Cell]:
    known: list[Cell] = [person.student, person.name, person.student, status]
    return known + [None] * (len(grades_header(scheme)) - len(known))
