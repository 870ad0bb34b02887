"""Marking written answers question by question. No address here says whose answer it is."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated

from fastapi import APIRouter, Depends, Response
from sqlalchemy import select
from sqlalchemy.orm import Session

from grader.course.model import WrittenQuestion
from grader.marking.policy.items import answer_item, question_ids
from grader.marking.policy.marks import fingerprint
from grader.marking.policy.scheme import Scheme
from grader.marking.reports.pages import listing
from grader.server.anonymity import mask_for
from grader.server.limits import not_found
from grader.server.markables import listed
from grader.server.rubrics import item_uses, ticks_given, with_stored_rubrics
from grader.server.sections import seen_by
from grader.server.staff.claims import Claims, holder
from grader.server.staff.todo import question_tallies
from grader.server.standings import standing_at
from grader.server.storage.models import Account, Attempt, Markable, StoredResult
from grader.server.terms import rules_of
from grader.server.web.context import TheScheme
from grader.server.web.lab_visit import LabVisit, Visit
from grader.server.web.marking import changed_rows, save_marks
from grader.server.web.staff_pages import Reading, attempt_with
from grader.server.web.staff_session import Posted, Typed
from grader.server.web.views import Paged, lab_url

router = APIRouter()


async def _question(question: str, scheme: TheScheme) -> WrittenQuestion:
    for each in scheme.written:
        if each.points and question in question_ids(scheme, each.id):
            return each
    raise not_found("question")


Question = Annotated[WrittenQuestion, Depends(_question)]


@router.get("/labs/{lab}/answers")
def questions(session: Reading, visit: Visit) -> Response:
    return visit.page(
        "marking/answers.html",
        scheme=with_stored_rubrics(session, visit.scheme),
        tallies=question_tallies(session, visit.scheme, visit.staff_login),
        hides_names=rules_of(session, visit.scheme.lab).hides_names,
    )


@router.get("/labs/{lab}/questions/{question}")
def answers(session: Reading, visit: Visit, asked: Question, pager: Paged) -> Response:
    """A search is for the id of a rubric's item, to list only the marks that use it."""
    scheme, item = visit.scheme, answer_item(asked.id)
    found = select(Markable).filter_by(lab=scheme.lab, item=item)
    if find := pager.find:
        using = [account for account, ids in ticks_given(session, scheme, item) if find in ids]
        found = found.where(Markable.account_id.in_(using))
    return visit.page(
        "marking/question.html",
        scheme=with_stored_rubrics(session, scheme),
        question=asked,
        uses=item_uses(session, scheme, item),
        hides_names=rules_of(session, scheme.lab).hides_names,
        holder=holder,
        **pager.shown(listed(session, scheme.lab, found, pager.cut)),
    )


@router.post("/labs/{lab}/questions/{question}")
def take_answer(form: Posted, visit: Visit, asked: Question) -> Response:
    """The one that the form names, or else the first that is free."""
    receipt = form.fields.get("attempt")
    with _claims(visit, asked) as (session, claims):
        if receipt:
            attempt_with(session, visit.scheme.lab, receipt)
        return _go(visit, asked, claims.this(receipt) if receipt else claims.first())


@router.get("/labs/{lab}/questions/{question}/{receipt}")
def answer(session: Reading, visit: Visit, asked: Question, receipt: str) -> Response:
    scheme, item = visit.scheme, answer_item(asked.id)
    account, attempt = attempt_with(session, scheme.lab, receipt)
    standing = standing_at(session, scheme, account, attempt)
    graded = standing.judge(standing.stored.result) if standing.stored else None
    texts = {each["id"]: each for each in graded["written"]} if graded else {}
    if not graded or asked.id not in texts:
        raise not_found("answer")
    row = session.get(Markable, (scheme.lab, account.id, item))
    return visit.page(
        "marking/answer.html",
        scheme=standing.scheme,
        question=asked,
        account=account,
        receipt=receipt,
        answer=texts[asked.id]["answer"],
        elsewhere=texts[asked.id].get("elsewhere"),
        mark=graded["grade"]["marks"].get(item),
        holder=holder(row) if row and row.is_open else "",
        is_outdated=_is_outdated(session, scheme, item, account, attempt),
        counting=row.receipt if row else receipt,
        tally=question_tallies(session, scheme, visit.staff_login)[asked.id],
        mask=mask_for(session, account, attempt),
    )


@router.post("/labs/{lab}/questions/{question}/{receipt}")
def mark_answer(form: Typed, visit: Visit, asked: Question, receipt: str) -> Response:
    here = lab_url(visit.scheme.lab, "questions", asked.id, receipt)
    if unsaved := save_marks(form, visit, receipt, here, may_mask=True):
        return unsaved
    with _claims(visit, asked) as (session, claims):
        whose = attempt_with(session, visit.scheme.lab, receipt)
        if changed_rows(form) and _is_outdated(
            session, visit.scheme, answer_item(asked.id), *whose
        ):
            return _go(visit, asked, receipt)  # which says so
        match form.fields.get("then"):
            case "next":
                return _go(visit, asked, claims.after(receipt))
            case "previous":
                return _go(visit, asked, claims.before(receipt))
            case "stay":
                return _go(visit, asked, claims.this(receipt, keep_place=True))
        claims.release()
    return visit.redirect("answers")


@router.get("/labs/{lab}/attempts/{receipt}/program")
def program(visit: Visit, receipt: str, session: Reading) -> Response:
    """Without names it has no output, in which a figure could hold one."""
    account, attempt = attempt_with(session, visit.scheme.lab, receipt)
    if not (stored := session.get(StoredResult, attempt.id)):
        raise not_found("program")
    mask, code = mask_for(session, account, attempt), stored.code or ""
    return visit.page(
        "marking/program.html",
        account=account,
        mask=mask,
        picture=None if mask else stored.picture,
        output=[] if mask else stored.output,
        faults=[
            each["location"] for each in stored.result["checks"] if each["outcome"] != "passed"
        ],
        **listing(mask(code) if mask else code),
    )


def _is_outdated(
    session: Session, scheme: Scheme, item: str, account: Account, attempt: Attempt
) -> bool:
    """Whether another attempt counts, which is not known to have the same answer."""
    counting = standing_at(session, scheme, account, None)
    if counting.attempt and counting.attempt.id == attempt.id:
        return False
    own, graded = session.get(StoredResult, attempt.id), counting.graded
    return not (own and graded and fingerprint(own.result, item) == fingerprint(graded, item))


@contextmanager
def _claims(visit: LabVisit, asked: WrittenQuestion) -> Iterator[tuple[Session, Claims]]:
    with visit.service.database.writing() as session, seen_by(session, visit.staff_login):
        yield session, Claims(session, visit.scheme.lab, answer_item(asked.id), visit.staff_login)


def _go(visit: LabVisit, asked: WrittenQuestion, receipt: str | None) -> Response:
    return visit.redirect("questions", asked.id, receipt) if receipt else visit.redirect("answers")
