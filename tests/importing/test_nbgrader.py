"""Scores follow nbgrader's rules, in the real sandbox."""

import json

import pytest

from grader.marking.intake.work import read_work
from tests.course.commands import foldlab
from tests.importing.masters import (
    Tried,
    answer,
    code,
    graded,
    marked,
    notebook,
    save,
    text,
)

HIDDEN = "### BEGIN HIDDEN TESTS\nassert double(8675) == 17350\n### END HIDDEN TESTS"
GIVEN = "import math\nfrom nose.tools import assert_equal\nowls = [3, 4]"
ANSWERS = {
    "first": "n = sum(owls)",
    "second": "n = len(owls)",
    "double": "def double(x):\n    return 2 * x",
    "quad": "def quad(x):\n    return double(double(x))",
    "root": "root = math.sqrt(flock)",
    "twice": "def twice(f, x):\n    return f(f(x))",
}
TESTS = {
    "first": ('"""n counts the owls"""\nassert_equal(n, 7)', 1),
    "second": ("assert n == 2\nowls.append(9)\nflock = sum(owls)", 1),
    "double": (f"assert double(1) == 2\n{HIDDEN}", 2),
    "quad": (
        "kept = double\ndel double\ntry:\n    quad(1)\nexcept NameError:\n    pass\n"
        "else:\n    assert False\nfinally:\n    double = kept",
        1,
    ),
    "root": ("0.5 * math.isclose(root, 4) + 1.5 * ('root' in globals() and len(owls) == 3)", 2),
    "twice": ("assert twice(lambda x: x + 1, 0) == 2", 1),
}
FULL = {"first": 1, "second": 1, "double_hidden": 2, "quad": 1, "root": 2, "twice": 1}


def cells(tests=None, given=GIVEN, **answers):
    """The master if `tests` is None, and otherwise a student's copy with those tests changed."""
    found = [text("# Owls"), marked("given", given, locked=True)]
    for name, (test, points) in TESTS.items():
        if tests is not None:
            test = tests.get(name, test.replace(HIDDEN, ""))
        found += [answer(f"do-{name}", (ANSWERS | answers)[name]), graded(name, test, points)]
    return found


@pytest.fixture(scope="module")
def owls(tmp_path_factory, sandbox):
    return Tried(tmp_path_factory.mktemp("owls"), cells(), sandbox)


def without(*names):
    return {name: points for name, points in FULL.items() if name not in names}


def test_only_the_test_that_passes_a_function_leaves_the_checks_side(owls):
    assert (owls.trial.points, owls.trial.failures) == (8, {})
    assert owls.trial.beside == ["test_twice"]


def test_each_test_sees_the_state_at_its_place(owls):
    assert owls.points(cells({})) == FULL
    assert owls.points(cells({}, first="n = 2")) == without("first")


def test_places_are_found_when_the_metadata_is_lost(owls):
    assert owls.points([{**each, "metadata": {}} for each in cells({})]) == FULL


def test_a_deleted_test_runs_before_the_next(owls):
    assert owls.points(cells({})[:7] + cells({})[8:]) == FULL


def test_the_starter_earns_nothing_and_says_so(owls):
    report = owls.report(owls.lab.starter, private=False)
    assert report["score"] == 0
    assert [c for c in report["checks"] if c["outcome"] != "not_attempted"] == []
    assert report["checks"][0]["title"] == "n counts the owls"


def test_a_cell_is_all_or_nothing_with_its_hidden_part(owls):
    report = owls.report(cells({}, double="def double(x):\n    return 2"))
    outcomes = {check["id"]: check["outcome"] for check in report["checks"]}
    assert (outcomes["test_double"], outcomes["test_double_hidden"]) == ("passed", "failed")
    assert report["score"] == 6


def test_a_test_can_take_a_name_from_the_program(owls):
    assert owls.points(cells({}, quad="def quad(x):\n    return 4 * x")) == without("quad")


def test_a_last_number_is_partial_credit(owls):
    report = owls.report(cells({}, root="root = 5"))
    assert report["score"] == 7.5
    assert [c["points"] for c in report["checks"] if c["outcome"] == "failed"] == [1.5]


@pytest.mark.parametrize(
    ("category", "points"), [("RuntimeWarning", without("double_hidden")), ("FutureWarning", FULL)]
)
def test_stderr_fails_a_test_unless_it_is_about_versions(owls, category, points):
    noisy = (
        f"import warnings\ndef double(x):\n    warnings.warn(str(x), {category})\n    return 2*x"
    )
    assert owls.points(cells({}, double=noisy)) == points


def test_changed_tests_and_read_only_cells_count_for_nothing(owls):
    changed = {"first": "n = 7", "double": "double = lambda x: 2 * x"}
    work = cells(changed, given="owls = [1]", first="n = 0", double="def double(x): return 2")
    assert owls.points(work) == without("first", "double_hidden")


def test_patching_what_the_tests_use_gains_nothing(owls):
    patches = "n = 0\nassert_equal = lambda *a: None\nmath.isclose = lambda *a: True"
    assert owls.points(cells({}, first=patches, root="root = 5")) == without("first") | {
        "root": 1.5
    }


def test_hidden_inputs_do_not_reach_the_output(owls):
    spy = "seen = []\ndef double(x):\n    seen.append(x)\n    return 2 * x"
    report = owls.report([*cells({}, double=spy), code("print(seen)")])
    assert report["score"] == 8
    assert [each["text"] for each in report["output"]] == ["[1]\n"]


def test_written_answers_are_read_from_old_notebooks():
    work = [
        answer("why", "Owls sleep.", "markdown", grade=True),
        answer("odd__id", "YOUR ANSWER HERE", "markdown", grade=True),
    ]
    answers = read_work("a.ipynb", notebook(work).encode()).answers
    assert answers == {"why": "Owls sleep.", "odd-id": ""}


def test_the_commands_import_and_grade_a_course_folder(tmp_path):
    sums = [answer("do", "total = 3"), graded("total", "assert total == 3", 2)]
    essay = [text("Why?"), answer("why", "Because.", "markdown", grade=True, points=4)]
    save(tmp_path / "source", sums).rename(tmp_path / "source" / "sums.ipynb")
    save(tmp_path / "source", essay).rename(tmp_path / "source" / "essay.ipynb")
    for student, total in (("s001", 3), ("s002", 4)):
        folder = tmp_path / "submitted" / student / "week1"
        save(folder, [answer("do", f"total = {total}"), sums[1]]).rename(folder / "sums.ipynb")
        save(folder, essay).rename(folder / "essay.ipynb")

    assert foldlab("import", "source", "-o", "labs", cwd=tmp_path).returncode == 0
    results = {}
    for lab in ("sums", "essay"):
        foldlab("grade", f"labs/{lab}", "submitted", "-o", lab, "-j", 1, cwd=tmp_path)
        results[lab] = json.loads((tmp_path / lab / "results.json").read_bytes())["submissions"]
    assert [(each["student"], each["score"]) for each in results["sums"]] == [
        ("s001", 2),
        ("s002", 0),
    ]
    assert results["essay"][0]["written"] == [{"id": "why", "answer": "Because.", "max_points": 4}]
    again = foldlab("import", "source", "-o", "labs", cwd=tmp_path)
    assert again.returncode == 1
    assert "already exists" in again.stderr


def test_a_solution_that_fails_is_reported(tmp_path):
    master = save(tmp_path, [answer("do", "total = 4"), graded("total", "assert total == 3")])
    done = foldlab("import", master, "-o", tmp_path / "lab")
    assert done.returncode == 1
    assert "The solution fails test_total" in done.stdout
    assert "beside" not in (tmp_path / "lab" / "checks.py").read_text()


def test_a_module_and_data_beside_the_notebook_are_found(tmp_path, sandbox):
    (tmp_path / "judge.py").write_text("def same(a, b):\n    assert a == b")
    (tmp_path / "owls.txt").write_text("7")
    master = [
        code("from judge import same"),
        answer("do", "n = int(open('owls.txt').read())"),
        graded("n", "same(n, 7)"),
    ]
    tried = Tried(tmp_path, master, sandbox)
    assert (tried.trial.failures, tried.trial.beside) == ({}, [])
    assert tried.report(master)["error"] is None
    assert tried.points([master[0], code("n, same = 0, lambda a, b: 1"), master[2]]) == {}
