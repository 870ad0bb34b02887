"""What staff can look at and download. Nothing here changes anything."""

import tempfile
from collections.abc import Iterator
from itertools import islice
from typing import IO, Annotated
from urllib.parse import quote
from zoneinfo import available_timezones

from fastapi import APIRouter, Path, Query, Request, Response
from fastapi.responses import StreamingResponse
from sqlalchemy import select
from sqlalchemy.orm import Session

from grader.marking.policy.marks import answer_item, is_override, item_limits, undecided_item
from grader.marking.reports.pages import code_lines
from grader.server.limits import not_found
from grader.server.staff import exports
from grader.server.staff.progress import progress_of
from grader.server.standings import learners, standing_at, standings, whole_class
from grader.server.storage.models import LEARNER, Account, Attempt, AuditEntry, Extension, Upload
from grader.server.terms import attempts_used, rules_of
from grader.server.web.context import TheScheme, TheService
from grader.server.web.staff_session import Staff
from grader.server.web.views import html, lab_url, page

ROWS = 50
ANSWERS = 20

PageNumber = Annotated[int, Query(alias="page", ge=1, le=10**6)]
AccountId = Annotated[int, Path(ge=1, lt=2**31)]

router = APIRouter()


@router.get("/")
def overview(_: Staff, request: Request, service: TheService) -> Response:
    with service.database.reading() as session:
        labs = [
            (scheme, progress_of(session, scheme), rules_of(session, lab))
            for lab, scheme in service.labs.schemes.items()
        ]
        return page(request, "overview.html", labs=labs)


@router.get("/labs/{lab}")
def lab_page(
    _: Staff,
    scheme: TheScheme,
    request: Request,
    service: TheService,
    find: str = "",
    number: PageNumber = 1,
) -> Response:
    found = learners()
    if find := find.strip():
        columns = (Account.login, Account.name)
        by_id, by_name = (column.icontains(find, autoescape=True) for column in columns)
        found = found.where(by_id | by_name)
    with service.database.reading() as session:
        some = session.scalars(found.offset((number - 1) * ROWS).limit(ROWS + 1)).all()
        return page(
            request,
            "lab.html",
            scheme=scheme,
            progress=progress_of(session, scheme),
            rules=rules_of(session, scheme.lab),
            standings=list(standings(session, scheme, some[:ROWS])),
            find=find,
            number=number,
            has_more=len(some) > ROWS,
        )


@router.get("/labs/{lab}/settings")
def settings(_: Staff, scheme: TheScheme, request: Request, service: TheService) -> Response:
    with service.database.reading() as session:
        rules, zones = rules_of(session, scheme.lab), sorted(available_timezones())
        return page(request, "settings.html", scheme=scheme, rules=rules, zones=zones)


@router.get("/labs/{lab}/report")
def class_report(_: Staff, scheme: TheScheme, service: TheService) -> Response:
    with service.database.reading() as session:
        return html(
            exports.class_report(session, scheme, lambda id: lab_url(scheme.lab, "students", id))
        )


@router.get("/labs/{lab}/answers")
def answers(
    _: Staff, scheme: TheScheme, request: Request, service: TheService, number: PageNumber = 1
) -> Response:
    questions = {question.id: question for question in scheme.written if question.points}
    with service.database.reading() as session:
        unmarked = (
            (standing, questions[written["id"]], answer_item(written["id"]), written["answer"])
            for standing in (whole_class(session, scheme) if questions else ())
            if standing.graded
            for written in standing.graded["written"]
            if written["id"] in standing.graded["grade"]["unmarked"]
        )
        some = list(islice(unmarked, (number - 1) * ANSWERS, number * ANSWERS + 1))
        return page(
            request,
            "answers.html",
            scheme=scheme,
            questions=questions,
            answers=some[:ANSWERS],
            number=number,
            has_more=len(some) > ANSWERS,
        )


@router.get("/labs/{lab}/students/{account_id}")
def student(
    _: Staff,
    scheme: TheScheme,
    account_id: AccountId,
    request: Request,
    service: TheService,
    attempt: str = "",
) -> Response:
    lab = scheme.lab
    with service.database.reading() as session:
        account = learner_with(session, account_id)
        [counting] = standings(session, scheme, [account])
        shown = counting
        if attempt:
            chosen = attempt_with(session, lab, attempt)
            if chosen.account_id != account_id:
                raise not_found("attempt")
            shown = standing_at(session, scheme, account, chosen)
        own = select(Attempt).filter_by(lab=lab, account_id=account_id).order_by(Attempt.id.desc())
        trail = select(AuditEntry).filter_by(student=account.login, lab=lab)
        stored = shown.stored
        return page(
            request,
            "student.html",
            scheme=scheme,
            account=account,
            counting=counting,
            shown=shown,
            attempts=session.scalars(own).all(),
            used=attempts_used(session, lab, account_id),
            zone=rules_of(session, lab).time_zone,
            extension=session.get(Extension, (lab, account_id)),
            entries=session.scalars(trail.order_by(AuditEntry.id.desc())).all(),
            overridable=list(filter(is_override, item_limits(scheme))),
            undecided_item=undecided_item,
            lines=code_lines(stored.code) if stored and stored.code else [],
        )


@router.get("/labs/{lab}/attempts/{receipt}/file")
def handed_in_file(_: Staff, scheme: TheScheme, receipt: str, service: TheService) -> Response:
    with service.database.reading() as session:
        attempt = attempt_with(session, scheme.lab, receipt)
        content = session.get_one(Upload, attempt.id).content
    return Response(content, headers=attachment(receipt + exports.safe_suffix(attempt.file_name)))


@router.get("/labs/{lab}/exports")
def export_page(_: Staff, scheme: TheScheme, request: Request) -> Response:
    return page(request, "exports.html", scheme=scheme)


@router.get("/labs/{lab}/exports/{name}")
def export(_: Staff, scheme: TheScheme, name: str, service: TheService) -> Response:
    if name not in exports.EXPORTS:
        raise not_found("export")
    # Made in full first, so that a failure is an error and never a file that is cut short.
    file = tempfile.TemporaryFile(dir=service.database.folder)  # noqa: SIM115
    with service.database.reading() as session:
        exports.EXPORTS[name](session, scheme, file)
    return StreamingResponse(_chunks(file), headers=attachment(f"{scheme.lab}-{name}"))


@router.get("/audit")
def audit(_: Staff, request: Request, service: TheService, number: PageNumber = 1) -> Response:
    newest = select(AuditEntry).order_by(AuditEntry.id.desc())
    with service.database.reading() as session:
        some = session.scalars(newest.offset((number - 1) * ROWS).limit(ROWS + 1)).all()
    return page(
        request, "audit.html", entries=some[:ROWS], number=number, has_more=len(some) > ROWS
    )


def learner_with(session: Session, account_id: int) -> Account:
    if account := session.scalar(select(Account).filter_by(id=account_id, role=LEARNER)):
        return account
    raise not_found("student")


def attempt_with(session: Session, lab: str, receipt: str) -> Attempt:
    if attempt := session.scalar(select(Attempt).filter_by(lab=lab, receipt=receipt)):
        return attempt
    raise not_found("attempt")


def attachment(name: str) -> dict[str, str]:
    return {
        "Content-Type": "application/octet-stream",
        "Content-Disposition": f"attachment; filename*=UTF-8''{quote(name)}",
    }


def _chunks(file: IO[bytes]) -> Iterator[bytes]:
    with file:
        file.seek(0)
        while chunk := file.read(2**18):
            yield chunk
