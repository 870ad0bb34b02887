"""From a result to the grade that counts: marks, overrides, lateness and holding."""

import math
from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import TypedDict

from grader.marking.policy.deadlines import Terms
from grader.marking.policy.marks import (
    DAYS_LATE,
    TOTAL,
    Mark,
    RecordedMark,
    answer_item,
    applying_marks,
    undecided_item,
)
from grader.marking.policy.results import Attention, Result
from grader.marking.policy.scheme import Scheme


class Grade(TypedDict):
    points: float | None  # None while the grade is held, or the work was not graded
    max_points: float
    unmarked: list[str]  # ids of the written answers that hold the grade
    undecided: list[str]  # ids of the checks that hold the grade
    days_late: int
    penalty: float
    marks: dict[str, Mark]
    attention: list[Attention]


class Graded(Result):
    grade: Grade


def with_grade(
    scheme: Scheme, result: Result, recorded: Iterable[RecordedMark], terms: Terms
) -> Graded:
    """A TOTAL mark is final: it needs no readable file and no other mark, and bears no penalty."""
    marks, doubts = applying_marks(scheme, result, recorded)
    # An answer left empty needs no marker. One that was not found might be elsewhere in the file.
    unmarked = [
        written["id"]
        for written in result["written"]
        if written["answer"] != "" and written["max_points"]
        if not marks.keys() & {TOTAL, answer_item(written["id"])}
    ]
    undecided = {
        check["id"]: check["message"]
        for check in result["checks"]
        if result["status"] == "graded" and check["outcome"] == "undecided" and check["max_points"]
        if TOTAL not in marks and not check_mark(marks, check["id"])
    }
    days, lateness = _days_late(result, marks, terms)
    points, penalty = None, 0.0
    if TOTAL in marks:
        points = marks[TOTAL]["points"]
    elif result["status"] == "graded" and not unmarked and not undecided:
        answers = (marks.get(answer_item(written["id"])) for written in result["written"])
        checks = (check_mark(marks, check["id"]) or check for check in result["checks"])
        earned = sum(part["points"] for part in (*answers, *checks) if part)
        penalty = min(earned, terms.penalty(days, scheme.max_points))
        points = round(earned - penalty, 6)
    grade: Grade = {
        "points": points,
        "max_points": scheme.max_points,
        "unmarked": unmarked,
        "undecided": list(undecided),
        "days_late": days,
        "penalty": round(penalty, 6),
        "marks": marks,
        "attention": lateness,
    }
    attention = result["attention"] + [Attention(kind="marks", text=text) for text in doubts]
    for check_id, cause in undecided.items():
        attention.append({"kind": "undecided", "text": f"{check_id} is undecided: {cause}"})
    return {**result, "attention": attention, "grade": grade}


def check_mark(marks: Mapping[str, Mark], check_id: str) -> Mark | None:
    """The mark that replaces a check's own points, if there is one."""
    return marks.get(check_id) or marks.get(undecided_item(check_id))


def _days_late(
    result: Result, marks: Mapping[str, Mark], terms: Terms
) -> tuple[int, list[Attention]]:
    if DAYS_LATE in marks:
        return math.ceil(marks[DAYS_LATE]["points"]), []
    if terms.due_at and result["submitted_at"]:
        return terms.days_late(datetime.fromisoformat(result["submitted_at"])), []
    if result["marked_late"]:
        text = f"Marked late, with no time: counted as one day. Set '{DAYS_LATE}' to change that."
        return 1, [{"kind": "late", "text": text}] if terms.late_percent else []
    return 0, []
