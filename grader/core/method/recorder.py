"""The learner's side of the trace: which rows each step saw, and from which line.

It records and judges nothing. `trace.py` reads what it writes.
"""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from types import FrameType
from typing import Any

import numpy as np

from grader.core.learner.source import FILENAME
from grader.core.method import hooks, shortcuts
from grader.core.method.hooks import FITS, PREDICTIONS, Arguments, Function, Keywords
from grader.core.method.recipes import describe, is_search, learns_from_rows, runs_own_code
from grader.core.method.rows import RowFinder, Sighting, as_matrix, digest, first_copies

Event = dict[str, Any]

# Kept on the estimator, so that it follows a deep copy but not a `clone`.
_FIT_NUMBER = "_foldlab_fit"
_MAX_EVENTS = 100_000
_MAX_ROWS = 20_000_000


@contextmanager
def recording(config: dict[str, Any], namespace: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """Trace the program that runs inside, on the data that `config` supplies."""
    if "sklearn" in sys.modules or find_spec("sklearn"):
        hooks.install()
    for loader in config["loaders"]:
        hooks.install_loader(loader)
    if config["files"]:
        hooks.install_file_watch()
    recorder = Recorder(config)
    trace: dict[str, Any] = {}
    hooks.listener = recorder
    try:
        with shortcuts.taken(config["role"]):
            yield trace
    finally:
        hooks.listener = None
        trace.update(recorder.report(namespace))


def learner_line() -> int | None:
    frame: FrameType | None = sys._getframe(1)
    while frame is not None and frame.f_code.co_filename != FILENAME:
        frame = frame.f_back
    return frame.f_lineno if frame else None


class Recorder:
    def __init__(self, config: dict[str, Any]) -> None:
        self._config = config
        self._files = {os.path.realpath(path): path for path in config["files"]}
        self._finder = RowFinder(config["tables"])
        self._events: list[Event] = []
        self._views: list[tuple[str, Sighting]] = []
        self._view_numbers: dict[str, int] = {}
        self._recipes: dict[Any, int] = {}
        self._rows_kept = 0
        self._complete = True
        self._step: Event | None = None  # the outermost estimator call now running
        self._last_use: Event | None = None
        self._calls = 0
        self._call = 0  # which cross-validation is running, if any
        self._candidate = ""
        self._topics = {
            "split": self._split,
            "folds": self._folds,
            "cross_validation": self._cross_validation,
            "candidate": self._one_candidate,
            "scorer": self._scorer,
            "metric": self._metric,
            "load": self._load,
            "open": self._open,
        }

    def hear(self, topic: str, function: Function, args: Arguments, kwargs: Keywords) -> Any:
        if topic in self._topics:
            return self._topics[topic](function, args, kwargs)
        if not args:
            return function(**kwargs)
        if self._step is not None:
            return self._inner_step(self._step, topic, function, args, kwargs)
        event = self._guarded(self._begin_step, topic, args, kwargs)
        if event is None:
            return function(*args, **kwargs)
        self._step = event
        try:
            result = function(*args, **kwargs)
        finally:
            self._step = None
        self._guarded(self._end_step, event, topic, args[0], result)
        return result

    def report(self, namespace: dict[str, Any]) -> dict[str, Any]:
        names = {
            name: self._guarded(self._named, name, namespace[name]) for name in list(namespace)
        }
        return {
            "events": self._events,
            "names": {name: facts for name, facts in names.items() if facts},
            "views": [(key, *vars(seen).values()) for key, seen in self._views],
            "recipes": list(self._recipes),
            "complete": self._complete,
        }

    def _guarded(self, function: Function, *args: Any) -> Any:
        """Our bookkeeping must never change what the program does, nor outgrow it."""
        if len(self._events) < _MAX_EVENTS and self._rows_kept < _MAX_ROWS:
            try:
                with np.errstate(all="ignore"):
                    return function(*args)
            except Exception:
                pass
        self._complete = False
        return None

    def _record(self, kind: str, **facts: Any) -> Event:
        event = {"kind": kind, "line": learner_line(), **facts}
        self._events.append(event)
        return event

    def _view(self, data: Any) -> int | None:
        matrix = as_matrix(data)
        if matrix is None:
            return None
        key = digest(matrix)
        if key not in self._view_numbers:
            self._add_view(key, self._finder.find(matrix))
        return self._view_numbers[key]

    def _add_view(self, key: str, sighting: Sighting) -> None:
        self._view_numbers[key] = len(self._views)
        self._views.append((key, sighting))
        self._rows_kept += len(sighting.rows)

    def _recipe(self, estimator: Any) -> int:
        return self._recipes.setdefault(describe(estimator), len(self._recipes))

    def _begin_step(self, topic: str, args: Arguments, kwargs: Keywords) -> Event | None:
        estimator: Any = args[0]
        if is_search(estimator):  # a pipeline that ends in one: its steps are heard one by one
            return None
        data = args[1] if len(args) > 1 else kwargs.get("X")
        facts: Event = {"view": self._view(data), "recipe": self._recipe(estimator), "borrowed": []}
        if topic in FITS:
            estimator.__dict__[_FIT_NUMBER] = len(self._events)
            return self._record(
                "fit",
                fit=len(self._events),
                inner="",
                passed=None,
                predicts=hasattr(estimator, "predict") or not hasattr(estimator, "transform"),
                learns=learns_from_rows(estimator),
                **facts,
            )
        return {"kind": "use", "fit": vars(estimator).get(_FIT_NUMBER), **facts}

    def _inner_step(
        self, step: Event, topic: str, function: Function, args: Arguments, kwargs: Keywords
    ) -> Any:
        """A part of a larger estimator belongs to that one's fit, unless it was fitted before."""
        state = getattr(args[0], "__dict__", {})
        if topic in FITS:
            if step["kind"] == "fit":
                state[_FIT_NUMBER] = step["fit"]
        elif (number := state.get(_FIT_NUMBER)) not in (None, step["fit"], *step["borrowed"]):
            step["borrowed"].append(number)
        result = function(*args, **kwargs)
        if topic in PREDICTIONS:
            step["output"] = result
        elif topic == "transform" and step["kind"] == "fit" and runs_own_code(args[0]):
            self._guarded(self._note_own_result, step, result)
        return result

    def _note_own_result(self, step: Event, result: Any) -> None:
        """The learner's step inside a pipeline can reach for rows that it was not given."""
        if (matrix := as_matrix(result)) is not None:
            step["inner"] += digest(matrix)

    def _end_step(self, event: Event, topic: str, estimator: Any, result: Any) -> None:
        output = event.pop("output", None)
        if event["view"] is None:
            return
        if topic.endswith("transform"):
            self._follow(event, result)
        elif event["kind"] == "use":
            if event["fit"] is None and event["borrowed"]:  # a pipeline of fitted parts
                event["fit"] = event["borrowed"].pop()
            if event["fit"] is None:
                return
            self._last_use = self._record(
                **event,
                output=self._kept(result if topic in PREDICTIONS else output),
                scores={"score": float(result)} if topic == "score" else {},
                call=self._call,
                candidate=self._candidate,
            )

    def _kept(self, output: Any) -> Any:
        if output is None or self._candidate:  # there the scorer's result says enough
            return None
        array = np.array(output)
        self._rows_kept += array.size
        return array if array.dtype.kind in "fiub" else array.astype(str).tolist()

    def _follow(self, event: Event, result: Any) -> None:
        """Carry the rows' identity through a transformer."""
        before = self._views[event["view"]][1]
        matrix = as_matrix(result)
        if matrix is None or len(matrix) != len(before.rows):
            return
        key = digest(matrix)
        known = self._views[self._view_numbers[key]][1] if key in self._view_numbers else None
        if known and not known.origins and np.array_equal(known.rows, before.rows):
            if event["fit"] is not None:  # it had no effect on this data, but might on other
                self._events[event["fit"]]["passed"] = learner_line()
            return
        makers = {*before.origins, *event["borrowed"], event["fit"]} - {None}
        after = Sighting(before.table, before.rows, sorted(makers), before.scalings)
        self._add_view(key, after)
        self._finder.learn(matrix, after)

    def _split(self, function: Function, args: Arguments, kwargs: Keywords) -> Any:
        parts = function(*args, **kwargs)
        if self._step is None:
            self._guarded(self._place_by_labels, args)
            self._guarded(self._record_split, parts)
        return parts

    def _place_by_labels(self, arrays: Arguments) -> None:
        """Rows changed past recognition are still in order if the labels beside them are."""
        for table, labels in enumerate(self._config["labels"]):
            if len(arrays) < 2 or not np.array_equal(arrays[1], labels):
                continue
            view, matrix = self._view(arrays[0]), as_matrix(arrays[0])
            if view is None or matrix is None:
                continue
            key, seen = self._views[view]
            rows, known = first_copies(self._config["tables"][table]), seen.rows >= 0
            if not known.all() and np.sum(seen.rows[known] != rows[known]) <= 0.1 * known.sum():
                placed = Sighting(table, rows, seen.origins, seen.scalings)
                self._add_view(key, placed)
                self._finder.learn(matrix, placed)

    def _record_split(self, parts: list[Any]) -> None:
        for kept, held in zip(parts[::2], parts[1::2], strict=True):
            if (view := self._view(kept)) is not None:
                self._record("split", view=view, held=self._view(held))
                return

    def _folds(self, function: Function, args: Arguments, kwargs: Keywords) -> Any:
        """Folds that the program draws itself may feed a model that we cannot hear."""
        folds = function(*args, **kwargs)
        if self._step is not None or self._call:
            return folds
        view = self._guarded(self._view, args[1] if len(args) > 1 else kwargs.get("X"))
        return folds if view is None else self._passing_folds(view, folds)

    def _passing_folds(self, view: int, folds: Iterator[Any]) -> Iterator[Any]:
        for kept, held in folds:
            self._guarded(self._record_fold, view, held)
            yield kept, held

    def _record_fold(self, view: int, held: Any) -> None:
        self._rows_kept += len(held)
        self._record("fold", view=view, held=np.array(held))

    def _cross_validation(self, function: Function, args: Arguments, kwargs: Keywords) -> Any:
        outer = self._call, self._candidate
        self._calls += 1
        self._call, self._candidate = self._calls, ""
        try:
            return shortcuts.call(function, args, kwargs)
        finally:
            self._call, self._candidate = outer

    def _one_candidate(self, function: Function, args: Arguments, kwargs: Keywords) -> Any:
        outer, self._candidate = self._candidate, str(kwargs.get("parameters"))
        try:
            return function(*args, **kwargs)
        finally:
            self._candidate = outer

    def _scorer(self, function: Function, args: Arguments, kwargs: Keywords) -> Any:
        self._last_use = None
        result = function(*args, **kwargs)
        scorer = args[3] if len(args) > 3 else kwargs.get("scorer")
        if isinstance(result, dict):
            parts = getattr(scorer, "_scorers", {})
            self._attach({_metric_name(parts.get(key), key): result[key] for key in result})
        else:
            self._attach({_metric_name(scorer, "score"): result})
        return result

    def _metric(self, function: Function, args: Arguments, kwargs: Keywords) -> Any:
        result = function(*args, **kwargs)
        self._attach({function.__name__: result})
        return result

    def _attach(self, scores: dict[str, Any]) -> None:
        if self._last_use is not None and self._step is None:
            for name, value in scores.items():
                if isinstance(value, float | np.floating):
                    self._last_use["scores"].setdefault(str(name), float(value))

    def _load(self, function: Function, args: Arguments, kwargs: Keywords) -> Any:
        loaded = function(*args, **kwargs)
        features = loaded[0] if isinstance(loaded, tuple) else loaded["data"]
        matrix = as_matrix(features) if self._config["supplied"] else None
        if matrix is not None and (new := self._config["supplied"].get(digest(matrix))) is not None:
            cells: Any = getattr(features, "iloc", features)
            cells[:] = new
            if not isinstance(loaded, tuple) and loaded.get("frame") is not None:
                loaded["frame"] = features.join(loaded["target"])
        return loaded

    def _open(self, function: Function, args: Arguments, kwargs: Keywords) -> None:
        path, _, flags = args
        if isinstance(path, str | bytes | os.PathLike) and not flags & os.O_WRONLY:
            name = self._files.get(os.path.realpath(os.fsdecode(path)))
            if name is not None:
                self._guarded(lambda: self._record("read", path=name))

    def _named(self, name: str, value: Any) -> dict[str, Any] | None:
        """What a variable holds at the end: a fitted model, or data."""
        state = getattr(value, "__dict__", {})
        if "best_estimator_" in state:
            return self._named(name, state["best_estimator_"])
        if isinstance(value, type) or name.startswith("__"):
            return None
        if steps := state.get("steps"):
            last = self._named(name, steps[-1][1])
            return last and {"fit": last["fit"], "recipe": last["recipe"]}
        if _FIT_NUMBER in state:
            return {"fit": state[_FIT_NUMBER], "recipe": self._recipe(value)}
        if name in self._config["watched"]:
            view = self._view(value)
            return None if view is None else {"view": view, "digest": self._views[view][0]}
        if isinstance(value, np.ndarray) or hasattr(type(value), "iloc"):
            matrix = as_matrix(value)
            return None if matrix is None else {"digest": digest(matrix)}
        return None


def _metric_name(scorer: Any, default: str) -> str:
    return getattr(getattr(scorer, "_score_func", None), "__name__", default)
