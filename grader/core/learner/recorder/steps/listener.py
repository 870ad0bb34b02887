"""Hears what `hooks` reports, and decides which calls are steps of the learner's.

A call that a library makes inside another call is not one. The folds of a cross-validation are the
exception.
"""

import os
import sys
from typing import Any

from grader.core.learner.leniency.hurry import Hurry
from grader.core.learner.recorder import estimators
from grader.core.learner.recorder.content import length
from grader.core.learner.recorder.steps import fits, validations
from grader.core.learner.recorder.steps.calls import Call, Calls, Scope
from grader.core.learner.recorder.steps.hooks import (
    FITS,
    PREDICTIONS,
    Arguments,
    Function,
    Keywords,
)
from grader.core.learner.recorder.steps.predictions import Predictions
from grader.core.learner.recorder.steps.repairs import Repairs
from grader.core.learner.recorder.steps.splits import Splits
from grader.core.learner.recorder.values.comparisons import Comparisons
from grader.core.learner.recorder.values.sources import Sources

_LIBRARIES = ("sklearn.", "imblearn.")
_WRAPPERS = ("grader.", "sklearn.utils._set_output")


class Steps:
    def __init__(
        self,
        calls: Calls,
        sources: Sources,
        splits: Splits,
        comparisons: Comparisons,
        repairs: Repairs,
    ) -> None:
        self.hurry: Hurry | None = None
        self._repairs = repairs
        self._calls, self._sources, self._splits = calls, sources, splits
        self._comparisons, self._predictions = comparisons, Predictions(calls)

    def hear(self, topic: str, function: Function, args: Arguments, kwargs: Keywords) -> Any:
        calls = self._calls
        if self.hurry and topic in FITS and args:
            function = self.hurry.fit(function)
        elif self.hurry and topic == "validation":
            function = self.hurry.validation(function)
        if calls.scope is not None:
            return self._inside(calls.scope, topic, function, args, kwargs)
        call, is_own = Call(topic, function, args, kwargs), not _caller().startswith(_LIBRARIES)
        is_look = topic in PREDICTIONS or topic == "score"
        if not calls.log.is_complete or topic == "fold" or not (is_own or is_look):
            return call() if topic == "folds" else calls.within(call)
        if topic == "split":
            return self._splits.train_test_split(call)
        if topic == "folds":
            return self._splits.folds(call)
        if topic == "metric":
            result = calls.within(call)
            with calls.bookkeeping():
                self._comparisons.metric(function.__name__, [*args, *kwargs.values()], result)
            if calls.log.events:
                calls.reached(calls.log.events[-1])
            return result
        if length(call.data) is None:
            return call()
        if topic == "validation" or (topic in FITS and estimators.is_search(call.estimator)):
            return validations.validate(calls, call)
        return (
            fits.fit(calls, call, self._repairs)
            if topic in FITS
            else self._predictions.use(call, is_own)
        )

    def opened(self, path: Any, flags: int) -> None:
        is_read = isinstance(path, str | bytes | os.PathLike) and not flags & os.O_WRONLY
        if is_read and (name := self._sources.opened(os.fsdecode(path))):
            with self._calls.bookkeeping():
                self._calls.log.add(self._calls.log.next_key("read"), path=name)

    def _inside(
        self, scope: Scope, topic: str, function: Function, args: Arguments, kwargs: Keywords
    ) -> Any:
        calls = self._calls
        if topic in (*PREDICTIONS, "transform") and scope.outputs is not None:
            call = Call(topic, function, args, kwargs)
            result = calls.within(call)  # a model inside a transformer is not the one being scored
            if topic != "transform":
                scope.outputs.setdefault(topic, result)
            if scope.scored_for and (own := calls.lineages.get(call.data)) and own.fits(call.data):
                # A scorer of the learner's brings rows of its own.
                scope.scored_for["watched"].append(calls.log.rows(own.rows))
            return result
        if topic == "metric" and scope.scored_for and _caller() == "__main__":
            scope.compared.append([*args, *kwargs.values()][:2])
        if topic == "fold" and scope.validation:
            call = Call(topic, function, args, kwargs)
            return validations.fold(calls, call, scope, scope.validation)
        if topic not in FITS or not (len(scope.rows) or scope.outputs is not None):
            return function(*args, **kwargs)
        call = Call(topic, function, args, kwargs)
        if length(call.data) != len(scope.rows):
            return calls.within(call)
        inner = Scope(scope.rows, scope.fit)
        if estimators.is_search(call.estimator):
            with calls.bookkeeping():
                inner.validation = validations.inner_search(calls, scope)
        return calls.within(call, inner)


def _caller() -> str:
    frame = sys._getframe(2)
    while (module := str(frame.f_globals.get("__name__"))).startswith(_WRAPPERS) and frame.f_back:
        frame = frame.f_back
    return module
