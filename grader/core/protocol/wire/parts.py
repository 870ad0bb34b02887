"""What the kinds of plain data have in common."""

from collections.abc import Sequence
from typing import Any

MAX_ITEMS = 2**27

Parts = tuple[str, Sequence[Any]]
"""The name of a kind, and the values from which one is built."""


class NotPlain(Exception):
    pass


def typed(parts: Sequence[Any], *kinds: type | None) -> Sequence[Any]:
    """The parts, if each has exactly its type. None allows any."""
    for part, kind in zip(parts, kinds, strict=True):
        if kind and type(part) is not kind:
            raise TypeError
    return parts
