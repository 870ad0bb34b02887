"""The page on which an instructor changes a question's rubric."""

from collections.abc import Mapping

from fastapi import APIRouter, Response
from sqlalchemy.orm import Session

from grader.course.model import Rubric, RubricItem, WrittenQuestion
from grader.errors import UserError
from grader.marking.policy.items import answer_item
from grader.server.rubrics import item_uses, rubric_of
from grader.server.staff.rubric_edits import add_item, edit_rubric, lock_rubrics
from grader.server.terms import rules_of
from grader.server.web.forms import RubricItemForm, parse
from grader.server.web.lab_visit import LabVisit, Visit
from grader.server.web.questions import Question
from grader.server.web.staff_pages import Reading
from grader.server.web.staff_session import INSTRUCTORS, Posted
from grader.server.web.stored_forms import as_loaded, rubric_fields, with_changes

_NEW_ITEMS = ("1", "2", "3")  # the empty rows

router = APIRouter(dependencies=INSTRUCTORS)


@router.get("/labs/{lab}/rubrics/{question}")
def rubric(session: Reading, visit: Visit, asked: Question) -> Response:
    return _page(visit, session, asked, {}, "")


@router.post("/labs/{lab}/rubrics/{question}")
def change_rubric(form: Posted, visit: Visit, asked: Question) -> Response:
    """Only what was changed on the form is saved, so that others' changes meanwhile stay."""
    item = answer_item(asked.id)
    try:
        with visit.deciding() as decisions:
            lock_rubrics(decisions)
            rubric = rubric_of(decisions.session, visit.scheme, item)
            stored = rubric_fields(rubric)
            fields = with_changes(stored, form.fields, _titles(rubric))
            edits = {each["id"]: _edited(each, fields, stored) for each in rubric["items"]}
            edit_rubric(decisions, item, edits, from_full=fields.get("start") == "full")
            for number in _NEW_ITEMS:
                new = _typed_item(fields, number, "new_")
                if new.text or new.points is not None:
                    add_item(decisions, item, new.text, new.points)
    except UserError as error:
        with visit.service.database.reading() as session:
            return _page(visit, session, asked, form.fields, str(error))
    return visit.redirect("rubrics", asked.id)


def _titles(rubric: Rubric) -> dict[str, str]:
    return {
        f"{name}-{item['id']}": title
        for item in rubric["items"]
        for name, title in {"points": item["text"], "text": "An item's text"}.items()
    }


def _typed_item(fields: Mapping[str, str], key: str, prefix: str = "") -> RubricItemForm:
    names = {name: f"{prefix}{name}-{key}" for name in RubricItemForm.model_fields}
    return parse(
        RubricItemForm, {name: fields[own] for name, own in names.items() if own in fields}
    )


def _edited(
    item: RubricItem, fields: Mapping[str, str], stored: Mapping[str, str]
) -> RubricItem | None:
    """None if it is to be removed. A form rounds points, so an untouched item stays as it is."""
    if f"remove-{item['id']}" in fields:
        return None
    given = _typed_item(fields, item["id"])
    if given.points is None:
        raise UserError(f"Give the points of '{given.text}', or remove it.")
    if given == _typed_item(stored, item["id"]):
        return item
    return {**item, "text": given.text, "points": given.points}


def _page(
    visit: LabVisit,
    session: Session,
    asked: WrittenQuestion,
    typed: Mapping[str, str],
    problem: str,
) -> Response:
    scheme, item = visit.scheme, answer_item(asked.id)
    rubric, loaded = rubric_of(session, scheme, item), as_loaded(typed)
    stored = rubric_fields(rubric)
    return visit.page(
        "marking/rubric.html",
        400 if problem else 200,
        question=asked,
        rubric=rubric,
        shown=stored | loaded,
        fields={**stored, **dict.fromkeys(loaded, ""), **typed},
        new_items=_NEW_ITEMS,
        uses=item_uses(session, scheme, item),
        released=rules_of(session, scheme.lab).released,
        problem=problem,
    )
