"""A program may code the labels its own way. This says how its coding relates to the table's."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from grader.core.method.evidence.trace import Vector

_MOST_CLASSES = 50
_INVERSES = (np.exp, np.expm1, np.square, lambda values: 10.0**values)


@dataclass(frozen=True)
class Coding:
    classes: dict[Any, Any] | None = None  # the program's label -> the table's
    scale: float = 1
    offset: float = 0
    inverse: Callable[[Vector], Vector] | None = None  # of a logarithm, say

    @property
    def is_reversed(self) -> bool:
        """Whether the program's second class, whose probability it takes, is the table's first."""
        values = list((self.classes or {}).values())
        return len(values) == 2 and bool(values[0] > values[1])

    def decode(self, predictions: Vector) -> Vector:
        if self.inverse:
            return self.inverse(predictions)
        if self.classes is None or predictions.ndim > 1:
            is_plain = (self.scale, self.offset) == (1, 0)
            return predictions if is_plain else predictions * self.scale + self.offset
        found, inverse = np.unique(predictions, return_inverse=True)
        if all(value in self.classes for value in found.tolist()):
            return np.array([self.classes[value] for value in found.tolist()])[inverse]
        return (
            1 - predictions if self.is_reversed and predictions.dtype.kind == "f" else predictions
        )


def coding_of(own: Vector, true: Vector) -> Coding | None:
    """None if `own` is not these labels under other names or in other units."""
    if own.shape != true.shape:
        return None
    is_numeric = own.dtype.kind != "U" and true.dtype.kind != "U"
    if (
        np.allclose(own, true, rtol=1e-6, equal_nan=True)
        if is_numeric
        else np.array_equal(own, true)
    ):
        return Coding()
    if own.ndim > 1:
        return None
    if is_numeric and len(np.unique(true)) > 2 and (spread := np.ptp(own.astype(float))):
        low, high = own.argmin(), own.argmax()
        scale = float((true[high] - true[low]) / spread)
        offset = float(true[low] - scale * own[low])
        if np.allclose(own * scale + offset, true, atol=1e-5 * np.ptp(true)):
            return Coding(None, scale, offset)
        with np.errstate(all="ignore"):
            for inverse in _INVERSES if own.dtype.kind == "f" else ():
                if np.allclose(inverse(own), true):
                    return Coding(inverse=inverse)
    pairs = sorted(set(zip(own.tolist(), true.tolist(), strict=True)))
    sizes = {len(pairs), len({a for a, _ in pairs}), len({b for _, b in pairs})}
    is_classes = len(pairs) <= min(_MOST_CLASSES, len(own) / 2)
    return Coding(dict(pairs)) if len(sizes) == 1 and is_classes else None
