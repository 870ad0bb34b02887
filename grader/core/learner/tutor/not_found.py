"""Names, attributes, keys and files that are not there, and what was probably meant."""

import re
import sys
from collections.abc import Iterable
from difflib import get_close_matches
from itertools import islice
from pathlib import Path
from types import FrameType
from typing import Any

from grader.core.learner.tutor.rules import Explanation
from grader.core.learner.tutor.syntax import is_foreign_digit, pasted
from grader.core.protocol.messages import say

_MAX_CANDIDATES = 2000
_USUAL_IMPORTS = {
    "np": "import numpy as np",
    "pd": "import pandas as pd",
    "plt": "import matplotlib.pyplot as plt",
    "sns": "import seaborn as sns",
}
_SKLEARN = (
    "model_selection", "preprocessing", "pipeline", "metrics", "datasets", "neighbors", "impute",
    "linear_model", "tree", "ensemble", "svm", "cluster", "decomposition", "compose",
)  # fmt: skip


def explain(
    error: BaseException, text: str, source: str, frame: FrameType | None
) -> Explanation | None:
    if isinstance(error, NameError) and error.name and frame and "is not defined" in text:
        return _unknown_name(error.name, source, frame)
    if isinstance(error, AttributeError) and error.name and "NoneType" not in text:
        return _unknown_attribute(error.name, error.obj) if "ellipsis" not in text else None
    if isinstance(error, ImportError) and (found := re.match(r"cannot import name '(\w+)'", text)):
        return _unknown_import(found[1], error.name or "")
    if isinstance(error, KeyError) and error.args and frame:
        return _unknown_key(error.args[0], source, frame)
    if isinstance(error, FileNotFoundError):
        files = [path.as_posix() for path in islice(Path().rglob("*.*"), 8)]
        if files:
            return "files", say(
                "That file is not here. These files are: `{files}`.", files=", ".join(sorted(files))
            )
    return None


def _closest(word: str, candidates: Iterable[object]) -> str | None:
    words = [each for each in islice(candidates, _MAX_CANDIDATES) if type(each) is str]
    by_folded = {each.lower(): each for each in sorted(words) if each != word and each[:2] != "__"}
    matches = get_close_matches(word.lower()[:100], by_folded, 1, 0.75)
    return by_folded[matches[0]] if matches else None


def _misspelt(name: str, meant: str) -> Explanation:
    return "misspelt-name", say(
        "There is no `{name}`. Did you mean `{meant}`?", name=name, meant=meant
    )


def _import_line(name: str) -> str | None:
    if name in _USUAL_IMPORTS:
        return _USUAL_IMPORTS[name]
    for module in (f"sklearn.{each}" for each in _SKLEARN):
        if name in getattr(sys.modules.get(module), "__all__", ()):
            return f"from {module} import {name}"
    return None


def _unknown_name(name: str, source: str, frame: FrameType) -> Explanation:
    if digit := next(filter(is_foreign_digit, name), None):
        return pasted(digit, source, source.find(name))
    line = _import_line(name)
    if not line and name in sys.stdlib_module_names and f"{name}." in source:
        line = f"import {name}"
    if line:
        return "imports", say(
            "`{name}` has not been imported. Add `{code}` above this line.", name=name, code=line
        )
    if meant := _closest(
        name, [*frame.f_locals, *frame.f_globals, *frame.f_builtins, "True", "False", "None"]
    ):
        return _misspelt(name, meant)
    return "undefined-name", say(
        "`{name}` has no value at this point. Check its spelling, and that the line which sets it "
        "comes earlier.",
        name=name,
    )


def _unknown_attribute(name: str, owner: object) -> Explanation:
    kind = type(owner).__name__
    known = dir(owner)
    fitted = any(re.fullmatch("[a-z].*_", each) for each in getattr(owner, "__dict__", ()))
    if "fit" in known and name.endswith("_") and not fitted and kind != "Pipeline":
        return "unfitted", say(
            "`{name}` exists only after the model has been fitted. Call `fit` first.", name=name
        )
    if kind == "Pipeline" and name.endswith("_") and not _closest(name, known):
        return "attributes", say(
            "A pipeline has no `{name}` of its own. Ask one of its steps, as in "
            "`pipeline[-1].{name}`.",
            name=name,
        )
    if kind == "ndarray" and name in ("columns", "iloc", "loc", "head", "values", "index", "drop"):
        return "attributes", say(
            "This is a NumPy array, not a pandas table, so it has no `{name}`.", name=name
        )
    if meant := _closest(name, known):
        return _misspelt(name, meant)
    return "attributes", say(
        "A value of type `{kind}` has no `{name}`. Check the spelling, and that the value is what "
        "you expect.",
        kind=kind,
        name=name,
    )


def _unknown_import(name: str, module: str) -> Explanation | None:
    if line := _import_line(name):
        return "imports", say("`{name}` is in another module. Use `{code}`.", name=name, code=line)
    meant = _closest(name, dir(sys.modules.get(module)))
    return _misspelt(name, meant) if meant else None


def _unknown_key(key: object, source: str, frame: FrameType) -> Explanation:
    names = {**frame.f_globals, **frame.f_locals}
    used: list[Any] = [names.get(word) for word in re.findall(r"\w+", source)]
    columns = [
        label for each in used if type(each).__name__ == "DataFrame" for label in each.columns
    ]
    keys = [label for each in used if type(each) is dict for label in islice(each, 500)]
    listed = re.match(
        r"(?:None of \[Index\()?\['(.*?)'.*(not in index|not found in axis|are in the)",
        str(key),
        re.S,
    )
    if listed and listed[1] in columns:
        return "columns", say(
            "`{name}` is a column, but pandas looked for a row. Use `columns=` or `axis=1`.",
            name=listed[1],
        )
    key = listed[1] if listed else key
    if meant := _closest(str(key), [*columns, *keys]):
        return "columns" if meant in columns else "keys", _misspelt(str(key)[:100], meant)[1]
    if columns:
        return "columns", say(
            "The table has nothing labelled `{key}`. Print its `columns` to see their names. To "
            "pick by position, use `iloc`.",
            key=str(key)[:100],
        )
    return "keys", say(
        "Nothing is stored under the key `{key}`. Print the keys to see which exist.",
        key=repr(key)[:100],
    )
