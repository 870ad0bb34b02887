import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from grader.course.files.problems import AuthoringError
from grader.course.load import load_lab
from tests.course.labs import SOLUTION, only_problem, problems_of, write_lab


def starter_of(tmp_path, solution):
    return load_lab(write_lab(tmp_path, {"solution.py": solution})).starter


@pytest.mark.parametrize(
    ("solution", "starter"),
    [
        (SOLUTION, "numbers = [3, 1, 2]\ntotal = None\n"),
        ("### BEGIN SOLUTION ###\nx = 1\n#end  solution", "# Your code here\n"),
        (
            "def f():\n# BEGIN SOLUTION\n\treturn 1\n# END SOLUTION\n",
            "def f():\n\t# Your code here\n\tpass\n",
        ),
        (
            "x = f(\n    # BEGIN SOLUTION\n    1,\n    # END SOLUTION\n    2,\n)\n",
            "x = f(\n    # Your code here\n    2,\n)\n",
        ),
        (
            "%matplotlib inline\n# %%\n# BEGIN SOLUTION\n!ls\nx = (7\n%y)\n# END SOLUTION\n",
            "%matplotlib inline\n# %%\n# Your code here\n",
        ),
    ],
)
def test_regions_are_replaced(tmp_path, solution, starter):
    assert starter_of(tmp_path, solution) == starter


@pytest.mark.parametrize(
    "marker",
    [
        "# BEGIN SOLUTON",
        "# BEIGN SOLUTION",
        "# BEGIN_SOLUTION",
        "# BEGINSOLUTION",
        "# BEGIN SOLUTIONS",
        "# BEGIN SOLUTION:",
        "# BEGIN SOLUTION NO PROMPT",
        "# begin solution for the second task here",
        "# START SOLUTION",
        "# SOLUTION BEGINS",
        "# Start of the solution",
        "# BEGIN ANSWER",
        "# --- end solution ---",
        "# BEGIN\u200b SOLUTION",
        "x = 1  # BEGIN SOLUTION",
        "x = 42  # SOLUTION",
        "'BEGIN SOLUTION'",
        "# STARTER x = None",
    ],
)
def test_a_misspelt_marker_is_an_error_even_beside_good_ones(tmp_path, marker):
    folder = write_lab(tmp_path, {"solution.py": f"{SOLUTION}{marker}\nanswer = 42\n"})
    assert only_problem(folder).line == 7


@pytest.mark.parametrize(
    "comment",
    [
        "# The solution is unique.",
        "# Start with a small grid",
        "# Print your answer",
        "# Write your answer at the end",
        "# Compare the closed-form solution and the iterative one",
        "# solution and error",
        "# Starter code",
        "# Resolution of the grid",
    ],
)
def test_ordinary_comments_are_kept(tmp_path, comment):
    assert comment in starter_of(tmp_path, f"{comment}\n{SOLUTION}")


@pytest.mark.parametrize(
    ("solution", "line", "words"),
    [
        ("x = 1\n# END SOLUTION\n", 2, "no BEGIN"),
        ("x = 1\n# BEGIN SOLUTION\ny = 2\n", 2, "no END"),
        ("# BEGIN SOLUTION\n# BEGIN SOLUTION\nx = 1\n# END SOLUTION\n", 1, "no END"),
        ("x = 1\n", None, "all of it would be published"),
        ("# BEGIN SOLUTION\n# STARTER: x = 0\nx = 1\n# END SOLUTION\n", 2, "inside"),
        (
            "x = 1\n# BEGIN SOLUTION\nif x:\n# END SOLUTION\n    y = 1\n",
            None,
            "starter is not valid",
        ),
        ("# BEGIN SOLUTION\nx = = 1\n# END SOLUTION\n", 2, "not valid Python"),
    ],
)
def test_faults_have_a_place(tmp_path, solution, line, words):
    problem = only_problem(write_lab(tmp_path, {"solution.py": solution}))
    assert (problem.file.name, problem.line) == ("solution.py", line)
    assert words in problem.problem


def test_a_marker_in_the_lesson_is_refused(tmp_path):
    lesson = "# Sums\n\n=== BEGIN SOLUTION ===\nsix\n=== END SOLUTION ===\n"
    assert [problem.line for problem in problems_of(write_lab(tmp_path, lesson=lesson))] == [3, 5]


PIECES = ["given = 1", "", "# note", "# STARTER: x = None", "# BEGIN SOLUTION", "# END SOLUTION"]


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.lists(st.sampled_from([*PIECES, "region"]), max_size=6), st.integers(0, 12))
def test_one_slip_in_a_marker_never_publishes_the_answer(tmp_path_factory, pieces, slip):
    marker = "BEGIN SOLUTION"
    region = "# {}\nhidden = 1\n# END SOLUTION"
    lines = [region.format(marker) if piece == "region" else piece for piece in pieces]
    lines.append(
        region.format(marker[:slip] + marker[slip + 1 :]) if slip else region.format(marker)
    )
    try:
        shown = starter_of(tmp_path_factory.mktemp("lab"), "\n".join(lines))
    except AuthoringError as error:
        shown = " ".join(problem.problem + problem.fix for problem in error.problems)
    assert "hidden" not in shown
