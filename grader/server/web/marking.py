"""Save the marks in a form. What cannot be saved comes back in another form, as it was typed."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

from fastapi import APIRouter, Response
from sqlalchemy.orm import Session

from grader.errors import UserError
from grader.marking.policy.items import answer_item, item_limits
from grader.marking.policy.marks import Mark
from grader.marking.policy.rubrics import Ticks
from grader.marking.policy.scheme import Scheme
from grader.marking.sheets import number_text
from grader.server.anonymity import mask_for
from grader.server.rubrics import with_stored_rubrics
from grader.server.staff.decisions import Conflict, Decisions, NewMark, stamp, ticked_ids
from grader.server.staff.rubric_edits import add_item, lock_rubrics
from grader.server.storage.models import Account, Attempt, StoredResult
from grader.server.web.forms import MarkForm, RubricItemForm, parse
from grader.server.web.lab_visit import LabVisit, Visit
from grader.server.web.staff_pages import AccountId, attempt_with, learner_with
from grader.server.web.staff_session import Form, Typed, out_of_date, redirect
from grader.server.web.views import lab_url

router = APIRouter()


@dataclass
class Row:
    """One mark or reply in a form, whose fields are named `points-1`, `comment-1` and so on."""

    fields: dict[str, str]
    account: Account
    attempt: Attempt | None
    answer: str | None
    problem: str = ""
    theirs: Mark | None = None  # what another marker gave meanwhile


@router.post("/labs/{lab}/attempts/{receipt}/marks")
def mark_attempt(form: Typed, visit: Visit, receipt: str) -> Response:
    with visit.service.database.reading() as session:
        account, _ = attempt_with(session, visit.scheme.lab, receipt)
    target = f"{lab_url(visit.scheme.lab, 'students', account.id)}?attempt={receipt}"
    return save_marks(form, visit, receipt, target) or redirect(target)


@router.post("/labs/{lab}/students/{account_id}/marks")
def mark_student(form: Typed, visit: Visit, account_id: AccountId) -> Response:
    target = lab_url(visit.scheme.lab, "students", account_id)
    return save_marks(form, visit, account_id, target) or redirect(target)


def save_marks(
    form: Form, visit: LabVisit, whose: str | int, back: str, *, may_mask: bool = False
) -> Response | None:
    """For an attempt's receipt, or an account's id. Returns a page only if any is left unsaved.

    A form from an earlier sign-in proves nothing, so its marks are shown to be confirmed.
    """
    typed = changed_rows(form)
    if not form.is_current and not typed:
        raise out_of_date()
    with visit.deciding() as decisions:
        account, attempt, answers = _work(decisions.session, visit.scheme, whose)
        if any(map(_adds_item, typed)):
            lock_rubrics(decisions)
        rows = [Row(each, account, attempt, answers.get(each.get("item", ""))) for each in typed]
        unsaved = [row for row in rows if not (form.is_current and _is_saved(decisions, row))]
        if not unsaved:
            return None
        scheme = with_stored_rubrics(decisions.session, visit.scheme)
        mask = mask_for(decisions.session, account, attempt) if may_mask and attempt else None
    status = 403 if not form.is_current else 409 if any(row.theirs for row in unsaved) else 400
    facts = {"saved": len(typed) - len(unsaved), "target": back, "form": form, "mask": mask}
    return visit.page("marking/unsaved.html", status, scheme=scheme, rows=unsaved, **facts)


def form_rows(form: Form) -> list[dict[str, str]]:
    rows: dict[str, dict[str, str]] = defaultdict(dict)
    for name, text in form.fields.items():
        field, _, number = name.partition("-")
        rows[number][field] = text
    return list(rows.values())


def new_mark(fields: Mapping[str, str], scheme: Scheme) -> NewMark:
    given, ids = parse(MarkForm, fields), ticked_ids(fields)
    limit, shown = item_limits(scheme).get(given.item), fields.get("most")
    if limit is not None and shown and shown != (most := number_text(limit)):
        raise UserError(f"While your page was open, the maximum went from {shown} to {most}.")
    ticks = Ticks(ids, given.adjustment or 0) if ids or given.adjustment is not None else None
    return NewMark(given.item, given.points, given.reason, given.comment, ticks)


def changed_rows(form: Form) -> list[dict[str, str]]:
    """A row that is as the page showed it is left alone, whatever has happened to its mark."""
    rows = (row for row in form_rows(form) if row.get("keep") != "theirs")
    return [row for row in rows if stamp(row) != row.get("seen", "")]


def _adds_item(fields: Mapping[str, str]) -> bool:
    return "new_text" in fields or "new_points" in fields


def _is_saved(decisions: Decisions, row: Row) -> bool:
    """If not, the row is made ready to be sent again."""
    fields, seen = row.fields, row.fields.get("seen", "")
    try:
        if "request" in fields:
            decisions.reply(row.account, fields["request"], fields.get("reply", ""), seen)
            return True
        if _adds_item(fields):
            own = {name.removeprefix("new_"): fields[name] for name in fields if "new_" in name}
            fields["tick"] = add_item(
                decisions, fields.get("item", ""), **dict(parse(RubricItemForm, own))
            )
            del fields["new_text"], fields["new_points"]
        decisions.mark(row.account, row.attempt, new_mark(fields, decisions.scheme), seen)
    except Conflict as conflict:
        fields["seen"], row.theirs, row.problem = conflict.seen, conflict.theirs, str(conflict)
    except UserError as error:
        row.problem = str(error)
    return not row.problem


def _work(
    session: Session, scheme: Scheme, whose: str | int
) -> tuple[Account, Attempt | None, dict[str, str | None]]:
    if isinstance(whose, int):
        return learner_with(session, whose), None, {}
    account, attempt = attempt_with(session, scheme.lab, whose)
    stored = session.get(StoredResult, attempt.id)
    written = stored.result["written"] if stored else []
    answers = {answer_item(each["id"]): each["answer"] for each in written}
    return account, attempt, answers
