"""The small changes that undo beginners' usual slips, each with how unlikely it is to be meant.

A cost of 1 is a slip that is made every day, and 3 is a guess.
"""

import ast
from collections.abc import Callable, Iterator
from contextlib import suppress

from grader.core.learner.tutor.change import Change, words
from grader.core.learner.tutor.changes import arguments, forms, names, steps
from grader.core.learner.tutor.changes.facts import Facts
from grader.core.learner.tutor.expressions import Expression

Source = Callable[[Facts, Expression], Iterator[Change]]

_BY_NODE: dict[type, tuple[Source, ...]] = {
    ast.Name: (names.other_variables,),
    ast.Constant: (names.other_constants,),
    ast.Call: (
        arguments.other_arguments,
        arguments.more_arguments,
        arguments.other_options,
        arguments.other_axes,
    ),
    **dict.fromkeys((ast.List, ast.Tuple, ast.Set, ast.Dict), (forms.other_collections,)),
}
_OF_ANY = (
    forms.other_operations,
    forms.other_statements,
    names.like_its_twin,
    steps.steps_too_many,
    steps.with_another_step,
)


def changes_of(facts: Facts, each: Expression) -> list[Change]:
    found: list[Change] = []
    is_stored = isinstance(getattr(each.node, "ctx", None), ast.Store)
    for source in () if is_stored else (*_BY_NODE.get(type(each.node), ()), *_OF_ANY):
        with suppress(Exception):  # Such as a value that cannot be compared.
            found.extend(source(facts, each))
    return [change for change in found if not _fits_anew(change)]


def _fits_anew(change: Change) -> bool:
    """A `fit` ends any complaint that there was none. On test or new rows, it is a leak."""
    old, new = change.old, change.new
    given = " ".join(each.code for each in old.part(old.parent).given)
    is_refit = getattr(old.node, "attr", "") == "transform" and "fit" in getattr(new, "attr", "")
    return is_refit and "train" not in words(given)
