"""The default fresh draw: much the same data, on which no result is quite the same."""

from typing import Any

import numpy as np

from grader.core.learner.recorder import perturbation
from grader.core.learner.recorder.content import Rows, noise
from grader.core.learner.recorder.perturbation import Role

_RELABELLED = 0.06
_WORDS_DROPPED = 0.2


def redrawn_column(
    column: Any, role: Role, copies: Rows, rng: np.random.Generator, is_label: bool = False
) -> Any:
    """Keeps gaps, signs, the range and the set of categories. Rows that are `copies` stay alike."""
    if role == "measurement":
        return _jittered(column, copies, rng, 0.15 if is_label else 0.5)
    if role == "category":
        changed = (rng.random(len(column)) < _RELABELLED)[copies]
        return column[perturbation.donors(column, changed, role)]
    if role == "text":
        seeds = rng.integers(0, 2**31, len(column))[copies]
        return np.array([*map(_thinned, column, seeds)], object)
    return column


def _jittered(column: Any, copies: Rows, rng: np.random.Generator, most: float) -> Any:
    size = np.nanmean(np.abs(column))
    if not size:
        return column
    spread = most * min(1, np.nanstd(column) / size)
    values = column * np.exp(rng.normal(0, spread, len(column)))[copies]
    # Reflected at the ends, which a program's bins may rely on.
    low, high = np.nanmin(column), np.nanmax(column)
    margin = rng.uniform(0.01, 0.03) * (high - low)
    values = np.where(values > high - margin, 2 * (high - margin) - values, values)
    values = np.where(values < low, 2 * low - values, values).clip(low, high)
    is_whole = column.dtype.kind != "f" or np.array_equal(column, np.rint(column), equal_nan=True)
    return (np.rint(values) if is_whole else values).astype(column.dtype)


def _thinned(text: Any, seed: int) -> Any:
    if type(text) is not str:
        return text
    words = text.split(" ")
    chances = noise(len(words), int(seed))
    kept = (word for word, chance in zip(words, chances, strict=True) if chance > _WORDS_DROPPED)
    return " ".join(kept) or text
