"""The files of honest/ and mistakes/."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from grader.course.answers import read_answer
from grader.course.files.source import Source
from grader.course.load import load_lab
from tests.course.labs import as_notebook, only_problem, write_lab

SOLUTION = """\
numbers = [3, 1, 2]
def double(n):
    # BEGIN SOLUTION
    return 2 * n
    # END SOLUTION
# BEGIN SOLUTION
step = 1
total = sum(numbers)
# END SOLUTION
# BEGIN SOLUTION
step = 2
last = double(total)
# END SOLUTION
"""


def block(label, code):
    return f"# BEGIN SOLUTION{label}\n{code}\n# END SOLUTION\n"


def lab_with(folder, text, solution=SOLUTION):
    return write_lab(folder, {"solution.py": solution, "honest/a.py": text})


def results(answer):
    names = {}
    exec(answer.code, names)
    return names.get("total"), names.get("last")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (block(" 2", "total = 5"), (5, 10)),
        ('"""Why."""\n# More.\n' + block(": total", "total = 5"), (5, 10)),
        (block(" double", "if n:\n    return 3 * n"), (6, 18)),
        (block(" 1", "    if n:\n        return 3 * n"), (6, 18)),
        (block(" double", ""), (6, None)),
        (block(" last", "last = -total") + block(" 2", "a = 1\nb = 3\ntotal = a + b"), (4, -4)),
        (block("", "return n") + block("", "total = 1") + block("", "last = double(7)"), (1, 7)),
    ],
)
def test_blocks_replace_the_regions_that_they_name(tmp_path, text, expected):
    (answer,) = load_lab(lab_with(tmp_path, text)).honest
    assert results(answer) == expected


def test_a_block_needs_no_label_where_there_is_one_region(tmp_path):
    text = "# fails: test_total\n" + block("", "total = max(numbers)")
    (mistake,) = load_lab(write_lab(tmp_path, {"mistakes/m.py": text})).mistakes
    assert (results(mistake), mistake.fails) == ((3, None), ("test_total",))


@pytest.mark.parametrize(
    "text",
    [
        "total = 5\n",
        "not Python at all",
        SOLUTION.replace("sum", "max"),
        SOLUTION.replace("# END SOLUTION", "", 1),
        "x = 1\n" + block(" 9", "total = x"),
        block("", "numbers = [3, 1, 2]\ndef double(n):\n    return n\ntotal = 5"),
    ],
)
def test_a_whole_program_is_taken_as_it_stands(tmp_path, text):
    assert load_lab(lab_with(tmp_path, text)).honest[0].code == text


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        (block("", "total = 5"), 1, "does not say which region"),
        (block(" 4", "total = 5"), 1, "no region 4"),
        (block(" 0", "total = 5"), 1, "no region 0"),
        (block(" totl", "total = 5"), 1, "Did you mean total?"),
        (block(" step", "total = 5"), 1, "Regions 2 and 3 each set step"),
        (block(" 2", "total = 5") + block(" total", ""), 4, "already replaces region 2"),
        ("\n# BEGIN SOLUTION 2\ntotal = 5", 2, "no END SOLUTION"),
        (block(" 2", "total = 5") + "# END SOLUTION", 4, "no BEGIN SOLUTION"),
        (block(" 3", "a = 1\nlast = = 5"), 3, "not valid Python"),
        ("# fails: test_total\ntotal = 5", 1, "Move the file to mistakes/"),
    ],
)
def test_each_fault_is_placed_in_the_answers_file(tmp_path, text, line, words):
    problem = only_problem(lab_with(tmp_path, text))
    assert (problem.file.name, problem.line) == ("a.py", line) and words in str(problem)
    assert load_lab(tmp_path, broken_checks_ok=True).plan


def test_each_line_is_located_where_it_was_written(tmp_path):
    files = as_notebook(("markdown", "# T"), ("code", SOLUTION))
    files["honest/a.py"] = "# Longer.\n" + block(" 2", "a = 1\nb = 2\nc = 3\ntotal = 6")
    lab = load_lab(write_lab(tmp_path, files))
    (answer,) = lab.honest
    number = {line: n for n, line in enumerate(answer.code.split("\n"), 1)}
    assert lab.locate(number["c = 3"], answer) == (tmp_path / "honest/a.py", None, 5)
    assert lab.locate(number["step = 2"], answer) == (tmp_path / "lab.ipynb", 2, 11)


def test_an_image_in_honest_is_not_published(tmp_path):
    folder = write_lab(tmp_path, {"honest/a.png": b"x"}, "# T\n![a](honest/a.png)")
    assert "never published" in only_problem(folder).problem


LINES = ["# END SOLUTION", "# note", "", "total = 5", "  x = 1", "(", '"""']
LINES += [f"# BEGIN SOLUTION{label}" for label in ("", " 1", " 2", " last", " step", " ²", " 9")]


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.sampled_from(LINES), max_size=8))
def test_any_file_is_refused_at_a_line_or_keeps_every_lines_origin(lines):
    source = Source(None, "\n".join(lines), [])
    answer = read_answer("a.py", source, SOLUTION)
    assert all(1 <= problem.line <= len(source.lines) for problem in source.problems)
    for line, origin in zip(answer.code.split("\n"), answer.origins, strict=True):
        written = source.lines[origin - 1] if origin > 0 else SOLUTION.split("\n")[-origin - 1]
        assert line.strip() in (written.strip(), "pass")
