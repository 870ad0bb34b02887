"""Scores follow Otter's rules, in the real sandbox."""

import json
import random

import pytest

from grader.core.ported.results import compare_output
from grader.core.verdicts import Fail
from grader.marking.intake.work import read_work
from tests.course.commands import foldlab
from tests.importing.masters import Tried, cell, code, lab_of, notebook, question, text
from tests.marking.samples import zipped

ROLL = random.Random(7).randrange(1000)
ADVISED = '""" # BEGIN TEST CONFIG\npoints: 2\nfailure_message: Count again.\n""" # END TEST CONFIG'
MASTER = [
    cell("raw", "# ASSIGNMENT CONFIG\ngenerate:\n  seed: 7"),
    code("import random"),
    *question(
        "name: q1\npoints: 4",
        [code("n = 3 + 4 # SOLUTION")],
        [code("n > 0", "True"), code(f"{ADVISED}\nn", "7"), code("# HIDDEN\nn = n % 2\nn", "1")],
    ),
    *question(
        "name: q2\npoints: 3\nall_or_nothing: true",
        [code("def greet(name):\n    print('Hello', name) # SOLUTION\nn = n + 1")],
        [
            cell("code", "greet('A')", outputs=[{"name": "stdout", "text": ["Hello A\n"]}]),
            code("# HIDDEN\nassert n == 8"),
        ],
    ),
    *question(
        "name: q3",
        [code("roll = random.randrange(1000) # SOLUTION")],
        [code("# HIDDEN\nroll", str(ROLL))],
    ),
    *question("name: why\nmanual: true\npoints: 2", [text("Owls are nocturnal.")], prompt="Why?"),
]
FULL = {"q1_1": 1, "q1_2": 2, "q1_3": 1, "q2": 3, "q3_1": 1}


def work(n="3 + 4", greeting="Hello"):
    return [
        code("import otter\ngrader = otter.Notebook('owls.ipynb')\nimport random"),
        code(f"n = {n}"),
        code('grader.check("q1")'),
        code(f"def greet(name):\n    print('{greeting}', name)\nn = 8\nrandom.random()"),
        code("grader.check('q2')"),
        code("roll = random.randrange(1000)"),
        text("<!-- BEGIN QUESTION -->\n\nWhy?"),
        text("They sleep by day."),
        text("<!-- END QUESTION -->\n\nGoodbye."),
        code("grader.check_all()\ngrader.export(pdf=False, run_tests=True)"),
    ]


@pytest.fixture(scope="module")
def owls(tmp_path_factory, sandbox):
    return Tried(tmp_path_factory.mktemp("owls"), MASTER, sandbox)


def test_the_solution_and_a_students_copy_earn_everything(owls):
    assert (owls.trial.points, owls.trial.failures, owls.trial.beside) == (8, {}, [])
    assert owls.points(work()) == FULL
    assert owls.report(work())["error"] is None


def test_cases_earn_their_own_points_and_give_their_advice(owls):
    report = owls.report(work(n="5"))
    assert report["score"] == 6
    assert report["checks"][1]["message"] == "Count again."
    assert report["checks"][1]["values"] == "n\nExpected: 7\nGot: 5"


def test_all_or_nothing(owls):
    assert owls.report(work(greeting="Hi"))["score"] == 5


def test_a_question_with_no_check_cell_runs_at_the_end(owls):
    cells = work()
    del cells[2]
    assert owls.points(cells) == {"q1_1": 1, "q2": 3, "q3_1": 1}
    cells[1]["metadata"] = {"otter": {"tests": ["q1"]}}
    assert owls.points(cells) == FULL


def test_the_starter_is_not_attempted(owls):
    report = owls.report(owls.lab.starter)
    assert "n = ...\n" in owls.lab.starter
    assert (report["score"], report["checks"][0]["outcome"]) == (0, "not_attempted")


def test_an_exported_zip_is_graded_with_its_written_answer(owls, tmp_path):
    files = {"owls.ipynb": notebook(work(n="5")), "__zip_filename__": "x", ".OTTER_LOG": "x"}
    (tmp_path / "s001.zip").write_bytes(zipped(files))
    foldlab("grade", owls.lab.folder, tmp_path / "s001.zip", "-o", tmp_path / "out", "-j", 1)
    [result] = json.loads((tmp_path / "out" / "results.json").read_bytes())["submissions"]
    assert (result["student"], result["score"]) == ("s001", 6)
    assert result["written"] == [
        {"id": "question-1", "answer": "Why?\n\nThey sleep by day.", "max_points": 2}
    ]


def test_ignored_cells_do_not_run():
    cells = [code("a = 1"), {**code("a = 2"), "metadata": {"otter": {"ignore": True}}}]
    assert read_work("a.ipynb", notebook(cells).encode()).code == "a = 1"


def test_function_tests_take_their_arguments_by_name(tmp_path, sandbox):
    tests = [
        code("def test_n(n, unused):\n    assert n == 7\n\ntest_n(n, None)"),
        code("# HIDDEN\ndef test_all(env):\n    assert 'm' in env"),
    ]
    master = [
        text("```otter\n# ASSIGNMENT CONFIG\ntests: {ok_format: false}\n```"),
        *question("name: q1", [code("n, m = 7, 0 # SOLUTION")], tests),
    ]
    tried = Tried(tmp_path, master, sandbox)
    assert (tried.trial.failures, tried.trial.beside) == ({}, [])
    assert tried.points("n = 7") == {"q1_1": 0.5}
    assert tried.points("n = m = 1") == {"q1_2": 0.5}


@pytest.mark.parametrize(
    ("settings", "first", "points"),
    [
        ("", "", [0.5, 0.5]),
        ("", ADVISED, [2, 0]),
        ("points: 5", ADVISED, [2, 3]),
        ("points: [1, 4]", "", [1, 4]),
        ("points: {each: 3}", "", [3, 3]),
    ],
)
def test_points_are_shared_out(tmp_path, settings, first, points):
    tests = [code(f"{first}\nn", "1"), code("n", "1")]
    lab, _ = lab_of(tmp_path, question(f"name: q\n{settings}", [code("n = 1 # SOLUTION")], tests))
    assert [check.points for check in lab.plan] == points


def test_outputs_may_differ_only_by_numpys_version():
    compare_output("", "(np.True_, np.float64(0.5))", "(True, 0.5)")
    compare_output("", "array([1, 2], dtype=int64)", "array([1, 2])")
    with pytest.raises(Fail):
        compare_output("", "np.float64(7.0)", "7")
