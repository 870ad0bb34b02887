"""Otter's test cells, and how a question's points are shared among them."""

import ast
import re
from typing import Any, TypeVar

import yaml
from pydantic import BaseModel, NonNegativeFloat, ValidationError

from grader.course.importers.assignment import ImportedTest
from grader.course.importers.source_notebook import SourceNotebook
from grader.course.notebooks.ipynb import Cell, joined, mapping_at

_CONFIG = re.compile(
    r"\A.*#\s*BEGIN\s*TEST\s*CONFIG.*\n((?:.*\n)*?).*#\s*END\s*TEST\s*CONFIG.*", re.I
)
_HIDDEN = re.compile(r"\A\s*#.*\bhidden\b.*", re.I)

T = TypeVar("T", bound=BaseModel)
Points = NonNegativeFloat | list[NonNegativeFloat | None] | dict[str, NonNegativeFloat] | None


class _Config(BaseModel, allow_inf_nan=False, coerce_numbers_to_str=True):
    hidden: bool | None = None
    points: NonNegativeFloat | None = None
    name: str = ""
    failure_message: str | None = None
    success_message: str | None = None


def read_yaml(notebook: SourceNotebook, cell: Cell, text: str) -> dict[str, Any]:
    try:
        if isinstance(values := yaml.safe_load(text) or {}, dict):
            return values
    except (yaml.YAMLError, RecursionError, ValueError):
        pass
    notebook.report(cell, "The settings are not valid YAML.", "Write one `name: value` a line.")
    return {}


def read_settings(notebook: SourceNotebook, cell: Cell, values: object, kind: type[T]) -> T:
    try:
        return kind.model_validate(values)
    except ValidationError as invalid:
        error = invalid.errors()[0]
        notebook.report(cell, f"{error['loc'][0]} has a bad value. {error['msg']}.", "Correct it.")
        return kind()


def read_tests(
    notebook: SourceNotebook, question: str, cells: list[Cell], points: Points, doctests: bool
) -> list[ImportedTest]:
    tests, own_points = [], []
    for number, cell in enumerate(cells, 1):
        found = _CONFIG.search(_HIDDEN.sub("", cell.text).lstrip())
        values = read_yaml(notebook, cell, found[1]) if found else {}
        config = read_settings(notebook, cell, values, _Config)
        code = _CONFIG.sub("", _HIDDEN.sub("", cell.text).lstrip()).strip("\n")
        hidden = bool(_HIDDEN.match(cell.text)) if config.hidden is None else config.hidden
        if not hidden and re.search(r"(?im)^\s*#+\s*hid+en( tests?)?[\s#]*$|TEST CONFIG", code):
            problem = "A marker is out of place, so a hidden test could be published."
            notebook.report(cell, problem, "Put it on the cell's first line.")
        if config.success_message:
            notebook.note(None, "Tests' success messages are not shown.")
        try:
            body = ast.parse(code).body
        except (SyntaxError, ValueError):
            notebook.report(cell, "The test is not valid Python.", "Correct it.")
            body = []
        tests.append(
            ImportedTest(
                question,
                code if doctests else _with_call(notebook, cell, body),
                0,
                hidden,
                config.name or f"{question}, test {number}",
                number,
                _saved_output(notebook, cell, body) if doctests else None,
                config.failure_message or "",
            )
        )
        own_points.append(config.points)
    shares = _points_per_test(points, own_points)
    if shares is None:
        problem = f"The points of {question} do not fit its tests."
        notebook.report(cells[0], problem, "Give one for each test, or a total that covers theirs.")
    for test, share in zip(tests, shares or [], strict=False):
        test.points = share
    return tests


def _saved_output(notebook: SourceNotebook, cell: Cell, body: list[ast.stmt]) -> str:
    if any(each.get("output_type") == "error" for each in cell.outputs):
        notebook.report(cell, "The test's saved output is an error.", "Run the notebook again.")
    match body:
        case [*_, ast.Expr(ast.Compare() | ast.Name() | ast.BoolOp() | ast.Subscript())] if (
            not cell.outputs
        ):
            problem = "The test has no saved output, which is what it expects."
            notebook.report(cell, problem, "Run the whole notebook, and save it with its outputs.")
    return "".join(
        joined(each.get("text") or mapping_at(each, "data").get("text/plain"))
        for each in cell.outputs
        if each.get("name") != "stderr" and "image/png" not in mapping_at(each, "data")
    )


def _with_call(notebook: SourceNotebook, cell: Cell, body: list[ast.stmt]) -> str:
    """Otter fills a test function's parameters by name from the program."""
    match body:
        case [ast.FunctionDef() as function] | [ast.FunctionDef() as function, _]:
            names = [each.arg for each in function.args.args]
            values = ["globals()" if n == "env" else f"globals().get({n!r})" for n in names]
            return f"{ast.unparse(function)}\n{function.name}({', '.join(values)})"
    notebook.report(cell, "The test is not a function.", "Write one `def`, and at most one call.")
    return ""


def _points_per_test(total: Points, own: list[float | None]) -> list[float] | None:
    if isinstance(total, list):
        if len(total) != len(own):
            return None
        own, total = total, None
    elif isinstance(total, dict):
        total = total.get("each", 1) * len(own)
    given = sum(filter(None, own))
    rest = (0 if given else 1) if total is None else total - given
    if rest < -1e-9:
        return None
    return [max(rest, 0) / own.count(None) if points is None else points for points in own]
