"""Text in a notebook that is in no answer's cell, and could be an answer."""

import ast
import re
import warnings
from collections.abc import Collection, Iterator, Sequence

from grader.course.notebooks.given_text import added_text, given_text
from grader.course.notebooks.ipynb import Cell, mapping_at

_LONGEST_PARSED = 20_000
_CODE_LINE = re.compile(
    r"^\s*([%!]|import \w|from [\w.]+ import |def \w|\w+ = |print\(\w)", re.MULTILINE
)
_SHOWS_TEXT = ("print", "display", "Markdown")
# "It is linear" is Python too.
_SENTENCE = (ast.Name, ast.Load, ast.Compare, ast.cmpop, ast.BoolOp, ast.boolop, ast.Tuple)


def loose_text(cells: Sequence[Cell], answering: Collection[int]) -> Iterator[str]:
    """`answering` has the numbers of the answers' cells. Some of the text may be the lab's own."""
    cells = [cell for cell in cells if cell.text.strip() or cell.number in answering]
    is_bare = not any(map(given_text, cells))
    asking = {at for at, cell in enumerate(cells) if cell.number in answering}
    for at, cell in enumerate(cells):
        if at in asking or cell.nbgrader.get("locked"):
            continue
        if not cell.is_code:
            is_question = is_bare and at + 1 in asking
            yield re.sub(r"\A#.*", "", cell.text) if is_question else added_text(cell)
        elif "answer" in mapping_at(cell.metadata, "foldlab"):  # its cell was turned into code
            yield cell.text
    beside: set[int] = set()
    for start in asking:
        for step in (-1, 1):
            at = start + step
            while 0 <= at < len(cells) and at not in asking and at not in beside:
                if cells[at].is_code and not is_prose(cells[at].text):
                    break
                beside.add(at)
                at += step
    yield from (cells[at].text for at in sorted(beside) if cells[at].is_code)


def is_prose(code: str) -> bool:
    """Only comments, strings, prints of strings, or words that are no program."""
    if code.lstrip().startswith(("%%markdown", "%%latex", "%%html")):
        return True
    try:
        with warnings.catch_warnings(action="ignore"):
            body = ast.parse(code.strip()[:_LONGEST_PARSED]).body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return not _CODE_LINE.search(code)
    return all(map(_only_says, body))


def _only_says(statement: ast.stmt) -> bool:
    if not isinstance(statement, ast.Expr | ast.Assign):
        return False
    value = statement.value
    if isinstance(statement, ast.Expr) and isinstance(value, ast.Compare | ast.BoolOp):
        return all(isinstance(node, _SENTENCE) for node in ast.walk(value))
    return _is_text(value)


def _is_text(value: ast.expr) -> bool:
    if isinstance(value, ast.Call):
        return getattr(value.func, "id", "") in _SHOWS_TEXT and all(map(_is_text, value.args))
    return isinstance(value, ast.JoinedStr) or (
        isinstance(value, ast.Constant) and isinstance(value.value, str)
    )
