"""Which of a student's attempts counts."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TypeVar

from grader.marking.intake.submissions import Submission
from grader.marking.policy.pick_file import PickedFile, pick_file
from grader.marking.policy.scheme import Scheme

T = TypeVar("T")


def counting_attempt(latest_first: Sequence[T], is_readable: Callable[[T], bool]) -> T:
    """The latest, but an unreadable file never displaces a readable one."""
    return next(filter(is_readable, latest_first), latest_first[0])


def pick_attempt(latest: Submission, scheme: Scheme) -> tuple[Submission, PickedFile]:
    """The attempt in a download that counts, and its file."""
    attempts = (latest, *latest.other_attempts)
    files = [pick_file(attempt, scheme) for attempt in attempts]
    number = counting_attempt(range(len(files)), lambda index: files[index].work is not None)
    counting, picked = attempts[number], files[number]
    notes, doubts = picked.notes, (*latest.doubts, *picked.doubts)
    if number:
        cause = f"{files[0].path}, could not be read: {files[0].problem}"
        doubts = (*doubts, f"The latest attempt, {cause}. Graded {picked.path}.")
    elif latest.attempts > 1:
        notes = (f"Handed in {latest.attempts} times. The latest attempt counts.", *notes)
    others = attempts[:number] + attempts[number + 1 :]
    counting = replace(counting, person=latest.person, other_attempts=others)
    return counting, replace(picked, notes=notes, doubts=doubts)
