"""A lab's data: where the program gets it, which rows are sealed, and how to vary it."""

import io
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from grader.core.method.rows import Matrix, Rows, as_matrix, digest, first_copies

_FEW_VALUES = 20  # a numeric column with no more than these holds codes or counts


@dataclass(eq=False)
class Table:
    """One version of a dataset. `X` is an array, or a data frame if it came from a file."""

    X: Any
    y: Any
    frame: Any = None  # every column of a file
    files: dict[str, bytes] = field(default_factory=dict)  # what to put in the working folder

    @cached_property
    def matrix(self) -> Matrix:
        matrix = as_matrix(self.X)
        if matrix is None:
            raise ValueError("The features must be a table with at least one row and one column.")
        return matrix

    @cached_property
    def ids(self) -> Rows:
        """The number that each row goes by in a trace. Identical rows share one."""
        return first_copies(self.matrix)

    @cached_property
    def key(self) -> str:
        return digest(self.matrix)

    def features(self, rows: Rows) -> Any:
        return getattr(self.X, "iloc", self.X)[rows]


Split = Callable[[Table], tuple[Any, Any]]


class Data(ABC):
    """`split(table)` gives the training rows and the sealed rows, as positions or as masks."""

    loader: str | None = None

    def __init__(self, split: Split | None) -> None:
        self.split = split

    @abstractmethod
    def original(self, files: Mapping[str, bytes]) -> Table: ...

    def redrawn(self, table: Table, rng: np.random.Generator) -> Table:
        """Another draw of the same shape."""
        return table

    def swapped(self, table: Table, rows: Rows, rng: np.random.Generator) -> Table:
        """The same table, but for the features of these rows."""
        return table


class Generated(Data):
    """Data that the program makes for itself. It is traced, but cannot be redrawn or swapped."""

    def __init__(self, features: Any, target: Any = None, *, split: Split | None = None) -> None:
        super().__init__(split)
        self._table = Table(features, None if target is None else np.asarray(target))

    def original(self, files: Mapping[str, bytes]) -> Table:
        return self._table


class Loader(Data):
    """A function of `sklearn.datasets`. `redraw(X, y, rng)` returns a new X of the same shape."""

    def __init__(
        self,
        name: str,
        *,
        split: Split | None = None,
        redraw: Callable[[Any, Any, np.random.Generator], Any] | None = None,
        **arguments: Any,
    ) -> None:
        super().__init__(split)
        self.loader = self._name = name
        self._redraw = redraw
        self._arguments = tuple(sorted(arguments.items()))

    def original(self, files: Mapping[str, bytes]) -> Table:
        return _load(self._name, self._arguments)

    def redrawn(self, table: Table, rng: np.random.Generator) -> Table:
        if self._redraw is None:
            columns = [_jittered(column, table.ids, rng) for column in table.X.T]
            return Table(np.column_stack(columns), table.y)
        features = np.asarray(self._redraw(table.X.copy(), table.y.copy(), rng), float)
        if features.shape != table.X.shape:
            raise ValueError(f"redraw must return an array of shape {table.X.shape}.")
        return Table(features, table.y)

    def swapped(self, table: Table, rows: Rows, rng: np.random.Generator) -> Table:
        features = table.X.copy()
        features[rows] = np.column_stack([_disturbed(column, rows, rng) for column in table.X.T])
        return Table(features, table.y)


class Csv(Data):
    """One or more CSV files with the same columns, taken as one table in the order given.

    The features are the columns other than `target` and `ignore` (ids, dates, groups).
    `redraw(frame, rng)` returns a new frame with as many rows.
    """

    def __init__(
        self,
        *paths: str,
        target: str | None = None,
        ignore: Sequence[str] = (),
        split: Split | None = None,
        redraw: Callable[[Any, np.random.Generator], Any] | None = None,
    ) -> None:
        super().__init__(split)
        self.paths = paths
        self._target = target
        self._ignore = (*ignore, *([target] if target else []))
        self._redraw = redraw

    def original(self, files: Mapping[str, bytes]) -> Table:
        if missing := [path for path in self.paths if path not in files]:
            raise ValueError(f"The lab has no file {missing[0]}. It has: {', '.join(files)}")
        contents = tuple((path, files[path]) for path in self.paths)
        return _read(contents, self._target, self._ignore)

    def redrawn(self, table: Table, rng: np.random.Generator) -> Table:
        frame = table.frame.copy()
        if self._redraw is not None:
            frame = self._redraw(frame, rng)
            if len(frame) != len(table.frame):
                raise ValueError(f"redraw must return a frame of {len(table.frame)} rows.")
        else:
            for name, column in table.X.items():
                frame[name] = _jittered(column.to_numpy(), table.ids, rng)
        return self._written(frame, table)

    def swapped(self, table: Table, rows: Rows, rng: np.random.Generator) -> Table:
        # As text, so that every other cell is read back exactly as before.
        cells = _concatenated(table.files, dtype=str, keep_default_na=False)
        for name, column in table.X.items():
            new = _disturbed(column.to_numpy(), rows, rng).tolist()
            texts = [str(cell) if cell == cell else "" for cell in new]
            cells.iloc[rows, cells.columns.get_loc(name)] = texts
        return self._written(cells, table)

    def _written(self, frame: Any, like: Table) -> Table:
        sources = like.frame.index.get_level_values("file")
        return self.original(
            {path: frame[sources == path].to_csv(index=False).encode() for path in self.paths}
        )


@lru_cache(maxsize=16)
def _load(name: str, arguments: tuple[tuple[str, Any], ...]) -> Table:
    from sklearn import datasets

    loaded = getattr(datasets, name)(**dict(arguments))
    features, target = loaded[:2] if isinstance(loaded, tuple) else (loaded.data, loaded.target)
    return Table(features, target)


def _concatenated(files: Mapping[str, bytes], **options: Any) -> Any:
    import pandas as pd

    frames = {path: pd.read_csv(io.BytesIO(content), **options) for path, content in files.items()}
    return pd.concat(frames, names=["file"]).rename_axis(index={None: "row"})


@lru_cache(maxsize=32)
def _read(
    contents: tuple[tuple[str, bytes], ...], target: str | None, ignore: tuple[str, ...]
) -> Table:
    frame = _concatenated(dict(contents))
    if missing := [name for name in ignore if name not in frame]:
        raise ValueError(
            f"{contents[0][0]} has no column {missing[0]!r}. Read as comma-separated text with "
            f"a header on line 1, its columns are {list(frame)}."
        )
    if frame.empty:
        raise ValueError(f"{contents[0][0]} has no rows.")
    labels = frame[target].to_numpy() if target else None
    return Table(frame.drop(columns=list(ignore)), labels, frame, dict(contents))


def _is_measurement(column: Any) -> bool:
    return bool(column.dtype.kind in "fi" and len(np.unique(column)) > _FEW_VALUES)


def _like(column: Any, values: Any) -> Any:
    return np.rint(values).astype(column.dtype) if column.dtype.kind == "i" else values


def _jittered(column: Any, ids: Rows, rng: np.random.Generator) -> Any:
    """Noise that keeps signs, zeros and gaps, and keeps identical rows identical."""
    if not _is_measurement(column):
        return column
    spread = min(0.5, 0.5 * np.nanstd(column) / np.nanmean(np.abs(column)))
    return _like(column, column * np.exp(rng.normal(0, spread, len(column)))[ids])


def _disturbed(column: Any, rows: Rows, rng: np.random.Generator) -> Any:
    """Values that move every statistic: the mean, the extremes, the mode, the correlations."""
    if not _is_measurement(column):
        return rng.choice(rng.choice(column, 3), len(rows))
    values = column[rows] if rng.random() < 0.5 else rng.permutation(column[rows])
    return _like(column, values * np.exp(rng.normal(0.2, rng.uniform(0.1, 0.8), len(rows))))
