"""The three runs of one Check: as given, on a fresh draw, and with the sealed rows swapped."""

import hashlib
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from grader.core.checker.grading import Grading, Instrument
from grader.core.checker.student import Run
from grader.core.method.data import Data, Table
from grader.core.method.observed import SEALED_NAME, TRAINING_NAME, Observed
from grader.core.method.rows import Rows

Tables = dict[Data, Table]


class Runs:
    """The extra runs are made when a check first needs them."""

    def __init__(self, grading: Grading, datasets: Sequence[Data]) -> None:
        self.grading = grading
        self._originals = {data: data.original(grading.files) for data in datasets}

    def instrument(self, role: str = "first", tables: Tables | None = None) -> Instrument:
        tables = tables or self._originals
        config = {
            "role": role,
            "tables": [table.matrix for table in tables.values()],
            "labels": [_plain(table.y) for table in tables.values()],
            "loaders": [data.loader for data in tables if data.loader],
            "supplied": {
                original.key: tables[data].X
                for data, original in self._originals.items()
                if data.loader and tables[data] is not original
            },
            "files": list(self.grading.files),
            "watched": [TRAINING_NAME, SEALED_NAME],
        }
        return Instrument("grader.core.method.recorder:recording", config)

    @cached_property
    def first(self) -> Observed:
        return self._observed(self.grading.first, self._originals, self._given)

    @cached_property
    def fresh(self) -> Observed:
        rng = self._generator("fresh")
        tables = {data: data.redrawn(table, rng) for data, table in self._originals.items()}
        # A loader's labels stay as they are, and so does its split.
        given = [
            rows if data.loader else _split(data, table)
            for rows, (data, table) in zip(self._given, tables.items(), strict=True)
        ]
        return self._run("fresh", tables, given)

    @cached_property
    def swap(self) -> Observed:
        rng, first = self._generator("swap"), self.first
        tables = {}
        for number, (data, table) in enumerate(self._originals.items()):
            rows = np.flatnonzero(first.sealed[table.ids + first.starts[number]])
            tables[data] = data.swapped(table, rows, rng) if len(rows) else table
        return self._run("swap", tables, self._given)

    def is_redrawn(self) -> bool:
        return self.fresh is not self.first

    @cached_property
    def _given(self) -> list[tuple[Rows, Rows] | None]:
        return [_split(data, table) for data, table in self._originals.items()]

    def _generator(self, purpose: str) -> np.random.Generator:
        seed = hashlib.sha256(f"{purpose}:{self.grading.draw}".encode()).digest()
        return np.random.default_rng(int.from_bytes(seed))

    def _run(self, role: str, tables: Tables, given: list[tuple[Rows, Rows] | None]) -> Observed:
        if tables == self._originals:
            return self.first
        files = {path: text for table in tables.values() for path, text in table.files.items()}
        return self._observed(self.grading.run(self.instrument(role, tables), files), tables, given)

    def _observed(
        self, run: Run, tables: Tables, given: list[tuple[Rows, Rows] | None]
    ) -> Observed:
        return Observed(run, tables, given, len(self.grading.lines))


def _plain(labels: Any) -> Any:
    return labels.tolist() if labels is not None and labels.dtype.kind not in "fiub" else labels


def _split(data: Data, table: Table) -> tuple[Rows, Rows] | None:
    if data.split is None:
        return None
    training, sealed = data.split(table)
    positions = np.arange(len(table.ids))
    return positions[np.asarray(training)], positions[np.asarray(sealed)]
