"""A cell of the lesson records its text, so that what a learner adds to it can be told apart."""

import re

from grader.course.notebooks.ipynb import Cell, as_text, mapping_at

_IMAGE = re.compile(r"data:image/[^()\s]*")
_ADDRESS = re.compile(r"(?<=\S\])\([^()\s]*\)")


def given_cell(text: str, **more: str) -> Cell:
    return Cell("markdown", text, {"foldlab": {"given": _IMAGE.sub("", text), **more}})


def given_text(cell: Cell) -> str:
    return as_text(mapping_at(cell.metadata, "foldlab").get("given"))


def wording(line: str) -> str:
    """Its words alone, so that a line is known again as a comment, a heading or a list's item."""
    return " ".join(re.findall(r"[^\W_]+", _ADDRESS.sub("", _IMAGE.sub("", line)).casefold()))


def added_text(cell: Cell) -> str:
    """Without the lines that the cell was given."""
    known = {line.strip() for line in given_text(cell).split("\n")} - {""}
    return "\n".join(line for line in cell.lines if _IMAGE.sub("", line).strip() not in known)
