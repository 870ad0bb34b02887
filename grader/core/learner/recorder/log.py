"""The trace as it is written: events in order, and the arrays that they share."""

import sys
from collections import Counter
from itertools import islice, takewhile
from types import FrameType
from typing import Any

import numpy as np
from numpy.typing import NDArray

from grader.core.learner.recorder import content
from grader.core.learner.recorder.content import Rows
from grader.core.learner.text.source import FILENAME

Event = dict[str, Any]
Key = tuple[str, tuple[int, ...], int]
"""An event's kind, its lines and how many like it came before: the same in every run."""

_MAX_EVENTS = 100_000
_MAX_BYTES = 100 * 2**20
_MOST_WITHIN = 200


class Full(Exception):
    pass


def learner_lines() -> tuple[int, ...]:
    """The line in each of the learner's functions that is now running, the innermost first."""
    lines: list[int] = []
    frame: FrameType | None = sys._getframe(1)
    while frame is not None:
        if frame.f_code.co_filename == FILENAME and frame.f_lineno not in lines[-1:]:
            lines.append(frame.f_lineno)
        frame = frame.f_back
    return tuple(lines[:8])


class Log:
    def __init__(self) -> None:
        self.events: list[Event] = []
        self.arrays: list[NDArray[Any]] = []
        self.row_arrays: set[int] = set()
        self.predictions: set[int] = set()
        """The events whose output is predictions."""
        self.scores: set[int] = set()
        """Those that score predictions, and the statistics of those."""
        self.is_complete = True
        self.problems: list[str] = []
        self.pending: list[tuple[int, Any]] = []
        """The operands of the learner's operations that are under way, each with its site."""
        self.steered: dict[int, tuple[int, ...]] = {}
        """By site, the lines on which labels may have decided what happens to a row."""
        self.operations = 0
        self.progress = 0
        """Counts fits, predictions and scores. A loop that makes them is worth following."""
        self._numbers: dict[tuple[str, str, bool], int] = {}
        self._seen: Counter[tuple[str, tuple[int, ...]]] = Counter()
        self._bytes = 0
        self._last_rows: tuple[Rows | None, int | None] = None, None

    def fail(self, error: Exception) -> None:
        """A step went unrecorded, so nothing may be concluded from what the trace lacks."""
        self.is_complete = False
        self.miss(error)

    def miss(self, error: Exception) -> None:
        """One value was not followed. It has no lineage, and later steps say so."""
        self.is_complete &= not isinstance(error, Full)
        if len(self.problems) < 10:
            self.problems.append(f"line {learner_lines()[:1]}: {error!r}"[:200])

    def table_in_hand(self, like: Any) -> Any:
        """The learner's table that a library turned into `like` before it used a model."""
        alike = (value for _, value in self.pending if content.shape(value) == content.shape(like))
        return next(alike, like)

    def scores_within(self) -> frozenset[int]:
        """The latest events that scored, if they were made from the line that is now running."""
        lines = learner_lines()
        latest = takewhile(
            lambda each: each["key"][1][-len(lines) :] == lines, reversed(self.events)
        )
        return frozenset(each["number"] for each in islice(latest, _MOST_WITHIN)) & self.scores

    def tally_just_made(self) -> frozenset[int]:
        """One that the running function made, if little has happened since."""
        for event in reversed(self.events[-3:]):
            if event["key"][0] == "tally":
                callers = learner_lines()[1:]
                is_ours = event["key"][1][len(event["key"][1]) - len(callers) :] == callers
                return frozenset({event["number"]} if is_ours else ())
        return frozenset()

    def next_key(self, kind: str) -> Key:
        lines = learner_lines()
        self._seen[kind, lines] += 1
        return kind, lines, self._seen[kind, lines] - 1

    def add(self, key: Key, **facts: Any) -> Event:
        if len(self.events) >= _MAX_EVENTS:
            raise Full
        event = {"number": len(self.events), "key": key, **facts}
        self.events.append(event)
        is_of_scores = key[0] == "statistic" and not self.scores.isdisjoint(facts["marks"])
        if is_of_scores or key[0] in ("comparison", "tally"):
            self.scores.add(event["number"])
        return event

    def array(self, array: NDArray[Any] | None, holds_rows: bool = False) -> int | None:
        """The number under which a copy is kept."""
        if array is None:
            return None
        key = array.dtype.str, content.digest(array), holds_rows
        if key not in self._numbers:
            self._bytes += array.nbytes
            if self._bytes > _MAX_BYTES:
                raise Full
            self._numbers[key] = len(self.arrays)
            self.arrays.append(np.array(array))
            if holds_rows:
                self.row_arrays.add(self._numbers[key])
        return self._numbers[key]

    def rows(self, rows: Rows) -> int | None:
        if self._last_rows[0] is not rows:
            self._last_rows = rows, self.array(rows.astype(np.int32, copy=False), holds_rows=True)
        return self._last_rows[1]

    def vector(self, data: Any) -> int | None:
        return self.array(content.as_vector(data))
