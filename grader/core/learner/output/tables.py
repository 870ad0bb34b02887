"""A data frame as rows of text, with a row or a column for each level of its labels."""

import sys
from typing import Any

from grader.core.protocol import TableOutput

MAX_ROWS, MAX_COLUMNS, MAX_LEVELS, MAX_CELL = 30, 40, 6, 200


def table(frame: Any) -> TableOutput:
    height, width = frame.shape
    part = frame.iloc[_ends(height, MAX_ROWS), _ends(width, MAX_COLUMNS)]
    row_names, row_labels = _levels(part.index, height > MAX_ROWS)
    column_names, column_labels = _levels(part.columns, width > MAX_COLUMNS)
    rows = [list(map(_cell, row[1:])) for row in part.itertuples(name=None)]
    for row in rows if width > MAX_COLUMNS else ():
        row.insert(MAX_COLUMNS // 2, "…")
    if height > MAX_ROWS:
        rows.insert(MAX_ROWS // 2, ["…"] * len(column_labels))
    headers = [
        [*[""] * (len(row_names) - 1), name, *(labels[level] for labels in column_labels)]
        for level, name in enumerate(column_names)
    ]
    corner = " \\ ".join(filter(None, [row_names[-1], column_names[-1]]))[:MAX_CELL]
    headers[-1][: len(row_names)] = [*row_names[:-1], corner]
    return {
        "type": "table",
        "headers": headers,
        "rows": [labels + row for labels, row in zip(row_labels, rows, strict=True)],
        "labels": len(row_names),
        "shape": [height, width],
    }


def _levels(axis: Any, is_cut: bool) -> tuple[list[str], list[list[str]]]:
    """The names of its levels, and each item's labels, without outer ones that only repeat."""
    count = min(axis.nlevels, MAX_LEVELS)

    def texts(parts: Any) -> list[str]:
        return [*map(_cell, parts[: count - 1]), _cell(tuple(parts[count - 1 :]))]

    items = [texts(each if axis.nlevels > 1 else [each]) for each in axis]
    if is_cut:
        items.insert(len(items) // 2, ["…"] * count)
    shown = [
        [
            "" if level < count - 1 and item[: level + 1] == before[: level + 1] else label
            for level, label in enumerate(item)
        ]
        for before, item in zip([[], *items], items, strict=False)
    ]
    return texts(["" if name is None else name for name in axis.names]), shown


def _ends(count: int, most: int) -> list[int]:
    return (
        [*range(count)] if count <= most else [*range(most // 2), *range(count - most // 2, count)]
    )


def _cell(value: Any) -> str:
    if isinstance(value, tuple):
        return " ".join(map(_cell, value))[:MAX_CELL]
    if isinstance(value, float | sys.modules["numpy"].floating):
        option = sys.modules["pandas"].get_option
        if (own := option("display.float_format")) and value == value:
            return str(own(value))[:MAX_CELL]
        digits = option("display.precision")
        # With the usual six digits, a small number keeps six of its own.
        is_small = abs(value) < (1 if digits == 6 else 10.0**-digits)
        rounded = float(format(value, f".{digits}{'g' if is_small else 'f'}"))
        return str(rounded).replace("nan", "NaN")
    return str(value)[:MAX_CELL]
