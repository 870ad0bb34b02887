"""What each part of a hand-in was made from, as `site/page/storage/edits.ts` records it."""

from array import array
from dataclasses import dataclass
from typing import Literal

from pydantic import TypeAdapter, ValidationError

Order = Literal["same", "older", "newer", "rival"]


@dataclass(frozen=True)
class Edit:
    run: str
    count: int
    after: dict[str, int]
    hash: str
    at: float = 0  # by a device's clock, which may be wrong


_SWAP_RUN = "swap-"
_RECORD = TypeAdapter(dict[str, tuple[Edit]])


def read_edits(recorded: object) -> dict[str, Edit] | None:
    """By part, such as "code" or "answers/why". None unless the page made the file."""
    try:
        return {part: edit for part, [edit] in _RECORD.validate_python(recorded).items()}
    except ValidationError:
        return None


def checksum(text: str) -> int:
    """FNV-1a of the UTF-16 units, as the page works it out."""
    total = 0x811C9DC5
    for unit in array("H", text.encode("utf-16"))[1:]:
        total = (total ^ unit) * 0x1000193 & 0xFFFFFFFF
    return total


def order(mine: Edit | None, theirs: Edit | None) -> Order:
    if not mine or not theirs:
        return "newer" if mine else "older"
    if mine.hash == theirs.hash:
        return "same"
    return "newer" if _follows(mine, theirs) else "older" if _follows(theirs, mine) else "rival"


def is_of_program(part: str) -> bool:
    return part.split("/")[0] in ("code", "files")


def swaps(edit: Edit) -> set[str]:
    """The runs, of those that led to it, that began by putting another text in its place."""
    return {run for run in (edit.run, *edit.after) if run.startswith(_SWAP_RUN)}


def _follows(later: Edit, earlier: Edit) -> bool:
    if later.run == earlier.run:
        return later.count > earlier.count
    return later.after.get(earlier.run, 0) >= earlier.count
