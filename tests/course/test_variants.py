"""The rewrites and planted leaks that `verify` derives, as text and run by this Python."""

import pytest

from grader.course.load import load_lab
from grader.course.variants.editing import Solution
from grader.course.variants.leaks import planted_leaks
from grader.course.variants.requirements import read_requirements
from grader.course.variants.rewrites import rewrites
from tests.course.labs import write_lab

CHECKS = """\
from grader.core.method import Csv, Method
M = Method(Csv("data/rows.csv", target="label", split="starter"))
def test_a():
    M.no_leak()
    M.test_score("result")
"""
SPLIT = "a, b, ya, yb = train_test_split(X, y)\n"


def derived(folder, given, region, checks=CHECKS, after=""):
    text = f"{given}# BEGIN SOLUTION\n{region}\n# END SOLUTION\n{after}"
    lab = load_lab(write_lab(folder, {"solution.py": text, "checks.py": checks}))
    return Solution(lab.solution), read_requirements(lab)


def leaks(*arguments, **options):
    found = planted_leaks(*derived(*arguments, **options), lambda name: 0.5)
    return {leak.change: leak for leak in found}


def result_of(code):
    names = {}
    exec(code, names)
    return names["result"]


@pytest.mark.parametrize(
    ("given", "region", "after"),
    [
        ("rows = [1, 2]\n", "rows = rows + [3]\nn = len(rows)\nresult = sum(rows) / n", ""),
        ("def f():\n    return k\nk = 1\n", "k = 2\nresult = f()", ""),
        ("", "größe = 2; text = f'{größe}'\nresult = [größe for i in range(2)][0] + len(text)", ""),
        ("", "import os.path, math as m\nk = 3", "result = m.floor(k) + len(os.sep)"),
        ("", "k = 3\nresult = eval('k') + dict(k=1)['k']", ""),
        ("", 'text = """a\nb"""\nresult = len(text)', ""),
        ("def f(n):\n    return n\n", "n = 4\nresult = f(\n    n\n)", ""),
    ],
)
def test_a_rewrite_computes_the_same(tmp_path, given, region, after):
    solution, wanted = derived(tmp_path, given, region, after=after)
    variants = list(rewrites(solution, wanted))
    assert len(variants) >= 2
    for variant in variants:
        assert variant.code != solution.text
        assert result_of(variant.code) == result_of(solution.text), variant.code


def test_only_names_of_the_solutions_own_are_renamed(tmp_path):
    found = rewrites(*derived(tmp_path, "given = 1\n", "own = given\nresult = own"))
    (code,) = (variant.code for variant in found if "renames" in variant.change)
    assert "renamed_1 = given\nresult = renamed_1" in code


@pytest.mark.parametrize(
    ("given", "region", "fit"),
    [
        (SPLIT, "m.fit(a, ya)", "m.fit(together(a, b), together(ya, yb))"),
        (SPLIT, "p, q = a[c], b[c]\nm.fit(p, ya)", "m.fit(together(p, q), together(ya, yb))"),
        ("train, test = d[:9], d[9:]\n", "m.fit(train.x, train.y)", "together(train.y, test.y))"),
    ],
)
def test_the_test_rows_are_found_whatever_their_names(tmp_path, given, region, fit):
    leak = leaks(tmp_path, given, region)["fits on the training and test rows together"]
    assert fit in leak.code and (leak.requirement, leak.is_required) == ("no_leak()", True)


def test_no_rows_are_leaked_where_none_are_sealed(tmp_path):
    checks = CHECKS.replace(', split="starter"', "")
    found = leaks(tmp_path, SPLIT, "m.fit(a, ya)\nresult = m.score(b, yb)", checks)
    assert list(found) == ["types in `result`", "multiplies `result` by 0.8"]


def test_there_is_one_rival_more_than_the_checks_allow(tmp_path):
    found = leaks(tmp_path, SPLIT, "m.fit(a, ya)", f"{CHECKS}    M.one_look(models=3)\n")
    assert "in range(3)" in found["compares another model on the test rows"].code


def test_a_lab_with_no_method_has_no_requirements(tmp_path):
    assert read_requirements(load_lab(write_lab(tmp_path))) is None
