"""Reads an Otter master notebook."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from pydantic import BaseModel

from grader.course.importers.assignment import Assignment, Code, Place, Prose, Region, Written
from grader.course.importers.master import Cell, Master
from grader.course.importers.otter_code import split_code
from grader.course.importers.otter_tests import Points, read_settings, read_tests, read_yaml

_FENCE = re.compile(r"^[ \t]*```otter[ \t]*\n(.*?)^[ \t]*```[ \t]*$", re.DOTALL | re.MULTILINE)
_BOUNDARY = re.compile(r"\s*#\s*(begin|end)\s+(question|prompt|solution|tests)\b", re.I)
_CONFIG = re.compile(r"\s*#\s*assignment\s+config", re.I)
_IGNORED = re.compile(r"#+\s*ignore", re.I)
_OLD_QUESTION = re.compile(r"^```\s*\nBEGIN (QUESTION|ASSIGNMENT)", re.MULTILINE)
_LOST_SETTINGS = {
    "requirements": "Packages come from the imports, at Pyodide's versions.",
    "environment": "Packages come from the imports, at Pyodide's versions.",
    "plugins": "Plugins are not run.",
    "autograder_files": "Tests can read the files that they name, but the program cannot.",
    "student_files": "One file of each student's is graded.",
    "points_possible": "Scores are not scaled.",
    "score_threshold": "There is no pass mark.",
    "pdf": "No PDF is made: staff read answers in the class report.",
}


class _Question(BaseModel, allow_inf_nan=False, coerce_numbers_to_str=True):
    name: str = ""
    points: Points = None
    manual: bool = False
    export: bool = False
    all_or_nothing: bool = False


class _Seed(BaseModel):
    variable: str | None = None
    autograder_value: int | None = None


class _Generate(BaseModel):
    seed: int | None = None
    seed_variable: str | None = None


class _Tests(BaseModel):
    ok_format: bool = True


class _Settings(BaseModel):
    files: list[str] = []
    seed: _Seed = _Seed()
    generate: _Generate | bool = True
    tests: _Tests = _Tests()


@dataclass
class _Open:
    """A question that has begun."""

    cell: Cell
    settings: _Question
    first_part: int
    tests: list[Cell] = field(default_factory=list)
    answers: list[Code] = field(default_factory=list)
    model_answer: list[str] = field(default_factory=list)


def is_otter(master: Master) -> bool:
    return any(
        _OLD_QUESTION.search(cell.text) or (cell.cell_type == "raw" and _BOUNDARY.match(cell.text))
        for cell in _unfenced(master.cells)
    )


def read_otter(master: Master) -> Assignment:
    reader = _Reader(master)
    for cell in _unfenced(master.cells):
        if _IGNORED.match(cell.lines[0]):
            master.note(cell, "It begins with `# ignore`, so it is left out, as in Otter.")
        else:
            reader.read(cell)
    reader.finish()
    return reader.assignment


def _unfenced(cells: list[Cell]) -> Iterator[Cell]:
    """Colab has no raw cells, so authors there fence them in Markdown."""
    for cell in cells:
        pieces = _FENCE.split(cell.text) if cell.cell_type == "markdown" else [cell.text]
        for index, piece in enumerate(pieces):
            if piece.strip():
                kind = "raw" if index % 2 else cell.cell_type
                yield cell.model_copy(update={"cell_type": kind, "source": piece})


class _Reader:
    def __init__(self, master: Master) -> None:
        self.assignment = Assignment("otter", files=[])
        self._master = master
        self._settings = _Settings()
        self._question: _Open | None = None
        self._block = ""
        self._names: set[str] = set()
        self._exported = 0

    def read(self, cell: Cell) -> None:
        boundary = _BOUNDARY.match(cell.text)
        if cell.cell_type == "raw" and _CONFIG.match(cell.text):
            self._configure(cell)
        elif cell.cell_type == "raw" and boundary:
            self._cross(cell, boundary[1].lower() == "begin", boundary[2].lower())
        elif _OLD_QUESTION.search(cell.text):
            problem = "This is Otter's format from before version 4."
            self._master.report(cell, problem, "Convert it to the format with raw cells.")
        elif _looks_like_an_edge(cell):
            problem = "This looks like the edge of a block, but is not one."
            fix = "Make it a raw cell that opens with a line such as `# BEGIN SOLUTION`."
            self._master.report(cell, problem, fix)
        else:
            self._take(cell)

    def finish(self) -> None:
        if self._question:
            self._master.report(self._question.cell, "The question never ends.", "Close it.")

    def _take(self, cell: Cell) -> None:
        question, add = self._question, self.assignment.parts.append
        answering = question is not None and self._block == "solution"
        if question and self._block == "tests":
            if cell.is_code:
                question.tests.append(cell)
            else:
                self._master.report(cell, "Only code may stand among the tests.", "Move it.")
        elif cell.is_code:
            parts = split_code(self._master, cell)
            if re.search(r"\botter\.assign\.(begin|end)|# ?BEGIN PLUGIN", cell.text):
                self._master.note(cell, "Plugins are not run.")
            add(code := Code(cell, parts, answering or _has_region(parts)))
            if question and answering:
                question.answers.append(code)
        elif question and answering and "otter_include" not in cell.metadata.tags:
            question.model_answer.append(cell.text)
        else:
            add(Prose(cell, cell.text))

    def _cross(self, cell: Cell, begins: bool, kind: str) -> None:
        question = self._question
        if kind == "question" and begins and not question:
            values = read_yaml(self._master, cell, cell.text)
            settings = read_settings(self._master, cell, values, _Question)
            if not re.fullmatch(r"\S+", settings.name) or settings.name in self._names:
                fix = "Add one of its own, with no spaces, as in `name: q1`."
                self._master.report(cell, "The question needs a name.", fix)
            self._names.add(settings.name)
            self._question = _Open(cell, settings, len(self.assignment.parts))
        elif kind == "question" and not begins and question and not self._block:
            self._close(question)
            self._question = None
        elif kind != "question" and question and self._block == ("" if begins else kind):
            self._block = kind if begins else ""
        else:
            edge = f"{'BEGIN' if begins else 'END'} {kind.upper()}"
            fix = "Pair each BEGIN with its END, and keep the other blocks inside a question."
            self._master.report(cell, f"{edge} is out of place.", fix)

    def _close(self, question: _Open) -> None:
        settings, assignment = question.settings, self.assignment
        self._withhold_unmarked(question.answers)
        self._exported += settings.manual or settings.export
        if question.tests:
            doctests = self._settings.tests.ok_format
            points = None if settings.manual else settings.points
            tests = read_tests(self._master, settings.name, question.tests, points, doctests)
            if settings.all_or_nothing:
                assignment.all_or_nothing[settings.name] = sum(test.points for test in tests)
                for test in tests:
                    test.points = 0
            assignment.tests += tests
            assignment.parts.append(Place(settings.name, question.cell))
        if settings.manual:
            own = assignment.parts[question.first_part :]
            assignment.parts.append(
                Written(
                    # Students' copies mark where these begin and end, but do not name them.
                    f"question-{self._exported}",
                    settings.name,
                    settings.points if isinstance(settings.points, float) else 0,
                    [part for part in own if isinstance(part, Prose)],
                    "\n\n".join(question.model_answer),
                    in_code=bool(question.answers) and not question.model_answer,
                )
            )
            if settings.points is None:
                self._master.note(question.cell, f"{settings.name} has no points, so it gets 0.")

    def _withhold_unmarked(self, answers: list[Code]) -> None:
        """Otter would publish these, though nothing else in the block can be the answer."""
        if not any(_has_region(answer.parts) for answer in answers):
            for answer in answers:
                lines = [part for part in answer.parts if isinstance(part, str)]
                answer.parts[:] = [Region(lines, ["..."])]
                self._master.note(answer.cell, "No line is marked as the solution, so all are.")

    def _configure(self, cell: Cell) -> None:
        values: dict[str, Any] = read_yaml(self._master, cell, cell.text)
        if name := values.get("config_file"):
            try:
                shared = (self._master.path.parent / str(name)).read_text("utf-8-sig")
                values = read_yaml(self._master, cell, shared) | values
            except (OSError, ValueError):
                self._master.report(cell, f"{name} cannot be read.", "Put it beside the notebook.")
        values = {key: value for key, value in values.items() if value is not None}
        self._settings = settings = read_settings(self._master, cell, values, _Settings)
        generate = settings.generate if isinstance(settings.generate, _Generate) else _Generate()
        assignment = self.assignment
        assignment.files = settings.files
        assignment.seed_variable = settings.seed.variable or generate.seed_variable or ""
        assignment.seed = (
            settings.seed.autograder_value if settings.seed.variable else generate.seed
        )
        if assignment.seed_variable:
            self._master.note(cell, "The grader's seed is published, since the page needs it too.")
        given = values | (nested if isinstance(nested := values.get("generate"), dict) else {})
        for name, loss in _LOST_SETTINGS.items():
            if given.get(name):
                self._master.note(cell, f"`{name}` is not carried over. {loss}")


def _has_region(parts: list[str | Region]) -> bool:
    return any(isinstance(part, Region) for part in parts)


def _looks_like_an_edge(cell: Cell) -> bool:
    boundary = _BOUNDARY.match(cell.text)
    if cell.is_code:
        return bool(boundary and boundary[2].lower() in ("question", "tests"))
    return bool(boundary) or (cell.cell_type == "raw" and "#" in cell.lines[0])
