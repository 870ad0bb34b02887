"""Keras cannot be had, so a decision tree takes the place of each of its networks."""

from collections import defaultdict
from collections.abc import Callable
from functools import partial
from types import ModuleType, SimpleNamespace
from typing import Any, Self

import numpy as np

from grader.core.learner.jupyter.stand_ins import as_modules

_PARTS = (
    *("activations", "callbacks", "initializers", "layers", "losses", "metrics", "optimizers"),
    "regularizers",
)


class _Part:
    """A layer, an optimiser or the like. Its text tells one network from another."""

    def __init__(self, kind: str, /, *args: Any, **settings: Any) -> None:
        self._text = f"{kind}{args}{settings}"
        self.units = [*args, settings.get("units")][0] if kind == "Dense" else None

    def __call__(self, *_: Any, **__: Any) -> Self:
        return self

    def __repr__(self) -> str:
        return self._text


def stand_ins(code: str, on_fit: Callable[[str], None]) -> dict[str, ModuleType]:
    if "keras" not in code:
        return {}
    models = dict.fromkeys(("Model", "Sequential"), _network(on_fit))
    contents: dict[str, dict[str, Any]] = {"tensorflow": {}}
    for root in ("keras", "tensorflow.keras"):
        contents[root] = {"Input": _part("Input"), **models}
        contents[f"{root}.models"] = models
        contents[f"{root}.utils"] = {"to_categorical": _one_hot}
        contents |= {f"{root}.{name}": {} for name in _PARTS}
    modules = as_modules(contents)
    for name, module in modules.items():
        if name.endswith(_PARTS):
            vars(module)["__getattr__"] = _part
    return modules


def _part(kind: str) -> Callable[..., _Part]:
    if kind.startswith("__"):
        raise AttributeError(kind)
    return partial(_Part, kind)


def _one_hot(labels: Any, num_classes: int | None = None) -> Any:
    codes = np.ravel(labels).astype(int)
    return np.eye(num_classes or codes.max() + 1)[codes]


def _network(on_fit: Callable[[str], None]) -> type:
    from sklearn import metrics
    from sklearn.base import BaseEstimator
    from sklearn.tree import DecisionTreeRegressor

    def flat(table: Any) -> Any:
        return np.asarray(table, float).reshape(len(table), -1)

    class Network(BaseEstimator):  # type: ignore[misc]
        __module__ = "keras"

        def __init__(self, layers: Any = (), outputs: Any = None, **_: Any) -> None:
            self.layers = [outputs] if outputs else list(layers)
            self.optimizer, self._scores = None, 1

        @classmethod
        def _get_param_names(cls) -> list[str]:
            return ["layers", "optimizer"]

        def add(self, layer: _Part) -> None:
            self.layers = [*self.layers, layer]

        def compile(self, optimizer: Any = None, loss: Any = None, metrics: Any = None) -> None:
            self.optimizer, self._scores = optimizer, 1 + len(metrics or ())

        def summary(self) -> None:
            pass

        def fit(self, X: Any, y: Any, *_: Any, **__: Any) -> Any:
            on_fit("Keras is missing, so a decision tree ran in its place")
            tree = DecisionTreeRegressor(max_depth=6, random_state=0)
            self.tree_ = tree.fit(flat(X), self._targets(y))
            return SimpleNamespace(history=defaultdict(lambda: [0.0]), epoch=[0])

        def predict(self, X: Any, **_: Any) -> Any:
            return flat(self.tree_.predict(flat(X)))

        def score(self, X: Any, y: Any) -> float:
            return float(metrics.mean_squared_error(self._targets(y), self.predict(X)))

        def evaluate(self, X: Any, y: Any, **_: Any) -> Any:
            loss = self.score(X, y)
            return [loss] * self._scores if self._scores > 1 else loss

        def _targets(self, y: Any) -> Any:
            units = next((each.units for each in reversed(self.layers) if each.units), 1)
            return _one_hot(y, units) if flat(y).shape[1] < units else flat(y)

    return Network
