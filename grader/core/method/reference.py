"""A lab's own version of the model, to say what any folds or test rows should have scored."""

from collections.abc import Callable, Hashable, Sequence
from types import FunctionType
from typing import Any

import numpy as np

from grader.core.method.data import Table
from grader.core.method.evaluations import Metric
from grader.core.method.rows import Rows, digest
from grader.core.method.scores import accuracy_score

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
        key = (self._version, table.key, digest(kept), digest(new), tuple(settings))
        if key not in _cache:
            if len(_cache) >= _CACHED:
                del _cache[next(iter(_cache))]
            features = table.features(new) if new.ndim == 1 else new
            _cache[key] = np.asarray(
                self._predict(table.features(kept), table.y[kept], features, settings)
            )
        return _cache[key]

    def scores(self, table: Table, kept: Rows, held: Rows, settings: Sequence[Any]) -> list[float]:
        truth = table.y[held]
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
