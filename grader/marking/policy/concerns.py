"""What needs a person: one list for each student, which empties as staff work."""

from collections.abc import Sequence
from typing import Literal, TypedDict

from grader.files import sha256
from grader.marking.policy.items import flag_item
from grader.marking.policy.marks import RecordedMark
from grader.marking.policy.results import Attention, AttentionKind, Result

ConcernKind = AttentionKind | Literal["unmarked"]

HEADINGS: dict[ConcernKind, str] = {
    "grader_error": "Grader error",
    "undecided": "Undecided checks, which hold the grade",
    "stranded": "Overrides of a check that is gone, which hold the grade",
    "other_lab": "Perhaps another lab's file, which holds the grade",
    "other_attempt": "Work in a file that does not count, which holds the grade",
    "undated": "An unknown time of hand-in, which holds the grade",
    "whose": "Doubt about whose file it is, which holds the grade",
    "incomplete": "Points lost for code that the file lacks, which holds the grade",
    "earlier_mark": "Marks from before a change, which hold the grade",
    "late_repeat": "A late copy of earlier work, which holds the grade",
    "regrade": "Regrade requests",
    "unmarked": "Written answers to mark",
    "unreadable": "Unreadable",
    "timed_out": "Timed out",
    "method": "Unclear method evidence",
    "version": "Another version of the lab",
    "files": "Which file counts",
    "late": "Late by an unknown time",
    "marks": "Marks to confirm",
    "match": "Roster and gradebook",
}
HOLDING: dict[ConcernKind, str] = {  # each holds the grade until it is marked or dismissed
    "unmarked": "answers to mark",
    "undecided": "a check is undecided",
    "stranded": "a check is gone",
    "other_lab": "perhaps another lab's file",
    "other_attempt": "work is in another file",
    "undated": "the time is unknown",
    "whose": "whose file is it",
    "incomplete": "the file lacks some code",
    "earlier_mark": "a mark to confirm",
    "late_repeat": "a late copy of earlier work",
}


class Concern(TypedDict):
    kind: ConcernKind
    text: str
    item: str  # a mark for this item settles it. Empty if no mark can, or only a total
    fingerprint: str  # which that mark must have


def flag_concern(result: Result, flag: Attention) -> Concern:
    """A dismissal is for this flag on this file. Grader errors and requests have none."""
    item = "" if flag["kind"] in ("grader_error", "regrade") else flag_item(flag["kind"])
    seen = sha256(f"{result['hashes']['submission']} {flag['text']}".encode(errors="replace"))
    return {"kind": flag["kind"], "text": flag["text"], "item": item, "fingerprint": seen}


def is_dismissed(concern: Concern, recorded: Sequence[RecordedMark]) -> bool:
    return any(
        each.item == concern["item"] and concern["fingerprint"].startswith(each.fingerprint)
        for each in recorded
    )
