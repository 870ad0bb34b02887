import math
import re

import pytest

from grader.core.protocol.program import line_of
from tests.labs.lessons import lesson_of, lost

WITH_LOOPS = """
import math
import numpy as np

def grow(X, r, depth):
    best = None
    for column in range(X.shape[1] if depth else 0):
        values = np.unique(X[:, column])
        for cut in (values[1:] + values[:-1]) / 2:
            left = X[:, column] <= cut
            gain = r[left].sum() ** 2 / left.sum() + r[~left].sum() ** 2 / (~left).sum()
            if best is None or gain > best[0]:
                best = gain, column, cut, left
    if best is None:
        return lambda row: r.mean()
    _, column, cut, left = best
    low, high = grow(X[left], r[left], depth - 1), grow(X[~left], r[~left], depth - 1)
    return lambda row: low(row) if row[column] <= cut else high(row)

def boost(X, y, X_new, rounds, rate, depth):
    trees, left = [], y - y.mean()
    for _ in range(rounds):
        trees.append(grow(X, left, depth))
        left = left - rate * np.array([trees[-1](row) for row in X])
    return [y.mean() + rate * sum(tree(row) for tree in trees) for row in X_new]

def rbf(A, B, gamma):
    return [[math.exp(-gamma * math.dist(a, b) ** 2) for b in B] for a in A]

def kernel_ridge(X, y, X_new, alpha, gamma):
    inverse = np.linalg.inv(np.array(rbf(X, X, gamma)) + np.diag([alpha] * len(y)))
    return np.array(rbf(X_new, X, gamma)) @ inverse @ y

def e_step(x, weights, means, sds):
    rows = []
    for point in x:
        parts = zip(weights, means, sds)
        logs = [math.log(w / s) - (point - m) ** 2 / 2 / s**2 for w, m, s in parts]
        claims = [math.exp(one - max(logs)) for one in logs]
        rows.append([claim / sum(claims) for claim in claims])
    return rows

def m_step(x, responsibilities):
    shares = np.transpose(responsibilities)
    means = [np.average(x, weights=some) for some in shares]
    return [some.mean() for some in shares], means, [
        np.cov(x, aweights=some, ddof=0) ** 0.5 for some in shares
    ]

def em(x, weights, means, sds, steps):
    for _ in range(steps):
        weights[:], means[:], sds[:] = m_step(x, e_step(x, weights, means, sds))
    return [weights, means, sds]
"""

SCIPY_KERNEL = """from scipy.spatial.distance import cdist
    from sklearn.svm import NuSVR  # imported, and never used
    return np.exp(-gamma * cdist(A, B, "sqeuclidean"))"""
SCIPY_SHARES = """from scipy.special import softmax
    return softmax(logs, axis=1)"""
KERNEL = "return np.exp(-gamma * (gaps**2).sum(axis=2))"


@pytest.fixture(scope="module")
def lesson(sandbox):
    return lesson_of(sandbox, "from-scratch")


def test_every_example_runs_and_every_figure_is_right(lesson):
    shown = lesson.examples()
    mine, numpys = map(float, re.findall(r"0\.\d+", shown["testing"]))
    before, after = re.findall(r"mean square: (\d+)\.0\n", shown["boosting"])
    likelihoods = [float(each) for each in re.findall(r"likelihood (\S+)", shown["em"])]
    low, high = re.findall(r"means \[(\d+)\. (\d+)\.\]", shown["em"])[-1]
    first, second = re.findall(r"0\.\d+", shown["underflow"])
    assert "False" in shown["testing"] and "(4, 6, 3)" in shown["broadcasting"]
    assert likelihoods == sorted(set(likelihoods))
    assert "Directly: [0. 0.]" in shown["underflow"] and first == f"{1 / (1 + math.exp(-1)):.3f}"

    (halfway,), unknowns = lesson.value(
        lesson.lab.solution,
        "[e_step(np.zeros(1), np.array([0.8, 0.2]), np.array([-1, 1]), np.ones(2)), "
        "len(ridge.fit(rng.normal(size=(200, 3)), np.ones(200)).dual_coef_)]",
    )
    truth = re.findall(r"rng.normal\((1\d\d),", lesson.lab.lesson.markdown)
    lesson.has_figures(
        f"apart: {mine / numpys - 1:.0%}",
        f"error: {before} {after}",
        f"means: {low} {high}",
        "truth: {} {}".format(*truth),
        f"forty: -{40**2 // 2}",
        f"shares: {first} {second}",
        f"terabytes: 10 {2 * 6} {8 * 10**12 // 1000**4}",
        # The quiz: what each question supposes, its right option, and its wrong ones.
        *("10 4 0.25", "10 0.25 4", f"[x]: {10 + 0.25 * 4:g}", "[ ]: 8.5", "[ ]: 14"),
        *("200", f"[x]: {unknowns}", "[ ]: 600"),
        *("weights: 0.8 0.2", "[x]: {:.1f} {:.1f}".format(*halfway), "[ ]: 0.5 0.5"),
    )


def test_loops_lists_and_a_tree_of_ones_own_earn_full_marks(lesson):
    assert lost(lesson.check(WITH_LOOPS)) == {}


def test_scipy_and_an_unused_import_earn_full_marks(lesson):
    shares = "return claims / claims.sum(axis=1, keepdims=True)", SCIPY_SHARES
    assert lost(lesson.check(lesson.variant((KERNEL, SCIPY_KERNEL), shares))) == {}


def test_a_library_function_is_found_behind_a_helper_and_another_name(lesson):
    helper = (
        "from sklearn.metrics import pairwise as tools\nhelp_me = lambda *a: tools.rbf_kernel(*a)\n"
    )
    code = helper + lesson.variant((KERNEL, "return help_me(A, B, gamma)"))
    result = lost(lesson.check(code))["test_rbf"]
    assert (result["outcome"], line_of(result["location"])) == ("failed", 2)
    assert "calls `sklearn" in result["message"]


@pytest.mark.parametrize("name", ["boosting", "kernel_ridge", "mixture"])
def test_calling_scikit_learns_own_version_is_named_as_the_cause(lesson, name):
    (mistake,) = (each for each in lesson.lab.mistakes if each.name.endswith(f"library_{name}.py"))
    result = lost(lesson.check(mistake.code))[mistake.fails[0]]
    assert "Write this part yourself" in result["message"] and line_of(result["location"])
