"""One run's final model: whether it behaves as the reference does."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from grader.core.handles import is_handle
from grader.core.learner.recorder.estimators import Recipe
from grader.core.method.evidence.evaluations import setting_of
from grader.core.method.evidence.observed import Observed
from grader.core.method.evidence.trace import Prediction
from grader.core.method.tasks.tuning.reference import Specification
from grader.core.verdicts import LearnerError

_BLENDS = 120


class FinalModel:
    """`allowed` lists the settings that it may have, the learner's choice first."""

    def __init__(self, run: Observed, task: Specification, allowed: Sequence[Any]) -> None:
        self._run = run
        self._task = task
        self._reference = reference = task.reference
        self._table = run.tables[0]
        self._rows = run.partitions[0]
        self.fit = run.model(task.model)
        self.is_traced_model = bool(self.fit and self.fit.predicts)
        self.line = self.fit.line if self.fit else None
        last_step = run.trace.variables[task.model].last_step if self.fit else ()
        self.setting = setting_of(last_step, reference.parameter)
        own = [setting for setting in allowed if str(setting) == self.setting]
        self.has_other_setting = self.setting is not None and not own
        self._settings = own or allowed

    @cached_property
    def takes_raw_rows(self) -> bool:
        """A model fitted on rows that were scaled beforehand expects its input scaled too."""
        return self.fit is None or self.fit.input.hashes is None or self._run.is_raw(self.fit.input)

    def is_built_like(self, other: Recipe) -> bool:
        if self.fit is None:
            return False
        return self._without_setting(self.fit.model) == self._without_setting(other)

    def _without_setting(self, recipe: Sequence[Any]) -> list[Any]:
        parameter = self._reference.parameter
        return [(name, [pair for pair in pairs if pair[0] != parameter]) for name, pairs in recipe]

    def behaves_like_reference(self, thorough: bool) -> bool | None:
        """None if its predictions cannot be had."""
        heard = [
            self._matches(each.outputs["predict"], each.input.rows.rows)
            for each in self._run.trace.predictions
            if each.fit is self.fit and each.input.rows.is_exactly(self._run.sealed)
            if "predict" in each.outputs and each.input.rows.is_known and self.is_prepared(each)
        ]
        if self.takes_raw_rows and (thorough or not any(heard)):
            verdict = self.is_like_reference(self._probes() if thorough else self._rows.sealed)
            if verdict is not None:
                return verdict
        if self.fit and not self.fit.rows.is_known:
            return None
        return any(heard) if heard else None

    def is_like_reference(self, new: Any) -> bool | None:
        predictions = self._predict(new)
        return None if predictions is None else self._matches(predictions, new)

    def _probes(self) -> Any:
        """Blends of two rows often lie near the boundary, where similar models disagree."""
        if not isinstance(self._table.X, np.ndarray):
            return self._rows.sealed
        pairs = np.random.default_rng(0).choice(self._rows.training, (2, _BLENDS))
        weights = np.linspace(0.3, 0.7, _BLENDS)[:, None]
        return weights * self._table.X[pairs[0]] + (1 - weights) * self._table.X[pairs[1]]

    def _predict(self, new: Any) -> Any:
        model = self._run.get(self._task.model)
        if not is_handle(model):
            return None
        try:
            predictions = model.predict(self._table.features(new) if new.ndim == 1 else new)
        except LearnerError:
            return None
        if type(predictions) is list and all(
            not is_handle(some) and np.isscalar(some) for some in predictions
        ):
            predictions = np.array(predictions)
        is_usable = type(predictions) is np.ndarray and predictions.shape == (len(new),)
        return predictions if is_usable else None

    def _matches(self, predictions: Any, new: Any) -> bool:
        expected = self._reference.predictions(
            self._table, self._rows.training, new, self._settings
        )
        if expected.dtype.kind == "f" and predictions.dtype.kind == "f":
            return any(np.allclose(row, predictions, rtol=1e-4) for row in expected)
        return any(_same_classes(row.tolist(), predictions.tolist()) for row in expected)

    def is_prepared(self, prediction: Prediction) -> bool:
        """Whether these rows were prepared as its training rows were."""
        fitted = prediction.fit.input
        return fitted.hashes is None or self._run.is_raw(prediction.input) == self._run.is_raw(
            fitted
        )

    def reference_scores(self) -> list[float]:
        return self._task.test_scores(self._run, self._settings)


def _same_classes(one: list[Any], other: list[Any]) -> bool:
    """Whether they sort the rows alike, whatever each calls the classes."""
    pairs = set(zip(one, map(str, other), strict=True))
    return len(pairs) == len({a for a, _ in pairs}) == len({b for _, b in pairs})
