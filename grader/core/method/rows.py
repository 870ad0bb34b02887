"""Recognise a dataset's rows by their content, whatever container or units they arrive in."""

import sys
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

Matrix = NDArray[np.float32]
Rows = NDArray[Any]
Scaling = tuple[int, float, float]
"""(column, offset, scale): the dataset's column equals offset + scale * the program's."""

UNKNOWN = -1
_DENSE_CELLS = 20_000_000
_PROBES = 16
_EXTREMES = 12  # how many of a column's lowest or highest values a subset may lack
_FRUITLESS_COLUMNS = 8


def as_matrix(data: Any) -> Matrix | None:
    """A table as numbers, or None for anything else. Single precision makes casts harmless."""
    with np.errstate(all="ignore"):
        if type(data) is not np.ndarray:
            if hasattr(data, "iloc"):
                return _frame_as_matrix(data) if data.ndim == 2 else None
            if hasattr(data, "toarray"):
                data = data.toarray() if data.shape[0] * data.shape[-1] <= _DENSE_CELLS else None
            elif not isinstance(data, list | tuple | np.ndarray):
                return None
        try:
            matrix = np.ascontiguousarray(data, dtype=np.float32)
        except (TypeError, ValueError):
            if "pandas" in sys.modules and getattr(data, "ndim", 0) == 2:
                return _frame_as_matrix(sys.modules["pandas"].DataFrame(data).infer_objects())
            return None
    return matrix if matrix.ndim == 2 and matrix.size else None


def _frame_as_matrix(frame: Any) -> Matrix | None:
    if not frame.size:
        return None
    if all(dtype.kind in "fiub" for dtype in frame.dtypes):
        return np.ascontiguousarray(frame.to_numpy(np.float32, na_value=np.nan))
    matrix = np.empty(frame.shape, np.float32)
    for index, (_, column) in enumerate(frame.items()):
        if column.dtype.kind in "fiub":
            matrix[:, index] = column.to_numpy(np.float32, na_value=np.nan)
        else:
            codes, labels = column.factorize()
            numbers = [zlib.crc32(str(label).encode()) >> 8 for label in labels]
            matrix[:, index] = np.array([*numbers, np.nan])[codes]
    return matrix


def digest(array: NDArray[Any]) -> str:
    content = np.ascontiguousarray(array).data
    return f"{array.shape}{zlib.crc32(content):x}.{zlib.adler32(content):x}"


@cache
def _multipliers(width: int) -> Any:
    return np.random.default_rng(width).integers(0, 2**63, width, np.uint64) * 2 + 1


def row_keys(matrix: Matrix) -> NDArray[np.uint64]:
    keys: NDArray[np.uint64] = matrix.view(np.uint32).astype(np.uint64) @ _multipliers(
        matrix.shape[1]
    )
    return keys


def first_copies(matrix: Matrix) -> Rows:
    """For each row, the first row with the same content. Copies go by that one's number."""
    _, first, inverse = np.unique(row_keys(matrix), return_index=True, return_inverse=True)
    return first[inverse].astype(np.int32)


@dataclass
class Sighting:
    """What a matrix turned out to hold."""

    table: int
    rows: Rows
    origins: list[int] = field(default_factory=list)  # the fitted transformers that made it
    scalings: list[Scaling] = field(default_factory=list)  # arithmetic done outside scikit-learn


class RowFinder:
    """Finds whole rows by hash, and failing that, by the values in single columns."""

    def __init__(self, tables: Sequence[Matrix]) -> None:
        self._columns = [_ColumnFinder(table) for table in tables]
        self._sources: list[tuple[int, list[int]]] = []  # (table, origins)
        self._known: dict[int, int] = {}  # row key -> source << 32 | row
        for number, table in enumerate(tables):
            self._sources.append((number, []))
            places = first_copies(table).astype(np.int64) + (number << 32)
            self._known.update(zip(row_keys(table).tolist(), places.tolist(), strict=True))

    def find(self, matrix: Matrix) -> Sighting:
        get = self._known.get
        places = np.array([get(key, UNKNOWN) for key in row_keys(matrix).tolist()], np.int64)
        known = places >= 0
        best = Sighting(0, np.full(len(matrix), UNKNOWN, np.int32))
        if known.any():
            sources = [self._sources[source] for source in set((places[known] >> 32).tolist())]
            if len({table for table, _ in sources}) == 1:
                origins = sorted({origin for _, some in sources for origin in some})
                rows = np.where(known, places & 0xFFFFFFFF, UNKNOWN).astype(np.int32)
                best = Sighting(sources[0][0], rows, origins)
        for number, columns in enumerate(self._columns):
            found = np.count_nonzero(best.rows >= 0)
            if found == len(matrix):
                break
            rows, scalings = columns.find(matrix)
            if np.count_nonzero(rows >= 0) > found:
                best = Sighting(number, rows, best.origins, scalings)
        return best

    def learn(self, matrix: Matrix, sighting: Sighting) -> None:
        """Remember a transformer's output as another form of the rows that went in."""
        source = len(self._sources) << 32
        self._sources.append((sighting.table, sighting.origins))
        originals = len(self._columns) << 32
        for key, row in zip(row_keys(matrix).tolist(), sighting.rows.tolist(), strict=True):
            before = self._known.get(key)
            if row < 0 or (before is not None and before < originals):
                continue
            same_row = before is None or before & 0xFFFFFFFF == row
            self._known[key] = source | row if same_row else UNKNOWN


class _Column:
    """One column of a dataset, sorted for look-up."""

    def __init__(self, values: NDArray[Any], rows: Rows) -> None:
        present = np.isfinite(values)
        distinct, first, counts = np.unique(values[present], return_index=True, return_counts=True)
        self.values = distinct.astype(np.float64)
        self.rows = np.where(counts == 1, rows[present][first], UNKNOWN)
        self.has_gaps = not present.all()
        gaps = np.diff(self.values, prepend=-np.inf, append=np.inf)
        self.clearance = np.minimum(gaps[:-1], gaps[1:])
        # A column of a few repeated values would match other columns by chance.
        self.is_telling = len(distinct) >= max(_PROBES, len(values) // 8)

    def locate(self, seen: NDArray[Any], offset: Any, scale: Any) -> tuple[Rows, Any, Any]:
        """Undo a scaling. Gives the nearest values' places, which are near, and the slack."""
        values = offset + scale * seen
        above = np.searchsorted(self.values, values).clip(1, len(self.values) - 1)
        nearest = above - (values - self.values[above - 1] < self.values[above] - values)
        is_scaled = (offset != 0) | (scale != 1)
        slack = 3e-7 * is_scaled * (np.abs(values) + np.abs(offset) + abs(self.values[0]))
        return nearest, np.abs(self.values[nearest] - values) <= slack, slack

    def scaling_of(
        self, distinct: NDArray[Any], probes: NDArray[Any]
    ) -> tuple[float, float] | None:
        """The offset and scale that put the probes among our values, if just one pair does."""
        low, high = self.values[:_EXTREMES, None], self.values[None, -_EXTREMES:]
        scales = (high - low) / (distinct[-1] - distinct[0])
        offsets, scales = (low - scales * distinct[0]).ravel(), scales.ravel()
        for some in (probes[-3:], probes):
            fits = self.locate(some, offsets[:, None], scales[:, None])[1].all(axis=1)
            fits &= scales > 0
            offsets, scales = offsets[fits], scales[fits]
        return (float(offsets[0]), float(scales[0])) if len(scales) == 1 else None


class _ColumnFinder:
    """Recognises rows whose columns were dropped, added, filled in, shifted or scaled."""

    def __init__(self, table: Matrix) -> None:
        self._table = table
        self._rows: Rows | None = None
        self._sorted: dict[int, _Column] = {}
        self._recent: dict[tuple[int, int], list[Scaling]] = {}  # by (width, program's column)

    def find(self, matrix: Matrix) -> tuple[Rows, list[Scaling]]:
        rows = np.full(len(matrix), UNKNOWN, np.int32)
        disputed = np.zeros(len(matrix), bool)
        scalings: list[Scaling] = []
        matched = fruitless = 0
        for index in range(matrix.shape[1]):
            values = matrix[:, index].astype(np.float64)
            distinct = np.unique(values[np.isfinite(values)])
            if len(distinct) < min(_PROBES, len(matrix) // 2 + 1):
                continue
            match = self._match(index, matrix.shape[1], distinct)
            if match is None:
                fruitless += 1
                if fruitless == _FRUITLESS_COLUMNS:
                    break
                continue
            votes = self._votes(match, values)
            disputed |= (rows >= 0) & (votes >= 0) & (rows != votes)
            rows = np.where(rows >= 0, rows, votes).astype(np.int32)
            if match[1:] != (0, 1):
                scalings.append(match)
            matched += 1
            if matched >= 4 and (rows >= 0).all():
                break
        rows[disputed] = UNKNOWN
        return rows, scalings

    def _votes(self, match: Scaling, values: NDArray[Any]) -> Rows:
        column = self._column(match[0])
        nearest, near, slack = column.locate(values, *match[1:])
        near &= column.clearance[nearest] > 2 * slack
        if column.has_gaps:
            # A filled gap may equal some other row's value, as a median does.
            repeats = np.bincount(nearest[near], minlength=len(column.values))
            near &= (repeats[nearest] == 1) & (len(values) >= _PROBES)
        return np.where(near, column.rows[nearest], UNKNOWN)

    def _match(self, index: int, width: int, distinct: NDArray[Any]) -> Scaling | None:
        # The highest values are the sparsest, so the least likely to match by chance.
        spread = distinct[np.linspace(0, len(distinct) - 1, _PROBES).astype(int)]
        probes = np.concatenate([spread, distinct[-4:-1]])
        recent = self._recent.setdefault((width, index), [])
        for match in self._guesses(index, width, distinct, probes, recent):
            column = self._column(match[0])
            if not column.is_telling:
                continue
            near = column.locate(probes, *match[1:])[1]
            if np.count_nonzero(~near) <= column.has_gaps:
                recent[:] = [match, *(other for other in recent[:7] if other != match)]
                return match
        return None

    def _guesses(
        self,
        index: int,
        width: int,
        distinct: NDArray[Any],
        probes: NDArray[Any],
        recent: list[Scaling],
    ) -> Iterator[Scaling]:
        yield from recent
        if len(distinct) < _PROBES:
            return
        for source in np.flatnonzero((self._table == distinct[-1]).any(axis=0)).tolist():
            yield source, 0.0, 1.0
        count = self._table.shape[1]
        others = range(count) if width != count else ()
        for source in dict.fromkeys([min(index, count - 1), *others[:64]]):
            column = self._column(source)
            if column.is_telling and (scaling := column.scaling_of(distinct, probes)):
                yield source, *scaling

    def _column(self, source: int) -> _Column:
        if self._rows is None:
            self._rows = np.unique(first_copies(self._table))
        if source not in self._sorted:
            self._sorted[source] = _Column(self._table[self._rows, source], self._rows)
        return self._sorted[source]
