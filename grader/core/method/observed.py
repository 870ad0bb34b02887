"""One run of the program, with the data that it was given and what it did with the rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from grader.core.checker.student import Run
from grader.core.method.data import Data, Table
from grader.core.method.evaluations import Evaluation, evaluations_of
from grader.core.method.rows import Rows, digest
from grader.core.method.trace import Mask, View, read_trace

TRAINING_NAME, SEALED_NAME = "X_train", "X_test"


@dataclass
class Partition:
    """A table's training and sealed rows, as places in a Mask and in the program's order."""

    training: Rows
    sealed: Rows
    is_given: bool = True
    line: int | None = None


class Observed:
    def __init__(
        self,
        run: Run,
        tables: dict[Data, Table],
        given: Sequence[tuple[Rows, Rows] | None],
        lines: int,
    ) -> None:
        self.run = run
        self.tables = tables
        self._tables = list(tables.values())
        self._given = given
        self.starts = np.cumsum([0, *(len(table.ids) for table in self._tables)]).tolist()
        self.trace = read_trace(run.trace, [table.matrix.shape for table in self._tables], lines)
        self._values: dict[str, Any] = {}

    @property
    def student(self) -> Any:
        return self.run.student

    def get(self, name: str) -> Any:
        if name not in self._values:
            self._values[name] = self.run.get(name)
        return self._values[name]

    def table(self, number: int = 0) -> Table:
        return self._tables[number]

    def labels(self, view: View) -> Any:
        return self.table(view.table).y[view.rows - self.starts[view.table]]

    def is_raw(self, view: View) -> bool:
        """Whether these are the table's rows as they came, with nothing done to them."""
        rows = view.rows - self.starts[view.table]
        return view.is_known and view.digest == digest(self.table(view.table).matrix[rows])

    def mask(self, *places: Rows) -> Mask:
        mask = np.zeros(self.starts[-1], bool)
        for some in places:
            mask[some] = True
        return mask

    @cached_property
    def evaluations(self) -> list[Evaluation]:
        return evaluations_of(self.trace.uses)

    @cached_property
    def partitions(self) -> list[Partition]:
        return [self._partition(number) for number in range(len(self._tables))]

    @cached_property
    def training(self) -> Mask:
        return self.mask(*(partition.training for partition in self.partitions))

    @cached_property
    def sealed(self) -> Mask:
        """A sealed row with a twin among the training rows cannot be told from it."""
        return self.mask(*(partition.sealed for partition in self.partitions)) & ~self.training

    def _partition(self, number: int) -> Partition:
        """The split that the program really made: its method is judged against that one."""
        places = self.table(number).ids + self.starts[number]
        rows = self._given[number]
        if rows is None:
            return Partition(places, places[:0])
        given = Partition(places[rows[0]], places[rows[1]])
        training, sealed = self.mask(given.training), self.mask(given.sealed)
        splits = [
            split
            for split in self.trace.splits
            if split.view.is_known
            and split.held.is_known
            and all(split.view.holds(side) or split.held.holds(side) for side in (training, sealed))
        ]
        named = self.trace.views.get(SEALED_NAME)
        if named is None or not named.is_known or named.table != number:
            named = None
        elif named.is_exactly(sealed):
            return given
        rest = self.trace.views.get(TRAINING_NAME)
        is_apart = named and not (rest and rest.holds(named.mask))
        for split in reversed(splits):
            for kept, held in ((split.view, split.held), (split.held, split.view)):
                if named and is_apart and held.is_exactly(named.mask):
                    return Partition(kept.rows, held.rows, False, split.line)
        if any(split.held.is_exactly(sealed) for split in splits):
            return given
        if splits:
            return Partition(splits[-1].view.rows, splits[-1].held.rows, False, splits[-1].line)
        if named and rest and rest.is_known and rest.holds(sealed):
            parts = (rest.rows, named.rows) if is_apart else (given.training, given.sealed)
            return Partition(*parts, is_given=False)
        return given
