"""A lab's own version of the model, to say what any folds or test rows should have scored."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from types import FunctionType
from typing import Any

import numpy as np

from grader.core.learner.recorder.content import Rows, digest
from grader.core.method.data.table import Table
from grader.core.method.evidence.matcher import Metric, accuracy_score
from grader.core.method.evidence.observed import Observed
from grader.core.method.rules.findings import Finding
from grader.core.protocol.messages import say

_CACHED = 2048
_cache: dict[Hashable, Any] = {}  # outlives a Check: a class shares its draw, and mostly its folds


class Reference:
    """`predict(X_fit, y_fit, X_new, settings)` gives one row of predictions for each setting.

    `parameter` is scikit-learn's name for the setting, and `name` is what advice calls the model.
    A higher `metric` is better.
    """

    def __init__(
        self,
        predict: Callable[[Any, Any, Any, Sequence[Any]], Any],
        *,
        name: str,
        parameter: str,
        metric: Metric = accuracy_score,
    ) -> None:
        self.name = name
        self.parameter = parameter
        self.metric = metric
        self._predict = predict
        self._version = _version(predict)

    def predictions(self, table: Table, kept: Rows, new: Any, settings: Sequence[Any]) -> Any:
        """`new` is rows of the table, by position, or an array of features."""
        data = table.key, digest(np.asarray(table.labels))
        key = (self._version, data, digest(kept), digest(new), tuple(settings))
        if key not in _cache:
            if len(_cache) >= _CACHED:
                del _cache[next(iter(_cache))]
            features = table.features(new) if new.ndim == 1 else new
            _cache[key] = np.asarray(
                self._predict(table.features(kept), table.y[kept], features, settings)
            )
        return _cache[key]

    def scores(self, table: Table, kept: Rows, held: Rows, settings: Sequence[Any]) -> list[float]:
        truth = np.asarray(table.y)[held]
        return [self.metric(truth, row) for row in self.predictions(table, kept, held, settings)]


def _version(function: Any) -> Any:
    """Changes when the checks file's functions or constants do."""
    if not isinstance(function, FunctionType) or function.__closure__:
        return function
    return function.__code__, tuple(
        value.__code__ if isinstance(value, FunctionType) else repr(value)
        for name, value in function.__globals__.items()
        if isinstance(value, FunctionType | int | float | str | tuple | list) and name[0] != "_"
    )


@dataclass(frozen=True)
class Specification:
    """What a lab asks of a tuning, and the names of the learner's variables."""

    reference: Reference
    candidates: Sequence[Any]
    folds: int
    scores: str
    choice: str
    model: str
    result: str

    def test_scores(self, run: Observed, settings: Sequence[Any]) -> list[float]:
        """What the reference scores on the sealed rows, fitted on all the training rows."""
        rows = run.partitions[0]
        return self.reference.scores(run.tables[0], rows.training, rows.sealed, settings)

    def other_model(self, name: str, line: int | None) -> Finding:
        message = say(
            "`{name}` does not match the model that the task asks for: `{model}`, with "
            "`{parameter}` set and the other settings left alone.",
            name=name,
            model=self.reference.name,
            parameter=self.reference.parameter,
        )
        return Finding(message, line)
