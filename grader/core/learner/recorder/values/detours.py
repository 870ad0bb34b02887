"""Finds a frame's rows again after it left the program's hands: in a file, a callback, a pivot."""

import os
from collections.abc import Iterator
from dataclasses import replace
from itertools import count, islice
from pathlib import Path
from typing import Any

import numpy as np

from grader.core.learner.recorder.content import container, content_digest, is_indexed, length
from grader.core.learner.recorder.log import Log
from grader.core.learner.recorder.values import selection
from grader.core.learner.recorder.values.lineage import (
    Lineage,
    Lineages,
    at_positions,
    rows_by_label,
)
from grader.core.learner.recorder.values.loops import is_grouped

_TABLES_SEARCHED = 12
_LEAST_ITEMS = 10
_ROW_TYPES = (list, tuple, dict, str)


class Detours:
    def __init__(self, log: Log, lineages: Lineages) -> None:
        self._log, self._lineages = log, lineages
        self._saved: dict[Path, Lineage] = {}
        self._dumped: dict[str, Lineage] = {}  # by content

    def note_saved(self, table: Any, path: Any) -> None:
        lineage = self._lineages.get(table)
        if lineage and lineage.fits(table) and isinstance(path, str | os.PathLike):
            self._saved[Path(path).resolve()] = replace(lineage, index=None)

    def adopt_loaded(self, table: Any, path: Any) -> None:
        saved = isinstance(path, str | os.PathLike) and self._saved.get(Path(path).resolve())
        if saved and saved.fits(table):
            names = getattr(table, "columns", ())
            if not all(name in names for name in saved.columns or ()):  # numbers come back as text
                saved = replace(saved, marks=saved.all_marks(), columns=None)
            self._lineages.set(table, saved)

    def note_dumped(self, values: list[Any]) -> None:
        for table in _tables_in(values):
            if (lineage := self._lineages.get(table)) and lineage.fits(table):
                self._dumped[content_digest(table)] = replace(lineage, index=None)

    def adopt_undumped(self, value: Any) -> None:
        for table in _tables_in(value) if self._dumped else ():
            if lineage := self._dumped.get(content_digest(table)):
                self._lineages.set(table, lineage)

    def adopt_argument(self, value: Any) -> None:
        """pandas gives a callback its own copy of the frame, of one column or of one group."""
        if not is_indexed(value):
            return
        for _, table in reversed(self._log.pending):
            grouped = is_grouped(table) and self._lineages.get(table)
            if grouped and (rows := rows_by_label(grouped, value.index)) is not None:
                self._lineages.set(value, replace(grouped, rows=rows))
                return
            lineage = container(table) == "frame" and self._lineages.get(table)
            if lineage and lineage.fits(value) and value.index.equals(table.index):
                if container(value) == "frame":
                    self._lineages.set(value, lineage)
                elif value.name in table.columns and len(table) != table.shape[1]:
                    self._lineages.set(
                        value, Lineage(lineage.rows, lineage.all_marks([value.name]))
                    )
                return

    def adopt_list(self, items: Any) -> None:
        """Rows that were moved into another list one at a time are still the same objects."""
        if type(items) is not list or len(items) < _LEAST_ITEMS or type(items[0]) not in _ROW_TYPES:
            return
        own = self._lineages.get(items) or Lineage()
        if own.fits(items):
            return
        lists = (pair for pair in self._lineages.newest_tables() if type(pair[0]) is list)
        for table, lineage in islice(lists, _TABLES_SEARCHED):
            places = dict(zip(map(id, table), count(), strict=False))
            if len(places) > len(table) / 2 and all(id(item) in places for item in items):
                rows = lineage.rows[[places[id(item)] for item in items]]
                self._lineages.set(items, Lineage(rows, own.marks | lineage.all_marks()))
                return

    def pivoted(self, frame: Any) -> Lineage | None:
        """The lineage of a table that was made long and then wide again."""
        wider = (
            pair
            for pair in self._lineages.newest_tables()
            if container(pair[0]) == "frame" and length(pair[0]) == len(frame)
            if frame.shape[1] > 1 and set(frame.columns) <= set(pair[0].columns)
        )
        for table, lineage in islice(wider, _TABLES_SEARCHED):
            positions = selection.positions_in(frame, table)
            if positions is not None and np.all(positions >= 0):
                return Lineage(at_positions(lineage.rows, positions), lineage.all_marks(frame))
        return None


def _tables_in(value: Any, depth: int = 2) -> Iterator[Any]:
    if type(value) not in (list, tuple, dict):
        yield from [value] if container(value) else []
    elif depth:
        for item in islice(value.values() if type(value) is dict else value, _TABLES_SEARCHED):
            yield from _tables_in(item, depth - 1)
