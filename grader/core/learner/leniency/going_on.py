"""Lets a script go on after an error inside a block, as a notebook does after one in a cell."""

import ast

from grader.core.learner.magics import HOOKS


def guarded(statement: ast.stmt) -> ast.stmt:
    """Changes the statement. A `try` is the program's own affair, and a `while` might never end."""
    _guard_inside(statement, is_script=True)
    return ast.fix_missing_locations(statement)


def _guard_inside(node: ast.stmt, is_script: bool) -> None:
    """In a function other than `main`, only what gives no result: a print, a plot, an import."""
    if isinstance(node, ast.FunctionDef):
        is_script = node.name == "main"
    elif not isinstance(node, ast.If | ast.For | ast.With):
        return
    for block in (node.body, getattr(node, "orelse", [])):
        for place, inner in enumerate(block):
            _guard_inside(inner, is_script)
            is_call = isinstance(inner, ast.Expr) and isinstance(inner.value, ast.Call)
            is_import = isinstance(inner, ast.Import | ast.ImportFrom)
            if is_call or is_import or (is_script and isinstance(inner, ast.Assign)):
                block[place] = _guard(inner)


def _guard(node: ast.stmt) -> ast.stmt:
    (note,) = ast.parse(f"{HOOKS}.note_failure({node.lineno})").body
    for part in ast.walk(note):
        ast.copy_location(part, node)
    handler = ast.ExceptHandler(ast.Name("Exception", ast.Load()), None, [note])
    return ast.copy_location(ast.Try([node], [handler], [], []), node)
