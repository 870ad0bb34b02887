"""Whether a file is work on this lab, and whether anyone has worked on it."""

import re
from functools import lru_cache

from grader.core.protocol.program import split_files
from grader.course.notebooks.starter_notebook import is_set_up_line
from grader.marking.intake.work import Work
from grader.marking.policy.scheme import Scheme

_DEFINITION = re.compile(r"^(?:def|class) +(\w+)|^(\w[\w, ]*+)(?::[^=\n]++)?=(?!=)", re.MULTILINE)
_IN_ANY_LAB = re.compile(r"[Xy](_\w+)?|df|data|model|rng|train|test|main")


def names_another_lab(work: Work, scheme: Scheme) -> bool:
    return bool(work.lab) and work.lab not in scheme.names and work.version != scheme.version


def is_for_lab(work: Work, scheme: Scheme) -> bool:
    """The content counts too: a lab may be renamed, and any program can be put in any notebook."""
    starter, solution = (_only_files_of(work, text) for text in (scheme.starter, scheme.solution))
    checks = tuple(each["source"] for each in scheme.request["checks"])
    given, asked = _signs_of_lab(starter, solution, checks)
    own = statements(work.code)
    kept, defined = given.intersection(own), asked & defined_names("\n".join(own))
    if work.lab and not names_another_lab(work, scheme):
        is_foreign = 4 * len(kept) < len(given) and 4 * len(defined) < len(asked)
        return not (is_foreign and _is_more_than_stray_lines(work))
    return (
        2 * len(kept) > len(given)
        or 4 * len(defined) >= 3 * len(asked) > 0
        or (not given and any(question.id in work.answers for question in scheme.written))
    )


@lru_cache(maxsize=64)
def _signs_of_lab(
    starter: str, solution: str, checks: tuple[str, ...]
) -> tuple[frozenset[str], frozenset[str]]:
    """The lines that it gives, and the names that it asks for."""
    given = (line for line in statements(starter) if not line.startswith(("import ", "from ")))
    names = _functions(starter) or defined_names(solution)
    asked = frozenset(name for name in names if not _IN_ANY_LAB.fullmatch(name))
    # Most of a solution's names are its author's own choice.
    return frozenset(given), asked.intersection(re.findall(r"\w+", " ".join(checks))) or asked


def may_be_another_labs(work: Work, scheme: Scheme) -> bool:
    return names_another_lab(work, scheme) or (
        _is_more_than_stray_lines(work)
        and not defined_names(work.code) & (_functions(scheme.starter) - {"main"})
        and not is_for_lab(work, scheme)
    )


def _is_more_than_stray_lines(work: Work) -> bool:
    names = defined_names(work.code)
    return len(names) > 1 or any(f"def {name}" in work.code for name in names)


def is_attempt(work: Work, scheme: Scheme) -> bool:
    """A program for this lab, and more than its untouched starter."""
    return is_for_lab(work, scheme) and is_worked_on(work, scheme)


def is_worked_on(work: Work, scheme: Scheme) -> bool:
    """A lab that hands out faulty code may be solved by moving or deleting lines alone."""
    own = statements(work.code)
    return bool(own) and own != statements(_only_files_of(work, scheme.starter))


def is_same_program(one: Work, other: Work) -> bool:
    """But for comments and blank lines, as a notebook and the script exported from it are."""
    # An export rewrites IPython's own commands, or comments them out.
    skipped = ("%", "!", "get_ipython()") if one.is_notebook != other.is_notebook else ()
    first, second = (
        [line for line in statements(work.code) if not line.startswith(skipped)]
        for work in (one, other)
    )
    return first == second


def _only_files_of(work: Work, program: str) -> str:
    """Without the helper files that the work lacks: they may lie beside it."""
    code, helpers = split_files(program)
    return "\n".join([code, *(helpers.get(name, "") for name in split_files(work.code)[1])])


def statements(code: str) -> list[str]:
    """Without comments, and without what the exported notebook adds to the starter."""
    stripped = (line.strip() for line in code.splitlines())
    return [line for line in stripped if line and line[0] != "#" and not is_set_up_line(line)]


def defined_names(code: str) -> set[str]:
    """The top-level names, found even in a program that does not parse."""
    found = (function or targets for function, targets in _DEFINITION.findall(code))
    return {name for text in found for name in re.findall(r"\w+", text) if name[0] != "_"}


def _functions(code: str) -> set[str]:
    return {
        function for function, _ in _DEFINITION.findall(code) if function and function[0] != "_"
    }
