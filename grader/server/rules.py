"""Deadlines and attempt limits, as they apply to one learner."""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from grader.marking.policy.grades import LatePolicy
from grader.server.storage.models import Attempt, Extension, LabRules


@dataclass(frozen=True)
class Terms:
    due_at: datetime | None
    closes_at: datetime | None
    late_percent: float
    max_attempts: int | None
    released: bool

    @property
    def late_policy(self) -> LatePolicy:
        return LatePolicy(self.due_at, self.late_percent)


def rules_of(session: Session, lab: str) -> LabRules:
    """A lab for which staff have set nothing is open, with its private results withheld."""
    return session.get(LabRules, lab) or LabRules(
        lab=lab, time_zone="UTC", late_percent=0, released=False
    )


def terms_for(session: Session, lab: str, account_id: int) -> Terms:
    return extended(rules_of(session, lab), session.get(Extension, (lab, account_id)))


def extended(rules: LabRules, extension: Extension | None) -> Terms:
    """An extension moves the closing time as far as the due time, and never brings one forward."""
    due, closes, attempts = rules.due_at, rules.closes_at, rules.max_attempts
    if extension and extension.due_at:
        grace = closes - (due or closes) if closes else None
        due = due and max(due, extension.due_at)
        if closes and grace is not None:
            closes = max(closes, extension.due_at + grace)
    if extension and attempts is not None:
        attempts += extension.extra_attempts
    return Terms(due, closes, rules.late_percent, attempts, rules.released)


def attempts_used(session: Session, lab: str, account_id: int) -> int:
    used = select(func.count(Attempt.id)).filter_by(
        lab=lab, account_id=account_id, uses_allowance=True
    )
    return session.scalar(used) or 0
