"""What staff can change. Each route reads its form through `Posted`, which checks the sender."""

import base64
from collections.abc import Iterator
from contextlib import contextmanager

from fastapi import APIRouter, Request, Response

from grader.errors import UserError
from grader.marking.lms.gradebook import read_gradebook
from grader.marking.policy.scheme import Scheme
from grader.server.rules import rules_of
from grader.server.staff import exports
from grader.server.staff.decisions import Decisions
from grader.server.storage.models import LabRules
from grader.server.web.context import Service, TheScheme, TheService
from grader.server.web.staff_pages import AccountId, attempt_with, learner_with
from grader.server.web.staff_session import Member, Posted, Staff, see
from grader.server.web.views import lab_url, page

router = APIRouter()


@contextmanager
def _deciding(service: Service, staff: Member, scheme: Scheme) -> Iterator[Decisions]:
    with service.database.writing() as session:
        yield Decisions(session, staff.login, scheme)


@router.post("/labs/{lab}/rules")
def set_rules(form: Posted, staff: Staff, scheme: TheScheme, service: TheService) -> Response:
    zone = form.time_zone("time_zone")
    rules = LabRules(
        lab=scheme.lab,
        time_zone=zone,
        due_at=form.time("due_at", "Due", zone),
        closes_at=form.time("closes_at", "Closes", zone),
        late_percent=form.number("late_percent", "Late penalty", most=100) or 0,
        max_attempts=form.count("max_attempts", "Attempts", least=1),
    )
    with _deciding(service, staff, scheme) as decisions:
        rules.released = rules_of(decisions.session, scheme.lab).released
        decisions.set_rules(rules)
    return see(lab_url(scheme.lab))


@router.post("/labs/{lab}/release")
def release(form: Posted, staff: Staff, scheme: TheScheme, service: TheService) -> Response:
    with _deciding(service, staff, scheme) as decisions:
        decisions.release(form.text("released") == "yes")
    return see(lab_url(scheme.lab))


@router.post("/labs/{lab}/regrade")
def regrade(_: Posted, staff: Staff, scheme: TheScheme, service: TheService) -> Response:
    service.labs.load()
    service.queue.regrade(staff.login, everything_in=scheme.lab)
    return see(lab_url(scheme.lab))


@router.post("/labs/{lab}/answers")
def mark_answers(form: Posted, staff: Staff, scheme: TheScheme, service: TheService) -> Response:
    """Rows are numbered. One with no points is left for later."""
    rows = [name.removeprefix("attempt-") for name in form.fields if name.startswith("attempt-")]
    with _deciding(service, staff, scheme) as decisions:
        for row in rows:
            points, comment = form.number(f"points-{row}", "Points"), form.text(f"comment-{row}")
            if points is not None:
                attempt = attempt_with(decisions.session, scheme.lab, form.text(f"attempt-{row}"))
                decisions.mark(attempt, form.text(f"item-{row}"), points, "", comment)
            elif comment:
                raise UserError(f"Answer {row} has a comment and no points.")
    return see(lab_url(scheme.lab, "answers"))


@router.post("/labs/{lab}/attempts/{receipt}/marks")
def mark(
    form: Posted, staff: Staff, scheme: TheScheme, receipt: str, service: TheService
) -> Response:
    points = form.number("points", "Points")
    with _deciding(service, staff, scheme) as decisions:
        attempt = attempt_with(decisions.session, scheme.lab, receipt)
        decisions.mark(attempt, form.text("item"), points, *map(form.text, ("reason", "comment")))
    return see(f"{lab_url(scheme.lab, 'students', attempt.account_id)}?attempt={attempt.receipt}")


@router.post("/labs/{lab}/students/{account_id}/extension")
def extend(
    form: Posted, staff: Staff, scheme: TheScheme, account_id: AccountId, service: TheService
) -> Response:
    extra = form.count("extra_attempts", "Extra attempts") or 0
    with _deciding(service, staff, scheme) as decisions:
        due = form.time("due_at", "Due", rules_of(decisions.session, scheme.lab).time_zone)
        account = learner_with(decisions.session, account_id)
        decisions.extend(account, due, extra, form.text("reason"))
    return see(lab_url(scheme.lab, "students", account_id))


@router.post("/labs/{lab}/gradebook")
def fill_gradebook(
    form: Posted, scheme: TheScheme, request: Request, service: TheService
) -> Response:
    """The sheet comes inside a page, so that staff see who was left out before they upload it."""
    column, titles = form.text("column") or None, (scheme.title, scheme.lab)
    try:
        book = read_gradebook(form.file_name or "The file", form.file, column, titles)
    except UserError as error:
        raise UserError(str(error).replace("with --column", "in the Column box")) from None
    with service.database.reading() as session:
        filled = exports.gradebook(session, scheme, book)
    content = base64.b64encode(filled.content).decode()
    return page(request, "gradebook.html", scheme=scheme, filled=filled, content=content)
