"""Where each learner stands in a lab: the attempt that counts, with staff's marks applied."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from sqlalchemy import Select, Subquery, case, func, select
from sqlalchemy.orm import Session

from grader.core.checker.plan import error_report
from grader.core.protocol import Report
from grader.files import sha256
from grader.marking.intake.person import Person
from grader.marking.policy.grades import Graded, Mark, answer_item, item_limits, with_grade
from grader.marking.policy.results import Attention, Result
from grader.marking.policy.scheme import Scheme
from grader.marking.reports.feedback import feedback_page
from grader.server.rules import Terms, extended, rules_of
from grader.server.storage.models import LEARNER, Account, Attempt, Extension, Outcome, StaffMark

_AT_ONCE = 500


@dataclass(frozen=True)
class Standing:
    account: Account
    terms: Terms
    attempts: int
    attempt: Attempt | None
    outcome: Outcome | None  # None while the attempt waits, for a regrade too
    graded: Graded | None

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


def learners() -> Select[Account]:
    return select(Account).where(Account.role == LEARNER).order_by(Account.login)


def counting_attempts(lab: str, account_ids: Iterable[int] | None = None) -> Subquery:
    """Each learner's latest attempt, but an unreadable file never displaces a readable one."""
    readable = func.max(case((Attempt.status != "unreadable", Attempt.id)))
    latest = select(
        func.coalesce(readable, func.max(Attempt.id)).label("id"), func.count().label("attempts")
    ).where(Attempt.lab == lab)
    if account_ids is not None:
        latest = latest.where(Attempt.account_id.in_(account_ids))
    return latest.group_by(Attempt.account_id).subquery()


def whole_class(session: Session, scheme: Scheme) -> Iterator[Standing]:
    """Only some hundreds are in memory at a time."""
    some = session.scalars(learners().limit(_AT_ONCE)).all()
    while some:
        yield from standings(session, scheme, some)
        following = learners().where(Account.login > some[-1].login).limit(_AT_ONCE)
        some = session.scalars(following).all()


def standings(
    session: Session, scheme: Scheme, accounts: Sequence[Account], instead: Attempt | None = None
) -> Iterator[Standing]:
    """With `instead`, how its learner would stand if that attempt counted."""
    lab, ids = scheme.lab, [account.id for account in accounts]
    counting = counting_attempts(lab, ids)
    counted = select(Attempt, counting.c.attempts).join(counting, counting.c.id == Attempt.id)
    attempts = {row.account_id: (instead or row, count) for row, count in session.execute(counted)}
    done = [attempt.id for attempt, _ in attempts.values() if attempt.turn is None]
    stored = session.scalars(select(Outcome).where(Outcome.attempt_id.in_(done)))
    outcomes = {outcome.attempt_id: outcome for outcome in stored}
    granted = select(Extension).where(Extension.lab == lab, Extension.account_id.in_(ids))
    extensions = {extension.account_id: extension for extension in session.scalars(granted)}
    marks = defaultdict(list)
    given = select(StaffMark).where(StaffMark.lab == lab, StaffMark.account_id.in_(ids))
    for mark in session.scalars(given):
        marks[mark.account_id].append(mark)
    rules = rules_of(session, lab)

    for account in accounts:
        terms = extended(rules, extensions.get(account.id))
        attempt, count = attempts.get(account.id, (None, 0))
        outcome = outcomes.get(attempt.id) if attempt else None
        graded = None
        if outcome:
            applying, attention = _applying(scheme, outcome, marks[account.id])
            result: Result = {
                **outcome.result,
                "name": account.name,
                "attempts": count,
                "attention": outcome.result["attention"] + attention,
            }
            graded = with_grade(scheme, result, applying, terms.late_policy)
        yield Standing(account, terms, count, attempt, outcome, graded)


def standing_at(session: Session, scheme: Scheme, attempt: Attempt) -> Standing:
    return next(standings(session, scheme, [session.get_one(Account, attempt.account_id)], attempt))


def answer_hash(result: Result, item: str) -> str:
    """A written answer's mark holds for that text in any attempt. Empty for any other item."""
    for written in result["written"]:
        if answer_item(written["id"]) == item:
            text = written["answer"]
            return sha256((result["hashes"]["submission"] or "" if text is None else text).encode())
    return ""


def feedback(scheme: Scheme, graded: Graded, outcome: Outcome, *, released: bool) -> str:
    shown: Report = {
        **error_report(scheme.plan, ""),
        "picture": outcome.picture,
        "output": outcome.output,
    }
    if not released:
        graded = {**graded, "grade": {**graded["grade"], "marks": {}}}
    return feedback_page(scheme, graded, outcome.code, shown, with_private_points=released)


def _applying(
    scheme: Scheme, outcome: Outcome, given: Sequence[StaffMark]
) -> tuple[dict[str, Mark], list[Attention]]:
    marks, doubts = {}, []
    limits = item_limits(scheme) if given else {}
    for mark in given:
        if mark.answer_sha256 != answer_hash(outcome.result, mark.item):
            continue
        if mark.points > limits.get(mark.item, -1):
            doubts.append(f"The mark for {mark.item} no longer fits the lab, and is not applied.")
            continue
        marks[mark.item] = Mark(points=mark.points, reason=mark.reason, comment=mark.comment)
        if not mark.answer_sha256 and mark.attempt_id != outcome.attempt_id:
            doubts.append(f"The override of {mark.item} applies, but was made for another attempt.")
    return marks, [Attention(kind="marks", text=text) for text in doubts]
