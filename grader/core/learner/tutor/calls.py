"""Calls of what is no function, and calls with the wrong arguments."""

import ast
import builtins
import inspect
import re
from operator import length_hint

from grader.core.learner.tutor import older
from grader.core.learner.tutor.change import altered, around
from grader.core.learner.tutor.diagnosis import (
    Diagnosis,
    Symptom,
    instead,
    listed,
    meant_by,
    misspelt,
    shapes_differ,
)
from grader.core.learner.tutor.expressions import Expression
from grader.core.learner.tutor.failure import Failure
from grader.core.learner.tutor.kinds import (
    UNKNOWN,
    dimensions,
    is_array,
    is_data,
    is_model,
    is_number,
    is_whole,
    library,
    shape,
)
from grader.core.learner.tutor.operators import many_for_one, not_whole, one_number_at_a_time
from grader.core.learner.tutor.origins import bindings, find_upstream, made_for, origin, trail
from grader.core.learner.tutor.unfinished import method_of_a_class, nested
from grader.core.protocol.messages import say

_TAKE_ONE_SEQUENCE = ("array", "concatenate", "concat", "hstack", "vstack", "column_stack", "stack")
_PLOT_OPTIONS = (
    "color",
    "label",
    "alpha",
    "marker",
    "linewidth",
    "linestyle",
    "figsize",
    "fontsize",
)
_TAKE_A_PAIR = ("figsize", "range", "xlim", "ylim")
_TAKE_A_SHAPE = ("zeros", "ones", "empty")


def not_a_function(failure: Failure) -> Diagnosis | None:
    if failure.operation != "call" or not failure.says("object is not callable"):
        return None
    callee, given = failure.operands[0], failure.at.given
    if callee.value is UNKNOWN or callee.value is None or callee.value is ...:
        return None
    if callable(callee.value):
        key = failure.arguments.get("key")
        return _pass_the_function(key) if key and not callable(key.value) else None
    if hider := _hider(callee):
        message = say(
            "This line gives `{name}` a value, which hides the function of that name.",
            name=callee.code,
        )
        return Diagnosis("types", message, hider)
    if not given and (isinstance(callee.node, ast.Attribute) or is_model(callee.value)):
        message = say(
            "`{code}` is a value, not a function. Leave out the round brackets after it.",
            code=callee.code,
        )
        return Diagnosis("types", message)
    if callee.kind == "Text" and callee.code.endswith(".title"):
        return Diagnosis("attributes", instead(callee.code, f"{callee.code[:-5]}set_title"))
    if isinstance(callee.node, ast.Tuple | ast.List):
        return Diagnosis("syntax", say("A comma seems to be missing between two items."))
    inside = given[0].node if len(given) == 1 else ast.Tuple([e.node for e in given], ast.Load())
    for pattern, method in (("_0[_1]", "__getitem__"), ("_0.predict(_1)", "predict")):
        if given and hasattr(callee.value, method):
            failure.suggest_instead(failure.at, "types", pattern, callee.node, inside)
    if given and (is_number(callee.value) or is_data(callee.value)):
        # Where `*` runs, so do the other operators.
        message = say("An operator seems to be missing after `{code}`.", code=callee.code)
        product = around("_0 * _1", callee.node, inside)
        failure.suggest(failure.at, product, Diagnosis("types", message))
    message = say(
        "`{code}` has type `{kind}`. It is not a function, so it cannot be called.",
        code=callee.code,
        kind=callee.kind,
    )
    return Symptom("types", message)


def _hider(callee: Expression) -> Expression | None:
    """The assignment that took the name of a function."""
    if isinstance(callee.node, ast.Name):
        found = [e for e in bindings(callee) if not isinstance(e.parent, ast.AugAssign)]
        was_one = any(isinstance(each.node, ast.alias | ast.FunctionDef) for each in found[1:])
        return found[0] if found and (was_one or hasattr(builtins, callee.node.id)) else None
    file = callee.scope.file
    stores = (n for n in file.nodes if type(n) is ast.Attribute and type(n.ctx) is ast.Store)
    found = [file.at(node) for node in stores if ast.unparse(node) == callee.code]
    return found[0] if found and inspect.ismodule(callee.part(callee.node.value).value) else None


def _pass_the_function(key: Expression) -> Diagnosis:
    message = say(
        "`key=` needs a function, without brackets after its name. `{code}` is not one.",
        code=key.code,
    )
    return Diagnosis("arguments", message)


def split_sequence(failure: Failure) -> Diagnosis | None:
    """`np.zeros(3, 4)` for `np.zeros((3, 4))`."""
    if failure.operation != "call" or library(failure.operands[0].value) not in ("numpy", "pandas"):
        return None
    given, name = failure.at.given[: len(failure.at.node.args)], failure.at.called
    is_split = name in _TAKE_A_SHAPE and all(is_whole(each.value) for each in given)
    if name in _TAKE_ONE_SEQUENCE and len(given) > 1 and failure.is_a("TypeError"):
        is_split = len({dimensions(each.value) for each in given} - {None}) == 1
    if not is_split or len(given) < 2:
        return None
    together = ast.List([each.node for each in given], ast.Load())
    fix = ast.unparse(altered(failure.at.node, args=[together]))
    message = say("`{name}` takes these together, as one argument: `{fix}`.", name=name, fix=fix)
    return Diagnosis("arguments", message)


def arguments_do_not_fit(failure: Failure) -> Diagnosis | None:
    if failure.operation != "call" or not failure.is_a("TypeError") or not failure.says("argument"):
        return None
    call, signature = failure.at, failure.at.signature
    if getattr(call.parent, "arg", "") == "key" and not call.given:
        return _pass_the_function(call)
    keywords = [each.arg for each in call.node.keywords]
    if not signature or None in keywords or any(type(e) is ast.Starred for e in call.node.args):
        return None
    parameters, name, count = signature.parameters, call.called, len(call.node.args)
    kinds = [each.kind for each in parameters.values()]
    unknown = [each for each in keywords if each not in parameters]
    if unknown and inspect.Parameter.VAR_KEYWORD not in kinds:
        if removed := older.removed_argument(failure, unknown[0]):
            return removed
        place = call.arguments[unknown[0]]
        if is_data(call.scope.look_up(unknown[0])) and isinstance(place.node, ast.Constant):
            message = say("`=` gives a name a value. To compare two values, use `==`.")
            return Diagnosis("syntax", message, place)
        if meant := meant_by(unknown[0], parameters):
            return Diagnosis("misspelt-name", misspelt(unknown[0], meant), place)
        message = say(
            "`{function}` has no argument called `{name}`. It takes: `{names}`.",
            function=name,
            name=unknown[0],
            names=listed(parameters),
        )
        return Symptom("arguments", message, place)
    most = sum(kind <= inspect.Parameter.POSITIONAL_OR_KEYWORD for kind in kinds)
    if count > most and inspect.Parameter.VAR_POSITIONAL not in kinds:
        return _too_many(failure, most, inspect.Parameter.KEYWORD_ONLY in kinds)
    if twice := [each for each in list(parameters)[: min(count, most)] if each in keywords]:
        message = say(
            "`{function}` gets `{name}` twice: by its position, and by its name.",
            function=name,
            name=twice[0],
        )
        return Diagnosis("arguments", message)
    missing = [
        each.name
        for each in parameters.values()
        if each.default is each.empty and each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)
        if each.name not in call.arguments
    ]
    placed = list(call.arguments.items())[:count]
    is_in_place = all(given.code.lower().startswith(key.lower()) for key, given in placed)
    if len(missing) == 1 and not is_in_place:
        message = say(  # The one that is left out need not be the last.
            "`{function}` takes `{names}`. This call leaves out one of them.",
            function=name,
            names=listed([*dict(placed), *missing]),
        )
        return Symptom("arguments", message)
    return Symptom(*lacks(name, listed(missing))) if missing else None


def singular_for_plural(failure: Failure) -> Diagnosis | None:
    """`figure, axes = plt.subplot()`."""
    call = failure.operands[0] if failure.operation == "unpack" else failure.at
    function = call.part(call.node.func)
    module, target = function.part(function.node.value).value, call.parent.targets[0]
    if (
        inspect.ismodule(module)
        and type(target) is ast.Tuple
        and hasattr(module, f"{call.called}s")
    ):
        return Diagnosis("unpacking", instead(function.code, f"{function.code}s"), call)
    return None


def lacks(function: str, names: str) -> Diagnosis:
    message = say("This call of `{function}` lacks `{names}`.", function=function, names=names)
    return Diagnosis("arguments", message)


def _too_many(failure: Failure, most: int, takes_names: bool) -> Diagnosis:
    call = failure.at
    method = call.scope.file.definition(getattr(failure.operands[0].value, "__func__", None))
    if method and [each.arg for each in method.args.args[:1]] != ["self"]:
        message = say("The method `{name}` needs `self` as its first parameter.", name=method.name)
        return Diagnosis("arguments", message, call.part(method))
    if (
        library(failure.operands[0].value) == "sklearn"
        and hasattr(failure.operands[0].value, "fit")
        and is_data(call.given[most].value)
    ):
        message = say(
            "`{function}` takes settings only. The data goes to its `fit`.", function=call.called
        )
    elif takes_names and not isinstance(call.given[most].node, ast.Tuple | ast.List):
        message = say(
            "`{function}` does not take `{code}` by position. Put its parameter's name and `=` "
            "before it.",
            function=call.called,
            code=call.given[most].code,
        )
    else:
        message = say(
            "`{function}` is given too many arguments: {count}, where it takes {most}.",
            function=call.called,
            count=len(call.node.args),
            most=most,
        )
    kind = Diagnosis if is_data(call.given[most].value) and takes_names else Symptom
    return kind("arguments", message, _short_definition(call))


def _short_definition(call: Expression) -> Expression | None:
    """The learner's function, if its body reads a name that nothing gives it."""
    if not (scope := call.inside):
        return None
    read = {node.id for node in scope.nodes if isinstance(node, ast.Name)} - scope.names
    is_short = any(scope.look_up(name) is UNKNOWN for name in read)
    return call.part(scope.function) if is_short and scope.function else None


def needs_a_whole_number(failure: Failure) -> Diagnosis | None:
    found = failure.says(
        r"'(?:numpy\.)?(\w+)' object cannot be interpreted as an integer|only integer scalar arrays"
        r"|or an integer, not <class '(\w+)'|integers or a single integer"
    )
    if failure.operation != "call" or not found:
        return None
    kind = found[1] or found[2] or ("ndarray" if "scalar" in found[0] else "float")
    for given in nested(failure.at.given, 1):
        if given.kind != kind and not (kind == "float" and isinstance(given.value, float)):
            continue
        if failure.at.called == "range" and shape(given.value) and not _is_a_shape(given):
            message = say(
                "`range` needs a number, but `{code}` is a collection. Loop over `{code}` itself, "
                "or over `range(len({code}))` for its positions.",
                code=given.code,
            )
            return Diagnosis("loops", message)
        return not_whole(given)
    return None


def _is_a_shape(value: Expression) -> bool:
    return getattr(origin(value).node, "attr", "") == "shape"


def _one_at_a_time(failure: Failure, array: Expression, name: str) -> Diagnosis:
    """Either the function or the array is the wrong one."""
    found = many_for_one(array)
    if isinstance(found, Symptom):
        function = failure.operands[0]
        advice = one_number_at_a_time(function, array, name)
        failure.suggest(function, around(f"np.{name}", function.node), advice)
    return found


def ranks_arrays(failure: Failure) -> Diagnosis | None:
    if failure.at.called not in ("max", "min", "sorted", "sort") or not failure.says("ambiguous"):
        return None
    arrays = [each for each in failure.at.given if is_data(each.value)]
    if arrays and failure.at.called in ("max", "min") and "key" not in failure.arguments:
        name = failure.at.called + "imum" * (len(failure.at.given) > 1)
        return _one_at_a_time(failure, arrays[0], name)
    key, first = failure.arguments.get("key"), next(iter(failure.at.given), failure.receiver)
    sources: list[Expression | None] = [first]
    sources += map(key.part, ast.walk(key.node)) if key else ()
    if first and first.called in ("values", "items"):
        sources.append(first.part(first.node.func.value))
    for item in (item for each in sources if each for item in each.items()):
        if is_data(item.value) and item.value.size > 1:
            return many_for_one(item)
    return None


def array_for_a_number(failure: Failure) -> Diagnosis | None:
    words = "converted to Python scalars|define __round__|cannot convert the series|not 'Series'"
    if failure.operation != "call" or not failure.says(words):
        return None
    function = failure.operands[0]
    given = next((each for each in failure.at.given if is_data(each.value)), None)
    if given and library(function.value) == "math":
        return _one_at_a_time(failure, given, failure.at.called)
    return many_for_one(given) if given and library(function.value) == "builtins" else None


def empty(failure: Failure) -> Diagnosis | None:
    if not failure.says(
        "empty|zero-size|Found array with 0|No objects to|at least one|n_samples=0"
    ):
        return None
    inputs = [failure.receiver, *failure.at.given]
    for each in filter(None, inputs):
        if each.called in ("values", "items", "keys"):
            each = each.part(each.node.func.value)
        if (type(each.value) is dict and not each.value) or 0 in (shape(each.value) or ()):
            if failure.at.called in ("max", "min") and _is_filtered(origin(each)):
                message = say(
                    "`{code}` is empty, as nothing meets its condition. If that can happen, handle "
                    "that case before `{function}`, or pass `default=`.",
                    code=each.code,
                    function=failure.at.called,
                )
                return Symptom("empty", message)
            made = origin(each) if is_data(each.value) else None  # A list starts empty.
            return Symptom("empty", say("`{code}` is empty.", code=each.code), made)
    return None


def _is_filtered(made: Expression) -> bool:
    """A comprehension that had items to choose from."""
    loop = next(iter(getattr(made.node, "generators", ())), None)
    return bool(loop and loop.ifs and length_hint(made.part(loop.iter).value))


def draws_too_many(failure: Failure) -> Diagnosis | None:
    if not failure.says("larger sample than population|Sample larger than population"):
        return None
    pool, count = failure.at.given[0], failure.arguments.get("size") or failure.at.given[1]
    available = pool.value if is_whole(pool.value) else len(pool.value)
    is_typed_here = type(pool.node) is type(count.node) is ast.Constant
    if is_typed_here or not is_whole(count.value) or count.value <= available:
        return None
    message = say(
        "`{size}`, from line {size_line}, asks for {count} different items, but `{pool}`, from "
        "line {pool_line}, has only {available}.",
        size=count.code,
        size_line=origin(count).node.lineno,
        count=count.value,
        pool=pool.code,
        pool_line=origin(pool).node.lineno,
        available=available,
    )
    made = made_for(pool)
    return Symptom("too-few-rows", message, made if made and type(made.node) is ast.List else None)


def length_of_sparse(failure: Failure) -> Diagnosis | None:
    if failure.at.called != "len" or not failure.says("length is ambiguous"):
        return None
    return Diagnosis("shapes", instead(failure.at.code, f"{failure.at.given[0].code}.shape[0]"))


def not_json(failure: Failure) -> Diagnosis | None:
    found = failure.says(r"Object of type (\w+) is not JSON")
    if not found or not failure.at.given:
        return None
    for each in nested(failure.at.given[:1]):
        if each.kind == found[1] and library(each.value) in ("numpy", "pandas", "builtins"):
            if not (hasattr(each.value, "tolist") or each.kind in ("DataFrame", "set")):
                return _cannot_use(failure, each, origin(each))
            message = say(
                "JSON cannot hold `{code}`, which has type `{kind}`. Make it a plain number, list "
                "or dictionary, whichever is to be saved.",
                code=each.code,
                kind=each.described,
            )
            stored = (e for e in trail(each) if isinstance(e.parent, ast.Assign | ast.Return))
            return Symptom("types", message, next(stored, origin(each)))
    return None


def _cannot_use(failure: Failure, value: Expression, place: Expression | None = None) -> Symptom:
    message = say(
        "`{function}` cannot use `{code}`, which has type `{kind}`.",
        function=failure.at.called,
        code=value.code,
        kind=value.kind,
    )
    return Symptom("types", message, place, (value,))


def no_such_axis(failure: Failure) -> Diagnosis | None:
    found = failure.says(
        r"axis (-?\d+) is out of bounds for array of dimension (\d+)|No axis named"
    )
    if failure.operation != "call" or not found:
        return None
    for each in filter(None, [failure.receiver, *failure.at.given[:1]]):
        count = dimensions(each.value)
        if count and (not found[2] or count == int(found[2])):
            message = say(
                "`{code}` has shape `{shape}`, so its last axis is {last}.",
                code=each.code,
                shape=shape(each.value),
                last=count - 1,
            )
            return Symptom("shapes", message)
    return None


def shapes_of_arguments(failure: Failure) -> Diagnosis | None:
    words = (
        "same first dimension|same size|same length|not aligned|core dimension|broadcast|must match"
        "|same number of dimensions|does not match|Shape of passed|is (shorter|longer) than|shape"
        " mismatch"
    )
    if failure.operation != "call" or not failure.says(words):
        return None
    given = [each for each in [failure.receiver, *failure.at.given] if each]
    if len(failure.at.given) == 1 or failure.at.called in _TAKE_ONE_SEQUENCE:
        first = failure.at.given[0]
        given = [*map(first.part, getattr(first.node, "elts", []))] or first.items() or given
    sized = [(each, found) for each in given if (found := shape(each.value))]
    if len(sized) < 2 or (len(sized) > 2 and len({found for _, found in sized}) != 2):
        return None
    other = next((each for each in sized if each[1] != sized[0][1]), None)
    return shapes_differ(sized[0][0], other[0]) if other else None


def not_a_number(failure: Failure) -> Diagnosis | None:
    if failure.at.called not in ("int", "float") or not failure.is_a("ValueError"):
        return None
    given = failure.at.given[0]
    if type(given.value) is not str:
        return None
    message = say(
        "`{function}` cannot read the text `{text}` as a number.",
        function=failure.at.called,
        text=repr(given.value[:60]),
    )
    return Diagnosis("types", message)


def refused_option(failure: Failure) -> Diagnosis | None:
    """A function that checks its options itself names the one that it refuses."""
    found = failure.says(r"unexpected keyword argument '(\w+)'|(?:no property '|accept the )(\w+)")
    if found and (name := found[1] or found[2]) in failure.arguments:
        place = failure.arguments[name]
        usual = _PLOT_OPTIONS if failure.arose_in("matplotlib") else ("axis", "ddof", "keepdims")
        if meant := meant_by(name, usual):
            return Diagnosis("misspelt-name", misspelt(name, meant), place)
        message = say(
            "`{function}` has no argument called `{name}`.", function=failure.at.called, name=name
        )
        return Diagnosis("arguments", message, place)
    if not failure.says("must be|not a valid|[Ii]nvalid|supported values|Unrecognized|Unknown"):
        return None
    for name, given in failure.arguments.items():
        if type(given.value) is str and f"'{given.value}'" in failure.text:
            offered = set(re.findall(r"'([\w ]+)'", failure.text)) - {given.value}
            if meant := meant_by(given.value, offered, 0.85):
                return Diagnosis("parameters", misspelt(given.value, meant), origin(given))
            if len(offered) > 1:
                return cannot_be(name, repr(given.value), origin(given))
    return None


def cannot_be(name: str, value: str, place: Expression) -> Diagnosis:
    message = say(
        "`{name}` cannot be `{value}`. The error's text lists what it accepts.",
        name=name,
        value=" ".join(value.split())[:60],
    )
    return Symptom("parameters", message, place)


def number_for_a_pair(failure: Failure) -> Diagnosis | None:
    for name, given in failure.arguments.items():
        is_refused = failure.is_a("TypeError") and failure.says(f"iterable|subscriptable|{name}")
        if name in _TAKE_A_PAIR and is_number(given.value) and is_refused:
            return needs_a_pair(name, given)
    return None


def needs_a_pair(name: str, given: Expression) -> Diagnosis:
    message = say("`{name}` takes two numbers in round brackets, not one.", name=name)
    return Diagnosis("parameters", message, origin(given))


def refused_type(failure: Failure) -> Diagnosis | None:
    """The error names a type, and just one argument has it."""
    if failure.operation != "call" or not failure.is_a("TypeError"):
        return None
    if failure.says("must be encoded"):
        if (made := origin(failure.at.given[0])).called in ("read", "read_text"):
            message = say(
                "The file is read as text here, but line {line} needs its bytes, as from "
                '`open(path, "rb")` or `read_bytes()`.',
                line=failure.at.node.lineno,
            )
            opened = find_upstream(made, lambda each: each.called == "open")
            return Diagnosis("files", message, opened or made)
        return _cannot_use(failure, failure.at.given[0])
    named = re.findall(
        r"(?:not|got|type|^) ?'?(?:numpy\.)?(\w+)'?(?= object| has| found|$)", failure.text
    )
    named += re.findall(r"^type (\w+) doesn't define", failure.text)
    named += re.findall(r"you passed a `(\w+)`", failure.text)
    given = [each for each in failure.at.given if each.kind in named]
    items = [item for each in failure.at.given for item in each.items()]
    named += [
        *re.findall(r"instances of '(\w+)' and '\1'", failure.text),
        *re.findall(r"(\w+) found", failure.text),
    ]
    given = given or [each for each in items if each.kind in named][:1]
    if len(given) != 1 or (is_array(given[0].value) and failure.arose_in("sklearn")):
        return None
    return _cannot_use(failure, given[0])


def path_for_file(failure: Failure) -> Diagnosis | None:
    file = failure.arguments.get("fp") or failure.arguments.get("file")
    if not file or not failure.says("no attribute 'write'|not writable|have a 'write'"):
        return None
    message = say(
        '`{function}` needs a file that is open for writing, as from `open(path, "w")`.',
        function=failure.at.called,
    )
    return Diagnosis("files", message, origin(file) if origin(file).called == "open" else None)


def bare_facts(failure: Failure) -> Diagnosis | None:
    """No advice, but what the learner would otherwise have to print."""
    values = failure.at.given if failure.operation == "call" else failure.operands
    values = [e for e in values if not isinstance(e.node, ast.Constant | ast.Slice)]
    values = [e for e in values if e.value is not UNKNOWN and not inspect.isbuiltin(e.value)]
    facts = [f"{each.code}: {each.described}" for each in values]
    if not facts or not failure.is_a("TypeError", "ValueError", "LookupError", "AttributeError"):
        return None
    message = say(
        "The cause is not clear from the values. These are their types and shapes: `{facts}`.",
        facts="; ".join(facts[:4]),
    )
    return Symptom("unclear", message, about=tuple(values) if len(values) == 1 else ())


FIRST = (
    not_a_function,
    method_of_a_class,
    split_sequence,
    singular_for_plural,
    arguments_do_not_fit,
)
RULES = (
    needs_a_whole_number,
    ranks_arrays,
    array_for_a_number,
    empty,
    draws_too_many,
    length_of_sparse,
    not_json,
    no_such_axis,
    shapes_of_arguments,
    not_a_number,
    path_for_file,
)
LAST = (refused_option, number_for_a_pair, refused_type, bare_facts)
