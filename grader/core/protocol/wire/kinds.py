"""Each kind of plain data: how it comes apart, and how it is built from untrusted parts."""

import datetime
import sys
from collections import Counter, OrderedDict, defaultdict
from collections.abc import Callable, Sequence
from decimal import Decimal
from fractions import Fraction
from itertools import chain
from typing import Any

from grader.core.protocol.wire import arrays, frames
from grader.core.protocol.wire.parts import MAX_ITEMS, NotPlain, Parts, typed

_MAX_BITS = 400_000
_MAX_DIGITS = 10_000


class Record(tuple[Any, ...]):
    """A named tuple, without the class that the program made for it."""

    _fields: tuple[str, ...] = ()

    def __getattr__(self, name: str) -> Any:
        if name not in self._fields:
            raise AttributeError(name)
        return self[self._fields.index(name)]


def take_apart(value: Any) -> Parts:
    """Raises NotPlain. A subclass may behave in its own way, so only exact types are plain."""
    kind = type(value)
    if kind in _STANDARD:
        name, split, _ = _STANDARD[kind]
        return name, split(value)
    if kind is Record or (kind.__bases__ == (tuple,) and hasattr(kind, "_fields")):
        return "record", [tuple(value._fields), *value]
    library = str(kind.__module__).partition(".")[0]
    if library == "numpy" and library in sys.modules:
        return arrays.take_apart(value)
    if library == "pandas" and library in sys.modules:
        return frames.take_apart(value)
    raise NotPlain


def _items(mapping: dict[Any, Any]) -> list[Any]:
    return list(chain.from_iterable(mapping.items()))


def _dict(parts: list[Any]) -> dict[Any, Any]:
    return dict(zip(parts[::2], parts[1::2], strict=True))


def _bounded(value: Any) -> Any:
    """Some values are short to write, yet would take a check for ever to work through."""
    if (
        (type(value) is int and value.bit_length() > _MAX_BITS)
        or (type(value) is range and value[MAX_ITEMS:])
        or (type(value) is Decimal and abs(value.adjusted()) > _MAX_DIGITS)
    ):
        raise NotPlain
    return value


def _moment(value: datetime.datetime | datetime.time) -> list[str]:
    return [value.isoformat()]


def _record(parts: list[Any]) -> Record:
    record = Record(parts[1:])
    record._fields = tuple(typed(parts[0], *[str] * len(record)))
    return record


_Split = Callable[[Any], Sequence[Any]]
_Build = Callable[[list[Any]], Any]

_STANDARD: dict[type, tuple[str, _Split, _Build]] = {
    list: ("list", list, list),
    tuple: ("tuple", tuple, tuple),
    set: ("set", list, set),
    frozenset: ("frozenset", list, frozenset),
    dict: ("dict", _items, _dict),
    defaultdict: ("dict", _items, _dict),
    OrderedDict: ("ordered", _items, lambda parts: OrderedDict(_dict(parts))),
    Counter: ("counter", _items, lambda parts: Counter(_dict(parts))),
    bytearray: ("bytearray", lambda x: [bytes(x)], lambda parts: bytearray(*typed(parts, bytes))),
    int: (
        "int",
        lambda x: [hex(_bounded(x))],
        lambda parts: _bounded(int(typed(parts, str)[0], 16)),
    ),
    complex: (
        "complex",
        lambda x: [x.real, x.imag],
        lambda parts: complex(*typed(parts, float, float)),
    ),
    Fraction: (
        "fraction",
        lambda x: [_bounded(x.numerator), _bounded(x.denominator)],
        lambda parts: Fraction(*typed(parts, int, int)),
    ),
    Decimal: (
        "decimal",
        lambda x: [str(_bounded(x))],
        lambda parts: _bounded(Decimal(*typed(parts, str))),
    ),
    range: (
        "range",
        lambda x: [_bounded(x).start, x.stop, x.step],
        lambda parts: _bounded(range(*typed(parts, int, int, int))),
    ),
    slice: ("slice", lambda x: [x.start, x.stop, x.step], lambda parts: slice(*parts)),
    type(...): ("ellipsis", lambda _: [], lambda _: ...),
    datetime.date: (
        "date",
        lambda x: [x.isoformat()],
        lambda parts: datetime.date.fromisoformat(*parts),
    ),
    datetime.time: ("time", _moment, lambda parts: datetime.time.fromisoformat(*parts)),
    datetime.datetime: ("datetime", _moment, lambda parts: datetime.datetime.fromisoformat(*parts)),
    datetime.timedelta: (
        "timedelta",
        lambda x: [x.days, x.seconds, x.microseconds],
        lambda parts: datetime.timedelta(*typed(parts, int, int, int)),
    ),
}

BUILDERS: dict[str, _Build] = {
    **{name: build for name, _, build in _STANDARD.values()},
    "record": _record,
    **arrays.BUILDERS,
    **frames.BUILDERS,
}
