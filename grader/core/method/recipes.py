"""Describe an estimator by its steps and settings, so that two fits of one model compare equal."""

from typing import Any

import numpy as np

Step = tuple[str, tuple[tuple[str, str], ...]]
"""A class name, and its settings as text."""

Recipe = tuple[Step, ...]

_WITHOUT_EFFECT = frozenset({"n_jobs", "verbose", "copy", "algorithm", "leaf_size"})
_ROW_BY_ROW = frozenset({"FunctionTransformer", "Normalizer", "Binarizer", "PolynomialFeatures"})
_setting_names: dict[type, list[str]] = {}


def _steps(estimator: Any) -> list[Any]:
    steps = getattr(estimator, "__dict__", {}).get("steps")
    if steps is None:
        return [estimator]
    return [part for _, step in steps if hasattr(step, "fit") for part in _steps(step)]


def describe(estimator: Any) -> Recipe:
    return tuple(
        (
            type(step).__name__,
            tuple((name, _text(getattr(step, name, None))) for name in _names(step)),
        )
        for step in _steps(estimator)
    )


def is_search(estimator: Any) -> bool:
    return hasattr(_steps(estimator)[-1], "_run_search")


def learns_from_rows(estimator: Any) -> bool:
    return any(type(step).__name__ not in _ROW_BY_ROW for step in _steps(estimator))


def runs_own_code(step: Any) -> bool:
    kind = type(step)
    return kind.__name__ == "FunctionTransformer" or not kind.__module__.startswith("sklearn.")


def _names(step: Any) -> list[str]:
    names = _setting_names.get(type(step))
    if names is None:
        declared = step._get_param_names() if hasattr(step, "_get_param_names") else []
        names = [name for name in declared if name not in _WITHOUT_EFFECT]
        if type(step).__module__.startswith("sklearn."):
            _setting_names[type(step)] = names
    return names


def _text(value: Any) -> str:
    if value is None or isinstance(value, str | int | float | np.generic):
        return str(value)
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_text, value))}]"
    if hasattr(value, "get_params") and not isinstance(value, type):
        return str(describe(value))
    if isinstance(value, dict):
        return _text(list(value.items()))
    return str(getattr(value, "__name__", type(value).__name__))
