"""Pure logic: recognising rows, and reading a trace that may be anything."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from grader.core.method.rows import RowFinder, as_matrix
from grader.core.method.trace import Trace, read_trace

CHANGES = {
    "none": lambda rows: rows,
    "columns dropped": lambda rows: rows[:, [5, 2, 3]],
    "column added": lambda rows: np.column_stack([rows.sum(axis=1), rows]),
    "standardised": lambda rows: (rows - rows.mean(axis=0)) / rows.std(axis=0),
    "dropped and scaled": lambda rows: rows[:, 2:] / rows[:, 2:].max(axis=0),
}


@pytest.mark.parametrize("size", [300, 100_000])
@pytest.mark.parametrize("change", CHANGES)
def test_rows_are_recognised(size, change):
    rng = np.random.default_rng(size)
    table = rng.lognormal(size=(size, 8))
    rows = rng.permutation(size)[: size * 2 // 3]
    found = RowFinder([as_matrix(table)]).find(as_matrix(CHANGES[change](table[rows]))).rows
    assert np.array_equal(found[found >= 0], rows[found >= 0])
    assert np.mean(found >= 0) > 0.999


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.integers(0, 1000), st.integers(1, 400), st.integers(1, 9), st.sampled_from([0, 1, 2, 9]))
def test_rows_from_elsewhere_are_never_taken_for_ours(seed, count, width, places):
    rng = np.random.default_rng(seed)
    table = rng.normal(0, 50, size=(300, 6)).round(places)
    strangers = rng.normal(0, 50, size=(count, width)).round(places)
    assert (RowFinder([as_matrix(table)]).find(as_matrix(strangers)).rows < 0).all()


JUNK = st.recursive(
    st.none() | st.integers() | st.floats() | st.text(max_size=2) | st.just(np.array([0, 9, -5])),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=1), inner, max_size=2)
    ),
    max_leaves=4,
)


@settings(derandomize=True, max_examples=400, deadline=None)
@given(st.data())
def test_any_damage_to_a_trace_is_survived(data):
    step = {"line": 1, "view": 0, "recipe": 0, "borrowed": [], "fit": 0}
    raw = {
        "complete": True,
        "views": [["digest", 0, np.array([0, 1, -1]), [0], [[0, 1.0, 2.0]]]],
        "recipes": [[["Model", [["k", "1"]]]]],
        "events": [
            {**step, "kind": "fit", "predicts": True, "learns": True, "inner": "", "passed": 1},
            {
                **step,
                "kind": "use",
                "scores": {"a": 1.0},
                "output": None,
                "call": 0,
                "candidate": "",
            },
            {**step, "kind": "fold", "held": np.array([0])},
        ],
        "names": {"model": {"fit": 0, "recipe": 0}},
    }
    assert read_trace(raw, [(3, 2)], 5).uses
    holder = raw
    while True:
        key = data.draw(
            st.sampled_from(list(holder if type(holder) is dict else range(len(holder))))
        )
        if type(holder[key]) not in (dict, list) or not holder[key] or data.draw(st.booleans()):
            break
        holder = holder[key]
    holder[key] = data.draw(JUNK)
    trace = read_trace(raw, [(3, 2)], 5)
    assert isinstance(trace, Trace)
    assert all(event.view.mask.shape == (3,) for event in (*trace.fits, *trace.uses))
