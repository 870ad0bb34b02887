"""Turn a handed-in file into one program text, with its quiz and written answers."""

import codecs
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from importlib.util import decode_source
from typing import NamedTuple

from grader.core.learner.text.source import lines_of
from grader.core.ported.places import NBGRADER_CELL, OTTER_CELL
from grader.course.importers.assignment import answer_id
from grader.course.notebooks.given_text import added_text, given_text
from grader.course.notebooks.ipynb import Cell, NotANotebook, as_text, mapping_at, read_notebook
from grader.course.notebooks.program_cells import own_mark
from grader.errors import UserError
from grader.marking.intake.edits import Edit, checksum, read_edits
from grader.marking.intake.loose_text import loose_text

MAX_FILE_BYTES = 50_000_000
MAX_CODE_CHARACTERS = 500_000
MAX_ANSWER_CHARACTERS = 20_000
HAND_IN_FORMAT = 1
PROGRAM_SUFFIX = re.compile(r"(\.(ipynb|xpynb|py))+(\.(txt|json))?$", re.IGNORECASE)

NOT_UTF8 = "the file is not UTF-8 text: save it again as UTF-8"
EMPTY = "the file is empty"
NO_CODE = "the notebook has no code"
PLAIN_CELL = "# %%"
_OTHER_KINDS = {
    b"%pdf": "a PDF",
    b"pk\x03\x04": "a zip or an Office document",
    b"\xd0\xcf\x11\xe0": "an Office document",
    b"{\\rtf": "a rich text document",
    b"<!doctype": "a web page",
    b"<html": "a web page",
    b"\x89png": "an image",
    b"\xff\xd8\xff": "an image",
    b"rar!": "a RAR archive",
    b"7z\xbc\xaf": "a 7-Zip archive",
    b"\x1f\x8b": "a gzip archive",
}
_PYTHON_NAME = re.compile(r"\.py(\.txt)?$", re.IGNORECASE)
_PYTHON_LINE = re.compile(r"^(import \w|from [\w.]+ import |def \w+\(|\w+ = )", re.MULTILINE)
_LAB_MARK = re.compile(r"^# foldlab lab: (.{1,200})$", re.MULTILINE)
_ANSWER_MARK = re.compile(r"\s*<!--\s*answer:\s*(\S+?)\s*-->")
_OTTER_EDGE = re.compile(r"(<!-- (?:BEGIN|END) QUESTION -->)")
_STUB = re.compile(r"YOUR ANSWER HERE|# YOUR CODE HERE\s+raise NotImplementedError\(\)")
_COLAB_LOST_CELL = re.compile(r"^# Commented out IPython magic.*\n# %%\w", re.MULTILINE)


class Unreadable(UserError):
    """There is nothing to grade in this file. The message says why."""


class CellLines(NamedTuple):
    """Where a notebook's cell is in the program text."""

    number: int  # among all the notebook's cells, from 1
    lines: range
    is_marked: bool = False  # as a cell of the program, so it is no helper file's


@dataclass(frozen=True)
class Work:
    """What a file holds. All of it is the student's own word."""

    code: str
    is_notebook: bool = False
    lab: str = ""
    version: str = ""
    typed_name: str = ""
    language: str = ""  # of the page that they worked in
    quiz: dict[str, int] = field(default_factory=dict)
    answers: dict[str, str] = field(default_factory=dict)
    warnings: tuple[str, ...] = ()
    cells: tuple[CellLines, ...] = ()  # of a notebook
    edits: dict[str, Edit] = field(default_factory=dict)
    loose_text: tuple[str, ...] = ()  # which may be an answer that is empty
    went_on: bool = False  # after those edits, outside the page
    conflicts: tuple[str, ...] = ()  # parts of which the page had two versions, and sent one


def is_program_name(name: str) -> bool:
    return bool(PROGRAM_SUFFIX.search(name))


def read_work(name: str, content: bytes) -> Work:
    """Go by the content, since browsers and students rename files. Raises `Unreadable`."""
    refuse_oversized(len(content))
    body = content.removeprefix(codecs.BOM_UTF8).lstrip()
    if not body:
        raise Unreadable(EMPTY)
    for signature, kind in _OTHER_KINDS.items():
        if body[:16].lower().startswith(signature):
            raise Unreadable(f"the file is {kind}, not a notebook or a Python program")
    work = _read_notebook(_text(content)) if body.startswith(b"{") else read_script(name, content)
    if len(work.code) > MAX_CODE_CHARACTERS:
        raise Unreadable(f"the code is longer than the limit of {MAX_CODE_CHARACTERS:,} characters")
    return work


def refuse_oversized(size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise Unreadable(f"the file is larger than the limit of {MAX_FILE_BYTES // 10**6} MB")


def read_script(name: str, content: bytes) -> Work:
    code = _text(content)
    if not _PYTHON_NAME.search(name) and not _PYTHON_LINE.search(code):
        raise Unreadable("the file is neither a notebook nor a Python program")
    lab = "".join(_LAB_MARK.findall(code)[-1:]).strip()
    if _COLAB_LOST_CELL.search(code):
        lost = "Colab's .py export commented out a whole %% cell, so that code did not run."
        return Work(code, lab=lab, warnings=(f"{lost} Ask for the notebook.",))
    return Work(code, lab=lab)


def _text(content: bytes) -> str:
    try:
        text = as_text(decode_source(content))
    except (SyntaxError, ValueError, LookupError):
        raise Unreadable(NOT_UTF8) from None
    if "\0" in text:  # as in UTF-16 with no byte-order mark
        raise Unreadable(NOT_UTF8)
    return text


def _read_notebook(text: str) -> Work:
    try:
        notebook = read_notebook(text)
    except NotANotebook as error:
        raise Unreadable(str(error)) from None
    cells = notebook.cells
    code, cell_lines = _joined_code(cells)
    answers = _answers(cells)
    if not code and not answers:
        raise Unreadable(NO_CODE)
    ours = mapping_at(notebook.metadata, "foldlab")
    if isinstance(ours.get("format"), int) and ours["format"] > HAND_IN_FORMAT:
        raise Unreadable("the notebook was handed in from a newer foldlab: update this one")
    return Work(
        code=code,
        is_notebook=True,
        lab=as_text(ours.get("lab"))[:200],
        version=as_text(ours.get("version"))[:200],
        typed_name=as_text(ours.get("student")).strip()[:200],
        language=as_text(ours.get("language"))[:20],
        quiz={key: value for key, value in mapping_at(ours, "quiz").items() if type(value) is int},
        answers=answers,
        cells=cell_lines,
        edits=read_edits(ours.get("edits")) or {},
        loose_text=() if answers and all(answers.values()) else _loose_text(cells),
        went_on="checksum" in ours and _has_changed(cells, ours["checksum"]),
        conflicts=tuple(mapping_at(ours, "conflicts")),
    )


def _has_changed(cells: list[Cell], written: object) -> bool:
    text = "".join(cell.text for cell in cells)
    return len(text) > MAX_CODE_CHARACTERS or checksum(text) != written


def _joined_code(cells: list[Cell]) -> tuple[str, tuple[CellLines, ...]]:
    parts: list[str] = []
    places, line = [], 1
    for cell in cells:
        source = cell.text if _runs(cell) else ""
        mark = _cell_mark(cell, source)
        own = own_mark(cell) if mark in ("", PLAIN_CELL) and not _is_ignored(cell) else None
        mark, source = own or (mark, source)
        if not mark:
            continue
        if parts or own or mark != PLAIN_CELL:
            parts.append(mark)
            line += 1
        parts.append(source)
        first = line - bool(own and cell.text.startswith(mark))
        lines = range(first, line + len(lines_of(f"{source}\n")) - 1)
        places.append(CellLines(cell.number, lines, _is_marked(cell)))
        line = places[-1].lines.stop
    return "\n".join(parts), tuple(places)


def _cell_mark(cell: Cell, source: str) -> str:
    """It keeps what nbgrader or Otter knew of the cell, for the tests of imported labs.

    A cell with no mark is left out of the program.
    """
    grade_id = as_text(cell.nbgrader.get("grade_id")).split()
    tests = mapping_at(cell.metadata, "otter").get("tests")
    if grade_id and _runs(cell):
        return f"{NBGRADER_CELL} {grade_id[0]}"
    if isinstance(tests, list) and (names := " ".join(map(as_text, tests)).split()):
        return f"{OTTER_CELL} {' '.join(names)}"
    return PLAIN_CELL if source.strip() else ""


def _runs(cell: Cell) -> bool:
    return cell.is_code and not _is_ignored(cell)


def _is_marked(cell: Cell) -> bool:
    return isinstance(mapping_at(cell.metadata, "foldlab").get("mark"), str)


def _is_ignored(cell: Cell) -> bool:
    return mapping_at(cell.metadata, "otter").get("ignore") is True or "otter_ignore" in cell.tags


def _answers(cells: list[Cell]) -> dict[str, str]:
    """A question's cell may have been copied or split, so its parts are joined."""
    parts: dict[str, list[str]] = {}
    for _, question, text in _answers_for_other_tools(cells):
        parts.setdefault(question, []).append(_STUB.sub("", text).strip())
    for _, question, text in _our_answers(cells):
        parts.setdefault(question, []).append(text.strip())
    answers = {question: "\n\n".join(texts).strip() for question, texts in parts.items()}
    cut = f"\n[cut at the limit of {MAX_ANSWER_CHARACTERS:,} characters]"
    return {
        question: text if len(text) <= MAX_ANSWER_CHARACTERS else text[:MAX_ANSWER_CHARACTERS] + cut
        for question, text in answers.items()
    }


def _our_answers(cells: list[Cell]) -> Iterator[tuple[Cell, str, str]]:
    """Text that is added to a question, or above or below its answer's cell, is a reply too."""
    asked = ""
    for cell in cells:
        text = added_text(cell)
        question = as_text(mapping_at(cell.metadata, "foldlab").get("answer"))
        mark = _ANSWER_MARK.match(text)
        if cell.is_code or _is_marked(cell):
            asked = ""
        elif given_text(cell) or question or mark:
            asked = question and (mark[1] if mark else question)
        if mark:
            question, text = mark[1], text[mark.end() :]
        if (question or asked) and not cell.is_code:
            yield cell, question or asked, text


def _loose_text(cells: list[Cell]) -> tuple[str, ...]:
    found = (*_answers_for_other_tools(cells), *_our_answers(cells))
    texts = loose_text(cells, {cell.number for cell, _, _ in found})
    return tuple(text for text in texts if text.strip())


def _answers_for_other_tools(cells: list[Cell]) -> Iterator[tuple[Cell, str, str]]:
    """Otter's answers have no names, so they go by their order, with the question's own text."""
    count, inside = 0, False
    for cell in cells:
        text, nbgrader, is_code = cell.text, cell.nbgrader, cell.is_code
        if nbgrader.get("solution") and (nbgrader.get("grade") or not is_code):
            yield cell, answer_id(as_text(nbgrader.get("grade_id"))), text
        for piece in [text] if is_code else _OTTER_EDGE.split(text):
            if not is_code and _OTTER_EDGE.fullmatch(piece):
                inside = "BEGIN" in piece
                count += inside
            elif inside:
                yield cell, f"question-{count}", piece
