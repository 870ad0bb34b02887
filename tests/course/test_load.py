import base64
import unicodedata
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from grader.course.files.problems import AuthoringError
from grader.course.load import load_course, load_lab
from grader.errors import UserError
from tests.course.labs import (
    CHECKS,
    SOLUTION,
    as_notebook,
    only_problem,
    problems_of,
    write_lab,
)
from tests.course.test_lesson import FULL


def test_all_problems_come_at_once(tmp_path):
    write_lab(
        tmp_path / "a", {"checks.py": "def test_x(:"}, "---\nminuts: 5\nlevel: easy\n---\n# A"
    )
    write_lab(tmp_path / "b", {"solution.py": "x = 1", "mistakes/m.py": "x = 2"}, "No title")
    (tmp_path / "course.md").write_text("---\nlabs: [c]\n---\n# C")
    places = [
        (problem.file.relative_to(tmp_path).as_posix(), problem.line)
        for problem in problems_of(tmp_path, load_course)
    ]
    assert places == [
        ("a/checks.py", 1),
        ("a/lab.md", 2),
        ("a/lab.md", 3),
        ("b/lab.md", 1),
        ("b/mistakes/m.py", 1),
        ("b/solution.py", None),
        ("course.md", 2),
    ]


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({"lab.md": "---\nminuts: 5\n---\n# T"}, "Did you mean minutes?"),
        ({"lab.md": "---\nminutes: 5\nminutes: 6\n---\n# T"}, "set twice"),
        ({"lab.md": "---\npackages: pandas\n---\n# T"}, "packages: [pandas, matplotlib]"),
        ({"lab.md": "---\ntitle: a: b\n---\n# T"}, "not valid YAML"),
        ({"lab.md": "---\nseconds: nan\n---\n# T"}, "seconds has a bad value"),
        ({"lab.md": "---\nformat: 2\n---\n# T"}, "format has a bad value"),
        ({"lab.md": "---\npass_mark: 2\n---\n" + FULL}, "above the number"),
        ({"lab.md": "---\nwheels: [tabulate]\n---\n# T"}, "not pinned"),
        ({"lab.md": "# Größe".encode("cp1252")}, "not UTF-8"),
        ({"lab.md": "# T".encode("utf-16-le")}, "not UTF-8"),
        ({"lab.md": "x" * 1_000_001}, "larger than 1 MB"),
        ({"lab.md": ""}, "no lesson"),
        ({"lab.md": None}, "missing"),
        ({"checks.py": None}, "missing"),
        ({"checks.py": "x = 1"}, "no checks"),
        ({"lab.hindi.md": "# T"}, "not a language code"),
        ({"mistakes/m.py": "# fails: test_totl"}, "Did you mean test_total?"),
        ({"lab.ipynb": "{", "lab.md": None, "solution.py": None}, "not a notebook"),
    ],
)
def test_each_fault_is_named(tmp_path, files, words):
    assert words in str(only_problem(write_lab(tmp_path, files)))


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(st.sampled_from([*"\n:-[]{}&*?'\t !,", ": ", "a", "minutes", "\x07"]), max_size=9))
def test_any_front_matter_loads_or_is_an_authoring_error(tmp_path_factory, pieces):
    folder = write_lab(tmp_path_factory.mktemp("lab"), lesson=f"---\n{''.join(pieces)}\n---\n# T")
    try:
        assert load_lab(folder).title == "T"
    except AuthoringError as error:
        assert all(problem.file.name == "lab.md" for problem in error.problems)


def test_settings_mean_what_they_say(tmp_path):
    lab = load_lab(write_lab(tmp_path, lesson="---\ntitle: 1984\nlanguage: no\nlevel:\n---\n"))
    assert (lab.title, lab.language, lab.level) == ("1984", "no", None)


def test_a_lab_saved_on_windows_is_the_same(tmp_path):
    files = {
        "lab.md": "---\nminutes: 5\n---\n" + FULL,
        "lab.de.md": FULL,
        "solution.py": SOLUTION,
        "checks.py": CHECKS,
        "mistakes/m.py": "# fails: test_total\ntotal = 5\n",
    }
    saved = {name: "\ufeff" + text.replace("\n", "\r\n") for name, text in files.items()}
    litter = {"data/Thumbs.db": b"x", "data/.DS_Store": b"x", "mistakes/m.py~": "x"}
    clean = load_lab(write_lab(tmp_path / "sums", files))
    windows = load_lab(write_lab(tmp_path / "मेरा course [1]" / "sums", saved | litter))
    assert replace(windows, folder=clean.folder) == clean


def test_a_name_is_the_same_from_macos(tmp_path):
    folder = write_lab(tmp_path / unicodedata.normalize("NFD", "Übung 1"))
    assert load_lab(folder).slug == "Übung 1"


def test_the_environment_follows_the_imports(tmp_path):
    optional = "try:\n    import torch\nexcept ImportError:\n    pass\n"
    files = {
        "solution.py": f"import os, sklearn.svm\n{optional}{SOLUTION}# STARTER: import seaborn\n",
        "checks.py": f"import pytest, grader.core\nfrom numpy import sum\n{CHECKS}",
    }
    lab = load_lab(write_lab(tmp_path, files, "---\npackages: [pandas]\n---\n# T"))
    assert lab.environment.imports == {"sklearn", "numpy"}
    assert lab.environment.packages == {"pandas", "seaborn"}


def test_a_request_holds_private_files_only_if_asked(tmp_path):
    files = {"data/a/b.csv": "1", "private/key.csv": "2", "private/more.py": "def test_more(): 0"}
    lab = load_lab(write_lab(tmp_path, files))
    public, private = lab.check_request(""), lab.check_request("", private=True)
    assert public["files"] == private["files"] == {"data/a/b.csv": "MQ=="}
    assert "private/" not in repr(public)
    assert private["check_files"] == {"private/key.csv": "Mg=="}
    assert [file["name"] for file in private["checks"]] == ["checks.py", "private/more.py"]


def test_data_cannot_link_to_the_solution(tmp_path):
    folder = write_lab(tmp_path, {"data/a.csv": "1"})
    (folder / "data" / "b.csv").symlink_to(folder / "solution.py")
    assert "link" in only_problem(folder).problem


@pytest.mark.parametrize("checks", ["def test_total(:", "", None, b"\xff"])
def test_grading_can_load_a_lab_with_broken_checks(tmp_path, checks):
    lab = load_lab(write_lab(tmp_path, {"checks.py": checks}, FULL), broken_checks_ok=True)
    assert lab.plan == () and "checks.py" in lab.checks_error


@pytest.mark.parametrize(
    ("change", "same"),
    [
        ({"lab.md": FULL.replace("Short.", "Brief.")}, True),
        ({"solution.py": SOLUTION.replace("secret_", "other_")}, True),
        ({"solution.py": SOLUTION.replace("None", "0")}, False),
        ({"checks.py": CHECKS.replace("6", "7")}, False),
        ({"data/a.csv": "1"}, False),
        ({"lab.md": FULL.replace("[ ] 1\n2. [x]", "[x] 1\n2. [ ]")}, False),
    ],
)
def test_the_version_follows_what_a_hand_in_depends_on(tmp_path, change, same):
    before = load_lab(write_lab(tmp_path, lesson=FULL)).version
    assert (load_lab(write_lab(tmp_path, change, FULL)).version == before) is same


def test_a_course_has_an_order_and_titles(tmp_path):
    for name in ("lab-10", "lab-2", "last-by-name", "_draft"):
        write_lab(tmp_path / name)
    (tmp_path / "locales").mkdir()
    (tmp_path / "course.md").write_text("---\nid: ml\nlabs: [last-by-name]\n---\n# ML\nHello")
    (tmp_path / "course.de.md").write_text("# Lernen")
    course = load_course(tmp_path)
    assert [lab.slug for lab in course.labs] == ["last-by-name", "lab-2", "lab-10"]
    assert (course.id, course.titles) == ("ml", {"en": "ML", "de": "Lernen"})
    assert course.introductions["en"] == "<p>Hello</p>"
    assert [lab.slug for lab in load_course(tmp_path / "lab-2").labs] == ["lab-2"]


def test_a_lab_cannot_share_a_name_with_a_language(tmp_path):
    write_lab(tmp_path / "de", {"lab.de.md": "# Summen"})
    assert "Rename" in only_problem(tmp_path, load_course).fix


def test_the_wrong_folder_is_explained(tmp_path):
    with pytest.raises(UserError, match="holds no lab"):
        load_course(tmp_path)
    write_lab(tmp_path / "sums")
    with pytest.raises(UserError, match="Name one of the labs in it: sums"):
        load_lab(tmp_path)


def test_a_notebook_stands_for_the_lesson_and_the_solution(tmp_path):
    def pasted(content):
        return {"attachments": {"image.png": {"image/png": base64.b64encode(content).decode()}}}

    files = as_notebook(
        ("raw", "---\nminutes: 5\n---"),
        ("markdown", "# Sums\n![one](attachment:image.png)", pasted(b"one")),
        ("code", "import math"),
        ("markdown", "## More\n![two](attachment:image.png)", pasted(b"two")),
        ("code", "# EXAMPLE\nprint('```')"),
        ("code", SOLUTION, {"outputs": [{"output_type": "stream", "text": "printed answer"}]}),
        ("code", ""),
    )
    lab = load_lab(write_lab(tmp_path, files))
    assert (lab.title, lab.minutes) == ("Sums", 5)
    assert lab.starter == "import math\n\n# %%\nnumbers = [3, 1, 2]\ntotal = None\n"
    assert lab.lesson.sections[1].blocks[1].code == "print('```')\n"
    assert list(lab.lesson.images.values()) == [b"one", b"two"]
    assert "printed answer" not in repr(lab) and "secret" not in repr(lab.lesson)


def test_a_notebooks_faults_name_the_cell(tmp_path):
    files = as_notebook(
        ("markdown", "# Sums"),
        ("code", SOLUTION),
        ("markdown", "## Hints\n\n- x {test_nothing}\n## More"),
        ("code", "x = 1\n# BEGIN SOLUTON"),
        ("code", f"# EXAMPLE\n{SOLUTION}"),
    )
    places = [(each.cell, each.line) for each in problems_of(write_lab(tmp_path, files))]
    assert places == [(3, 3), (4, 2), (5, 3), (5, 6)]


@pytest.mark.parametrize("metadata", [{"tags": ["solution"]}, {"nbgrader": {"solution": True}}])
def test_a_cell_that_another_tool_would_hide_is_not_published(tmp_path, metadata):
    cells = [("code", code, {"metadata": metadata}) for code in (SOLUTION, "answer = 42")]
    assert only_problem(write_lab(tmp_path, as_notebook(("markdown", "# T"), *cells))).cell == 3
