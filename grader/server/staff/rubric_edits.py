"""Changes to a question's rubric on the dashboard."""

import secrets
from collections.abc import Mapping

from sqlalchemy import select

from grader.course.model import Rubric, RubricItem
from grader.errors import UserError
from grader.marking.policy.items import is_answer, item_limits
from grader.server.rubrics import item_uses, rubric_of, store_rubric
from grader.server.staff.decisions import Decisions
from grader.server.standings import lock_learners
from grader.server.storage.models import KnownLab


def lock_rubrics(decisions: Decisions) -> None:
    """Make changes to a lab's rubrics take turns. It goes before any lock on a learner."""
    own = select(KnownLab.lab).filter_by(lab=decisions.scheme.lab)
    decisions.session.execute(own.with_for_update())


def add_item(decisions: Decisions, question: str, text: str, points: float | None) -> str:
    """Returns its id. No mark changes, so assistants may do this too."""
    lock_rubrics(decisions)
    rubric = rubric_of(decisions.session, decisions.scheme, question)
    new = _checked(decisions, question, f"item-{secrets.token_hex(3)}", text, points)
    for item in rubric["items"]:
        if (item["text"], item["points"]) == (text, points):  # as when a form is sent twice
            return item["id"]
    items = [*rubric["items"], new]
    store_rubric(decisions.session, decisions.scheme, question, {**rubric, "items": items})
    decisions.audit(f"Added to the rubric of {question}: {_described(new)}")
    return new["id"]


def edit_rubric(
    decisions: Decisions, question: str, edits: Mapping[str, RubricItem | None], *, from_full: bool
) -> None:
    """`edits` has items by id, and None for those to remove. Call `lock_rubrics` first."""
    session, scheme = decisions.session, decisions.scheme
    lock_learners(session, None)
    rubric, uses = rubric_of(session, scheme, question), item_uses(session, scheme, question)
    items, changes = {item["id"]: item for item in rubric["items"]}, []
    for name, edit in edits.items():
        old = items[name]
        if edit is None and uses[name]:
            raise UserError(
                f"Marks that use '{old['text']}': {uses[name]}. "
                "Untick it in those first, or set its points to 0."
            )
        if edit is None:
            changes.append(f"removed {_described(items.pop(name))}")
        elif edit != old:
            items[name] = _checked(decisions, question, name, edit["text"], edit["points"])
            changes.append(f"{_described(old)} is now {_described(items[name])}")
    if from_full != rubric["from_full"]:
        changes.append(f"marks start from {'full points' if from_full else '0'}")
    if changes:
        store_rubric(
            session, scheme, question, Rubric(from_full=from_full, items=[*items.values()])
        )
        decisions.audit(f"Changed the rubric of {question}: {'; '.join(changes)}")
        decisions.affects_class = True


def _checked(
    decisions: Decisions, question: str, name: str, text: str, points: float | None
) -> RubricItem:
    most = item_limits(decisions.scheme).get(question) if is_answer(question) else None
    if not most:
        raise UserError("Only a written question that earns points has a rubric.")
    if not text or points is None or abs(points) > most:
        raise UserError(f"A rubric's item needs a text, and points from -{most:g} to {most:g}.")
    return RubricItem(id=name, text=text, points=points)


def _described(item: RubricItem) -> str:
    return f"{item['text']} ({item['points']:+g})"
