"""Work that is in a file which does not count.

One file counts whole, but its program and each answer are edited apart, perhaps on two devices.
"""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from pydantic import TypeAdapter

from grader.files import sha256
from grader.marking.intake.edits import Edit, is_of_program, order, swaps
from grader.marking.intake.work import Work
from grader.marking.policy.items import question_ids
from grader.marking.policy.lab_fit import is_attempt, statements
from grader.marking.policy.scheme import Scheme


@dataclass(frozen=True)
class Part:
    digest: str  # empty for an answer that was cleared
    edits: dict[str, Edit]
    went_on: bool  # as `Work` says


Parts = dict[str, Part]
"""By what staff call each: "program", "answer to why". What is untouched is left out."""

PARTS = TypeAdapter(Parts)


class Displaced(NamedTuple):
    text: str
    is_newer: bool  # or else it is only worth a look


def parts_of(work: Work | None, scheme: Scheme) -> Parts:
    parts: Parts = {}
    if not work:
        return parts
    if is_attempt(work, scheme):
        own = {name: edit for name, edit in work.edits.items() if is_of_program(name)}
        parts["program"] = _part("\n".join(statements(work.code)), own, work)
    for question in scheme.written:
        ids = question_ids(scheme, question.id)
        key = next((own for own in ids if work.answers.get(own)), question.id)
        text, edit = work.answers.get(key, ""), work.edits.get(f"answers/{key}")
        if question.points and (text or edit):
            parts[f"answer to {question.id}"] = _part(text, {"": edit} if edit else {}, work)
    return parts


def displaced(
    counting: Parts, others: Iterable[tuple[str, Parts]], better: Collection[str] = ()
) -> list[Displaced]:
    """Each of `others` has the words that name it to staff. Give the latest first.

    `better` names those that are known to score more.
    """
    found: dict[str, Displaced] = {}
    for where, parts in others:
        for name, part in parts.items():
            own = counting.get(name)
            is_settled = name in found and found[name].is_newer
            if not part.digest or (own and own.digest == part.digest) or is_settled:
                continue
            orders = _orders(part, own) if own else set()
            if own and not own.digest and orders == {"older"}:
                text = f"They deleted their {name}. {where} still has it."
                found.setdefault(name, Displaced(text, False))
            elif not own or not own.digest:
                found[name] = Displaced(f"The file that counts has no {name}. {where} has.", True)
            elif "newer" in orders:
                found[name] = Displaced(f"{where} does not count, but has a newer {name}.", True)
            elif "rival" in orders:
                text = f"{where} does not count, and has another {name}, written apart from this."
                if _changed_at(part) > _changed_at(own):
                    found[name] = Displaced(f"{text} It was changed later.", True)
                elif name == "program" and where in better:
                    found[name] = Displaced(f"{text} It scores more.", True)
                elif name != "program" or part.went_on:
                    found.setdefault(name, Displaced(text, False))
    return list(found.values())


def fallen_back(
    counting: Parts, earlier: Sequence[tuple[str, Parts]], better: Collection[str]
) -> str:
    """Names a better attempt from which the program that counts is not known to have been edited.

    Give the `earlier` attempts with the latest first. Of two files that record no edits, as from
    an editor of the learner's own, the later is taken for an edit unless it repeats an old one.
    """
    if not (own := counting.get("program")):
        return ""
    programs = [(where, parts["program"]) for where, parts in earlier if "program" in parts]
    first = {part.digest: place for place, (_, part) in enumerate(programs)}.get(own.digest, -1)
    for place, (where, part) in enumerate(programs):
        if where not in better or part.digest == own.digest:
            continue
        if place < first:
            return f"{where} scores more. The program that counts is that of an attempt before it."
        if (own.edits or part.edits) and not _was_edited_from(own, part):
            return f"{where} scores more, and nothing shows that this program was edited from it."
    return ""


def _was_edited_from(later: Part, earlier: Part) -> bool:
    if not earlier.edits or earlier.edits.keys() - later.edits.keys():
        return False
    new, old = (
        {run for edit in part.edits.values() for run in swaps(edit)} for part in (later, earlier)
    )
    return new <= old and _orders(later, earlier) <= {"same", "newer"}


def is_same_work(one: Parts, other: Parts) -> bool:
    first, second = (
        {name: part.digest for name, part in parts.items() if part.digest} for parts in (one, other)
    )
    return bool(first) and first == second


def is_later(one: Parts, other: Parts) -> bool:
    """Whether the page made it from the other, in every part that differs."""
    both = one.keys() & other.keys()
    found = {each for name in both for each in _orders(one[name], other[name])}
    return found - {"same"} == {"newer"}


def answers_differ(one: Parts, other: Parts) -> bool:
    """Whether both answer some question, in other words."""
    both = (one.keys() & other.keys()) - {"program"}
    return any("" != one[name].digest != other[name].digest != "" for name in both)


def _changed_at(part: Part) -> float:
    return max((edit.at for edit in part.edits.values()), default=0)


def _part(text: str, edits: dict[str, Edit], work: Work) -> Part:
    return Part(text and sha256(text.encode(errors="replace"))[:16], edits, work.went_on)


def _orders(mine: Part, theirs: Part) -> set[str]:
    """A script, or a notebook from elsewhere, records no edits. Nothing is then known."""
    if mine.digest == theirs.digest:
        return {"same"}
    shared = mine.edits.keys() & theirs.edits.keys()
    found: set[str] = {order(mine.edits[name], theirs.edits[name]) for name in shared}
    if found == {"same"} and mine.went_on != theirs.went_on:
        return {"newer" if mine.went_on else "older"}
    # The page may have gone on too, and from the same download.
    has_forked = (mine.went_on and "older" in found) or (theirs.went_on and "newer" in found)
    return found | {"rival"} if has_forked else found
