"""Gathers a student's helper files, wherever they are, into the one text of their program."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePosixPath

from grader.core.protocol.program import join_files, split_files
from grader.marking.intake.helpers import helper_in_name, take_written_files
from grader.marking.intake.tree import File
from grader.marking.intake.work import Unreadable, Work, read_script
from grader.marking.policy.lab_fit import defined_names
from grader.marking.policy.scheme import Scheme

_MOST_COPIES = 5


def with_own_helpers(work: Work, scheme: Scheme) -> Work:
    """Those that the file holds itself: in `%%writefile` cells, or in a script's sections."""
    starter, given = split_files(scheme.starter)
    code, helpers = take_written_files(work, given)
    if not work.is_notebook:
        code, helpers = split_files(code, given)
    joined = join_files(code if code.strip() or not helpers else starter, helpers)
    return work if joined == work.code else replace(work, code=joined, cells=())


def helper_named(file: File, scheme: Scheme) -> str | None:
    """An LMS puts much before a name, but `linear_model.py` may be the program and not model.py."""
    solution, solved = split_files(scheme.solution)
    found = helper_in_name(file.name, solved)
    if not found or not found.prefix:
        return found.name if found else None
    try:
        work = read_script(file.name, file.read())
    except Unreadable:
        return found.name
    names = defined_names(work.code)
    as_helper, as_program = (names & defined_names(text) for text in (solved[found.name], solution))
    return None if work.lab or len(as_program) > len(as_helper) else found.name


def with_helpers_beside(
    work: Work, path: str, files: Sequence[tuple[str, File]], scheme: Scheme
) -> tuple[Work, list[str], list[str]]:
    """The whole program, the paths that were used, and guesses. `files` are latest first.

    Raises Unreadable: grading the starter in place of a damaged file would give a wrong grade.
    """
    code, own = split_files(work.code)
    given, solved = split_files(scheme.starter)[1], split_files(scheme.solution)[1]
    folder = PurePosixPath(path).parent
    used, guesses, warnings = [], [], list(work.warnings)
    for name, starter in given.items():
        named = [file for helper, file in files if helper == name]
        beside = [file for file in named if PurePosixPath(file.path).parent == folder] or named
        copies = [(path, own[name])] if name in own else []
        copies += [(file.path, _text_of(file)) for file in beside[:_MOST_COPIES]]
        edited = [copy for copy in copies if copy[1].split() != starter.split()]
        if copies:
            (source, own[name]), *others = edited or copies
            used.append(source)
            if rivals := [other for other, text in others if text.split() != own[name].split()]:
                guesses.append(f"{name} is there twice. Used {source}, not {rivals[0]}.")
        elif solved[name].split() != starter.split():
            warnings.append(f"{name} was not handed in, so the starter's was used.")
    return replace(work, code=join_files(code, own), warnings=tuple(warnings)), used, guesses


def _text_of(file: File) -> str:
    try:
        return read_script(file.name, file.read()).code
    except Unreadable as error:
        raise Unreadable(f"{file.name}: {error}") from None
