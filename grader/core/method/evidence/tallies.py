"""Finds the predictions among the values of a loop that went through labelled rows."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import chain

import numpy as np

from grader.core.learner.recorder.content import Rows
from grader.core.method.evidence.labels import coding_of
from grader.core.method.evidence.trace import RowSet, Vector

Labels = Callable[[RowSet], Vector | None]
_Found = tuple[int | None, RowSet, Vector, Vector]
"""A line, the rows, their labels as the program has them, and its predictions."""


@dataclass(eq=False)
class Column:
    """What one place in a loop's body gave, in the passes that reached it."""

    kind: str  # "row", "item", "result", or an operator's name and perhaps its side
    site: int
    line: int | None
    passes: Rows
    values: Vector


@dataclass
class Tally:
    columns: list[Column]
    total: int


def comparison_in(tally: Tally, labels: Labels) -> _Found | None:
    """Predictions that vary come first: `label == 1` meets the labels too.

    So do those that the loop works out, as those that it is given are on record already.
    """
    items = [each.values for each in tally.columns if each.kind == "item"]

    def rank(found: _Found) -> tuple[int, bool]:
        return -len(found[1]), any(np.array_equal(found[3], each) for each in items)

    met = sorted(_where_labels_meet(tally, labels), key=rank)
    varied = (each for each in met if _is_varied(each[3]))
    return next(chain(varied, _beside_the_labels(tally, labels), met), None)


def _rows_labelled_by(column: Column, tally: Tally, labels: Labels) -> RowSet | None:
    """The rows whose labels these values are."""
    for each in tally.columns:
        if each.kind == "row" and _is_varied(column.values):
            places = np.isin(each.passes, column.passes)
            rows = RowSet(each.values[places], tally.total)
            true = labels(rows)
            if true is not None and coding_of(column.values, true) is not None:
                return rows
    return None


def _where_labels_meet(tally: Tally, labels: Labels) -> Iterator[_Found]:
    """In `label == guess` or `label - guess`. The latest comes first."""
    by_name = {(each.kind, each.site): each for each in tally.columns}
    for truth in reversed(tally.columns):
        operator, _, side = truth.kind.partition(" ")
        other = by_name.get((f"{operator} {'right' if side == 'left' else 'left'}", truth.site))
        if not side or not other or not np.array_equal(other.passes, truth.passes):
            continue
        if (rows := _rows_labelled_by(truth, tally, labels)) is None:
            continue
        predicted = other.values
        if operator == "Sub" and side == "left":  # as in `y - a - b * x`
            error = by_name.get(("Sub", truth.site))
            for each in tally.columns:
                if error and each.kind == "Sub left" and np.array_equal(each.values, error.values):
                    error = by_name.get(("Sub", each.site))
            if error and error.site != truth.site and len(error.values) == len(rows):
                predicted = truth.values - error.values
        yield truth.line, rows, truth.values, predicted


def _beside_the_labels(tally: Tally, labels: Labels) -> Iterator[_Found]:
    """Classes that are counted without meeting the labels, as in `guess == 1 and label == 0`."""
    count = max((len(each.passes) for each in tally.columns), default=0)
    whole = [each for each in tally.columns if len(each.passes) == count and each.kind != "row"]
    labelled = {each: _rows_labelled_by(each, tally, labels) for each in whole}
    for truth in whole:
        classes = set(truth.values.tolist())
        if (rows := labelled[truth]) is None or len(classes) > len(rows) / 2:
            continue
        for each in reversed(whole):
            is_made = each.kind not in ("Eq", "NotEq", "item") and labelled[each] is None
            values = each.values
            if values.dtype == bool and len(classes) == 2:  # True stands for the second class
                values = np.unique(truth.values)[values.astype(int)]
            if is_made and _is_varied(values) and set(values.tolist()) <= classes:
                yield each.line, rows, truth.values, values


def _is_varied(values: Vector) -> bool:
    return bool((values != values[0]).any())
