import pytest

from grader.runtime.draws import PUBLIC, pick_draw


@pytest.fixture(scope="session")
def draw(sandbox, knn):
    return pick_draw(sandbox, knn.environment, knn.check_request(knn.solution), PUBLIC)


@pytest.fixture(scope="session")
def grade(sandbox, knn, draw):
    def graded(code):
        report = sandbox.check(knn.environment, knn.check_request(code, draw=draw, private=True))
        assert report["status"] == "graded", report["detail"]
        return report

    return graded
