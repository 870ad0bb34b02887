import math
import re

import pytest

from grader.core.protocol.program import line_of
from tests.labs.lessons import lesson_of, lost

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
