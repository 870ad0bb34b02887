"""The one notebook reader and writer, and that its three callers agree."""

import contextlib
import json

import nbformat
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from grader.course.importers.source_notebook import open_source_notebook
from grader.course.load import load_lab
from grader.course.notebooks.ipynb import Cell, NotANotebook, read_notebook, write_notebook
from grader.errors import UserError
from grader.marking.intake.work import read_work
from tests.course.labs import SOLUTION, only_problem, write_lab

SEEDED = settings(derandomize=True, deadline=None, max_examples=100)


def as_lab(folder, content):
    return write_lab(folder, {"lab.ipynb": content, "lab.md": None, "solution.py": None})


@pytest.mark.parametrize("version", [2, 3, 4])
def test_every_caller_reads_every_version(tmp_path, version):
    cells = [Cell("markdown", "# Sums"), Cell("markdown", "## Adding"), Cell("code", SOLUTION)]
    written = nbformat.reads(write_notebook(cells, {}).decode(), 4)
    content = nbformat.writes(written, version)
    lab = load_lab(as_lab(tmp_path, content))
    assert (lab.title, lab.lesson.sections[0].title) == ("Sums", "Adding")
    imported = open_source_notebook(tmp_path / "lab.ipynb").cells[-1].text
    handed_in = read_work("lab.ipynb", content.encode()).code
    assert lab.solution.strip() == imported.strip() == handed_in.strip() == SOLUTION.strip()


@pytest.mark.parametrize(
    "damage",
    [
        {"metadata": {"tags": "solution"}},
        {"metadata": {"nbgrader": ["solution"]}},
        {"metadata": None},
        {"source": ["secret = 1", None]},
    ],
)
def test_a_damaged_cell_is_graded_but_never_published(tmp_path, damage):
    content = json.dumps({"cells": [{"cell_type": "code", "source": "secret = 1", **damage}]})
    assert read_work("lab.ipynb", content.encode()).code.strip() == "secret = 1"
    assert "not a notebook" in only_problem(as_lab(tmp_path, content)).problem
    with pytest.raises(UserError, match="not a notebook"):
        open_source_notebook(tmp_path / "lab.ipynb")


TEXT = st.text(st.characters(codec="utf-8", exclude_characters="\r"))


@SEEDED
@given(st.lists(st.tuples(st.sampled_from(["code", "markdown", "raw"]), TEXT), max_size=4), TEXT)
def test_what_is_written_is_valid_and_reads_back(cells, word):
    content = write_notebook([Cell(*cell) for cell in cells], {"foldlab": {"lab": word}})
    nbformat.validate(json.loads(content))
    notebook = read_notebook(content, strict=True)
    assert [(cell.cell_type, cell.text) for cell in notebook.cells] == cells
    assert notebook.metadata == {"foldlab": {"lab": word}}


JSON = st.recursive(
    st.none() | st.integers() | st.sampled_from(["code", "heading", "\ud800", "a\n"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.just("tags"), inner),
    max_leaves=4,
)
FIELDS = "cell_type source input level metadata attachments outputs"
CELLS = st.lists(st.dictionaries(st.sampled_from(FIELDS.split()), JSON) | JSON, max_size=3)


@SEEDED
@given(CELLS, JSON, st.booleans())
def test_anything_is_read_as_text_or_refused(cells, other, strict):
    for document in ({"cells": cells}, {"worksheets": [{"cells": cells}, other]}, other):
        with contextlib.suppress(NotANotebook):
            for cell in read_notebook(json.dumps(document), strict=strict).cells:
                texts = [cell.text, *cell.tags, *cell.attachment("tags").values()]
                assert [text.encode().decode() for text in texts] == texts
