"""The instructor's notebook that is being imported, and what is found wrong with it."""

from dataclasses import dataclass, field
from pathlib import Path

from grader.course.files.problems import AuthoringError, Problem
from grader.course.files.source import read_source
from grader.course.notebooks.ipynb import (
    MAX_NOTEBOOK_BYTES,
    Cell,
    NotANotebook,
    mapping_at,
    read_notebook,
)
from grader.errors import UserError


@dataclass
class SourceNotebook:
    path: Path
    cells: list[Cell]
    problems: list[Problem] = field(default_factory=list)  # these stop the import
    notes: list[str] = field(default_factory=list)  # what could not be carried over as it was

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
        notebook = read_notebook(source.text, strict=True)
    except NotANotebook:
        raise UserError(f"{path} is not a notebook. Open it in Jupyter and save it.") from None
    language = str(mapping_at(notebook.metadata, "kernelspec").get("language", "python"))
    if not language.lower().startswith("python"):
        raise UserError(f"{path} is written in {language}, and labs are in Python.")
    return SourceNotebook(path, notebook.cells)
