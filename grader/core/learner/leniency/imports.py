"""A notebook may call what its author had imported in a cell that has since been deleted."""

import builtins
import re
from collections.abc import Callable
from functools import wraps
from importlib import import_module
from typing import Any

from grader.core.learner.global_state import Patches

_PACKAGES = (
    *("metrics", "model_selection", "preprocessing", "pipeline", "linear_model", "tree"),
    *("neighbors", "naive_bayes", "svm", "ensemble", "decomposition", "impute"),
)
_CALLED = re.compile(r"(?<![\w.])(\w+)\(")
_MENTIONED = re.compile(r"(?<=def )\w+|(?<=class )\w+|\b\w+\b(?!\()")


def adapt(code: str, patches: Patches, note: Callable[[str], None]) -> None:
    def noted(name: str, original: Callable[..., Any]) -> Callable[..., Any]:
        @wraps(original, updated=())
        def stand_in(*args: Any, **kwargs: Any) -> Any:
            note(f"{name} is never imported, so scikit-learn's ran in its place")
            return original(*args, **kwargs)

        return stand_in

    code = re.sub("#.*", "", code)
    only_called = set(_CALLED.findall(code)).difference(vars(builtins), _MENTIONED.findall(code))
    for name in sorted(only_called) if "sklearn" in code else ():
        packages = (import_module(f"sklearn.{package}") for package in _PACKAGES)
        if home := next((each for each in packages if name in each.__all__), None):
            patches.set(builtins, name, noted(name, getattr(home, name)))
