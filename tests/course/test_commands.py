import os
import shutil

import pytest

from grader.course.load import load_course
from grader.publish.verify_solution import build_course
from grader.runtime.sandbox import Sandbox
from tests.course.commands import foldlab
from tests.course.labs import CHECKS, SOLUTION, write_lab


def contents(site):
    files = (path for path in site.rglob("*") if path.is_file())
    return {path.relative_to(site): hash(path.read_bytes()) for path in files}


def test_new_makes_a_course_and_then_labs_and_overwrites_nothing(tmp_path):
    assert foldlab("new", cwd=tmp_path).returncode == 0
    assert foldlab("new", "labs/second", "--plain", cwd=tmp_path).returncode == 0
    assert "The score to beat" in (tmp_path / "labs/second/lab.md").read_text(encoding="utf-8")
    (tmp_path / "labs/second/lab.md").write_text("# Mine")
    for again in ("labs", "labs/second"):
        refused = foldlab("new", again, cwd=tmp_path)
        assert refused.returncode == 1 and "not empty" in refused.stderr
    assert [lab.title for lab in load_course(tmp_path / "labs").labs] == [
        "Which seedlings survive?",
        "Mine",
    ]


@pytest.mark.parametrize("command", ["build", "verify"])
def test_authoring_errors_print_together_with_no_traceback(tmp_path, command):
    files = {"solution.py": SOLUTION.replace("END", "ENDE")}
    write_lab(tmp_path / "labs" / "sums", files, "---\nminuts: 5\n---\n# T")
    done = foldlab(command, cwd=tmp_path)
    assert done.returncode == 1 and "Traceback" not in done.stderr
    assert "labs/sums/lab.md:2: There is no setting minuts.\n    Fix: Did you mean" in done.stderr
    assert "labs/sums/solution.py:5: " in done.stderr
    assert not (tmp_path / "_site").exists()


def test_verify_tells_by_its_status(tmp_path):
    lab = write_lab(tmp_path / "sums")
    assert foldlab("verify", lab, "--draws=0", "--mutants=0").returncode == 0
    write_lab(lab, {"checks.py": CHECKS.replace("6", "7")})
    failed = foldlab("verify", lab)
    assert failed.returncode == 1 and "FAIL  the solution earns full marks" in failed.stdout


def test_only_a_changed_lab_is_run_again(tmp_path, sandbox, monkeypatch):
    course, site = tmp_path / "labs", tmp_path / "site"
    write_lab(course / "a")
    write_lab(course / "b")
    build_course(course, site, sandbox)

    checked = []
    check = Sandbox.check

    def watched(self, environment, request):
        checked.append(request["program"]["files"]["program.py"])
        return check(self, environment, request)

    monkeypatch.setattr(Sandbox, "check", watched)
    write_lab(course / "a", lesson="# New words")
    build_course(course, site, sandbox)
    assert "New words" in (site / "a" / "index.html").read_text(encoding="utf-8")
    assert checked == []

    changed = f"{SOLUTION}# never built before: {os.urandom(8).hex()}\n"
    write_lab(course / "b", {"solution.py": changed})
    build_course(course, site, sandbox)
    assert set(checked) == {changed}


def test_a_hindi_lab_builds_the_same_under_an_ascii_locale(tmp_path, sandbox):
    course = tmp_path / "मेरा course"
    files = {"lab.hi.md": "# जोड़\n![चित्र](चित्र.png)", "चित्र.png": b"x", "data/आँकड़े.csv": "1"}
    write_lab(course / "पहला lab", files)
    build_course(course, tmp_path / "usual", sandbox)
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    moved = shutil.move(course, tmp_path / "elsewhere" / course.name)
    done = foldlab("build", moved, "-o", tmp_path / "साइट", env=os.environ | ascii_only)
    assert done.returncode == 0, done.stderr
    assert contents(tmp_path / "साइट") == contents(tmp_path / "usual")
