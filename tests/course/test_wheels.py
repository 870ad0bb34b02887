"""Pinning, against a folder of wheels that stands where pip would find the index."""

import json
from zipfile import ZipFile

import pytest

from grader.core.protocol.environment import PinnedWheel
from grader.course.load import load_lab
from grader.course.notebooks.starter_notebook import starter_notebook
from grader.files import sha256
from tests.course.labs import only_problem, write_lab


@pytest.fixture
def publish(tmp_path, monkeypatch):
    index = tmp_path / "index"
    index.mkdir()
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(index))

    def make(name, version, *needs, tag="py3-none-any"):
        path = index / f"{name}-{version}-{tag}.whl"
        fields = [f"Name: {name}", f"Version: {version}", *(f"Requires-Dist: {n}" for n in needs)]
        with ZipFile(path, "w") as wheel:
            info = f"{name}-{version}.dist-info"
            wheel.writestr(f"{name}.py", "")
            wheel.writestr(f"{info}/METADATA", "\n".join(["Metadata-Version: 2.1", *fields]))
            wheel.writestr(f"{info}/WHEEL", f"Wheel-Version: 1.0\nTag: {tag}")
        return PinnedWheel(name, version, sha256(path.read_bytes()))

    return make


def declaring(tmp_path, wheels):
    return write_lab(tmp_path / "lab", lesson=f"---\nwheels: [{wheels}]\n---\n# T")


def pinning(folder):
    return load_lab(folder, pin_wheels=True)


def test_a_wheel_and_its_needs_are_pinned_once(tmp_path, publish):
    needs = ("helper<2", "numpy", "other; sys_platform == 'linux'", "more; extra == 'dev'")
    pins = {publish("plain", "1.0", *needs), publish("helper", "1.5")}
    publish("helper", "2.0")
    folder = declaring(tmp_path, "plain")
    lab = pinning(folder)
    assert (lab.environment.wheels, lab.environment.packages) == (pins, {"numpy"})
    assert "%pip install --quiet helper==1.5 plain==1.0" in starter_notebook(lab).decode()

    newer = publish("plain", "2.0")
    assert pinning(folder) == load_lab(folder) == lab
    assert pinning(declaring(tmp_path, "plain==2.0")).environment.wheels == {newer}
    assert json.loads((folder / "wheels.lock").read_bytes())["format"] == 1


@pytest.mark.parametrize(
    ("wheels", "words"),
    [("compiled", "No pure-Python wheel of compiled"), ("--pre", "not a package on PyPI")],
)
def test_what_cannot_be_pinned_is_named(tmp_path, publish, wheels, words):
    publish("compiled", "1.0", tag="cp314-cp314-manylinux_2_28_x86_64")
    problem = only_problem(declaring(tmp_path, wheels), pinning)
    assert problem.line == 2 and words in problem.problem


def test_an_older_version_is_chosen_where_the_newest_conflicts(tmp_path, publish):
    publish("alpha", "2.0", "shared>=2")
    publish("shared", "2.0")
    pins = {publish("alpha", "1.0", "shared"), publish("zeta", "1.0", "shared<2")}
    pins.add(publish("shared", "1.0"))
    assert pinning(declaring(tmp_path, "alpha, zeta")).environment.wheels == pins

    problem = only_problem(declaring(tmp_path, "alpha==2.0, zeta"), pinning)
    assert "shared<2" in problem.problem and "shared>=2" in problem.problem


def test_an_extra_is_pinned_with_the_same_version_as_its_package(tmp_path, publish):
    publish("plain", "2.0")
    pins = {publish("plain", "1.0", "more; extra == 'all'"), publish("more", "1.0")}
    assert pinning(declaring(tmp_path, "plain<2, 'plain[all]'")).environment.wheels == pins


def test_a_missing_dependency_does_not_lead_to_an_old_version(tmp_path, publish):
    publish("plain", "1.0")
    publish("plain", "2.0", "absent")
    assert "wheel of absent" in only_problem(declaring(tmp_path, "plain"), pinning).problem
