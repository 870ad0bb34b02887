"""From a result to the grade that counts: written answers, overrides and lateness."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import TypedDict

from grader.marking.policy.results import Attention, Result
from grader.marking.policy.scheme import Scheme

TOTAL = "total"
DAYS_LATE = "days late"


class Mark(TypedDict):
    """What staff decided about one item: TOTAL, DAYS_LATE, a check's id or an `answer_item`."""

    points: float
    reason: str  # for staff
    comment: str  # for the student


class Grade(TypedDict):
    points: float | None  # None while there is nothing fit to upload
    max_points: float
    unmarked: list[str]  # ids of the written answers that wait for staff
    days_late: int
    penalty: float
    marks: dict[str, Mark]
    attention: list[Attention]


class Graded(Result):
    grade: Grade


@dataclass(frozen=True)
class LatePolicy:
    due: datetime | None = None
    percent_per_day: float = 0  # of the lab's points, for each day begun


def answer_item(question_id: str) -> str:
    return f"answer {question_id}"


def item_limits(scheme: Scheme) -> dict[str, float]:
    """Each item that staff may mark, with the most that it can be given."""
    return {
        **{check.id: check.points for check in scheme.plan},
        **{answer_item(question.id): question.points for question in scheme.written},
        TOTAL: scheme.max_points,
        DAYS_LATE: math.inf,
    }


def needs_reason(item: str) -> bool:
    return not item.startswith(answer_item(""))


def with_grade(
    scheme: Scheme, result: Result, marks: Mapping[str, Mark], policy: LatePolicy
) -> Graded:
    """A TOTAL mark is the last word: it needs no readable file, and bears no penalty."""
    # An answer left empty needs no marker. One that was not found might be elsewhere in the file.
    unmarked = [
        written["id"]
        for written in result["written"]
        if written["answer"] != "" and written["max_points"]
        if answer_item(written["id"]) not in marks
    ]
    days, attention = _days_late(result, marks, policy)
    points, penalty = None, 0.0
    if TOTAL in marks:
        points, unmarked = marks[TOTAL]["points"], []
    elif result["status"] == "graded" and not unmarked:
        parts = {check["id"]: check["points"] for check in result["checks"]}
        parts |= {item: mark["points"] for item, mark in marks.items() if item != DAYS_LATE}
        earned = sum(parts.values())
        penalty = min(earned, days * policy.percent_per_day / 100 * scheme.max_points)
        points = round(earned - penalty, 6)
    grade: Grade = {
        "points": points,
        "max_points": scheme.max_points,
        "unmarked": unmarked,
        "days_late": days,
        "penalty": round(penalty, 6),
        "marks": dict(marks),
        "attention": attention,
    }
    return {**result, "grade": grade}


def _days_late(
    result: Result, marks: Mapping[str, Mark], policy: LatePolicy
) -> tuple[int, list[Attention]]:
    if DAYS_LATE in marks:
        return math.ceil(marks[DAYS_LATE]["points"]), []
    if policy.due and result["submitted_at"]:
        time, due = datetime.fromisoformat(result["submitted_at"]), policy.due
        # A download's times have no zone and are the course's own, as is the due date.
        due = due.astimezone() if time.tzinfo else due.replace(tzinfo=None)
        return max(0, math.ceil((time - due) / timedelta(days=1))), []
    if result["marked_late"]:
        text = f"Marked late, with no time: counted as one day. Set '{DAYS_LATE}' to change that."
        return 1, [{"kind": "late", "text": text}] if policy.percent_per_day else []
    return 0, []
