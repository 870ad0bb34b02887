"""foldlab as its users get it: outside the checkout, with no Node on PATH."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
UV = shutil.which("uv", path=Path(sys.executable).parent)


def run(*command, cwd, env=None):
    done = subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def without_node(tmp_path_factory):
    folder = tmp_path_factory.mktemp("path")
    for name in ["git", "git-upload-pack", "sh", "basename", "sed", "uname"]:
        (folder / name).symlink_to(shutil.which(name))
    return {**os.environ, "PATH": str(folder), "VIRTUAL_ENV": ""}


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The working tree as it stands, committed to a repository of its own."""
    folder = tmp_path_factory.mktemp("repository")
    for name in run("git", "ls-files", "-zco", "--exclude-standard", cwd=ROOT).split("\0"):
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    run("git", "init", cwd=folder)
    run("git", "add", ".", cwd=folder)
    run("git", "-c", "user.name=test", "-c", "user.email=", "commit", "-m", "Copy", cwd=folder)
    return folder


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_foldlab_builds_and_grades(source, repository, without_node, knn, tmp_path):
    def here(*command):
        return run(*command, cwd=tmp_path, env=without_node)

    requirement = f"git+{repository.as_uri()}"
    if source == "wheel":
        # By way of the sdist, which must hold all that the wheel is built from.
        here(UV, "build", "--python", sys.executable, repository, "-o", "dist")
        [requirement] = tmp_path.glob("dist/*.whl")
    here(UV, "venv", "--python", sys.executable, "env")
    here(UV, "pip", "install", "--python", "env", requirement)

    shutil.copytree(knn.folder, tmp_path / "labs" / "knn-cv")
    (tmp_path / "s001.py").write_text(knn.solution)
    here("env/bin/foldlab", "build")
    here("env/bin/foldlab", "grade", "labs/knn-cv", "s001.py", "-o", "graded")

    assert (tmp_path / "_site" / "knn-cv" / "index.html").is_file()
    [result] = json.loads((tmp_path / "graded" / "results.json").read_bytes())["submissions"]
    assert result["score"] == result["max_score"] > 0


def test_build_py_is_not_mistaken_for_the_packaging_tool():
    done = subprocess.run([sys.executable, "-m", "build"], cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 1
    assert "uv build" in done.stderr


def test_build_py_takes_the_arguments_of_foldlab_build(tmp_path):
    lab = ROOT / "tests" / "marking" / "averages"
    run(sys.executable, ROOT / "build.py", lab, "-o", "site", cwd=tmp_path)
    assert (tmp_path / "site" / "averages" / "index.html").is_file()
