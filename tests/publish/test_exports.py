"""`foldlab export`, with the autograder's scripts run in a folder laid out as Gradescope's."""

import json
import shutil
import subprocess

import nbformat
import psutil
import pytest

from grader.marking.lms import gradescope
from tests.course.commands import foldlab
from tests.course.labs import write_lab
from tests.marking.samples import notebook, write_files

CHECKS = '''\
import pytest

def test_sign(student):
    """total is positive"""
    assert student.total > 0, "Add them up."

@pytest.mark.hidden
@pytest.mark.points(2)
def test_total(student):
    """total is the sum"""
    assert student.total == 6
'''
PRIVATE = '''\
def test_secret(student):
    """A secret title"""
    if student.total == 13:
        raise RuntimeError("A secret fault")
    assert student.total % 2 == 0, "Some secret advice"
'''


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    files = {"checks.py": CHECKS, "private/more.py": PRIVATE, "handed-in/s001.py": "total = 1"}
    return write_lab(tmp_path_factory.mktemp("course") / "sums", files)


@pytest.fixture(scope="module")
def root(tmp_path_factory, lab):
    root = tmp_path_factory.mktemp("autograder")
    done = foldlab("export", "gradescope", lab, cwd=root)
    assert "keep it from learners" in done.stdout, done.stderr
    shutil.unpack_archive(root / "sums-gradescope.zip", root / "source")
    shutil.copy(root / "source" / "run_autograder", root)
    (root / "run_autograder").chmod(0o755)
    subprocess.run(["bash", root / "source" / "setup.sh"], cwd="/", check=True, timeout=900)
    return root


def hand_in(root, files):
    shutil.rmtree(root / "submission", ignore_errors=True)
    write_files(root / "submission", files)
    (root / "results").mkdir(exist_ok=True)
    done = subprocess.run(["./run_autograder"], cwd=root, capture_output=True, timeout=600)
    return done, json.loads((root / "results" / "results.json").read_bytes())


def test_the_runtime_comes_with_its_licence_notices(root):
    notices = (root / "source" / "runtime" / "licences.txt").read_text("utf-8")
    wheels = [path.name for path in root.glob("source/runtime/*.whl")]
    assert wheels and all(name in notices for name in wheels)


def test_only_visible_checks_are_visible(root):
    done, results = hand_in(root, {"week 1/Sums (1).ipynb": notebook("total = -1", "1 / 0")})
    assert done.returncode == 0, done.stderr
    assert [(t["name"], t["score"], t["max_score"], t["visibility"]) for t in results["tests"]] == [
        ("total is positive", 0, 1, "visible"),
        ("total is the sum", 0, 2, "after_published"),
        ("Private checks", 0, 1, "after_published"),
    ]
    assert results["tests"][0]["output"].startswith("Add them up.")
    assert results["tests"][1]["output"].count("6") == 0
    assert "ZeroDivisionError" in results["output"]
    assert (results["output_format"], results["stdout_visibility"]) == ("text", "hidden")
    assert "secret" not in json.dumps(results)
    assert b"Some secret advice" in done.stdout


def test_a_right_answer_earns_everything(root):
    _, results = hand_in(root, {"sums.py": "total = 6", "notes.pdf": "%PDF"})
    assert sum(test["score"] for test in results["tests"]) == 4


def test_a_grader_error_gives_no_score(root):
    done, results = hand_in(root, {"sums.py": "total = 13"})
    assert done.returncode == 1
    assert b"A secret fault" in done.stderr
    assert not results.keys() & {"score", "tests"}


def test_an_unreadable_file_says_why(root):
    _, results = hand_in(root, {"sums.ipynb": "%PDF"})
    assert not results.keys() & {"score", "tests"}
    assert "is a PDF" in results["output"]


def test_the_zip_holds_no_stray_files(root):
    assert not list((root / "source" / "lab").rglob("s001.py"))


def test_the_starter_notebook_replaces_no_other_file(lab, tmp_path):
    for _ in range(2):
        assert foldlab("export", "notebook", lab, cwd=tmp_path).returncode == 0
    written = tmp_path / "sums.ipynb"
    nbformat.validate(nbformat.read(written, 4))
    assert "secret_total" not in written.read_text()
    written.write_text("my work")
    assert "already exists" in foldlab("export", "notebook", lab, cwd=tmp_path).stderr
    assert written.read_text() == "my work"
    assert "not in de" in foldlab("export", "notebook", lab, "--language", "de").stderr


@pytest.mark.parametrize("resource", ["time", "memory"])
def test_a_run_past_gradescopes_limits_is_held_with_the_cause(tmp_path, lab, monkeypatch, resource):
    facts = {"lab": "sums", "draw": "0", "minutes": 0.52 if resource == "time" else 10}
    program = "while True: pass" if resource == "time" else "big = b'x' * 700 * 2**20\ntotal = 6"
    room = psutil.Process().memory_info().rss + 600 * 2**20
    files = {"source/autograder.json": json.dumps(facts), "submission/sums.py": program}
    write_files(tmp_path, files | {"limit": f"{room}\n"})
    shutil.copytree(lab, tmp_path / "source" / "lab" / "sums")
    monkeypatch.setattr(gradescope, "MEMORY_LIMIT_FILES", [tmp_path / "none", tmp_path / "limit"])
    assert gradescope.grade(tmp_path) == ""
    results = json.loads((tmp_path / "results" / "results.json").read_bytes())
    assert f"more {resource} than" in results["output"]
    assert not results.keys() & {"score", "tests"}
