import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from grader.core.method import Csv, Method

METHOD = Method(Csv("data/bookings.csv", target="cancelled", split="starter"))


def test_split():
    """The given split is kept"""
    METHOD.split_kept()


@pytest.mark.hidden
@pytest.mark.points(2)
def test_no_leak():
    """Nothing is learned from the test rows, and the target is not a feature"""
    METHOD.no_leak()


@pytest.mark.hidden
@pytest.mark.points(2)
def test_one_look():
    """The test rows are shown to one model, and have no say in any choice"""
    METHOD.one_look()


@pytest.mark.points(2)
def test_cv_auc():
    """cv_auc is an AUC on held-out training rows, with the preparation learned without them"""
    METHOD.validation_score("cv_auc", metric=roc_auc_score)


@pytest.mark.points(2)
def test_test_auc():
    """test_auc is an AUC on all the test rows, from a model that was fitted without them"""
    METHOD.test_score("test_auc", metric=roc_auc_score)


def test_odd_bookings(student):
    """chance_of_cancelling gives probabilities for a few rows with gaps and new categories"""
    rows = METHOD.first.table().X[:6].reset_index(drop=True)
    rows.loc[0, ["price", "past_stays", "deposit"]] = np.nan
    rows.loc[1, ["channel", "town"]] = "app", "T999"
    chances = np.asarray(student.chance_of_cancelling(rows))
    assert chances.shape == (6,), "Return one number for each row: the chance that it is cancelled."
    assert chances.dtype.kind == "f" and np.all((chances >= 0) & (chances <= 1)), (
        "Return probabilities, not yes-or-no answers. Take the second column of `predict_proba`."
    )
