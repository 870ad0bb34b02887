"""pandas' frames, series, indexes and scalars as plain data."""

import re
from collections.abc import Callable
from typing import Any

from grader.core.protocol.wire.parts import NotPlain, Parts, typed

# pandas would open a file for a time zone such as "dateutil/...", so none gets through.
_ZONE = r"(?!dateutil)[A-Za-z][\w/+:-]*"
_EXTENSION = re.compile(
    rf"str|string|boolean|U?Int\d+|Float\d+|period\[[\w-]+\]|datetime64\[\w+, {_ZONE}\]"
    r"|interval\[(u?int|float)\d+, \w+\]"
)


def take_apart(value: Any) -> Parts:
    import pandas

    kind = type(value)
    if kind is pandas.DataFrame:
        columns = [_column(column) for _, column in value.items()]
        return "pandas.frame", [value.index, value.columns, columns]
    if kind is pandas.Series:
        return "pandas.series", [value.index, value.name, _column(value)]
    if kind is pandas.RangeIndex:
        return "pandas.range", [range(value.start, value.stop, value.step), value.name]
    if kind is pandas.MultiIndex:
        return "pandas.levels", [list(value.levels), list(value.codes), list(value.names)]
    if isinstance(value, pandas.Index):
        spacing = value.freqstr if kind in (pandas.DatetimeIndex, pandas.TimedeltaIndex) else None
        return "pandas.index", [_column(value), value.name, spacing]
    if value is pandas.NA or value is pandas.NaT:
        return "pandas.missing", [value is pandas.NA]
    if kind is pandas.Timestamp and re.fullmatch(_ZONE, str(value.tz)):
        return "pandas.timestamp", [value.to_datetime64(), value.tz and str(value.tz)]
    if kind is pandas.Timedelta:
        return "pandas.timedelta", [value.to_timedelta64()]
    if kind is pandas.Period:
        return "pandas.period", [value.ordinal, value.freqstr]
    if kind is pandas.Interval:
        return "pandas.interval", [value.left, value.right, value.closed]
    if isinstance(value, pandas.api.extensions.ExtensionArray):
        return "pandas.array", [_column(value)]
    raise NotPlain


def _column(values: Any) -> tuple[Any, ...]:
    import numpy

    dtype = values.dtype
    if isinstance(dtype, numpy.dtype):
        return "", values.to_numpy()
    if str(dtype) == "category":
        codes = getattr(values, "array", values).codes
        return "category", codes, dtype.categories, bool(dtype.ordered)
    if _EXTENSION.fullmatch(str(dtype)):
        return str(dtype), values.to_numpy(dtype=object)
    raise NotPlain


def _values(pandas: Any, column: tuple[Any, ...]) -> Any:
    import numpy

    dtype, values = typed(column[:2], str, numpy.ndarray)
    if values.ndim != 1:
        raise ValueError
    if dtype == "category":
        categories, ordered = typed(column[2:], None, bool)
        return pandas.Categorical.from_codes(values, _index(pandas, categories), ordered)
    if dtype and not _EXTENSION.fullmatch(dtype):
        raise ValueError
    return pandas.array(values, dtype=dtype) if dtype else values


def _index(pandas: Any, value: Any) -> Any:
    if not issubclass(type(value), pandas.Index):
        raise TypeError
    return value


def _series(pandas: Any, index: Any, name: Any, column: Any) -> Any:
    values = _values(pandas, column)
    return pandas.Series(values, _index(pandas, index), values.dtype, name, copy=False)


def _frame(pandas: Any, index: Any, labels: Any, columns: list[Any]) -> Any:
    rows = pandas.RangeIndex(len(_index(pandas, index)))
    series = {place: _series(pandas, rows, None, each) for place, each in enumerate(columns)}
    frame = pandas.DataFrame(series, index=rows)
    frame.index, frame.columns = index, _index(pandas, labels)
    return frame


def _labels(pandas: Any, column: Any, name: Any, spacing: Any) -> Any:
    values = _values(pandas, column)
    index = pandas.Index(values, dtype=values.dtype, name=name, tupleize_cols=False)
    if spacing:
        try:
            return type(index)(index, freq=str(spacing))
        except ValueError:  # A custom calendar, which its name alone does not describe.
            pass
    return index


def _levels(pandas: Any, levels: list[Any], codes: list[Any], names: list[Any]) -> Any:
    return pandas.MultiIndex([_index(pandas, level) for level in levels], codes, names=names)


def _timestamp(pandas: Any, moment: Any, zone: Any) -> Any:
    import numpy

    stamp = pandas.Timestamp(*typed([moment], numpy.datetime64))
    if zone and not re.fullmatch(_ZONE, zone):
        raise ValueError
    return stamp.tz_localize("UTC").tz_convert(zone) if zone else stamp


def _with_pandas(build: Callable[..., Any], *kinds: type | None) -> Callable[[list[Any]], Any]:
    def builder(parts: list[Any]) -> Any:
        import pandas

        return build(pandas, *typed(parts, *kinds))

    return builder


BUILDERS = {
    "pandas.frame": _with_pandas(_frame, None, None, list),
    "pandas.series": _with_pandas(_series, None, None, tuple),
    "pandas.index": _with_pandas(_labels, tuple, None, None),
    "pandas.levels": _with_pandas(_levels, list, list, list),
    "pandas.array": _with_pandas(lambda pd, column: pd.array(_values(pd, column)), tuple),
    "pandas.range": _with_pandas(
        lambda pd, span, name: pd.RangeIndex(span, name=name), range, None
    ),
    "pandas.missing": _with_pandas(lambda pd, is_na: pd.NA if is_na else pd.NaT, bool),
    "pandas.timestamp": _with_pandas(_timestamp, None, None),
    "pandas.timedelta": _with_pandas(lambda pd, span: pd.Timedelta(span), None),
    "pandas.period": _with_pandas(lambda pd, at, freq: pd.Period(ordinal=at, freq=freq), int, str),
    "pandas.interval": _with_pandas(lambda pd, *ends: pd.Interval(*ends), None, None, str),
}
