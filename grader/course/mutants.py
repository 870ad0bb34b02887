"""Small edits to a solution: wrong ones that checks should catch, and one that they should not."""

import ast
import copy
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path

from grader.course.files.source import Source
from grader.course.programs import parse_program
from grader.course.starter import find_regions

_OPPOSITE_NAMES = {"max": "min", "argmax": "argmin", "idxmax": "idxmin", "mean": "max"}
_OPPOSITE_NAMES |= {"min": "max", "argmin": "argmax", "idxmin": "idxmax"}
_OPPOSITE_OPERATORS: dict[type, type] = {
    ast.Add: ast.Sub,
    ast.Sub: ast.Add,
    ast.Mult: ast.Div,
    ast.Div: ast.Mult,
    ast.Lt: ast.GtE,
    ast.GtE: ast.Lt,
    ast.Gt: ast.LtE,
    ast.LtE: ast.Gt,
    ast.Eq: ast.NotEq,
    ast.NotEq: ast.Eq,
}
_OTHER_ROWS = {"train": "test", "test": "train", "val": "train", "valid": "train"}
_ROWS = re.compile(rf"(?<![a-z])({'|'.join(_OTHER_ROWS)})(?![a-z])")
_PRESENTATION = re.compile(r"print|display|figure|subplots|legend|(set_)?([xy]label|title)")


@dataclass(frozen=True)
class Mutant:
    line: int
    before: str
    after: str
    code: str


def mutants(solution: str) -> list[Mutant]:
    """Each with one change inside a solution region, in the order of the text."""
    tree = parse_program(solution)
    regions = find_regions(Source(Path(), solution, []))
    names = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
    edits = [
        (node, changed)
        for node in _expressions(tree)
        if any(region.begin < node.lineno < region.end for region in regions)
        for changed in _changes(node, names)
    ]
    edits.sort(key=lambda edit: (edit[0].lineno, edit[0].col_offset))
    return [mutant for node, changed in edits if (mutant := _apply(solution, node, changed))]


def other_tie_breaks(solution: str) -> list[Mutant]:
    """Each takes the last of several equally good values, where the solution takes the first."""
    calls = (node for node in _expressions(parse_program(solution)) if isinstance(node, ast.Call))
    edited = (_apply(solution, call, changed) for call in calls for changed in _from_the_end(call))
    return [variant for variant in edited if variant]


def _expressions(node: ast.AST) -> Iterator[ast.expr]:
    """All that could affect a result, which what is only printed or labelled cannot."""
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.JoinedStr | ast.Raise | ast.Assert | ast.pattern):
            continue
        if isinstance(child, ast.Call) and _PRESENTATION.fullmatch(_called(child)):
            continue
        if isinstance(child, ast.expr):
            yield child
        yield from _expressions(child)


def _called(call: ast.Call) -> str:
    return getattr(call.func, "id", None) or getattr(call.func, "attr", "")


def _changes(node: ast.expr, names: set[str]) -> Iterator[ast.expr]:
    match node:
        case ast.Constant(value=bool(value)):
            yield ast.Constant(not value)
        case ast.Constant(value=int(value)):
            yield ast.Constant(value + 1)
        case ast.Constant(value=float(value)):
            yield ast.Constant(value / 2 or 1.0)
        case ast.Name(id=name, ctx=ast.Load()) if _other_rows(name) in names - {name}:
            yield ast.Name(_other_rows(name))
        case ast.BinOp(op=operator) if type(operator) in _OPPOSITE_OPERATORS:
            yield ast.BinOp(node.left, _OPPOSITE_OPERATORS[type(operator)](), node.right)
        case ast.Compare(ops=[test]) if type(test) in _OPPOSITE_OPERATORS:
            yield ast.Compare(node.left, [_OPPOSITE_OPERATORS[type(test)]()], node.comparators)
        case ast.Call():
            yield from _changed_calls(node, names)


def _changed_calls(call: ast.Call, names: set[str]) -> Iterator[ast.Call]:
    for dropped in call.keywords:
        yield ast.Call(
            call.func, call.args, [kept for kept in call.keywords if kept is not dropped]
        )
    if opposite := _OPPOSITE_NAMES.get(_called(call)):
        function = copy.copy(call.func)
        setattr(function, "id" if isinstance(function, ast.Name) else "attr", opposite)
        yield ast.Call(function, call.args, call.keywords)
    # Changing X_train without y_train only gives a shape error, which any check would catch.
    moved = {
        index: ast.Name(_other_rows(argument.id))
        for index, argument in enumerate(call.args)
        if isinstance(argument, ast.Name) and _other_rows(argument.id) in names - {argument.id}
    }
    if len(moved) > 1:
        arguments = [moved.get(index, argument) for index, argument in enumerate(call.args)]
        yield ast.Call(call.func, arguments, call.keywords)
    if _called(call) == "make_pipeline" and len(call.args) > 1:
        yield ast.Call(call.func, call.args[1:], call.keywords)


def _other_rows(name: str) -> str:
    return _ROWS.sub(lambda found: _OTHER_ROWS[found[1]], name)


def _from_the_end(call: ast.Call) -> Iterator[ast.expr]:
    name = _called(call)
    owner = [call.func.value] if isinstance(call.func, ast.Attribute) else []
    values = ast.unparse([*call.args, *owner, call][0])
    if name in ("max", "min", "sorted") and not owner and len(call.args) == 1 and call.keywords:
        yield ast.Call(call.func, [_expression(f"list({values})[::-1]")], call.keywords)
    elif name in ("idxmax", "idxmin") and not call.args and not call.keywords:
        yield _expression(f"({values}).iloc[::-1].{name}()")
    elif name in ("argmax", "argmin") and not call.keywords:
        on_numpy = ast.unparse(call.func) in (name, f"np.{name}", f"numpy.{name}")
        if len(call.args) == on_numpy:  # otherwise an axis is given
            flat = f"__import__('numpy').ravel({values})"
            yield _expression(f"(lambda a: a.size - 1 - a[::-1].{name}())({flat})")


def _expression(text: str) -> ast.expr:
    return ast.parse(text, mode="eval").body


def _apply(solution: str, node: ast.expr, changed: ast.expr) -> Mutant | None:
    """Splice the text, so that comments, cells and magics stay as they are."""
    content = solution.encode()  # the parser counts columns in bytes
    starts = [0, *accumulate(len(line) + 1 for line in content.split(b"\n"))]
    start = starts[node.lineno - 1] + node.col_offset
    end = starts[(node.end_lineno or 0) - 1] + (node.end_col_offset or 0)
    try:
        if ast.dump(_expression(f"({content[start:end].decode()})")) != ast.dump(node):
            return None
    except (SyntaxError, ValueError):
        return None  # the line holds a magic, so its columns are not those that were parsed
    after = ast.unparse(changed)
    code = f"{content[:start].decode()}({after}){content[end:].decode()}"
    return Mutant(node.lineno, ast.unparse(node), after, code)
