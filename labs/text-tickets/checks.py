import pandas as pd
import pytest
from sklearn.metrics import balanced_accuracy_score

from grader.core.method import Csv, Method

METHOD = Method(Csv("data/tickets.csv", target="team", split="starter"))


def test_split():
    """The given split is kept"""
    METHOD.split_kept()


@pytest.mark.hidden
@pytest.mark.points(2)
def test_no_leak():
    """Nothing is learned from the test tickets, and the team is not a feature"""
    METHOD.no_leak()


@pytest.mark.hidden
@pytest.mark.points(2)
def test_one_look():
    """The test tickets are shown to one model, and have no say in any choice"""
    METHOD.one_look()


@pytest.mark.points(2)
def test_cv_score():
    """cv_score is a balanced accuracy on training tickets that were held out of every step"""
    METHOD.validation_score("cv_score", metric=balanced_accuracy_score)


@pytest.mark.points(2)
def test_test_score():
    """test_score is a balanced accuracy on all the test tickets, by a model fitted without them"""
    METHOD.test_score("test_score", metric=balanced_accuracy_score)


def test_route(student):
    """route names a team for each of a few texts, even one with no known word"""
    teams = student.route(pd.Series(["Where is my parcel?", "I was charged twice.", "Zxqv!"]))
    assert teams is not None and len(teams) == 3, "Return one team for each text."
    assert set(teams) <= {"account", "billing", "delivery", "returns"}, (
        "Return the names of the teams, as they are written in the column `team`."
    )
