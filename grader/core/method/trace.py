"""Read a trace. It comes from the learner's side, so one that makes no sense counts as empty."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from grader.core.method.recipes import Recipe
from grader.core.method.rows import UNKNOWN, Rows, Scaling

Mask = NDArray[np.bool_]
"""One flag for each row of all the lab's tables, laid end to end."""


@dataclass(eq=False)
class View:
    """A matrix that the program passed to scikit-learn."""

    digest: str
    table: int
    rows: Rows  # places in a Mask, or UNKNOWN
    total: int
    origins: list[int] = field(default_factory=list)
    scalings: list[Scaling] = field(default_factory=list)

    @cached_property
    def mask(self) -> Mask:
        mask = np.zeros(self.total, bool)
        mask[self.rows[self.rows >= 0]] = True
        return mask

    @cached_property
    def is_known(self) -> bool:
        return bool(len(self.rows) and (self.rows >= 0).all())

    def holds(self, rows: Mask) -> bool:
        return bool((self.mask & rows).any())

    def is_exactly(self, rows: Mask) -> bool:
        return np.array_equal(self.mask, rows)


@dataclass(eq=False)
class Event:
    number: int
    line: int | None
    view: View


@dataclass(eq=False)
class Split(Event):
    held: View


@dataclass(eq=False)
class Fit(Event):
    recipe: Recipe
    origins: list["Fit"]  # the transformers, fitted earlier, that its input went through
    predicts: bool
    learns: bool
    passed: int | None  # the line on which it let rows through unchanged
    digest: str  # of its input, and of what the learner's own steps made of that

    @property
    def name(self) -> str:
        return " + ".join(step for step, _ in self.recipe)


@dataclass(eq=False)
class Use(Event):
    """A fitted model was shown some rows."""

    recipe: Recipe
    origins: list[Fit]
    fit: Fit
    output: NDArray[Any] | None
    scores: dict[str, float]
    call: int  # the cross-validation that it was part of, or 0
    candidate: str

    @cached_property
    def model(self) -> Recipe:
        """Every step from the raw rows on, whether or not they were put in one pipeline."""
        earlier = [step for origin in self.fit.origins for step in origin.recipe]
        return (*earlier, *self.fit.recipe[:-1], self.recipe[-1])

    @cached_property
    def is_on_fitted_rows(self) -> bool:
        if self.view.mask.any():
            return not self.view.holds(~self.fit.view.mask)
        return self.view is self.fit.view


@dataclass
class Trace:
    is_complete: bool = False
    splits: list[Split] = field(default_factory=list)
    folds: list[Split] = field(default_factory=list)  # drawn by the program, outside any scoring
    fits: list[Fit] = field(default_factory=list)
    uses: list[Use] = field(default_factory=list)
    reads: dict[str, int | None] = field(default_factory=dict)  # path -> line
    # The program's variables at its end:
    models: dict[str, tuple[Fit, Recipe]] = field(default_factory=dict)
    views: dict[str, View] = field(default_factory=dict)
    digests: dict[str, str] = field(default_factory=dict)


def read_trace(raw: Any, shapes: Sequence[tuple[int, ...]], lines: int) -> Trace:
    try:
        return _Reader(raw, shapes, lines).trace
    except (AttributeError, LookupError, OverflowError, TypeError, ValueError):
        return Trace()


class _Reader:
    def __init__(self, raw: Any, shapes: Sequence[tuple[int, ...]], lines: int) -> None:
        if type(raw) is not dict:
            raise TypeError("not a trace")
        self.trace = Trace(is_complete=raw["complete"] is True)
        self._shapes = dict(enumerate(shapes))
        self._starts = np.cumsum([0, *(shape[0] for shape in shapes)]).tolist()
        self._lines = lines
        self._nothing = View("", 0, np.zeros(0, np.int32), self._starts[-1])
        self._views = [self._read_view(*_items(view)) for view in _items(raw["views"])]
        self._recipes = [_read_recipe(recipe) for recipe in _items(raw["recipes"])]
        self._fits: dict[int, Fit] = {}
        for number, event in enumerate(_items(raw["events"])):
            self._read_event(number, _fields(event))
        for name, facts in _fields(raw["names"]).items():
            self._read_name(name, _fields(facts))

    def _read_view(self, digest: str, table: int, rows: Any, origins: Any, scalings: Any) -> View:
        count, width = self._shapes[table]
        if not _is_index(rows) or (rows >= count).any():
            raise ValueError("rows")
        places = np.where(rows >= 0, rows.astype(np.int32) + self._starts[table], UNKNOWN)
        return View(
            _text(digest),
            int(table),
            places,
            self._starts[-1],
            [int(origin) for origin in _items(origins)],
            [(range(width)[at], float(a), float(b)) for at, a, b in map(_items, _items(scalings))],
        )

    def _view(self, number: int | None) -> View:
        return self._nothing if number is None else self._views[number]

    def _line(self, line: Any) -> int | None:
        return line if type(line) is int and 1 <= line <= self._lines else None

    def _read_event(self, number: int, event: dict[str, Any]) -> None:
        line = self._line(event["line"])
        kind = event["kind"]
        if kind == "read":
            self.trace.reads.setdefault(_text(event["path"]), line)
            return
        view = self._view(event["view"])
        if kind == "split":
            self.trace.splits.append(Split(number, line, view, self._view(event["held"])))
        elif kind == "fold":
            if not _is_index(held := event["held"]):
                raise ValueError("fold")
            parts = np.delete(view.rows, held), view.rows[held]
            kept, out = (View("", view.table, part, view.total) for part in parts)
            self.trace.folds.append(Split(number, line, kept, out))
        else:
            makers = sorted({*view.origins, *_items(event["borrowed"])})
            origins = [self._fits[maker] for maker in makers if maker in self._fits]
            step = (number, line, view, self._recipes[event["recipe"]], origins)
            if kind == "fit":
                flags = (
                    event["predicts"] is True,
                    event["learns"] is True,
                    self._line(event["passed"]),
                )
                self._fits[number] = Fit(*step, *flags, view.digest + _text(event["inner"]))
                self.trace.fits.append(self._fits[number])
            elif (fit := self._fits.get(event["fit"])) is not None:
                scores = {name: float(score) for name, score in _fields(event["scores"]).items()}
                output = _read_output(event["output"], len(view.rows))
                where = int(event["call"]), _text(event["candidate"])
                self.trace.uses.append(Use(*step, fit, output, scores, *where))

    def _read_name(self, name: str, facts: dict[str, Any]) -> None:
        if facts.get("fit") in self._fits:
            self.trace.models[name] = self._fits[facts["fit"]], self._recipes[facts["recipe"]]
        if "view" in facts:
            self.trace.views[name] = self._view(facts["view"])
        if "digest" in facts:
            self.trace.digests[name] = _text(facts["digest"])


# Exact types only: anything else is a handle, and touching it would run the learner's code.
def _items(value: Any) -> Sequence[Any]:
    if type(value) not in (list, tuple):
        raise TypeError("not a list")
    return list(value)


def _fields(value: Any) -> dict[str, Any]:
    if type(value) is not dict:
        raise TypeError("not a dict")
    return {_text(name): field for name, field in value.items()}


def _text(value: Any) -> str:
    if type(value) is not str:
        raise TypeError("not text")
    return value


def _is_index(value: Any) -> bool:
    return type(value) is np.ndarray and value.ndim == 1 and value.dtype.kind == "i"


def _read_recipe(recipe: Any) -> Recipe:
    steps = tuple(
        (_text(name)[:60], tuple((_text(key), _text(value)) for key, value in _items(settings)))
        for name, settings in map(_items, _items(recipe))
    )
    if not steps:
        raise ValueError("recipe")
    return steps


def _read_output(output: Any, rows: int) -> NDArray[Any] | None:
    array = np.array(output, str) if type(output) is list else output
    return array if type(array) is np.ndarray and array.shape[:1] == (rows,) else None
