"""One run's final model: whether it is the task's model, and what it should have scored."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from grader.core.handles import is_handle
from grader.core.method import faults
from grader.core.method.evaluations import Evaluation, Fold, setting_of
from grader.core.method.faults import Fault
from grader.core.method.observed import Observed
from grader.core.method.recipes import Recipe
from grader.core.method.scores import fold_scores
from grader.core.method.task import Task
from grader.core.method.trace import Use
from grader.core.method.values import agrees
from grader.core.protocol.messages import say
from grader.core.verdicts import LearnerError

_BLENDS = 120


class FinalModel:
    """`allowed` lists the settings that it may have, the learner's choice first."""

    def __init__(self, run: Observed, task: Task, allowed: Sequence[Any]) -> None:
        self._run = run
        self._task = task
        self._reference = reference = task.reference
        self._table = run.table()
        self._rows = run.partitions[0]
        known = run.trace.models.get(task.model)
        self.fit = known[0] if known else None
        self.is_traced_model = bool(self.fit and self.fit.predicts)
        self.line = self.fit.line if self.fit else None
        self.setting = setting_of(known[1], reference.parameter) if known else None
        own = [setting for setting in allowed if str(setting) == self.setting]
        self.has_other_setting = self.setting is not None and not own
        self._settings = own or allowed

    @cached_property
    def takes_raw_rows(self) -> bool:
        """A model fitted on rows that were scaled beforehand expects its input scaled too."""
        return self.fit is None or self._run.is_raw(self.fit.view)

    def is_built_like(self, other: Recipe) -> bool:
        if self.fit is None:
            return False
        own = [step for fit in (*self.fit.origins, self.fit) for step in fit.recipe]
        return self._without_setting(own) == self._without_setting(other)

    def _without_setting(self, recipe: Sequence[Any]) -> list[Any]:
        parameter = self._reference.parameter
        return [(name, [pair for pair in pairs if pair[0] != parameter]) for name, pairs in recipe]

    def behaves_like_reference(self, thorough: bool) -> bool | None:
        """None if its predictions cannot be had."""
        heard = [
            self._matches(use.output, use.view.rows)
            for use in self._looks
            if use.view.is_known and use.output is not None and use.output.ndim == 1
        ]
        if self.takes_raw_rows and (thorough or not any(heard)):
            verdict = self.is_like_reference(self._probes() if thorough else self._rows.sealed)
            if verdict is not None:
                return verdict
        if self.fit and not self.fit.view.is_known:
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

    @cached_property
    def _looks(self) -> list[Use]:
        """Its predictions for the whole sealed set, prepared as its training rows were."""
        return [use for use in self._on_sealed if use.fit is self.fit and self._is_prepared(use)]

    @cached_property
    def _on_sealed(self) -> list[Use]:
        sealed = self._run.mask(self._rows.sealed)
        return [
            use
            for use in self._run.trace.uses
            if len(use.view.rows) == len(self._rows.sealed)
            and (use.view.is_exactly(sealed) or not use.view.is_known)
        ]

    def _is_prepared(self, use: Use) -> bool:
        return self._run.is_raw(use.view) == self._run.is_raw(use.fit.view)

    def right_scores(self, or_its_own: bool) -> list[float]:
        """The reference's test score. A model that is already paid for may report its own."""
        scores = self._task.test_scores(self._run, self._settings)
        if or_its_own or (self.fit and not self.fit.view.is_known):
            wanted = self._reference.metric.__name__, "score"
            for use in self._on_sealed if or_its_own else self._looks:
                scores += [score for name, score in self._scores(use).items() if name in wanted]
            predictions = self._predict(self._rows.sealed) if self.takes_raw_rows else None
            if predictions is not None and predictions.dtype.kind == self._table.y.dtype.kind:
                scores.append(self._reference.metric(self._table.y[self._rows.sealed], predictions))
        return scores

    def _scores(self, use: Use) -> dict[str, float]:
        alone = Evaluation([Fold(use.fit.view, use.view, [use])], use.line)
        scores = fold_scores(self._run, alone, self._reference.metric)
        return {name: some[0] for name, some in scores.items()}

    def source(self, value: float) -> tuple[Use, str] | None:
        """The prediction, outside any cross-validation, and the metric that gave this value."""
        found = [
            (use, name)
            for use in reversed(self._run.trace.uses)
            if not use.call and (use.fit is self.fit or use.view.holds(self._run.sealed))
            for name, score in self._scores(use).items()
            if agrees(value, score)
        ]
        return min(found, key=lambda pair: pair[0].fit is not self.fit, default=None)

    def explain(self, value: float, line: int | None) -> Fault:
        """Why a reported test score is wrong."""
        name = self._task.result
        use, metric = self.source(value) or (None, "")
        wanted = self._reference.metric.__name__
        if use and use.view.holds(self._run.training):
            message = say(
                "`{name}` is measured on rows that the model was fitted on, which flatters it. "
                "Score it on the test rows alone.",
                name=name,
            )
        elif use and use not in self._on_sealed:
            message = say(
                "`{name}` is measured on only part of the test rows. Use them all.", name=name
            )
        elif use and not self._is_prepared(use):
            message = say(
                "The test rows are not prepared as the training rows were. Put the preprocessing "
                "and the model in one pipeline."
            )
        elif use and metric not in (wanted, "score"):
            return Fault(faults.other_metric(name, metric, wanted, line).message, line, use)
        else:
            message = say(
                "`{name}` should be the score of `{model}` on the test rows.",
                name=name,
                model=self._task.model,
            )
            return Fault(message, line)
        return faults.at(use, message)


def _same_classes(one: list[Any], other: list[Any]) -> bool:
    """Whether they sort the rows alike, whatever each calls the classes."""
    pairs = set(zip(one, map(str, other), strict=True))
    return len(pairs) == len({a for a, _ in pairs}) == len({b for _, b in pairs})
