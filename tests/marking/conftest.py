import pytest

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
