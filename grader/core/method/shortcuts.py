"""Make the extra runs cheaper, without changing what they compute."""

import copy
import sys
from collections.abc import Hashable, Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

import numpy as np

from grader.core.method.hooks import Arguments, Function, Keywords
from grader.core.method.rows import digest

_role = ""
_results: dict[Hashable, Any] = {}


@contextmanager
def taken(role: str) -> Iterator[None]:
    """`role` is "first", "fresh" or "swap"."""
    global _role
    _role = role
    if role == "first":
        _results.clear()
    sklearn = sys.modules.get("sklearn")
    # The first run has already shown whether the program's parameters are valid.
    settings = {} if role == "first" else {"skip_parameter_validation": True}
    with sklearn.config_context(**settings) if sklearn else nullcontext():
        yield


def call(function: Function, args: Arguments, kwargs: Keywords) -> Any:
    """In the swap, a call whose every input is as it was in the first run has the same result."""
    if _role == "fresh" or kwargs.get("return_estimator"):
        return function(*args, **kwargs)
    try:
        key = function.__name__, _content(args), _content(kwargs)
    except _OpaqueError:
        return function(*args, **kwargs)
    if _role == "swap":
        return copy.deepcopy(_results[key]) if key in _results else function(*args, **kwargs)
    randomness = _random_state()
    result = function(*args, **kwargs)
    # A search changes the object that it is called on, so it has to run again.
    if function.__name__ != "fit" and _random_state() == randomness:
        _results[key] = copy.deepcopy(result)
    return result


def _random_state() -> Hashable:
    _, words, position, *_ = np.random.get_state()
    return digest(np.asarray(words)), position


class _OpaqueError(Exception):
    """The value may behave differently another time: a function, say, or the learner's class."""


def _content(value: Any) -> Any:
    kind = type(value)
    if value is None or kind in (str, int, float, bool, range) or isinstance(value, np.generic):
        return kind, value
    if kind is np.ndarray and value.dtype.kind in "fiub":
        return value.dtype.str, digest(value)
    if kind in (list, tuple) and len(value) < 100:
        return tuple(map(_content, value))
    if kind is dict:
        return _content(list(value.items()))
    if kind.__module__.startswith("sklearn.") and hasattr(value, "__dict__"):
        return kind, _content(vars(value))
    if kind.__module__.startswith("pandas") and hasattr(value, "iloc"):
        return _content([value.to_numpy(), str(list(getattr(value, "columns", ())))])
    raise _OpaqueError
