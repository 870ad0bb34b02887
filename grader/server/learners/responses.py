"""The JSON in which the API tells a learner about their own attempts."""

from datetime import datetime
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from grader.marking.policy.grades import check_mark
from grader.marking.policy.items import question_ids
from grader.marking.policy.leaderboard import learners_board, pseudonym
from grader.marking.policy.learner_view import learner_view
from grader.marking.policy.scheme import Scheme
from grader.marking.reports.results_json import with_line
from grader.server.contest import Contest
from grader.server.learners.regrade_requests import requests_json
from grader.server.limits import not_found
from grader.server.standings import Standing, standings
from grader.server.storage.models import Account, Attempt, StoredResult, now
from grader.server.terms import attempts_used

MOST_LISTED = 50
MOST_PLACES = 20


def receipt(attempt: Attempt) -> dict[str, Any]:
    return {
        "id": attempt.receipt,
        "lab": attempt.lab,
        "received_at": _iso(attempt.received_at),
        "sha256": attempt.sha256,
        "superseded": attempt.superseded,
    }


def attempt_json(standing: Standing) -> dict[str, Any]:
    attempt = standing.attempt
    assert attempt is not None
    view = learner_view(standing.scheme, standing.graded, released=standing.released)
    private, graded = view.private, standing.graded
    days = graded["grade"]["days_late"] if graded else standing.terms.days_late(attempt.received_at)
    return {
        **receipt(attempt),
        "status": standing.status,
        "score": view.score,
        "max_score": view.max_score,
        "held": view.held,
        "checks": [
            {**with_line(check), "set_by_staff": bool(check_mark(view.marks, check["id"]))}
            for check in view.checks
        ],
        "private": private and {"score": private.score, "max_score": private.max_score},
        "measures": view.measures,
        "detail": view.unreadable,
        "late": days > 0,
    }


def history(session: Session, scheme: Scheme, account: Account) -> dict[str, Any]:
    """A lab's terms, the grade once it is released, and the latest attempts, newest first."""
    [standing] = standings(session, scheme, [account])
    terms = standing.terms
    view = learner_view(scheme, standing.graded, released=standing.released)
    own = (
        select(Attempt, StoredResult)
        .outerjoin(StoredResult)
        .where(Attempt.lab == scheme.lab, Attempt.account_id == account.id)
        .order_by(Attempt.id.desc())
        .limit(MOST_LISTED)
    )
    grade = {"points": view.points, "max_points": scheme.max_points}
    return {
        "now": _iso(now()),
        "due_at": _iso(terms.due_at),
        "closes_at": _iso(terms.closes_at),
        "late_percent": terms.late_percent,
        "max_attempts": terms.max_attempts,
        "attempts_used": attempts_used(session, scheme.lab, account.id),
        "counting": standing.attempt.receipt if standing.attempt else None,
        "chosen": bool(standing.attempt and standing.attempt.chosen_at),
        "grade": None if view.points is None else grade,
        "held": view.held,
        "has_leaderboard": bool(scheme.leaderboard),
        "renamed_questions": {
            old: asked.id for asked in scheme.written for old in question_ids(scheme, asked.id)[1:]
        },
        "regrades": requests_json(standing),
        "submissions": [attempt_json(standing.at(*row)) for row in session.execute(own)],
    }


def leaderboard(contest: Contest, scheme: Scheme, account: Account) -> dict[str, Any]:
    """The best places, and the learner's own."""
    if not scheme.leaderboard:
        raise not_found("leaderboard")
    is_final = contest.is_final
    places = learners_board(contest.places, account.login, is_final=is_final)
    ranks = (place["final_rank"] if is_final else place["public_rank"] for place in places)
    return {
        **scheme.leaderboard._asdict(),
        "has_parts": contest.has_parts,
        "is_final": is_final,
        "pseudonym": pseudonym(scheme, account.login),
        "ranked": sum(map(bool, ranks)),
        "places": [each for at, each in enumerate(places) if at < MOST_PLACES or each["is_own"]],
    }


def _iso(time: datetime | None) -> str | None:
    return time.isoformat(timespec="milliseconds") if time else None
