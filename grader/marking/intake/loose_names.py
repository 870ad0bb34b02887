"""Whose work a file is, when its own name is all that says so."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from pathlib import PurePosixPath

from grader.marking.intake.helpers import helper_in_name
from grader.marking.intake.lms_names import Attribution
from grader.marking.intake.person import Person
from grader.marking.intake.tree import File, Folder, Node, Tree
from grader.marking.intake.work import PROGRAM_SUFFIX, Unreadable, Work, is_program_name, read_work

_COPY_MARK = re.compile(r"( ?\(\d{1,4}\)|[ -]+copy ?\d*)$", re.IGNORECASE)
_NAMES_NOBODY = re.compile(
    r"(lab|assignment|exercise|homework|hw|ps|main|notebook|program|solution|submission|untitled)"
    r"[\W_]*\d*"
)


def attribute_loose(
    nodes: Sequence[Node], lab: str, helpers: Collection[str], tree: Tree
) -> Iterator[Attribution]:
    """A student for each, but "Ada (1).py", "Ada.pdf" and "Ada_utils.py" go with "Ada.ipynb"."""
    named = {id(n): found.prefix for n in nodes if (found := helper_in_name(n.name, helpers))}
    programs = list(_attribute_programs([node for node in nodes if id(node) not in named], lab))
    yield from programs
    owners = {each.person.student: each for each in programs}
    only = programs[0] if len(owners) == 1 else None
    ownerless = []
    for node in (node for node in nodes if id(node) in named):
        prefix = named[id(node)]
        if owner := owners.get(student_in(prefix, lab)) if prefix else only:
            yield Attribution(node, owner.key, owner.person)
        elif prefix or not owners:
            ownerless.append(node)
        else:
            reason = "it is a helper file, and its name does not say whose"
            tree.skipped.append({"path": node.path, "reason": reason})
    yield from _attribute_programs(ownerless, lab)


def _attribute_programs(nodes: Sequence[Node], lab: str) -> Iterator[Attribution]:
    attached = [n for n in nodes if isinstance(n, File) and not holds_work(n) and not n.problem]
    taken = set(map(id, attached))
    copies = defaultdict(list)
    for node in nodes:
        if id(node) not in taken:
            owner = _owner(node, lab)
            kind = _kind(node) if names_nobody(owner, lab) else ""
            copies[node.path.removesuffix(node.name), owner, kind].append(node)
    owners: dict[str, Attribution] = {}
    for (_, owner, _), own in copies.items():
        together = _are_one_students(own, owner, lab)
        for node in own:
            student = owner if together else stem(node)
            first = own[0] if together else node
            key = ("path", first.path, str(id(first)))
            safari = re.search(rf"{re.escape(lab)}-(\d)$", stem(node))
            rank = 1 + (int(safari[1]) if safari else copy_number(node))
            found = Attribution(node, key, _named(student), rank=rank, sent_as=_kind(node))
            if isinstance(node, File):
                owners[student] = found
            yield found
    for node in attached:
        if found_owner := owners.get(stem(node)) or owners.get(_owner(node, lab)):
            yield Attribution(node, found_owner.key, found_owner.person)
        else:
            yield Attribution(node, ("path", node.path, str(id(node))), _named(stem(node)))


def student_in(name: str, lab: str) -> str:
    """The lab's page names a hand-in STUDENT_LAB, and a browser may add " (1)" or "-2"."""
    return without_lab(_COPY_MARK.sub("", name) or name, lab)


def without_lab(name: str, lab: str) -> str:
    return re.sub(rf"(?<=[^-_.])[-_.]+{re.escape(lab)}(-\d)?$", "", name) if lab else name


def holds_work(node: Node) -> bool:
    return isinstance(node, Folder) or is_program_name(node.name)


def stem(node: Node) -> str:
    if isinstance(node, Folder) and not node.name.lower().endswith(".zip"):
        return node.name
    name = node.name if is_program_name(node.name) else PurePosixPath(node.name).stem
    return PROGRAM_SUFFIX.sub("", name) or node.name


def bare_stem(node: Node) -> str:
    return _COPY_MARK.sub("", stem(node)).casefold()


def copy_number(node: Node) -> int:
    """A browser numbers each further download of one name: "lab (2).ipynb"."""
    copy = re.search(r"\((\d{1,4})\)$", stem(node))
    return int(copy[1]) if copy else 0


def typed_name(files: Sequence[File]) -> str:
    """What was typed on the lab's page, in the first few of one student's files."""
    return next(filter(None, (_work(file).typed_name for file in files[:5])), "")


def _named(student: str) -> Person:
    return Person(student, logins=(student,))


def _owner(node: Node, lab: str) -> str:
    if stem(node) == node.name:  # staff named this folder, and no browser did
        return node.name
    # Colab and editors may drop the mark with which the file names its lab.
    return student_in(stem(node), _work(node).lab or lab if re.search("[-_.]", stem(node)) else "")


def _kind(node: Node) -> str:
    return node.name.removeprefix(stem(node)).lower()


def names_nobody(owner: str, lab: str) -> bool:
    return owner == lab or bool(_NAMES_NOBODY.fullmatch(owner.casefold()))


def _are_one_students(copies: Sequence[Node], owner: str, lab: str) -> bool:
    """Several students' files get numbered too, if they all have one name such as "lab"."""
    is_nameless = names_nobody(owner, lab)
    if len(copies) == 1:
        return not is_nameless
    if len({node.name for node in copies}) < len(copies):  # a zip can hold one path twice
        return False
    typed = {_work(node).typed_name.casefold() for node in copies}
    return len(typed) == 1 and all(typed) if is_nameless else len(typed - {""}) < 2


def _work(node: Node) -> Work:
    if isinstance(node, File):
        with suppress(Unreadable):
            return read_work(node.name, node.read())
    return Work("")
