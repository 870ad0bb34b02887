"""An instructor's notebook from another tool, and what is found wrong with it."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from grader.course.files.problems import AuthoringError, Problem
from grader.course.files.source import read_source
from grader.course.notebooks.lab_notebook import MAX_NOTEBOOK_BYTES
from grader.errors import UserError

Text = str | list[str]


class _Output(BaseModel):
    output_type: str = ""
    name: str = ""
    text: Text = ""
    data: dict[str, Any] = {}


class _Metadata(BaseModel):
    tags: list[str] = []
    nbgrader: dict[str, Any] = {}


class Cell(BaseModel):
    number: int = 0
    cell_type: str
    source: Text
    metadata: _Metadata = _Metadata()
    outputs: list[_Output] = []
    attachments: dict[str, dict[str, Text]] = {}

    @property
    def text(self) -> str:
        return "".join(self.source).replace("\r\n", "\n")

    @property
    def lines(self) -> list[str]:
        return self.text.split("\n")

    @property
    def is_code(self) -> bool:
        return self.cell_type == "code"


class _Kernel(BaseModel):
    language: str = "python"


class _NotebookMetadata(BaseModel):
    kernelspec: _Kernel = _Kernel()
    otter: dict[str, Any] = {}


class _Notebook(BaseModel):
    cells: list[Cell]
    metadata: _NotebookMetadata = _NotebookMetadata()


@dataclass
class SourceNotebook:
    path: Path
    cells: list[Cell]
    problems: list[Problem] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """What could not be carried over as it was."""

    def report(self, cell: Cell | None, problem: str, fix: str, line: int | None = None) -> None:
        self.problems.append(Problem(self.path, line, problem, fix, cell.number if cell else None))

    def note(self, cell: Cell | None, text: str) -> None:
        note = f"Cell {cell.number}: {text}" if cell else text
        if note not in self.notes:
            self.notes.append(note)


def open_source_notebook(path: Path) -> SourceNotebook:
    problems: list[Problem] = []
    if not (source := read_source(path, problems, MAX_NOTEBOOK_BYTES)):
        raise AuthoringError(problems)
    try:
        notebook = _Notebook.model_validate_json(source.text)
    except ValidationError:
        raise UserError(f"{path} is not a notebook. Open it in Jupyter and save it.") from None
    if not (language := notebook.metadata.kernelspec.language).lower().startswith("python"):
        raise UserError(f"{path} is written in {language}, and labs are in Python.")
    for number, cell in enumerate(notebook.cells, 1):
        cell.number = number
    return SourceNotebook(path, notebook.cells)
