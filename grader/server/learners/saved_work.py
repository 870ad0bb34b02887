"""Work in progress, kept so that it follows a learner to another device."""

from typing import Any

from sqlalchemy.orm import Session

from grader.server.learners.hand_ins import lock_account
from grader.server.limits import Refusal
from grader.server.storage.database import Database
from grader.server.storage.models import SavedWork


def load(session: Session, account_id: int, lab: str) -> dict[str, Any]:
    """Revision 0 means that nothing is saved."""
    saved = session.get(SavedWork, (account_id, lab))
    return {"revision": saved.revision if saved else 0, "work": saved.work if saved else None}


def save(database: Database, account_id: int, lab: str, seen: int, work: dict[str, Any]) -> int:
    """Only a device that has seen the latest revision may replace it. Returns the new one."""
    with database.writing() as session:
        lock_account(session, account_id)
        if load(session, account_id, lab)["revision"] != seen:
            raise Refusal(
                409, "newer_copy", "Another device has saved since. Fetch its copy first."
            )
        session.merge(SavedWork(account_id=account_id, lab=lab, revision=seen + 1, work=work))
    return seen + 1
