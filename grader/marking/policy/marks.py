"""What staff may give points for, and which of their marks apply to a result.

An item is what a mark is for. A written answer or an undecided check is a *manual* item: the grade
is held until it has a mark, and that mark is for the work that staff saw. A check's id, TOTAL and
DAYS_LATE are *overrides*, which need a reason and carry over to later work.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TypedDict

from grader.files import sha256
from grader.marking.policy.results import Result
from grader.marking.policy.scheme import Scheme

TOTAL = "total"
DAYS_LATE = "days late"


class Mark(TypedDict):
    points: float
    reason: str  # for staff
    comment: str  # for the student


@dataclass(frozen=True, slots=True)
class RecordedMark:
    """A mark as marks.csv or the database keeps it."""

    item: str
    mark: Mark
    fingerprint: str  # of the work that staff saw. It may be cut short, or empty for any work
    place: str  # what to call it in a message


def answer_item(question_id: str) -> str:
    return f"answer {question_id}"


def undecided_item(check_id: str) -> str:
    return f"undecided {check_id}"


def is_override(item: str) -> bool:
    return not item.startswith((answer_item(""), undecided_item("")))


def item_limits(scheme: Scheme) -> dict[str, float]:
    """Each item that staff may mark, with the most that it can be given."""
    return {
        **{check.id: check.points for check in scheme.plan},
        **{undecided_item(check.id): check.points for check in scheme.plan},
        **{answer_item(question.id): question.points for question in scheme.written},
        TOTAL: scheme.max_points,
        DAYS_LATE: math.inf,
    }


def mark_problem(scheme: Scheme, item: str, points: float | None, reason: str) -> str:
    """Why such a mark cannot be given, or taken back if it has no points. Empty if it can."""
    limits = item_limits(scheme)
    if item not in limits:
        return f"'{item}' is not an item of this lab. Use one of: {', '.join(limits)}"
    if points is not None and not 0 <= points <= limits[item]:
        return f"{item} takes 0 to {limits[item]:g}, not {points:g}"
    return "an override needs a reason" if is_override(item) and not reason else ""


def fingerprint(result: Result, item: str) -> str:
    """The SHA-256 of the work that a mark is for. Empty if the result has no such manual item."""
    file_hash = result["hashes"]["submission"] or ""
    for written in result["written"]:
        if item == answer_item(written["id"]):
            return sha256((file_hash if written["answer"] is None else written["answer"]).encode())
    for check in result["checks"]:
        if item == undecided_item(check["id"]) and check["outcome"] == "undecided":
            return result["hashes"]["program"] or ""
    return file_fingerprint(file_hash) if is_override(item) else ""


def file_fingerprint(file_hash: str) -> str:
    return sha256(file_hash.encode())


def is_for(result: Result, item: str, seen: str) -> bool:
    """Whether `seen` is the fingerprint of this item's work, or of the whole file."""
    own = fingerprint(result, item), fingerprint(result, TOTAL)
    return any(each.startswith(seen) for each in own)


def applying_marks(
    scheme: Scheme, result: Result, recorded: Iterable[RecordedMark]
) -> tuple[dict[str, Mark], list[str]]:
    """The marks that count for this result, and what staff should be told of the doubtful ones."""
    marks, outdated, doubts = {}, {}, []
    for each in recorded:
        item, mark = each.item, each.mark
        if not fingerprint(result, item):
            continue
        if mark_problem(scheme, item, mark["points"], mark["reason"]):
            doubts.append(f"{each.place} no longer fits the lab, and is not applied.")
        elif is_for(result, item, each.fingerprint):
            marks[item] = mark
        elif is_override(item):
            marks[item] = mark
            doubts.append(f"{each.place} still applies, but it was made for another file.")
        else:
            outdated[item] = f"{each.place} is for work that has changed since."
    return marks, doubts + [text for item, text in outdated.items() if item not in marks]
