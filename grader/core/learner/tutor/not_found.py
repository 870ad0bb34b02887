"""Names, attributes, modules and files that are not there, and what was probably meant."""

import ast
import builtins
import inspect
import re
import sys
from itertools import islice
from pathlib import Path
from typing import Any

from grader.core.learner.tutor.change import around
from grader.core.learner.tutor.diagnosis import (
    Diagnosis,
    Symptom,
    closest,
    instead,
    listed,
    meant_by,
    misspelt,
    rewrite,
)
from grader.core.learner.tutor.expressions import Expression
from grader.core.learner.tutor.failure import Failure
from grader.core.learner.tutor.kinds import (
    UNKNOWN,
    is_array,
    is_data,
    is_frame,
    is_model,
    is_pipeline,
    is_series,
    library,
)
from grader.core.learner.tutor.operators import one_number_at_a_time
from grader.core.learner.tutor.origins import (
    bindings,
    find_upstream,
    is_in_comprehension,
    literal,
    looped_over,
    origin,
    suspect,
    trail,
)
from grader.core.learner.tutor.syntax import is_foreign_digit, pasted
from grader.core.learner.tutor.unfinished import needs_brackets
from grader.core.protocol.messages import say

_USUAL_IMPORTS = {
    "np": "import numpy as np",
    "pd": "import pandas as pd",
    "plt": "import matplotlib.pyplot as plt",
    "sns": "import seaborn as sns",
    "Path": "from pathlib import Path",
    "Counter": "from collections import Counter",
    "defaultdict": "from collections import defaultdict",
}
_SKLEARN = (
    "model_selection", "preprocessing", "pipeline", "metrics", "datasets", "neighbors", "impute",
    "linear_model", "tree", "ensemble", "svm", "cluster", "decomposition", "compose", "dummy",
    "naive_bayes", "feature_selection", "feature_extraction.text", "kernel_ridge", "base",
)  # fmt: skip
_PACKAGES = ("numpy", "pandas", "sklearn", "matplotlib", "scipy", "seaborn")
# Many other modules have names that suit a variable.
_USUAL_MODULES = (
    "collections", "csv", "datetime", "hashlib", "itertools", "json", "math", "pathlib", "pickle",
    "random", "statistics", "warnings",
)  # fmt: skip
_OF_ARRAYS = re.compile("mean|std|var|sum|(arg)?(max|min)|(re)?shape|T")
_FROM_OTHER_LANGUAGES = {"null": "None", "NULL": "None", "nil": "None", "NaN": "np.nan"}
# What a method of one type is called in another. `{0}` is the object.
_OTHER_NAMES = {
    ("Generator", "randint"): "{0}.integers",
    ("Generator", "rand"): "{0}.random",
    ("Generator", "randn"): "{0}.standard_normal",
    **{("dict", f"{start}max"): "max({0}, key={0}.get)" for start in ("arg", "idx")},
    **{("dict", f"{start}min"): "min({0}, key={0}.get)" for start in ("arg", "idx")},
    ("list", "add"): "{0}.append",
    ("list", "push"): "{0}.append",
    ("set", "append"): "{0}.add",
    ("Generator", "sample"): "{0}.choice(…, replace=False)",
    ("ndarray", "average"): "{0}.mean",
    ("ndarray", "sorted"): "np.sort({0})",
    ("list", "sorted"): "sorted({0})",
    ("ndarray", "median"): "np.median({0})",
    ("ndarray", "abs"): "np.abs({0})",
    ("ndarray", "unique"): "np.unique({0})",
    ("ndarray", "sqrt"): "np.sqrt({0})",
    ("ndarray", "append"): "{0} = np.append({0}, …)",
    ("Series", "reshape"): "{0}.to_numpy().reshape",
    ("DataFrame", "reshape"): "{0}.to_numpy().reshape",
    ("DataFrame", "sort"): "{0}.sort_values",
    ("Series", "sort"): "{0}.sort_values",
}


def compared_not_set(target: Expression) -> Diagnosis | None:
    """A line such as `best == 3`, which does nothing."""
    file = target.scope.file
    for node in file.nodes:
        match node:
            case ast.Expr(value=ast.Compare(left=left, ops=[ast.Eq()])) if ast.unparse(
                left
            ) == ast.unparse(target.node):
                message = say("`==` compares two values. To store one, use a single `=`.")
                return Diagnosis("syntax", message, file.at(node))
    return None


def _import_line(name: str) -> str | None:
    for module in (f"sklearn.{each}" for each in _SKLEARN):
        if name in getattr(sys.modules.get(module), "__all__", ()):
            return f"from {module} import {name}"
    return _USUAL_IMPORTS.get(name)


def unknown_name(failure: Failure) -> Diagnosis | None:
    if not failure.is_a("NameError") or not (found := failure.says(r"'(\w+)'")):
        return None
    name, at = found[1], failure.at
    if digit := next(filter(is_foreign_digit, name), None):
        line = failure.listing.lines[at.scope.file.name][at.node.lineno - 1]
        return pasted(digit, line, line.find(name))
    if failure.is_a("UnboundLocalError"):
        is_global = name in at.scope.file.scope.variables
        meant = None if is_global else meant_by(name, at.scope.variables, 0.7)
        is_total = isinstance(at.parent, ast.AugAssign) or isinstance(at.node, ast.AugAssign)
        # A total that is added to can only be mixed up with one that was started for it.
        if meant and not (is_total and at.scope.variables[meant]):
            return Diagnosis("misspelt-name", misspelt(name, meant))
        message = say("`{name}` is set inside this function, but is used before that.", name=name)
        line = failure.listing.lines[at.scope.file.name][at.node.lineno - 1]
        if hasattr(builtins, name) and re.search(rf"(?<![\w.]){name}\(", line):
            message = say(
                "This function sets `{name}`, which hides Python's own `{name}`. "
                "Choose another name.",
                name=name,
            )
        return Diagnosis("undefined-name", message)
    at = at if isinstance(at.node, ast.Name) else at.part(at.node.target)
    return (
        compared_not_set(at)
        or _not_imported(name, at)
        or _set_elsewhere(name, at)
        or _loop_of_another_name(name, at)
        or _unset(name, at)
    )


def _not_imported(name: str, at: Expression) -> Diagnosis | None:
    is_owner = isinstance(at.parent, ast.Attribute)
    modules = {k: v for k, v in at.scope.visible.items() if inspect.ismodule(v) and k[0] != "_"}
    if alias := next((k for k, module in modules.items() if module.__name__ == name), None):
        return Diagnosis("misspelt-name", misspelt(name, alias))
    line = _import_line(name)
    if not line and is_owner and (name in sys.stdlib_module_names or name in _PACKAGES):
        is_usual = name in (*_PACKAGES, *_USUAL_MODULES) and name not in sys.modules
        is_module = is_usual or hasattr(sys.modules.get(name), at.parent.attr)
        line = f"import {name}" if is_module else None
    if line == "import math":
        function = at.part(at.parent)
        given = function.part(function.parent).given
        if array := next((e for e in given if is_data(e.value) and e.value.size > 1), None):
            return one_number_at_a_time(function, array, at.parent.attr)
    imports = (node for node in at.scope.file.nodes if isinstance(node, ast.Import))
    if plain := next((node for node in imports if line == f"{ast.unparse(node)} as {name}"), None):
        return Diagnosis("imports", instead(ast.unparse(plain), str(line)), at.part(plain))
    if line:
        message = say(
            "`{name}` has not been imported. Add `{code}` above this line.", name=name, code=line
        )
        return Diagnosis("imports", message)
    homes = [k for k, module in modules.items() if name in getattr(module, "__all__", vars(module))]
    if homes and getattr(at.parent, "func", None) is at.node:
        return Diagnosis("misspelt-name", misspelt(name, f"{homes[0]}.{name}"))
    return None


def _stores(name: str, at: Expression) -> list[Expression]:
    file = at.scope.file
    return [
        file.at(node)
        for node in file.nodes
        if (isinstance(node, ast.Name) and node.id == name and isinstance(node.ctx, ast.Store))
        or (isinstance(node, ast.FunctionDef) and node.name == name)
        or (isinstance(node, ast.arg) and node.arg == name)
    ]


def _is_loop_variable(name: Expression) -> bool:
    around = name.scope.file.around(name.node)
    return isinstance(next(each for each in around if isinstance(each, ast.stmt)), ast.For)


def _loop_of_another_name(name: str, at: Expression) -> Diagnosis | None:
    """`for i in ...`, with a body that uses `k` and never `i`."""
    loop = next((e for e in at.scope.file.around(at.node) if isinstance(e, ast.For)), None)
    if not loop or not isinstance(loop.target, ast.Name) or loop.target.id == "_":
        return None
    used = [node.id for line in loop.body for node in ast.walk(line) if type(node) is ast.Name]
    if loop.target.id in used or name not in used or isinstance(at.parent, ast.Attribute):
        return None
    if getattr(at.parent, "func", None) is at.node or closest(name, at.scope.visible, 0.8):
        return None
    message = say(
        "`{used}` has no value, and the loop's `{name}` is not used. If they are meant to be the "
        "same, give them one name. Otherwise set `{used}` first.",
        name=loop.target.id,
        used=name,
    )
    is_count = at.part(loop.iter).called == "range"  # Its variable often goes unused.
    return Diagnosis("undefined-name", message, None if is_count else at.part(loop.target))


def _set_elsewhere(name: str, at: Expression) -> Diagnosis | None:
    stores = [each for each in _stores(name, at) if each.node is not at.node]
    stores = [each for each in stores if not is_in_comprehension(each)]
    outer = [each for each in stores if not each.scope.function and not _is_loop_variable(each)]
    if outer and min(each.node.lineno for each in outer) != at.node.lineno:
        message = say(
            "`{name}` is set on line {line}, which has not run at this point.",
            name=name,
            line=min(each.node.lineno for each in outer),
        )
        return Diagnosis("undefined-name", message)
    owners = {getattr(each.scope.function, "name", "") for each in stores}
    if len(owners) == 1 and all(owners) and not closest(name, at.scope.visible):
        message = say(
            "`{name}` exists only inside the function `{function}`.",
            name=name,
            function=owners.pop(),
        )
        return Diagnosis("undefined-name", message)
    return None


def _unset(name: str, at: Expression) -> Diagnosis:
    visible = at.scope.visible
    if isinstance(at.parent, ast.Compare) and isinstance(at.parent.ops[0], ast.Eq):
        call = at.part(at.part(at.parent).parent)
        if call.called and call.signature and name in call.signature.parameters:
            return Diagnosis("arguments", instead(f"{name}==", f"{name}="))
    labels = (
        v.columns if is_frame(v) else v for v in visible.values() if is_frame(v) or type(v) is dict
    )
    is_key = isinstance(at.parent, ast.Subscript | ast.List | ast.keyword | ast.Dict)
    is_indexed = isinstance(at.parent, ast.Subscript) and at.parent.value is at.node
    if is_key and not is_indexed and any(name in each for each in labels):
        return Diagnosis("misspelt-name", misspelt(name, repr(name)))
    tables = [key for key, value in at.scope.variables.items() if is_frame(value) and name in value]
    if len(tables) == 1 and isinstance(at.parent, ast.BinOp | ast.Compare):
        return Diagnosis("columns", misspelt(name, f"{tables[0]}[{name!r}]"))
    outer = (e for e in at.scope.file.around(at.node) if type(e) in (ast.Attribute, ast.BinOp))
    for path in (at.part(each).code.replace(" ", "") for each in outer):
        if Path(path).is_file():
            return Diagnosis("files", instead(path, repr(path)))
    is_called = getattr(at.parent, "func", None) is at.node
    built_in = vars(builtins) if is_called else ("True", "False", "None")
    meant = _FROM_OTHER_LANGUAGES.get(name) or meant_by(name, [*visible, *built_in], 0.8)
    longer = [key for key, value in visible.items() if key.startswith(name) and callable(value)]
    if len(longer) == 1 and is_called:
        meant = meant or longer[0]
    if not meant:
        message = say(
            "`{name}` has no value at this point. Check its spelling, and that the line which sets "
            "it comes earlier.",
            name=name,
        )
        return Symptom("undefined-name", message)
    reads = [n.id for n in at.scope.file.nodes if type(n) is ast.Name and type(n.ctx) is ast.Load]
    text = "\n".join(at.scope.file.listing.lines[at.scope.file.name])
    if (
        meant not in reads
        and len(re.findall(rf"\b{name}\b", text)) > 1  # The task's comments may name it.
        and not _stores(name, at)
        and (stores := _stores(meant, at))
    ):
        message = say("This sets `{name}`, but later lines use `{used}`.", name=meant, used=name)
        return Diagnosis("misspelt-name", message, stores[0])
    return Diagnosis("misspelt-name", misspelt(name, meant))


def unknown_attribute(failure: Failure) -> Diagnosis | None:
    if failure.operation != "attribute" or not failure.is_a("AttributeError"):
        return None
    owner, name = failure.operands[0], failure.at.node.attr
    if owner.value is UNKNOWN:
        return None
    if inspect.ismodule(owner.value):
        return _of_a_module(owner, name)
    found = _of_a_model(owner, name) or _of_a_figure(owner, name) or _of_data(failure, owner, name)
    if found:
        return found
    if type(owner.value) is dict and name in ("max", "min"):
        message = say(
            "A dictionary has no `{name}`. `{value}` gives the value, and `{key}` gives its key.",
            name=name,
            value=f"{name}({owner.code}.values())",
            key=f"{name}({owner.code}, key={owner.code}.get)",
        )
        return Diagnosis("attributes", message)
    call = failure.at.part(failure.at.parent)
    is_called = getattr(call.node, "func", None) is failure.at.node
    fix = _other_name(owner, name)
    if is_called and not call.given and owner.scope.file.definition(owner.scope.look_up(name)):
        fix = fix or f"{name}({owner.code})"
    if fix and name.startswith("sort") and is_called and type(call.parent) is ast.Expr:
        fix = f"{owner.code} = {fix}{'' if fix[-1] == ')' else '(…)'}"  # These give a new one.
        return Diagnosis("attributes", rewrite(owner, fix))
    if fix and "…" in fix:  # An outline, which cannot be tried.
        return Diagnosis("attributes", rewrite(owner, fix))
    if fix:
        is_whole = fix[-1] in ")]"
        brackets = ("(…)" if call.given else "()") if is_called and not is_whole else ""
        old, advice = call if is_called and is_whole else failure.at, rewrite(owner, fix + brackets)
        failure.suggest(old, around(fix, old.node), Diagnosis("attributes", advice))
    known = [each for each in dir(owner.value) if each[0] != "_"]
    if name in known:  # It exists, and says itself why it is not available.
        return None
    made = origin(owner)
    if name == "append" and ast.unparse(made.node) == "{}":
        message = say(
            "`{code}` is a dictionary, which has no `append`. Store under a key, as in "
            "`{code}[key] = value`, or make it a list with `[]`.",
            code=owner.code,
        )
        uses = (node for node in owner.scope.file.nodes if isinstance(node, ast.Attribute))
        as_dictionary = {f"{owner.code}.{each}" for each in ("get", "items", "keys", "values")}
        is_meant = any(ast.unparse(node) in as_dictionary for node in uses)
        return Diagnosis("attributes", message, None if is_meant else made)
    alike = (each for each in known if each[0].lower() == name[0].lower())
    if not failure.suggestions and (meant := meant_by(name, alike, 0.8)):
        return Diagnosis("misspelt-name", misspelt(name, meant))
    message = say(
        "`{code}` has type `{kind}`, which has no `{name}`.",
        code=owner.code,
        kind=owner.kind,
        name=name,
    )
    return Symptom("attributes", message, about=(owner,))


def _other_name(owner: Expression, name: str) -> str | None:
    value, code = owner.value, owner.code
    if fix := _OTHER_NAMES.get((owner.kind, name)):
        return fix.format(code)
    if type(value) is dict and name in value:
        return f"{code}[{name!r}]"
    if name in ("train", "learn") and is_model(value):
        return f"{code}.fit"
    if name in ("length", "len", "size") and hasattr(value, "__len__"):
        return f"len({code})"
    is_numbers = type(value) in (list, tuple) and all(
        library(e) in ("builtins", "numpy") and type(e) not in (dict, str) for e in value[:20]
    )
    if is_numbers and _OF_ARRAYS.fullmatch(name):
        return f"np.array({code}).{name}"
    if is_series(value):
        for accessor in ("str", "dt"):
            if hasattr(getattr(value, accessor, None), name):
                return f"{code}.{accessor}.{name}"
    return None


def _of_a_module(owner: Expression, name: str) -> Diagnosis | None:
    module = owner.value.__name__
    if module == "matplotlib" and owner.code == "plt":
        message = say(
            "`{name}` is in another module. Use `{code}`.", name=name, code=_USUAL_IMPORTS["plt"]
        )
        return Diagnosis("imports", message, bindings(owner)[0])
    if module == "matplotlib.pyplot" and name.startswith("set_") and hasattr(owner.value, name[4:]):
        return Diagnosis("misspelt-name", misspelt(name, f"{owner.code}.{name[4:]}"))
    if module.startswith("sklearn") and (line := _import_line(name)):
        return Diagnosis(
            "imports", say("`{name}` is in another module. Use `{code}`.", name=name, code=line)
        )
    for inner in ("linalg", "random") if module == "numpy" else ():
        # `np.random.sample` draws no sample.
        if name in dir(getattr(owner.value, inner)) and name != "sample":
            return Diagnosis("misspelt-name", misspelt(name, f"{owner.code}.{inner}.{name}"))
    if meant := {"ln": "log", "sqr": "square"}.get(name) or meant_by(name, dir(owner.value), 0.8):
        return Diagnosis("misspelt-name", misspelt(name, meant))
    return Diagnosis(
        "attributes", say("The module `{module}` has no `{name}`.", module=module, name=name)
    )


def is_fitted(model: Any) -> bool:
    last = model.steps[-1][1] if is_pipeline(model) else model
    return any(each.endswith("_") and each[0] != "_" for each in vars(last))


def search_of(model: Expression) -> str | None:
    """The name of a finished search that was given this very model."""
    named = ((name, vars(each)) for name, each in model.scope.visible.items() if is_model(each))
    done = ((name, fields) for name, fields in named if "best_estimator_" in fields)
    return next((name for name, fields in done if fields.get("estimator") is model.value), None)


def copies_fitted(model: Expression, search: str, fix: str) -> Diagnosis:
    message = say(
        "`{code}` has not been fitted: the search `{search}` fits only copies of it. Its result "
        "is in `{fix}`.",
        code=model.code,
        search=search,
        fix=fix,
    )
    renamed = [each for each in trail(model) if isinstance(each.node, ast.Name)]
    return Diagnosis("unfitted", message, renamed[-1] if renamed else None)


def fitted_twin(model: Expression) -> Diagnosis | None:
    """With a fitted model of its kind at hand, to fit this one as well may be the wrong repair."""
    for name, other in model.scope.visible.items():
        if type(other) is type(model.value) and is_fitted(other):
            message = say(
                "`{code}` has not been fitted, but `{other}` has. Check which of them is meant "
                "here, and that its `fit` is called.",
                code=model.code,
                other=name,
            )
            return Symptom("unfitted", message)
    return None


def _of_a_model(owner: Expression, name: str) -> Diagnosis | None:
    model = owner.value
    if isinstance(model, type) and library(model) == "sklearn":
        return needs_brackets(origin(owner))
    if not is_model(model):
        return None
    if is_pipeline(model) and name.endswith("_"):
        steps = [index for index, (_, step) in enumerate(model.steps) if hasattr(step, name)]
        if steps:
            position = -1 if steps[-1] == len(model.steps) - 1 else steps[-1]
            return Diagnosis("attributes", rewrite(owner, f"{owner.code}[{position}].{name}"))
    if name.endswith("_") and not is_fitted(model):
        if search := search_of(owner):
            inner = "" if hasattr(owner.scope.look_up(search), name) else ".best_estimator_"
            return copies_fitted(owner, search, f"{search}{inner}.{name}")
        if name.startswith(("best_", "cv_")) and not hasattr(model, "refit"):
            return None  # No fit would give it one.
        message = say(
            "`{name}` exists only after the model has been fitted. Call `fit` first.", name=name
        )
        return fitted_twin(owner) or Diagnosis("unfitted", message)
    if (
        is_pipeline(model)
        and name.startswith(("predict", "decision"))
        and hasattr(type(model), name)
    ):
        kind = type(model[-1]).__name__
        step = find_upstream(owner, lambda e: bool(e.called) and type(e.value) is type(model[-1]))
        message = say(
            "`{code}` ends in `{kind}`, which has no `{name}`.",
            code=owner.code,
            kind=kind,
            name=name,
        )
        if not hasattr(type(model[-1]), name):
            return Symptom("attributes", message, step)
    if hasattr(getattr(model, "best_estimator_", None), name):
        return Diagnosis("attributes", rewrite(owner, f"{owner.code}.best_estimator_.{name}"))
    return None


def _of_a_figure(owner: Expression, name: str) -> Diagnosis | None:
    value = owner.value
    axes = getattr(sys.modules.get("matplotlib.axes"), "Axes", None)
    if not axes:
        return None
    if isinstance(value, axes) and hasattr(axes, f"set_{name}"):
        return Diagnosis("misspelt-name", misspelt(name, f"set_{name}"))
    if not hasattr(axes, name):
        return None
    is_grid = is_array(value) and value.size and isinstance(value.flat[0], axes)
    if is_grid and not looped_over(owner):
        first = ", ".join("0" * value.ndim)
        message = say(
            "`{code}` holds several plots. Pick one, as in `{fix}`.",
            code=owner.code,
            fix=f"{owner.code}[{first}].{name}",
        )
        return Diagnosis("attributes", message)
    made = find_upstream(owner, lambda each: each.called == "subplots")
    if made and isinstance(made.parent.targets[0], ast.Name) and owner.kind in ("tuple", "Figure"):
        return Diagnosis(
            "unpacking",
            say("`subplots` gives two things. Take both, as in `figure, axes = plt.subplots()`."),
            made,
        )
    return None


def _of_data(failure: Failure, owner: Expression, name: str) -> Diagnosis | None:
    value = owner.value
    if is_series(value) and name in ("dt", "str"):
        # Any column can be converted, the wrong one too. Only text can turn out not to be dates.
        if name == "dt" and value.dtype.kind == "O":
            failure.suggest_instead(owner, "types", "pd.to_datetime(_0)", owner.node)
        message = say(
            "`.{name}` does not work on `{code}`, whose values have type `{kind}`.",
            name=name,
            code=owner.code,
            kind=value.dtype,
        )
        return Symptom("types", message)
    is_of_tables = name in dir(getattr(sys.modules.get("pandas"), "DataFrame", None))
    if is_array(value) and is_of_tables and ("ndarray", name) not in _OTHER_NAMES:
        message = say(
            "`{code}` is a NumPy array, not a pandas table, so it has no `{name}`.",
            code=owner.code,
            name=name,
        )
        made = origin(owner)
        is_converted = (made.called or getattr(made.node, "attr", "")) in ("to_numpy", "values")
        return Symptom("attributes", message, suspect(owner) if is_converted else None)
    variable = owner.scope.look_up(name)
    keys = variable if is_frame(value) and type(variable) is list else [variable]
    has_keys = is_frame(value) or type(value) is dict
    if has_keys and keys and all(type(key) is str and key in value for key in keys):
        failure.suggest_instead(failure.at, "columns", f"_0[{name}]", owner.node)
    return None


def unknown_import(failure: Failure) -> Diagnosis | None:
    error = failure.error
    if isinstance(error, ModuleNotFoundError) and error.name:
        parent, _, name = error.name.rpartition(".")
        known = (
            [*_SKLEARN, *dir(sys.modules.get(parent))]
            if parent == "sklearn"
            else dir(sys.modules.get(parent))
        )
        if line := _import_line(name):
            return Diagnosis(
                "imports", say("`{name}` is in another module. Use `{code}`.", name=name, code=line)
            )
        files = failure.listing.lines.keys() - {failure.listing.entry}
        helpers = sorted(file.removesuffix(".py") for file in files)
        if meant := meant_by(name, known if parent else [*helpers, *_PACKAGES]) or (
            not parent and meant_by(name, sys.stdlib_module_names, 0.9)
        ):
            return Diagnosis("misspelt-name", misspelt(name, meant))
        message = say(
            "There is no module `{name}` in this lab. Check the spelling. Other packages cannot "
            "be installed here.",
            name=error.name,
        )
        return Diagnosis("imports", message)
    if not isinstance(error, ImportError) or not (
        found := failure.says(r"^cannot import name '(\w+)'")
    ):
        return None
    if line := _import_line(found[1]):
        return Diagnosis(
            "imports", say("`{name}` is in another module. Use `{code}`.", name=found[1], code=line)
        )
    if meant := meant_by(found[1], dir(sys.modules.get(error.name or ""))):
        return Diagnosis("misspelt-name", misspelt(found[1], meant))
    return Diagnosis(
        "imports", say("The module `{module}` has no `{name}`.", module=error.name, name=found[1])
    )


def _block_of(call: Expression) -> str:
    block = next((e for e in call.scope.file.around(call.node) if type(e) is ast.With), None)
    return ast.unparse(block or call.scope.function or call.scope.file.tree)


def unknown_file(failure: Failure) -> Diagnosis | None:
    if not isinstance(failure.error, FileNotFoundError):
        return None
    at, wanted = failure.at, str(failure.error.filename or "")
    holder = (
        getattr(at.parent, "optional_vars", None) or getattr(at.parent, "targets", [at.node])[0]
    )
    name = re.escape(ast.unparse(holder))
    writes = rf"{name}\.write|\.dump\(.*, {name}[,)]|file={name}[,)]"
    is_written = re.search(writes, _block_of(at))
    if at.called == "open" and len(at.given) == 1 and is_written:
        return Diagnosis("files", instead(at.code, f"{at.code[:-1]}, 'w')"))
    files = sorted(
        path.as_posix() for path in islice(Path().rglob("*.*"), 200) if path.suffix != ".pyc"
    )
    if not files:
        message = say(
            "That file is not here. Your program cannot see the files on your own computer."
        )
    else:
        files.sort(key=lambda path: Path(path).name != Path(wanted).name)
        message = say("That file is not here. These files are: `{files}`.", files=listed(files))
    return Diagnosis("files", message, literal(failure.at, wanted))


RULES = (unknown_name, unknown_attribute, unknown_import, unknown_file)
