"""`foldlab verify` and the build's gate, in real Pyodide."""

import pytest

from grader.course.files.problems import AuthoringError
from grader.course.load import load_lab
from grader.course.scaffold import new_course
from grader.publish.verify import verify
from grader.publish.verify_solution import build_course, solution_problems
from tests.course.labs import CHECKS, SOLUTION, as_notebook, write_lab


def findings(folder, sandbox, draws=1, most_mutants=0):
    return list(verify(load_lab(folder), sandbox, draws=draws, most_mutants=most_mutants))


def problems(folder, sandbox, **options):
    return [each for finding in findings(folder, sandbox, **options) for each in finding.problems]


def test_a_new_course_has_nothing_to_report(tmp_path, sandbox):
    found = findings(new_course(tmp_path), sandbox, most_mutants=30)
    assert [(finding.problems, finding.notes) for finding in found] == [([], [])] * 7
    assert "the starter earns 0 of 5" in [finding.claim for finding in found]


def test_a_starter_with_full_marks_and_an_uncaught_mistake(tmp_path, sandbox):
    files = {
        "solution.py": SOLUTION.replace("total = None", "total = 6"),
        "mistakes/typed.py": "# fails: test_total\nnumbers = [1]\ntotal = 6",
        "mistakes/wrong.py": "# fails: test_total\nnumbers = [1]\ntotal = 5",
    }
    starter, mistake = problems(write_lab(tmp_path, files), sandbox)
    assert starter.problem == "The starter earns full marks."
    assert mistake.file.name == "typed.py" and "its outcome is passed" in mistake.problem


@pytest.mark.parametrize(("accepted", "lines"), [("'a'", [3]), ("'ab'", [])])
def test_an_answer_that_rests_on_a_tie(tmp_path, sandbox, accepted, lines):
    files = {
        "solution.py": "\n# BEGIN SOLUTION\nk = max(['a', 'b'], key=len)\n# END SOLUTION",
        "checks.py": f"def test_best(student):\n    assert student.k in {accepted}",
    }
    assert [each.line for each in problems(write_lab(tmp_path, files), sandbox)] == lines


def test_a_solution_that_fails_on_some_draws(tmp_path, sandbox):
    checks = f"{CHECKS}\ndef test_luck(grading):\n    assert grading.draw != 'verify-1'\n"
    (problem,) = problems(write_lab(tmp_path, {"checks.py": checks}), sandbox, draws=2)
    assert "test_luck" in problem.problem and "1 of 3 draws" in problem.problem


def test_results_that_differ_between_runs(tmp_path, sandbox):
    solution = f"import time\nprint(time.time())\n{SOLUTION}"
    found = findings(write_lab(tmp_path, {"solution.py": solution}), sandbox)
    assert [note.problem for each in found for note in each.notes] == [
        "Two runs printed different things."
    ]


def test_mutants_that_keep_full_marks_and_broken_examples_are_listed(tmp_path, sandbox):
    solution = SOLUTION.replace("total = secret_total", "total = secret_total + 0\nunchecked = 7")
    folder = write_lab(tmp_path, {"solution.py": solution}, "# T\n## A\n```python run\n1/0\n```")
    *_, examples, mutants = findings(folder, sandbox, most_mutants=30)
    assert "ZeroDivisionError" in examples.notes[0].detail
    assert mutants.claim == "1 of 3 mutants lose marks"
    assert [(note.line, note.detail.split("\n")[1]) for note in mutants.notes] == [
        (4, "+ secret_total - 0"),
        (5, "+ 8"),
    ]


@pytest.mark.parametrize(
    ("files", "place", "words"),
    [
        ({"checks.py": CHECKS.replace("6", "7")}, "checks.py:1", "does not pass test_total"),
        ({"private/p.py": "\ndef test_p(): assert 0"}, "p.py:2", "does not pass test_p"),
        ({"checks.py": f"1/0\n{CHECKS}"}, "checks.py", "ZeroDivisionError"),
        ({"solution.py": SOLUTION.replace("sum(", "summ(")}, "solution.py:3", "NameError"),
        ({"solution.py": f"{SOLUTION}import torch"}, "solution.py:7", "no package named torch"),
        ({"lab.md": "---\npackages: [torch]\n---\n# T"}, "lab.md:2", "no package named torch"),
        (
            as_notebook(("markdown", "# T"), ("code", "x = 1"), ("code", f"\n1/0\n{SOLUTION}")),
            "lab.ipynb:cell 3:2",
            "ZeroDivisionError",
        ),
    ],
)
def test_why_a_solution_fails(tmp_path, sandbox, files, place, words):
    (problem,) = solution_problems(load_lab(write_lab(tmp_path, files)), sandbox)
    assert place in problem.place and words in str(problem)
    assert "summ" not in problem.problem + problem.fix


def test_a_failing_solution_leaves_the_site_as_it_was(tmp_path, sandbox):
    course, site = tmp_path / "labs", tmp_path / "site"
    write_lab(course / "sums")
    build_course(course, site, sandbox)
    page = (site / "sums" / "index.html").read_bytes()
    write_lab(course / "sums", {"checks.py": CHECKS.replace("6", "7")}, "# Changed")
    with pytest.raises(AuthoringError, match="does not pass"):
        build_course(course, site, sandbox)
    assert (site / "sums" / "index.html").read_bytes() == page
