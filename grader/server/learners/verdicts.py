"""What a learner is told about their own attempts. It is built up, never filtered down."""

from datetime import datetime
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from grader.core.checker.plan import total_points
from grader.marking.policy.scheme import Scheme
from grader.server.rules import Terms, attempts_used
from grader.server.standings import standings
from grader.server.storage.models import Account, Attempt, Outcome

MOST_LISTED = 50


def receipt(attempt: Attempt) -> dict[str, Any]:
    return {
        "id": attempt.receipt,
        "lab": attempt.lab,
        "received_at": _text(attempt.received_at),
        "sha256": attempt.sha256,
    }


def verdict(
    scheme: Scheme, terms: Terms, attempt: Attempt, outcome: Outcome | None
) -> dict[str, Any]:
    """Until release, `score` and `max_score` leave out the private checks."""
    result = outcome.result if outcome and attempt.turn is None else None
    checks = result["checks"] if result and result["status"] == "graded" else None
    shown = [check for check in checks or [] if check["level"] != "private"]
    private_plan = [check for check in scheme.plan if check.level == "private"]
    private_max = total_points(private_plan)
    score = private_score = None
    if checks is not None:
        score = round(sum(check["points"] for check in shown), 6)
        if terms.released:
            private_score = round(sum(c["points"] for c in checks if c["level"] == "private"), 6)
            score = round(score + private_score, 6)
    return {
        **receipt(attempt),
        "status": result["status"] if result else "queued",
        "score": score,
        "max_score": round(scheme.max_score - (0 if terms.released else private_max), 6),
        "checks": shown,
        "private": {"score": private_score, "max_score": private_max} if private_plan else None,
        "detail": result["detail"] if result and result["status"] == "unreadable" else "",
        "late": bool(terms.due_at and attempt.received_at > terms.due_at),
    }


def history(session: Session, scheme: Scheme, account: Account) -> dict[str, Any]:
    """A lab's terms, the grade once it is released, and the latest attempts, newest first."""
    [standing] = standings(session, scheme, [account])
    terms, points = standing.terms, standing.points
    own = (
        select(Attempt, Outcome)
        .outerjoin(Outcome)
        .where(Attempt.lab == scheme.lab, Attempt.account_id == account.id)
        .order_by(Attempt.id.desc())
        .limit(MOST_LISTED)
    )
    has_grade = terms.released and points is not None
    return {
        "due_at": _text(terms.due_at),
        "closes_at": _text(terms.closes_at),
        "late_percent": terms.late_percent,
        "max_attempts": terms.max_attempts,
        "attempts_used": attempts_used(session, scheme.lab, account.id),
        "counting": standing.attempt.receipt if standing.attempt else None,
        "grade": {"points": points, "max_points": scheme.max_points} if has_grade else None,
        "submissions": [verdict(scheme, terms, *row) for row in session.execute(own)],
    }


def _text(time: datetime | None) -> str | None:
    return time.isoformat(timespec="milliseconds") if time else None
