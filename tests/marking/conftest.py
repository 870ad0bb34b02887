import pytest

from grader.course.load import load_lab
from grader.marking.scheme import scheme_of
from tests.marking.samples import LAB


@pytest.fixture(scope="session")
def scheme():
    return scheme_of(load_lab(LAB))
