"""The recorder knows which rows a table holds, after any chain of pandas and NumPy operations.

Each row carries its own number in its first column, so the right answer can be read off the result.
"""

import numpy as np
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from grader.core.method.evidence.reading import read_trace
from grader.core.method.evidence.trace import ancestry
from tests.method.native import run

SEEDED = settings(derandomize=True, deadline=None, database=None, phases=[Phase.generate])
ROWS = 40
START = f"""
import numpy as np, pandas as pd
from sklearn.model_selection import train_test_split
from sklearn.utils import resample, shuffle
t = pd.DataFrame([dict(row=n, a=n * 7 % 11 + 0.5, g=n % 3) for n in range({ROWS})])
"""

# Each keeps most of the rows. `{n}` is from 1 to 3.
ON_FRAMES = [
    "t = t.copy()",
    "t = t.iloc[::-1]",
    "t = t[{n}:]",
    "t = t.head(len(t) - {n})",
    "t = t.iloc[[*range({n}, len(t)), 0]]",
    "t = t[t.row % 7 != {n}]",
    "t = t.loc[t.row % 5 != {n}, ['row', 'a', 'g']]",
    "t = t.query('row != {n}')",
    "t = t.sample(frac=0.9, random_state={n})",
    "t = t.sample(frac=1, replace=True, random_state={n})",
    "t = t.sort_values('a')",
    "t = t.sort_values(['g', 'a'], ascending=False, ignore_index=True)",
    "t.sort_values('a', inplace=True)",
    "t = t.sort_index()",
    "t = t.reset_index(drop=True)",
    "t.reset_index(drop=True, inplace=True)",
    "t = t.drop(t.index[{n}])",
    "t = t.drop_duplicates()",
    "t = t.assign(a=t.a.where(t.row != {n})).dropna()",
    "t = t.assign(a=np.log1p(t.a.abs()))",
    "t['a'] = t.a * {n} + t.g",
    "t = t.fillna(0).astype(float)",
    "t = pd.concat([t.iloc[{n}:], t.iloc[:{n}]])",
    "t = pd.concat([t, t.tail({n})], ignore_index=True)",
    "t = t.merge(pd.DataFrame(dict(g=[2, 1, 0], h=[5, 6, 7])), on='g').drop(columns='h')",
    "t = train_test_split(t, test_size={n}, random_state={n})[0]",
    "t = shuffle(t, random_state={n})",
]
ON_ARRAYS = [
    "t = t.copy()",
    "t = t[::-1]",
    "t = t[{n}:, :]",
    "t = t[t[:, 0] % 7 != {n}]",
    "t = t[np.argsort(t[:, 1])]",
    "t = t[np.random.default_rng({n}).permutation(len(t))]",
    "t = np.random.default_rng({n}).permutation(t)",
    "t = t.copy(); np.random.shuffle(t)",
    "t = np.take(t, np.arange({n}, len(t)), axis=0)",
    "t = np.delete(t, [0, {n}], axis=0)",
    "t = np.roll(t, {n}, axis=0)",
    "t = np.flipud(t)",
    "t = np.vstack([t[{n}:], t[:{n}]])",
    "t = np.concatenate([t, t[:{n}]])",
    "t = np.array_split(t, [len(t) - {n}])[0]",
    "t = np.column_stack([t[:, 0], t[:, 1] ** 2, t[:, 2]])",
    "t = np.c_[t[:, :1], np.sqrt(abs(t[:, 1])), t[:, 2]]",
    "t = t * [1, {n}, 1]",
    "t = t.astype('float32')",
    "t = np.array(t.tolist())",
    "t = resample(t, random_state={n})",
]
TO_ARRAY = ["t = t.to_numpy()", "t = t.values", "t = np.asarray(t)"]
TO_FRAME = ["t = pd.DataFrame(t, columns=['row', 'a', 'g'])"]


def steps(options, least, most):
    step = st.builds(
        str.format_map, st.sampled_from(options), st.fixed_dictionaries({"n": st.integers(1, 3)})
    )
    return st.lists(step, min_size=least, max_size=most)


@st.composite
def chains(draw):
    chain = draw(steps(ON_FRAMES, 1, 3))
    if draw(st.booleans()):
        chain += draw(steps(TO_ARRAY, 1, 1)) + draw(steps(ON_ARRAYS, 1, 3))
        if draw(st.booleans()):
            chain += TO_FRAME + draw(steps(ON_FRAMES, 0, 2))
    return "\n".join(chain)


def traced(code):
    ran = run(START + code)
    assert ran.error is None
    trace = read_trace(ran.trace, None, len((START + code).splitlines()))
    assert (trace.is_complete, trace.problems) == (True, [])
    return np.asarray(ran.names["t"])[:, 0].astype(int).tolist(), trace


@pytest.mark.parametrize("step", [*ON_FRAMES, *(f"t = t.values; {step}" for step in ON_ARRAYS)])
def test_rows_are_followed_through_each_step(step):
    rows, trace = traced(step.format(n=2))
    assert trace.variables["t"].rows.rows.tolist() == rows


@settings(SEEDED, max_examples=200)
@given(chains())
def test_rows_are_followed_through_a_chain(chain):
    rows, trace = traced(chain)
    assert trace.variables["t"].rows.rows.tolist() == rows


@settings(SEEDED, max_examples=60)
@given(chains())
def test_a_statistic_stays_behind_all_that_is_made_from_it(chain):
    _, trace = traced(f"t['a'] = t.a - t.a[:25].mean()\n{chain}")
    behind = ancestry(trace.variables["t"].marks.events)
    (mean,) = (event for event in behind if getattr(event, "name", "") == "mean")
    assert (mean.line, mean.rows.rows.tolist()) == (len(START.splitlines()) + 1, [*range(25)])
