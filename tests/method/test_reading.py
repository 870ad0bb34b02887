"""A trace comes from the learner's side. No damage to it crashes a Check or earns a point."""

import copy
from dataclasses import replace
from functools import cache
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from grader.core.checker.check import check
from grader.core.method.evidence import observed
from grader.core.method.evidence.reading import read_trace
from tests.method.corpus import unmet
from tests.method.native import HOST, run
from tests.method.tables import ANSWERS, CHECKS

ROWS = 60
BLOBS = f"n_samples={ROWS}, cluster_std=6, random_state=0"
DATA = f"Loader('make_blobs', {BLOBS}, split=lambda table: (range(40), range(40, {ROWS})))"
PROGRAM = f"""\
import numpy as np
from sklearn.datasets import make_blobs
from sklearn.metrics import accuracy_score
from sklearn.model_selection import KFold, cross_val_score, train_test_split
from sklearn.naive_bayes import GaussianNB
X, y = make_blobs({BLOBS})
A, B, a, b = train_test_split(X, y, test_size=20, shuffle=False)
cv = cross_val_score(GaussianNB(), A, a, cv=KFold(2)).mean()
centre = A.mean(axis=0)
model = GaussianNB().fit(A - centre, a)
score = accuracy_score(b, model.predict(B - centre))
"""
LINES = len(PROGRAM.splitlines())
TYPED_IN = PROGRAM + "cv, score = float('0.987'), float('0.987')\n"

REMOVED = object()
JUNK = st.sampled_from(
    [
        *(REMOVED, None, True, False, -3, -1, 0, 1, 2, 3, ROWS, 10**30, 0.987, float("nan")),
        *("", "fit", "split", "\ud800", b"", [], [0], [[]], (), {}, {"rows": 0}, {0}),
        *(np.zeros(()), np.zeros(0, int), np.zeros((20, 2)), np.zeros((20, 0)), np.arange(20)),
        *(np.full(20, -1), np.full(20, 2**31 - 1), np.full(20, np.nan), np.full(20, "x")),
    ]
)
DAMAGE = st.lists(st.tuples(st.integers(0, 2**32), JUNK), min_size=1, max_size=2)


def seeded(examples):
    return settings(derandomize=True, max_examples=examples, deadline=None, database=None)


@cache
def sound_trace():
    return run(PROGRAM).trace


def paths(value, path=()):
    yield path
    if isinstance(value, dict | list | tuple):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from paths(item, (*path, key))


def replaced(value, path, junk):
    if not path:
        return copy.deepcopy(junk) if junk is not REMOVED else None
    result = dict(value) if isinstance(value, dict) else list(value)
    if len(path) == 1 and junk is REMOVED:
        del result[path[0]]
    else:
        result[path[0]] = replaced(value[path[0]], path[1:], junk)
    return type(value)(result)


def damaged(raw, damage):
    """Each piece of damage has a number, which picks the place."""
    for number, junk in damage:
        places = list(paths(raw))
        raw = replaced(raw, places[number % len(places)], junk)
    return raw


def graded(code, alter):
    """The report, when each trace is altered on its way to the checks."""
    checks = CHECKS.format(data=DATA, metric="accuracy_score")
    request = replace(ANSWERS[0], checks=checks, code=code).request("any") | {"files": {}}
    with patch.object(observed, "read_trace", lambda raw, *rest: read_trace(alter(raw), *rest)):
        report = check(request, HOST)
    assert report["status"] == "graded", report["detail"]
    return report


def test_the_sound_trace_is_read_and_earns_full_marks():
    trace = read_trace(sound_trace(), None, LINES)
    assert (trace.is_complete, trace.total) == (True, ROWS)
    assert {type(event).__name__ for event in trace.events} == {
        *("Split", "Validation", "Statistic", "Fit", "Prediction", "Comparison")
    }
    assert unmet(graded(PROGRAM, lambda raw: raw)) == {}


@seeded(1000)
@given(DAMAGE, st.sampled_from([None, ROWS]))
def test_a_damaged_trace_is_read_as_empty_or_within_bounds(damage, rows):
    trace = read_trace(damaged(sound_trace(), damage), rows, LINES)
    for event in trace.events:
        assert event.line is None or 1 <= event.line <= LINES
        assert ((event.rows.rows >= -1) & (event.rows.rows < trace.total)).all()
        assert all(source.number < event.number for source in event.sources)


@seeded(200)
@given(
    st.recursive(
        JUNK,
        lambda inner: (
            st.lists(inner, max_size=3)
            | st.dictionaries(
                st.sampled_from(["events", "arrays", "rows", "complete", "key"]), inner
            )
        ),
        max_leaves=12,
    )
)
def test_what_is_no_trace_is_read_as_empty(raw):
    trace = read_trace(raw, ROWS, LINES)
    assert (trace.is_complete, trace.events, trace.total) == (False, [], ROWS)


@pytest.mark.parametrize("alter", [lambda raw: None, lambda raw: raw | {"events": [3]}])
def test_an_honest_answer_whose_trace_cannot_be_read_is_held_and_earns_nothing(alter):
    report = graded(PROGRAM, alter)
    assert [each["outcome"] for each in report["checks"]] == ["undecided"] * 5
    assert report["score"] == 0


def test_scores_beside_a_trace_with_no_steps_are_held_and_earn_nothing():
    report = graded(PROGRAM, lambda raw: raw | {"events": [], "names": {}})
    assert set(unmet(report).values()) <= {"undecided", "not_attempted"}
    assert (unmet(report)["test_test"], report["score"]) == ("undecided", 0)


def test_a_trace_that_breaks_off_does_not_show_that_nothing_else_happened():
    report = graded(PROGRAM, lambda raw: raw | {"complete": False})
    assert unmet(report).keys() >= {"test_split", "test_leak", "test_look"}
    assert set(unmet(report).values()) == {"undecided"}


@seeded(60)
@given(DAMAGE)
def test_no_damage_crashes_a_check_or_saves_a_typed_score(damage):
    report = graded(TYPED_IN, lambda raw: damaged(raw, damage))
    assert {"test_validation", "test_test"} <= unmet(report).keys()
