"""Compare what two runs, or a run and a reference, came up with."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from grader.core.handles import is_handle


def as_number(value: Any) -> float | None:
    if is_handle(value):
        return None
    if isinstance(value, np.ndarray) and value.size == 1:
        value = value.item()
    if isinstance(value, bool) or not isinstance(value, int | float | np.integer | np.floating):
        return None
    return float(value) if -1e300 < value < 1e300 else None


def mean_of(value: Any) -> float | None:
    """A number, or the mean of a list of them."""
    if not is_handle(value) and hasattr(value, "iloc") and value.ndim == 1:
        value = value.to_numpy()
    if type(value) not in (list, tuple, np.ndarray) or (
        type(value) is np.ndarray and not value.ndim
    ):
        return as_number(value)
    numbers = [number for part in value if (number := as_number(part)) is not None]
    return float(np.mean(numbers)) if numbers and len(numbers) == len(value) else None


def as_mapping(value: Any) -> Mapping[Any, Any] | None:
    if is_handle(value):
        return None
    if hasattr(value, "iloc") and value.ndim == 1:
        value = value.to_dict()
    return value if isinstance(value, Mapping) else None


def agrees(reported: float, exact: float, places: range = range(3, 8)) -> bool:
    """Whether `reported` is `exact`, perhaps rounded."""
    if math.isclose(reported, exact, rel_tol=1e-6, abs_tol=1e-9):
        return True
    return any(
        abs(round(reported, count) - reported) < 1e-9
        and abs(reported - exact) < 0.5001 / 10.0**count
        for count in places
    )


def is_rounding_of(reported: float, exact: float) -> bool:
    """To two places, or more coarsely if that moves it by under one part in a hundred."""
    is_close = abs(reported - exact) <= 0.01 * abs(exact)
    return agrees(reported, exact, range(-4 if is_close else 2, 3))


def is_near(reported: Any, exact: Any) -> bool:
    """Whether a number, or each in a list or a dictionary, is right to 3 places or 4 digits."""
    if (table := as_mapping(reported)) is not None and isinstance(exact, Mapping):
        return all(is_near(table.get(key), exact[key]) for key in exact)
    if not isinstance(exact, Mapping) and np.ndim(exact):
        is_list = not is_handle(reported) and np.ndim(reported) > 0
        return is_list and len(reported) == len(exact) and all(map(is_near, reported, exact))
    number, right = as_number(reported), as_number(exact)
    if number is None or right is None:
        return False
    return math.isclose(number, right, rel_tol=5e-4, abs_tol=5.01e-4)


def differing(first: NDArray[Any], second: NDArray[Any]) -> NDArray[np.bool_]:
    """For each row of two arrays of one length."""
    if first.shape != second.shape or (first.dtype.kind == "U") != (second.dtype.kind == "U"):
        return np.ones(len(first), bool)
    if first.dtype.kind == "f" and second.dtype.kind == "f":
        cells = ~np.isclose(first, second, rtol=1e-6, atol=1e-9, equal_nan=True)
    else:
        cells = first != second
    return np.asarray(cells.any(axis=tuple(range(1, cells.ndim))))


def is_same(one: Any, other: Any) -> bool:
    """Whether two values are equal but for floating-point noise. Handles cannot be compared."""
    if is_handle(one) or is_handle(other):
        return True
    if isinstance(one, Mapping) and isinstance(other, Mapping):
        return one.keys() == other.keys() and all(is_same(one[key], other[key]) for key in one)
    if isinstance(one, list | tuple) and isinstance(other, list | tuple):
        return len(one) == len(other) and all(map(is_same, one, other))
    left, right = np.asarray(one), np.asarray(other)
    if left.shape != right.shape:
        return False
    if left.dtype.kind in "fiub" and right.dtype.kind in "fiub":
        return bool(np.allclose(left, right, rtol=1e-9, atol=1e-12, equal_nan=True))
    return bool(left.astype(str).tolist() == right.astype(str).tolist())
