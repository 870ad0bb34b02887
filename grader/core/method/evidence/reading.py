"""Reads a trace. It comes from the learner's side, so one that makes no sense counts as empty."""

from collections.abc import Sequence
from typing import Any, TypeVar

import numpy as np

from grader.core.learner.recorder.content import NO_ROWS, UNKNOWN
from grader.core.learner.recorder.estimators import Recipe
from grader.core.learner.recorder.log import Key
from grader.core.learner.recorder.values.lineage import LABEL, NEIGHBOURS
from grader.core.learner.recorder.vocabulary import TALLIED
from grader.core.method.evidence.tallies import Column, Labels, Tally, comparison_in
from grader.core.method.evidence.trace import (
    Comparison,
    Event,
    Fit,
    Input,
    Made,
    Marks,
    Prediction,
    RowSet,
    Split,
    Statistic,
    Trace,
    Validation,
    ValidationFold,
    Variable,
    Vector,
)

T = TypeVar("T")

_Head = tuple[int, Key, int | None]
_MAX_ROWS = 20_000_000


def read_trace(raw: Any, rows: int | None, lines: int, labels: Labels = lambda rows: None) -> Trace:
    """`rows` is the size of the lab's tables, or None if the recorder was to find them."""
    try:
        return _Reader(_is(raw, dict), rows, lines, labels).trace
    except (AttributeError, LookupError, OverflowError, TypeError, ValueError):
        return Trace(total=rows or 0)


def _is(value: Any, kind: type[T]) -> T:
    if type(value) is not kind:
        raise TypeError(f"not a {kind.__name__}")
    return value


def _items(value: Any) -> Sequence[Any]:
    return value if type(value) is tuple else _is(value, list)


def _text(value: Any) -> str:
    return _is(value, str).encode(errors="replace").decode()


def _number(value: Any) -> float | None:
    return None if value is None else _is(value, float)


class _Reader:
    def __init__(self, raw: dict[str, Any], rows: int | None, lines: int, labels: Labels) -> None:
        self._total = _is(raw["rows"], int) if rows is None else rows
        if not 0 <= self._total <= _MAX_ROWS:
            raise ValueError("rows")
        self._lines, self._labels = lines, labels
        self._arrays = [_is(array, np.ndarray) for array in _items(raw["arrays"])]
        self._recipes = [_recipe(recipe) for recipe in _items(raw["recipes"])]
        self._row_sets: dict[int, RowSet] = {}
        self._events: dict[int, Event] = {}
        self.trace = trace = Trace(raw["complete"] is True, self._total)
        for number, facts in enumerate(_items(raw["events"])):
            kind, stack, count = _items(_is(facts, dict)["key"])
            key = _text(kind), tuple(_is(line, int) for line in _items(stack)), _is(count, int)
            line = self._line(next(iter(key[1]), None))
            if kind == "read":
                trace.reads.setdefault(_text(facts["path"]), line)
            else:
                read = getattr(self, f"_read_{kind.split()[-1]}")
                if event := read((number, key, line), facts):
                    trace.events.append(self._events.setdefault(number, event))
        for name, facts in _is(raw["names"], dict).items():
            trace.variables[_text(name)] = self._variable(_is(facts, dict))
        for key, start, size in map(_items, _items(raw["sources"])):
            if not 0 <= _is(start, int) <= start + _is(size, int) <= self._total:
                raise ValueError("source")
            trace.tables.append((_text(key), start, size))
        failures = map(_items, _items(raw["failures"]))
        trace.failures = [(self._line(line), _text(error)[:300]) for line, error in failures]
        trace.steered = [line for line in _items(raw["steered"]) if self._line(line)]
        trace.repairs = _is(raw["repairs"], int)
        if raw["first_copies"] is not None:
            copies = self._positions(raw["first_copies"], 0, self._total)
            trace.first_copies = copies if len(copies) == self._total else None
        trace.problems = [_text(problem)[:200] for problem in _items(raw["problems"])[:10]]

    def _line(self, line: Any) -> int | None:
        return line if type(line) is int and 1 <= line <= self._lines else None

    def _positions(self, number: Any, least: int, limit: int) -> Any:
        array = self._arrays[_is(number, int)]
        if array.ndim != 1 or array.dtype.kind != "i":
            raise TypeError("not positions")
        if len(array) and not least <= array.min() <= array.max() < limit:
            raise ValueError("out of range")
        return array.astype(np.int32, copy=False)

    def _rows(self, number: Any) -> RowSet:
        if number not in self._row_sets:
            self._row_sets[number] = RowSet(self._positions(number, -1, self._total), self._total)
        return self._row_sets[number]

    def _vector(self, number: Any, count: int) -> Vector | None:
        array = np.zeros(()) if number is None else self._arrays[_is(number, int)]
        is_sound = array.ndim in (1, 2) and array.dtype.kind in "fiubU" and array.size
        return array if is_sound and len(array) == count else None

    def _vectors(self, numbers: Any, count: int) -> dict[str, Vector]:
        found = {_text(name): self._vector(at, count) for name, at in _is(numbers, dict).items()}
        return {name: vector for name, vector in found.items() if vector is not None}

    def _marks(self, numbers: Any) -> Marks:
        numbers = [_is(number, int) for number in _items(numbers or [])]
        events = tuple(self._events[number] for number in numbers if number in self._events)
        return Marks(events, LABEL in numbers, NEIGHBOURS in numbers)

    def _input(self, facts: Any) -> Input:
        rows = self._rows(_is(facts, dict)["rows"])
        hashes = self._vector(facts.get("hashes"), len(rows))
        return Input(
            rows,
            self._marks(facts.get("marks")),
            facts.get("is_guess") is True,
            hashes if hashes is not None and hashes.dtype == np.uint64 else None,
            self._vector(facts.get("labels"), len(rows)),
            self._marks(facts.get("label_marks")),
            _text(facts.get("encoding_free", "")),
        )

    def _earlier(self, number: Any, kind: type[T]) -> T | None:
        return None if number is None else _is(self._events[number], kind)

    def _learning(self, facts: dict[str, Any]) -> dict[str, Any]:
        given, recipe = self._input(facts["input"]), facts.get("fitted", facts.get("recipe"))
        return {
            "rows": given.rows,
            "input": given,
            "recipe": () if recipe is None else self._recipes[_is(recipe, int)],
            "settings": self._marks(facts.get("marks")),
            "borrowed": self._marks(facts.get("borrowed")),
            "given": self._marks(facts.get("given")),
            "given_digest": _is(facts.get("given_digest", ""), str),
            "has_own_code": facts.get("has_own_code") is True,
            "watched": [self._rows(number) for number in _items(facts.get("watched", []))],
            "weights": self._vector(facts.get("weights"), len(given.rows)),
            "is_done": "fitted" in facts or "folds" in facts,
        }

    def _read_split(self, head: _Head, facts: dict[str, Any]) -> Event:
        held, kept = self._rows(facts["held"]), self._rows(facts["kept"])
        return Split(*head, held, kept, _is(facts["of"], int))

    def _read_statistic(self, head: _Head, facts: dict[str, Any]) -> Event:
        sets = list(dict.fromkeys(self._rows(number) for number in _items(facts["rows"])))
        every = RowSet(np.concatenate([NO_ROWS, *(each.rows for each in sets)]), self._total)
        site, name = _is(facts["site"], int), _text(facts["name"])[:60]
        marks, value = self._marks(facts["marks"]), _text(facts["value"])
        rows = sets[0] if len(sets) == 1 else every
        flags = (facts.get(flag) is True for flag in ("is_figure", "is_guess"))
        return Statistic(*head, rows, site, name, marks, value, *flags)

    def _read_result(self, head: _Head, facts: dict[str, Any]) -> Event:
        return Made(*head, self._rows(facts["rows"]), _text(facts["digest"]))

    def _read_fit(self, head: _Head, facts: dict[str, Any]) -> Event:
        learning, before = self._learning(facts), self._earlier(facts.get("continues"), Fit)
        if not learning["recipe"]:
            raise ValueError("recipe")
        if before and before.rows is not learning["rows"]:
            rows = np.union1d(before.rows.rows, learning["rows"].rows)
            learning["rows"] = RowSet(rows, self._total)
        tables = [(_text(name), self._arrays[at]) for name, at in facts.get("own_scores", [])]
        return Fit(
            *head,
            **learning,
            predicts=facts["predicts"] is True,
            learns=_text(facts.get("learns", "")),
            resamples=facts.get("resamples") is True,
            own_scores=[pair for pair in tables if pair[1].ndim == 2 and pair[1].dtype == float],
            continues=before,
        )

    def _read_validation(self, head: _Head, facts: dict[str, Any]) -> Event:
        learning = self._learning(facts)
        return Validation(
            *head,
            **learning,
            folds=[self._fold(each, len(learning["rows"])) for each in _items(facts["folds"])],
            within=self._earlier(facts.get("within"), Fit),
            is_inner="within" in facts,
        )

    def _fold(self, facts: Any, count: int) -> ValidationFold:
        held = self._positions(_is(facts, dict)["held"], 0, count)
        rest = np.delete(np.arange(count, dtype=np.int32), held)
        return ValidationFold(
            _text(facts["candidate"]),
            self._recipes[facts["recipe"]],
            rest if facts["kept"] is None else self._positions(facts["kept"], 0, count),
            held,
            _scores(facts["scores"]),
            _scores(facts["training_scores"]),
            self._vectors(facts["outputs"], len(held)),
        )

    def _read_prediction(self, head: _Head, facts: dict[str, Any]) -> Event:
        given, fit = self._input(facts["input"]), _is(self._events[facts["fit"]], Fit)
        name, settings = self._recipes[facts["recipe"]][-1]
        stage = (("stage", str(_is(facts["stage"], int))),) if "stage" in facts else ()
        model = (*fit.model[:-1], (name, settings + stage))
        outputs = self._vectors(facts["outputs"], len(given.rows))
        score, is_staged = _number(facts.get("score")), facts["method"].startswith("staged_")
        return Prediction(*head, given.rows, given, fit, model, outputs, score, is_staged)

    def _read_comparison(self, head: _Head, facts: dict[str, Any]) -> Event:
        unknown = RowSet(np.full(len(self._arrays[facts["truth"]]), UNKNOWN), self._total)
        rows = unknown if facts["rows"] is None else self._rows(facts["rows"])
        truth, predicted = (self._vector(facts[side], len(rows)) for side in ("truth", "predicted"))
        if truth is None or predicted is None:
            raise ValueError("comparison")
        metric, score = _text(facts["metric"])[:60], _number(facts["score"])
        marks, is_backwards = self._marks(facts["marks"]), facts.get("is_backwards") is True
        return Comparison(*head, rows, truth, predicted, marks, metric, score, is_backwards)

    def _read_tally(self, head: _Head, facts: dict[str, Any]) -> Event | None:
        columns = []
        for kind, site, line, at, number in map(_items, _items(facts["columns"])):
            passes = self._positions(at, 0, _MAX_ROWS)
            values = self._vector(number, len(passes))
            if values is None or values.ndim > 1 or (np.diff(passes) <= 0).any():
                continue
            if kind == "row":
                values = self._rows(number).rows
            elif _text(kind).startswith("Sub"):
                values = values.astype(float)
            columns.append(Column(_text(kind), _is(site, int), self._line(line), passes, values))
        found = comparison_in(Tally(columns, self._total), self._labels)
        marks = self._marks([*_items(facts["marks"]), LABEL])
        return found and Comparison(head[0], head[1], *found, marks, TALLIED, None, False)

    def _variable(self, facts: dict[str, Any]) -> Variable:
        if "fit" in facts:
            fit = self._earlier(facts["fit"], Fit)
            return Variable(fit=fit, last_step=self._recipes[facts["recipe"]])
        rows = None if facts["rows"] is None else self._rows(facts["rows"])
        return Variable(self._marks(facts["marks"]), rows)


def _scores(scores: Any) -> dict[str, float]:
    return {_text(name)[:60]: _is(score, float) for name, score in _is(scores, dict).items()}


def _recipe(recipe: Any) -> Recipe:
    steps = tuple(
        (_text(name)[:60], tuple((_text(key), _text(value)) for key, value in _items(settings)))
        for name, settings in map(_items, _items(recipe))
    )
    if not steps:
        raise ValueError("recipe")
    return steps
