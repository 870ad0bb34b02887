"""A model that refuses a table for its text, dates or gaps is given zeros in those cells.

The file at hand is often not quite the one that the author had. Which rows a model sees does not
depend on that, and a zero learns nothing from any row.
"""

import sys
from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from typing import Any

import numpy as np

from grader.core.learner.global_state import Patches

_REFUSALS = (
    *("bytes/strings", "Cannot cast object", "could not convert string"),
    *("contains infinity", "contains NaN", "could not be promoted", "not 'Timestamp'"),
)


def adapt(validation: Any, patches: Patches, note: Callable[[str], None]) -> None:
    def taking_any_cells(original: Callable[..., Any]) -> Callable[..., Any]:
        @wraps(original)
        def check(*args: Any, **kwargs: Any) -> Any:
            try:
                return original(*args, **kwargs)
            except (TypeError, ValueError) as error:
                # A module that imports this function keeps it after the audit.
                is_patched = sys._getframe(1).f_globals is vars(validation)
                if not (is_patched and any(words in str(error) for words in _REFUSALS)):
                    raise
                result = original(_zeroed(args[0]), *args[1:], **kwargs)
                note("a model was given text, dates or gaps, so zeros stood in for them")
                return result

        return check

    for name in ("check_array", "_check_y"):
        patches.set(validation, name, taking_any_cells(getattr(validation, name)))


def _zeroed(table: Any) -> Any:
    cells = table.toarray() if hasattr(table, "toarray") else np.asarray(table)
    if cells.dtype.kind != "f":
        cells = np.vectorize(_number, otypes=[float])(cells)
    return np.nan_to_num(cells, posinf=0, neginf=0)


def _number(cell: Any) -> float:
    with suppress(TypeError, ValueError):
        return float(cell)
    return 0
