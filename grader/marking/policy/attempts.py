"""Which of a student's attempts counts."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TypeVar

from grader.marking.intake.submissions import Submission, with_timestamp
from grader.marking.intake.work import Work
from grader.marking.policy.deadlines import Terms
from grader.marking.policy.displaced import is_same_work, parts_of
from grader.marking.policy.pick_file import PickedFile, may_be_work, pick_file
from grader.marking.policy.scheme import Scheme

T = TypeVar("T")


def merit(is_readable: bool, holds_work: bool) -> int:
    """The latest attempt of the greatest merit counts.

    A program for the lab comes first, then the starter or one that is not UTF-8, then other files.
    """
    return is_readable + holds_work


def contest_attempts(
    attempts: Sequence[T], is_on_time: Callable[[T], bool]
) -> tuple[list[T], bool]:
    """Those that can be a student's entry, and whether they are late. Late work displaces none."""
    on_time = [each for each in attempts if is_on_time(each)]
    return on_time or list(attempts), not on_time


def earlier_entry(counting: Submission, scheme: Scheme, terms: Terms) -> Work | None:
    """The work in a download that is ranked in place of `counting`, if that came late."""

    def is_on_time(attempt: Submission) -> bool:
        if attempt.time and terms.due_at:
            return not terms.days_late(attempt.time)
        return not (attempt.late or attempt.unread_time)

    (latest, *others), _ = contest_attempts((counting, *counting.other_attempts), is_on_time)
    if latest is counting:
        return None
    return pick_attempt(replace(latest, other_attempts=tuple(others)), scheme)[1].work


def pick_attempt(latest: Submission, scheme: Scheme) -> tuple[Submission, PickedFile]:
    """The attempt in a download that counts, and its file."""
    attempts = (latest, *latest.other_attempts)
    files = [pick_file(attempt, scheme) for attempt in attempts]
    merits = [merit(bool(file.work), file.holds_work(scheme)) for file in files]
    number = merits.index(max(merits))
    picked = files[number]
    counting = with_timestamp(attempts[number], picked.path)
    notes, doubts = picked.notes, (*latest.doubts, *picked.doubts)
    unread = list(picked.unread)
    for later in files[:number]:
        unread += later.unread
        if not later.work and may_be_work(later.path, later.problem):
            unread.append(f"A later attempt, {later.path}, could not be read: {later.problem}.")
    if number and len(unread) == len(picked.unread):
        last = files[0]
        cause = (
            "holds no program for this lab" if last.work else f"could not be read: {last.problem}"
        )
        doubts = (*doubts, f"The latest attempt, {last.path}, {cause}. Graded {picked.path}.")
    elif latest.attempts > 1 and not number:
        notes = (f"Handed in {latest.attempts} times. The latest attempt counts.", *notes)
    others = attempts[:number] + attempts[number + 1 :]
    counting = replace(counting, person=latest.person, whose=latest.whose, other_attempts=others)
    own = parts_of(picked.work, scheme) if others else {}
    rest = [(each.path, parts_of(each.work, scheme)) for each in files if each is not picked]
    same = [path for path, parts in rest[number:] if is_same_work(own, parts)]
    picked = replace(picked, earlier_copy=same[-1] if same else "")
    rest += [other for each in files for other in each.others]
    documents = tuple(path for each in files for path in each.documents)
    sides = tuple(side for each in files[: number + 1] for side in each.sides)
    picked = replace(picked, unread=tuple(unread), documents=documents, sides=sides)
    return counting, replace(picked, notes=notes, doubts=doubts, others=tuple(rest))
