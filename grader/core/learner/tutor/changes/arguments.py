"""Arguments that are swapped, left out, misnamed, or packed the wrong way."""

import ast
import inspect
from collections.abc import Iterator
from itertools import combinations, product
from typing import Any

from grader.core.learner.tutor.change import (
    Change,
    advised,
    altered,
    name_at,
    swapped,
    words,
)
from grader.core.learner.tutor.changes.facts import Facts
from grader.core.learner.tutor.changes.names import LEARNS
from grader.core.learner.tutor.diagnosis import Diagnosis, instead, misspelt
from grader.core.learner.tutor.expressions import Expression
from grader.core.learner.tutor.kinds import (
    UNKNOWN,
    is_data,
    is_number,
    is_whole,
    library,
)

_REDUCTIONS = ("sum", "mean", "max", "min", "std", "var", "argmax", "argmin")
_JOINS = ("concat", "concatenate", "append", "apply", "drop")
# Options that are off by default, and the errors that they answer.
_SWITCHES = {"numeric_only": "string|convert|'str'", "probability": "predict_proba"}


def other_arguments(facts: Facts, call: Expression) -> Iterator[Change]:
    node, given = call.node, call.node.args
    function = facts.value(node.func)
    is_spread = any(type(each) is ast.Starred for each in given)
    # What stands in for `print` or a plot accepts more than the real one does.
    if function is UNKNOWN or library(function) == "grader" or is_spread:
        return
    yield from _other_brackets(call)
    for first, second in combinations(range(min(len(given), 6)), 2):
        about = call.given[first].code, call.given[second].code
        changed = altered(node, args=swapped(given, first, second))
        gain = _agreement(call.part(changed)) - _agreement(call)
        is_lenient = library(function) == "numpy"  # Its functions take arrays nearly anywhere.
        cost = 1.5 + (second - first > 1) + is_lenient / 2 - gain * 0.6
        # Two typed sizes that worked where they stand fit many a program in the other order too.
        cost += call.called == "reshape" and call.place != facts.failure.at.place
        yield Change(call, changed, cost, "weak" if gain < 0 else "order", about)
    if len(given) > 2:
        about = call.given[-1].code, call.given[0].code
        yield Change(call, altered(node, args=[given[-1], *given[:-1]]), 2, "order", about)
    for at, argument in enumerate(given):
        if type(facts.value(argument)) in (tuple, list):
            parts = getattr(argument, "elts", None) or [ast.Starred(argument, ast.Load())]
            yield Change(call, altered(node, args=[*given[:at], *parts, *given[at + 1 :]]), 1.5)
        rest = given[at:]
        kinds = {type(facts.value(each)) for each in rest}
        takes_many = any(each.kind is each.VAR_POSITIONAL for each in _parameters(function))
        if len(rest) > 1 and len(kinds) == 1 and not takes_many:
            packed = (ast.Tuple if kinds == {int} else ast.List)(rest, ast.Load())
            yield Change(call, altered(node, args=[*given[:at], packed]), 1.8)
    if call.called in ("min", "max") and len(given) == 2 and type(node.func) is ast.Attribute:
        yield Change(call, altered(node, func=name_at(call.called, node)), 1)


def _other_brackets(call: Expression) -> Iterator[Change]:
    """A round bracket that closes too late."""
    node = call.node
    match node.args[-1:]:
        case [ast.Subscript() as last] if type(last.slice) is ast.Tuple:
            inner = altered(node, args=[*node.args[:-1], last.value])
            yield Change(call, altered(last, value=inner), 1.5)
        case [ast.Call(args=[*kept, moved]) as last] if kept:
            yield Change(
                call, altered(node, args=[*node.args[:-1], altered(last, args=kept), moved]), 1.5
            )


def _agreement(call: Expression) -> int:
    """How many arguments are named like their parameters."""
    return sum(given.code in (name, name.split("_")[-1]) for name, given in call.arguments.items())


def more_arguments(facts: Facts, call: Expression) -> Iterator[Change]:
    if not facts.failure.says("missing|require|None|unpack"):
        return
    node, given = call.node, call.node.args
    parameters = _parameters(facts.value(node.func))
    values, reads = facts.variables(call)
    used = {each.code for each in call.given}
    for at in range(len(given) + 1):
        wanted = parameters[at].name if at < len(parameters) else ""
        for name in sorted(values.keys() - used):
            if "test" in words(name) and LEARNS.fullmatch(call.called):
                continue
            is_named = words(name) & words(wanted)
            if is_named or (not reads[name] and name in call.scope.names and call.scope.function):
                changed = altered(node, args=[*given[:at], name_at(name, node), *given[at:]])
                cost = 3 - (name == wanted) - bool(is_named) - (not reads[name])
                yield Change(call, changed, cost, "lacking", (name,))
    for keyword in node.keywords if any(p.kind is p.VAR_POSITIONAL for p in parameters) else ():
        if is_data(facts.value(keyword.value)):
            changed = altered(node, args=[*given, keyword.value])
            yield Change(call, changed, 1.5, "lacking", (ast.unparse(keyword.value),))


def other_options(facts: Facts, call: Expression) -> Iterator[Change]:
    node, parameters = call.node, _parameters(facts.value(call.node.func))
    options = {each.arg: each.value for each in node.keywords if each.arg}
    taken = {*options, *call.arguments, "error_score"}  # A rehearsal sets the last one itself.
    free = [
        each for each in parameters if each.name not in taken and each.default is not each.empty
    ][:12]
    for last, each in product(node.args[-1:], free):
        if cost := _misfit(each, last, facts.value(last)):
            changed = altered(_with_option(node, each.name, last), args=node.args[:-1])
            value = call.part(last)
            advice = Diagnosis("arguments", instead(value.code, f"{each.name}={value.code}"), value)
            yield Change(call, changed, cost, advice=advice)
    for name, each in product(sorted(options.keys() - {each.name for each in parameters}), free):
        if cost := _misfit(each, name_at(name, node), facts.value(options[name])):
            changed = _with_option(_without(node, name), each.name, options[name])
            is_guess = cost > 1 and not (name in ("k", "n") and each is parameters[0])
            advice = Diagnosis("arguments", misspelt(name, each.name), call.part(options[name]))
            yield Change(
                call, changed, cost + is_guess / 2, "weak" if is_guess else "other", (), advice
            )
    for name, cause in _SWITCHES.items():
        if name not in taken and facts.failure.says(cause) and name in {e.name for e in parameters}:
            changed = _with_option(node, name, ast.Constant(True))
            yield advised(
                call, changed, 1, "arguments", instead(call.code, call.part(changed).code)
            )
    for name in options:
        if call.called == "read_csv" or (name == "inplace" and type(call.parent) is not ast.Expr):
            yield Change(call, _without(node, name), 1.5)
    for (name, value), only in product(options.items(), node.args if len(node.args) == 1 else ()):
        if type(value) is type(only) is ast.Name:
            changed = altered(_with_option(node, name, only), args=[value])
            yield Change(call, changed, 2, "order", (ast.unparse(only), ast.unparse(value)))


def other_axes(facts: Facts, call: Expression) -> Iterator[Change]:
    node, function = call.node, facts.value(call.node.func)
    axis: Any = next((facts.value(e.value) for e in node.keywords if e.arg == "axis"), None)
    is_reduction = call.called in _REDUCTIONS and type(node.func) is ast.Attribute
    if function is UNKNOWN or not (is_whole(axis) or is_reduction or call.called in _JOINS):
        return
    for choice in (each for each in (0, 1, 2) if each != axis):
        # An array that has no such axis may as well have lost it earlier.
        is_far = facts.failure.says("out of bounds") and (choice == 0 or choice != (axis or 0) - 1)
        changed = _with_option(node, "axis", ast.Constant(choice))
        yield Change(call, changed, *((2.5, "weak") if is_far else (1.5, "value")))
    if is_reduction and is_whole(axis):
        yield Change(call, _with_option(node, "keepdims", ast.Constant(True)), 2.1, "value")
        yield Change(call, _without(node, "axis"), 2.5, "weak")


def _with_option(call: ast.Call, name: str, value: Any) -> Any:
    options = {each.arg: each for each in call.keywords} | {name: ast.keyword(name, value)}
    return altered(call, keywords=[*options.values()])


def _without(call: ast.Call, name: str | None) -> Any:
    return altered(call, keywords=[each for each in call.keywords if each.arg != name])


def _parameters(function: Any) -> list[inspect.Parameter]:
    try:
        return list(inspect.signature(function).parameters.values())
    except (TypeError, ValueError):
        return []


def _misfit(parameter: inspect.Parameter, written: ast.expr, value: Any) -> float | None:
    """How unlikely it is that this parameter was meant. None if nothing speaks for it."""
    stems = [{word[:4] for word in words(text)} for text in (ast.unparse(written), parameter.name)]
    if stems[0] & stems[1]:
        return 1
    if parameter.name == "cv" and (is_whole(value) or hasattr(value, "get_n_splits")):
        return 1
    if parameter.name == "test_size" and is_number(value) and 0 < value < 1:
        return 1
    if type(parameter.default) is type(value) and parameter.default:
        return 1.5
    return None
