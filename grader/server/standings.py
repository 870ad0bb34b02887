"""Where each learner stands in a lab: this loads the records, and `marking.policy` judges them."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby
from typing import Any, Self

from sqlalchemy import ColumnElement, Row, Select, select, true
from sqlalchemy.orm import Mapped, Session

from grader.marking.intake.person import Person
from grader.marking.policy.attempts import merit
from grader.marking.policy.concerns import Concern
from grader.marking.policy.deadlines import Terms
from grader.marking.policy.displaced import PARTS, Parts, fallen_back, is_same_work
from grader.marking.policy.grades import Graded, late_repeat, with_grade
from grader.marking.policy.marks import Mark, RecordedMark, file_fingerprint
from grader.marking.policy.pick_file import may_be_work
from grader.marking.policy.results import (
    Attention,
    AttentionKind,
    Result,
    displaced_flags,
    missing_result,
)
from grader.marking.policy.rubrics import Ticks
from grader.marking.policy.scheme import Scheme
from grader.marking.policy.side_files import is_document
from grader.marking.reports.feedback import feedback_page
from grader.server.rubrics import with_stored_rubrics
from grader.server.storage.models import (
    LEARNER,
    Account,
    Attempt,
    Extension,
    GradebookDoubt,
    RegradeRequest,
    StaffMark,
    StoredResult,
)
from grader.server.terms import rules_of, terms_of

_AT_ONCE = 500

AttemptRow = Row[*tuple[Any, ...]]


@dataclass(frozen=True)
class Standing:
    """One learner in one lab, with the attempt that counts."""

    scheme: Scheme
    account: Account
    terms: Terms
    released: bool
    marks: list[RecordedMark]
    attempts: int
    attempt: Attempt | None
    stored: StoredResult | None
    doubts: Sequence[Attention] = ()  # about which attempt counts, and the gradebook's row
    requests: Sequence[RegradeRequest] = ()  # the oldest first
    takes_requests: bool = True

    @cached_property
    def graded(self) -> Graded | None:
        """None while the attempt waits to be graded, or if there is none and no total either."""
        if not self.attempt:
            graded = self.judge(missing_result(self.scheme, self.person))
            return None if graded["grade"]["points"] is None else graded
        return self.judge(self.stored.result) if self.stored and self.attempt.turn is None else None

    def judge(self, result: Result) -> Graded:
        """The grade that this learner's marks and terms make of a result."""
        attention = [*result["attention"], *self.doubts]
        attention += [
            {"kind": "regrade", "text": f"About {each.item}: {each.reason}"}
            for each in self.requests
            if not each.reply
        ]
        own: Result = {**result, "attempts": self.attempts, "attention": attention}
        # The work may have moved to this account since it was graded.
        own["student"], own["name"] = self.account.login, self.account.name
        return with_grade(self.scheme, own, self.marks, self.terms, has_preview=True)

    @property
    def todo(self) -> list[Concern]:
        """A request stays open even if the total that it is about has been taken back."""
        return (self.graded or self.judge(missing_result(self.scheme, self.person)))["todo"]

    @property
    def status(self) -> str:
        return self.graded["status"] if self.graded else "queued" if self.attempt else "missing"

    @property
    def points(self) -> float | None:
        return self.graded["grade"]["points"] if self.graded else None

    @property
    def person(self) -> Person:
        login = self.account.login
        return Person(login, self.account.name, logins=(login, *self.account.other_logins))

    def at(self, attempt: Attempt, stored: StoredResult | None) -> Self:
        """How the learner would stand if this were their only attempt."""
        return replace(self, attempts=1, attempt=attempt, stored=stored, doubts=())

    def feedback(self, *, released: bool) -> bytes | None:
        if not self.graded:
            return None
        stored = self.stored
        shown = (stored.code, stored.picture, stored.output) if stored else (None, None, [])
        page = feedback_page(self.scheme, self.graded, *shown, released=released)
        return page.encode(errors="replace")


def learners() -> Select[Account]:
    return select(Account).where(Account.role == LEARNER).order_by(Account.login)


def matching(text: str) -> ColumnElement[bool]:
    """Accounts with this text in their id or name."""
    by_id, by_name = (
        column.icontains(text, autoescape=True) for column in (Account.login, Account.name)
    )
    return by_id | by_name


def among(column: Mapped[int], account_ids: Collection[int] | None) -> ColumnElement[bool]:
    """Rows of these accounts, or with no ids of all."""
    return true() if account_ids is None else column.in_(account_ids)


def lock_learners(session: Session, account_ids: Collection[int] | None) -> None:
    """Make changes to one learner's records take turns. With no ids, those to anyone's."""
    locking = learners().with_only_columns(Account.id).with_for_update(key_share=True)
    session.execute(locking.where(among(Account.id, account_ids)))


def counting_among(latest_first: Sequence[AttemptRow]) -> AttemptRow:
    return next((row for row in latest_first if row.chosen_at), None) or max(
        latest_first,
        key=lambda row: (merit(row.status != "unreadable", row.holds_work), not row.superseded),
    )


def attempts_by_learner(
    session: Session, lab: str, account_ids: Collection[int] | None = None
) -> Iterator[list[AttemptRow]]:
    """A list for each learner who has handed in, with their latest attempt first."""
    facts = Attempt.status, Attempt.score, Attempt.superseded, Attempt.chosen_at, Attempt.holds_work
    query = select(Attempt.id, Attempt.account_id, Attempt.received_at, *facts).filter_by(lab=lab)
    query = query.where(among(Attempt.account_id, account_ids))
    rows = session.execute(query.order_by(Attempt.account_id, Attempt.id.desc()))
    return (list(own) for _, own in groupby(rows, lambda row: row.account_id))


def _later_attempts(
    session: Session, own: Sequence[AttemptRow], counting: Attempt, stored: StoredResult | None
) -> list[Attention]:
    """What staff should know of the hand-ins that came later, or could not be read."""
    since = counting.chosen_at
    later = [row for row in own if (row.received_at > since if since else row.id > counting.id)]
    read = [row for row in later if row.status != "unreadable"]
    better = [
        row for row in read if counting.score is not None and (row.score or 0) > counting.score
    ]
    unread = [row.id for row in later if row.status == "unreadable"]
    has_gap = bool(
        stored
        and any(each["answer"] == "" for each in stored.result["written"] if each["max_points"])
    )
    results = select(StoredResult.result).where(StoredResult.attempt_id.in_(unread))
    lost = sum(
        may_be_work(result["file"], result["detail"]) or (has_gap and is_document(result["file"]))
        for result in (session.scalars(results) if unread else ())
    )
    counts: list[tuple[AttentionKind, str, int]]
    if since:
        text = "Hand-ins since staff chose the attempt that counts: {}."
        counts = [("other_attempt" if better or lost else "files", text, len(later))]
    else:
        text = "Later hand-ins that {}: {{}}. The attempt before them counts."
        idle, old = sum(not row.holds_work for row in read), sum(row.superseded for row in better)
        counts = [
            ("files", text.format("hold no program for this lab"), idle),
            ("other_attempt" if lost else "files", text.format("could not be read"), len(unread)),
            ("files", text.format("were made earlier, and score more"), old),
        ]
    if has_gap and not since:
        before = [row.id for row in own if row.status == "unreadable" and row.id < counting.id]
        names = select(Attempt.file_name).where(Attempt.id.in_(before))
        documents = sum(map(is_document, session.scalars(names))) if before else 0
        text = "An answer is empty. Earlier hand-ins that could not be read, and may hold it: {}."
        counts.append(("other_attempt", text, documents))
    return [{"kind": kind, "text": text.format(n)} for kind, text, n in counts if n]


def _compared_parts(
    session: Session, counting: Sequence[Attempt], attempts: Mapping[int, Sequence[AttemptRow]]
) -> dict[int, Parts]:
    """By attempt, for learners who have several. A choice by staff leaves nothing to compare."""
    graded = (each for each in counting if each.status == "graded" and not each.chosen_at)
    ids = [row.id for each in graded if attempts[each.id][1:] for row in attempts[each.id]]
    stored = select(Attempt.id, Attempt.parts).where(Attempt.id.in_(ids))
    return {key: PARTS.validate_python(own or {}) for key, own in session.execute(stored)}


def _displaced_work(
    counting: Attempt,
    rows: Sequence[AttemptRow],
    parts: Mapping[int, Parts],
    marks: Sequence[RecordedMark],
    terms: Terms,
) -> list[Attention]:
    """Why one of the learner's other attempts may be the one to count."""
    own = parts[counting.id]
    named = {f"Attempt {len(rows) - place}": row for place, row in enumerate(rows)}
    others = [(name, parts[row.id]) for name, row in named.items()]
    earlier = [(name, theirs) for name, theirs in others if named[name].id < counting.id]
    better = {name for name, row in named.items() if (row.score or 0) > (counting.score or 0)}
    flags = displaced_flags(own, others, better)
    if text := fallen_back(own, earlier, better):
        flags.append({"kind": "other_attempt", "text": text})
    days = terms.days_late(counting.received_at)
    copies = [
        name
        for name, theirs in earlier
        if terms.days_late(named[name].received_at) < days and is_same_work(own, theirs)
    ]
    return flags + late_repeat("".join(copies[-1:]), marks, terms)


def whole_class(
    session: Session, scheme: Scheme, account_ids: Collection[int] | None = None
) -> Iterator[Standing]:
    """Or only those with these ids. Some hundreds are in memory at a time."""
    first = learners().where(among(Account.id, account_ids)).limit(_AT_ONCE)
    some = session.scalars(first).all()
    while some:
        yield from standings(session, scheme, some)
        is_full = len(some) == _AT_ONCE
        some = session.scalars(first.where(Account.login > some[-1].login)).all() if is_full else []


def standings(session: Session, scheme: Scheme, accounts: Sequence[Account]) -> Iterator[Standing]:
    lab, ids = scheme.lab, [account.id for account in accounts]
    counts = {counting_among(own).id: own for own in attempts_by_learner(session, lab, ids)}
    counting = select(Attempt, StoredResult).outerjoin(StoredResult).where(Attempt.id.in_(counts))
    counted = [(attempt, stored) for attempt, stored in session.execute(counting)]
    parts = _compared_parts(session, [attempt for attempt, _ in counted], counts)
    attempts = {
        attempt.account_id: (
            len(own),
            attempt,
            stored,
            _later_attempts(session, own, attempt, stored),
        )
        for attempt, stored in counted
        for own in [counts[attempt.id]]
    }
    granted = select(Extension).where(Extension.lab == lab, Extension.account_id.in_(ids))
    extensions = {extension.account_id: extension for extension in session.scalars(granted)}
    marks, rules = _marks(session, lab, ids), rules_of(session, lab)
    scheme, requests = with_stored_rubrics(session, scheme), _requests(session, lab, ids)
    listed = select(GradebookDoubt.account_id, GradebookDoubt.text).filter_by(lab=lab)
    gradebook = dict(session.execute(listed.where(GradebookDoubt.account_id.in_(ids))).all())
    for account in accounts:
        terms = terms_of(rules, extensions.get(account.id))
        count, attempt, stored, doubts = attempts.get(account.id, (0, None, None, []))
        if attempt and attempt.id in parts:
            doubts += _displaced_work(attempt, counts[attempt.id], parts, marks[account.id], terms)
        if text := gradebook.get(account.id):
            doubts = [*doubts, {"kind": "match", "text": text}]
        facts = marks[account.id], count, attempt, stored, doubts, requests[account.id]
        yield Standing(scheme, account, terms, rules.released, *facts, not rules.refuses_requests)


def standing_at(
    session: Session, scheme: Scheme, account: Account, attempt: Attempt | None
) -> Standing:
    """At this attempt, or else at the one that counts."""
    [standing] = standings(session, scheme, [account])
    return standing.at(attempt, session.get(StoredResult, attempt.id)) if attempt else standing


def recorded_mark(row: StaffMark, seen: str = "") -> RecordedMark:
    mark = Mark(points=row.points, reason=row.reason, comment=row.comment)
    ticks = None if row.ticked is None else Ticks(frozenset(row.ticked), row.adjustment)
    return RecordedMark(row.item, mark, seen, f"The mark for {row.item}", row.out_of, ticks)


def _requests(session: Session, lab: str, ids: Sequence[int]) -> dict[int, list[RegradeRequest]]:
    asked = select(RegradeRequest).filter_by(lab=lab).where(RegradeRequest.account_id.in_(ids))
    requests = defaultdict(list)
    for request in session.scalars(asked.order_by(RegradeRequest.id)):
        requests[request.account_id].append(request)
    return requests


def _marks(session: Session, lab: str, ids: Sequence[int]) -> dict[int, list[RecordedMark]]:
    given = select(StaffMark, Attempt.sha256).outerjoin(Attempt).where(StaffMark.lab == lab)
    marks = defaultdict(list)
    for row, file_hash in session.execute(given.where(StaffMark.account_id.in_(ids))):
        seen = row.answer_sha256 or file_fingerprint(file_hash or "")
        marks[row.account_id].append(recorded_mark(row, seen))
    return marks
