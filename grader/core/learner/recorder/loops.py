"""Gives lineage to the parts that a loop or an unpacking takes out of a value."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from grader.core.learner.recorder.lineage import Lineage, Lineages


def followed(iterable: Any, lineages: Lineages) -> Any:
    """What the loop is to go through in its place."""
    lineage = lineages.get(iterable)
    is_grouped = type(iterable).__name__ in ("DataFrameGroupBy", "SeriesGroupBy")
    if not (is_grouped and lineage and lineage.fits(iterable.obj)):
        return iterable
    numbers = iterable.ngroup().to_numpy()
    order = np.argsort(numbers, kind="stable")
    ends = np.searchsorted(numbers[order], np.arange(iterable.ngroups), side="right")
    parts = np.split(lineage.rows[order], ends)

    def groups() -> Iterator[Any]:
        for (key, group), rows in zip(iterable, parts, strict=False):
            if len(group) == len(rows):
                lineages.set(group, replace(lineage, rows=rows))
            yield key, group

    return groups()


def unpack(value: Any, parts: Sequence[Any], lineages: Lineages) -> None:
    """`low, high = value`."""
    if lineage := lineages.get(value):
        marks = lineage.marks_of(value)
        for part in parts:
            if id(part) not in lineages.entries and type(part) is not str:
                is_column = lineage.fits(part) and not lineage.fits(value)
                lineages.set(
                    part, Lineage(lineage.rows, marks) if is_column else Lineage(marks=marks)
                )
