"""What an import publishes, keeps back and refuses."""

import base64
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from grader.course.files.problems import AuthoringError
from grader.course.importers.lab import import_notebook
from grader.errors import UserError
from tests.importing.masters import (
    answer,
    cell,
    code,
    graded,
    lab_of,
    marked,
    published,
    question,
    save,
    text,
)

TEST = graded("t", "assert n")
SOLVED = answer("a", "n = 1")
REGION = "### BEGIN SOLUTION\nn = 'SECRET'\n### END SOLUTION"


def otter(source, tests=()):
    return question("name: q1", [code(source)], tests)


@pytest.mark.parametrize(
    "cells",
    [
        [answer("a", "n = 'SECRET'"), TEST],
        [answer("a", f"m = 1\n{REGION}\n{REGION}".replace("\n", "\r\n")), TEST],
        [answer("a", "SECRET", "markdown", grade=True, points=1)],
        [SOLVED, graded("t", "# BEGIN HIDDEN TESTS\n'''SECRET'''\n# END HIDDEN TESTS")],
        [
            marked(
                "a",
                "Go.\nBEGIN MARK SCHEME\nSECRET\nEND MARK SCHEME",
                "markdown",
                task=True,
                points=1,
            )
        ],
        [{**code("n"), "outputs": [{"text": "SECRET"}]}, SOLVED, text("<!-- SECRET -->")],
        otter("n = 'SECRET' # SOLUTION"),
        otter("print(end='SECRET') #SOLUTION"),
        otter("n = 'SECRET'"),
        otter("m = 1 # SOLUTION\nn = 'SECRET' # SOLUTION (or so)"),
        otter("for n in 'SECRET': # SOLUTION\n    pass"),
        otter("n = 1 # SOLUTION\nm = 'SECRET' # SEED\n# BEGIN IGNORE\nSECRET\n# END IGNORE"),
        otter("n = 1 # SOLUTION", [code("# hidden test\nn", "'SECRET'")]),
        [code("n = 'SECRET' # SOLUTION"), code("# Ignore me\nSECRET"), *otter("m = 1 # SOLUTION")],
        question("name: q1\nmanual: true", [text("SECRET")]),
    ],
)
def test_secrets_stay_unpublished(tmp_path, cells):
    lab, _ = lab_of(tmp_path, cells)
    assert "SECRET" not in published(lab)


@pytest.mark.parametrize(
    ("cells", "problem"),
    [
        ([answer("a", "### BEGIN SOLUTION\nn = 1")], "never closed"),
        ([answer("a", "n = 1\n### END SOLUTION")], "never began"),
        ([answer("a", f"{REGION}\n### begin solutoin\nm = 1")], "looks like a marker"),
        ([SOLVED, code(REGION)], "does not allow"),
        ([SOLVED, graded("t", "### begin hidden tests\nassert n")], "looks like a marker"),
        ([SOLVED, TEST, TEST], "used twice"),
        ([SOLVED, graded("t", "n", points="")], "no points"),
        ([SOLVED, graded("t", "### AUTOTEST n")], "AUTOTEST"),
        ([marked("t", "n", grade=True, points=1, schema_version=9)], "unknown version"),
        (otter("# BEGIN SOLUTION\nn = 1"), "has no END"),
        (otter("# SOLUTION\nn = 1"), "only its own line"),
        (otter("m = 1 # SOLUTION\nn = 1 # Solution"), "looks like a marker"),
        (otter("n = 1 # SOLUTION")[:-1], "never ends"),
        (otter("n = 1 # SOLUTION", [code("n == 1")]), "no saved output"),
        (otter("n = 1 # SOLUTION", [code("m = 1\n# HIDDEN\nn", "1")]), "out of place"),
        ([*otter("n = 1 # SOLUTION"), cell("raw", "# BEGIN SOLUTON")], "edge of a block"),
        ([*otter("n = 1 # SOLUTION"), code("# BEGIN TESTS")], "edge of a block"),
        (question("name: q1\npoints: many", [code("n = 1")]), "bad value"),
        ([text("```\nBEGIN QUESTION\nname: q1\n```")], "before version 4"),
    ],
)
def test_doubtful_masters_are_refused(tmp_path, cells, problem):
    with pytest.raises(AuthoringError, match=problem):
        import_notebook(save(tmp_path, cells))


def test_other_files_are_refused(tmp_path):
    with pytest.raises(UserError, match="neither"):
        import_notebook(save(tmp_path, [code("n = 1")]))
    (tmp_path / "a.ipynb").write_text("%PDF")
    with pytest.raises(UserError, match="not a notebook"):
        import_notebook(tmp_path / "a.ipynb")


def test_a_courses_own_markers_are_used(tmp_path):
    (tmp_path / "nbgrader_config.py").write_text(
        "c.ClearHiddenTests.begin_test_delimeter = 'AB HIER'\n"
        "c.ClearHiddenTests.end_test_delimeter = 'BIS HIER'\n"
    )
    test = graded("t", "assert n\n# AB HIER\nassert n != 'SECRET'\n# BIS HIER")
    lab, _ = lab_of(tmp_path / "source" / "week1", [SOLVED, test])
    assert "SECRET" not in published(lab)
    assert [(check.level, check.points) for check in lab.plan] == [("visible", 0), ("private", 1)]


def test_otters_prompts_become_the_starter(tmp_path):
    source = (
        "def f(x):\n    y, z = x, 2 # SOLUTION\n    return y # SOLUTION\n"
        "# BEGIN SOLUTION NO PROMPT\nn = 1\n# END SOLUTION\n"
        '""" # BEGIN PROMPT\nn = f(...)\n""" # END PROMPT'
    )
    lab, _ = lab_of(tmp_path, otter(source))
    assert lab.starter == "# Step 1\ndef f(x):\n    y, z = ...\n    ...\nn = f(...)\n"


def test_only_the_files_that_learners_need_are_published(tmp_path):
    for name in ("owls.csv", "key.csv", "notes.txt", "helper.py", "model.py"):
        (tmp_path / name).write_text("n = 1")
    cells = [
        code("import helper\nopen('../owls.csv')"),
        answer("a", "n = open('owls.csv')\nopen('model.py')"),
        graded("t", "# BEGIN HIDDEN TESTS\nopen('key.csv')\n# END HIDDEN TESTS"),
    ]
    lab, _ = lab_of(tmp_path, cells)
    assert list(lab.data) == ["data/helper.py", "data/owls.csv"]
    assert list(lab.private_files) == ["private/key.csv"]
    assert not lab.environment.imports


def test_prose_is_carried_over_and_losses_are_listed(tmp_path):
    pasted = {"a.png": {"image/png": base64.b64encode(b"pasted").decode()}}
    (tmp_path / "owl one.png").write_bytes(b"file")
    cells = [
        text("# Owls\n\nQuiz\n----\n<center><img src='owl one.png' width=3></center>"),
        text("## Quiz\n$ x^2 $ `<div>`\n\\begin{equation}\na\n\\end{equation}"),
        text(
            "![a](attachment:a.png) ![b](https://example.org/b.png) ![c](c.png)", attachments=pasted
        ),
        text("```\nnever closed"),
        text("## Why?"),
        answer("why", "Because.", "markdown", grade=True, points=2.5),
    ]
    lab, notes = lab_of(tmp_path, cells)
    html = "".join(block.html for section in lab.lesson.sections for block in section.blocks)
    assert (lab.title, lab.lesson.quiz) == ("Owls", None)
    assert [section.title for section in lab.lesson.sections] == ["Quiz", "Quiz", "Why?"]
    assert sorted(lab.lesson.images.values()) == [b"file", b"pasted"]
    assert (html.count("<math"), html.count("&lt;")) == (2, 1)
    assert [(each.id, each.points) for each in lab.lesson.written] == [("why", 2.5)]
    assert "Because." in (lab.folder / "model-answers.md").read_text()
    assert ["now a link" in notes[0], "left out" in notes[1]] == [True, True]


_LINES = st.sampled_from(
    [
        *(f"# {e} {k}" for e in ("BEGIN", "END") for k in ("SOLUTION", "IGNORE", "PROMPT")),
        *("# BEGIN SOLUTION NO PROMPT", "a = 1", "if a:", "    b = 2", "'''", ""),
        *("n = 'SECRET' # SOLUTION", "    f('SECRET') # SOLUTION NO PROMPT"),
        "# BEGIN SOLUTION\nn = 'SECRET'\n# END SOLUTION",
    ]
)


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.lists(_LINES, max_size=6), st.booleans())
def test_any_markers_are_refused_or_keep_the_secret(tmp_path_factory, lines, for_otter):
    source = "\n".join(lines)
    with suppress(UserError):
        cells = otter(source) if for_otter else [answer("a", source)]
        lab, _ = lab_of(tmp_path_factory.mktemp("any"), cells)
        assert "SECRET" not in published(lab)
