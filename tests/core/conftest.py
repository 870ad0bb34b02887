import base64
import json
from pathlib import Path

import pytest

from tests.core.requests import PLAIN, check_request, run_request


@pytest.fixture(scope="session")
def run(sandbox):
    def run(code, environment=PLAIN, **options):
        return sandbox.run(environment, run_request(code, **options))

    return run


@pytest.fixture(scope="session")
def check(sandbox):
    """As the grader does it: the program in one interpreter, the checks in another."""

    def check(code, checks, environment=PLAIN, **options):
        return sandbox.check(environment, check_request(code, checks, **options))

    return check


@pytest.fixture(scope="session")
def in_turn(run):
    """As a browser does it: every request in one interpreter. Gives (reply, output) for each."""
    driver = Path(__file__).with_name("one_interpreter.py").read_text("utf-8")

    def in_turn(*requests, environment=PLAIN):
        files = {"driver.py": driver, "requests.json": json.dumps(requests)}
        reply, _ = run("exec(open('driver.py').read(), {})", environment, files=files)
        assert reply["error"] is None
        return json.loads(base64.b64decode(reply["written"]["answers.json"]))

    return in_turn


@pytest.fixture(scope="session")
def check_in_both(check, in_turn):
    """The report, once both ways of hosting the core have given the same one."""

    def check_in_both(code, checks, environment=PLAIN, **options):
        report = check(code, checks, environment, **options)
        [(shared, _)] = in_turn(check_request(code, checks, **options), environment=environment)
        assert shared == report
        return report

    return check_in_both
