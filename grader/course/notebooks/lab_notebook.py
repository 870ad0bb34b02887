"""Reads lab.ipynb into the texts that lab.md and solution.py would hold. Outputs are never read."""

import base64
import re
from dataclasses import dataclass, field
from pathlib import Path

from grader.course.files.problems import Problem
from grader.course.files.source import Source, read_source
from grader.course.notebooks.ipynb import MAX_NOTEBOOK_BYTES, read_notebook
from grader.course.starter import mentions_marker

_EXAMPLE = re.compile(r"\s*#+\s*EXAMPLE[ \t]*\n", re.IGNORECASE)


@dataclass(frozen=True)
class LabSources:
    lesson: Source
    solution: Source
    attachments: dict[str, bytes]  # by the address that the lesson gives them


@dataclass
class _Text:
    """Text put together from cells, which remembers where each line came from."""

    lines: list[str] = field(default_factory=list)
    origins: list[tuple[int, int]] = field(default_factory=list)

    def add(self, cell: int, text: str, first_line: int = 1) -> None:
        for number, line in enumerate([*text.rstrip().split("\n"), ""], first_line):
            self.lines.append(line)
            self.origins.append((cell, max(number, 1)))

    def source(self, path: Path, problems: list[Problem]) -> Source:
        return Source(path, "\n".join(self.lines), problems, tuple(self.origins))


def read_lab_notebook(path: Path, problems: list[Problem]) -> LabSources | None:
    file = read_source(path, problems, MAX_NOTEBOOK_BYTES)
    if not file:
        return None
    try:
        cells = read_notebook(file.text, strict=True).cells
        attachments = {
            f"attachment:{cell.number}-{name}": base64.b64decode(encoded)
            for cell in cells
            for name in cell.attachments
            for encoded in cell.attachment(name).values()
        }
    except ValueError:  # NotANotebook, or bad base64
        file.report(None, "The file is not a notebook.", "Open it in Jupyter and save it again.")
        return None
    lesson, solution = _Text(), _Text()
    for cell in cells:
        number, text = cell.number, cell.text
        if not text.strip():
            continue
        is_solution = cell.nbgrader.get("solution") or "solution" in " ".join(cell.tags).lower()
        if is_solution and not any(map(mentions_marker, cell.lines)):
            problem = "Only its metadata marks this cell as a solution, so it would be published."
            fix = "Put `# BEGIN SOLUTION` and `# END SOLUTION` in it, or use `foldlab import`."
            problems.append(Problem(path, None, problem, fix, number))
        elif not cell.is_code:
            # Jupyter names every pasted image "image.png", so add the cell's number.
            lesson.add(number, text.replace("(attachment:", f"(attachment:{number}-"))
        elif example := _EXAMPLE.match(text):
            fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
            lesson.add(number, f"{fence}python run\n{text[example.end() :].rstrip()}\n{fence}")
        elif solution.lines:
            solution.add(number, f"# %%\n{text}", first_line=0)
        else:
            solution.add(number, text)
    return LabSources(lesson.source(path, problems), solution.source(path, problems), attachments)
