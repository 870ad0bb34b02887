"""A learner's program, and a place in it."""

from typing import TypedDict

DEFAULT_ENTRY = "program.py"


class Program(TypedDict):
    files: dict[str, str]  # path -> text, in which a `# %%` line starts a cell
    entry: str  # the file that is run. It can import the others


class Location(TypedDict):
    file: str
    cell: int  # from 0
    line: int  # from 1, counted through the whole file


def single_file(code: str) -> Program:
    return {"files": {DEFAULT_ENTRY: code}, "entry": DEFAULT_ENTRY}


def line_of(location: Location | None) -> int | None:
    return location["line"] if location else None
