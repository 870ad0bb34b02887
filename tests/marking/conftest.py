import json

import pytest

from grader.cli.main import main
from grader.course.load import load_lab
from grader.marking.policy.scheme import scheme_of
from tests.marking.samples import LAB


@pytest.fixture(scope="session")
def scheme():
    return scheme_of(load_lab(LAB))


@pytest.fixture(scope="session")
def check(sandbox, scheme):
    """Check a program against the `averages` lab, with any changes to the request."""

    def check(code, **changes):
        return sandbox.check(scheme.environment, {**scheme.job(code).request, **changes})

    return check


@pytest.fixture
def grade(tmp_path, monkeypatch, capsys):
    """Run `foldlab grade`, and return the results by student and what it printed."""
    monkeypatch.chdir(tmp_path)

    def grade(*arguments, lab=LAB, output="out", status=0):
        code = main(["grade", str(lab), *arguments, "-o", output, "--jobs", "1"])
        printed = "".join(capsys.readouterr())
        assert code == status, printed
        path = tmp_path / output / "results.json"
        results = json.loads(path.read_bytes())["submissions"] if path.exists() else []
        return {result["student"]: result for result in results}, printed

    return grade
