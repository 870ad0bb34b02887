import numpy as np
import pytest

from grader.core.method import Loader, Method, Reference, Tuning


def near_triplets(features, labels, rng):
    """Other patients, in threes that look alike, some of them like the other diagnosis.

    A single neighbour then does best by a wide margin, whichever folds are used. It never does
    on the published data, so no choice can be right on both unless it is computed.
    """
    lookalike = np.empty(len(labels), int)
    for label in (0, 1):
        rows = rng.permutation(np.flatnonzero(labels == label))
        odds = np.where(labels == label, 1, rng.uniform(0.4, 0.8))
        models = rng.choice(len(labels), len(rows) // 3 + 1, replace=False, p=odds / odds.sum())
        lookalike[rows] = models.repeat(3)[: len(rows)]
    return features[lookalike] * rng.lognormal(0, 0.03, features.shape)


def majority_vote(known, labels, new, sizes):
    centre, spread = known.mean(axis=0), known.std(axis=0)
    known, new = (known - centre) / spread, (new - centre) / spread
    distances = (known**2).sum(axis=1) - 2 * new @ known.T
    votes = labels[distances.argsort(axis=1)].cumsum(axis=1)
    return [(2 * votes[:, size - 1] > size).astype(int) for size in sizes]


METHOD = Method(Loader("load_breast_cancer", split="starter", redraw=near_triplets))
TASK = Tuning(
    METHOD,
    Reference(majority_vote, name="StandardScaler + KNeighborsClassifier", parameter="n_neighbors"),
    candidates=[1, 3, 5, 7, 9, 11, 15, 21],
    folds=5,
    scores="cv_scores",
    choice="best_k",
    model="final_model",
    result="final_test_acc",
)


@pytest.mark.points(2)
def test_cv_scores():
    """cv_scores holds each candidate's mean 5-fold accuracy on the training rows"""
    TASK.check_scores()


@pytest.mark.points(1)
def test_split():
    """The given split is kept"""
    TASK.check_split()


@pytest.mark.hidden
@pytest.mark.points(2)
def test_no_leak():
    """Preprocessing learns only from the rows that a model is fitted on"""
    TASK.check_preprocessing()


@pytest.mark.hidden
@pytest.mark.points(1)
def test_best_k():
    """best_k is computed from the scores"""
    TASK.check_choice()


@pytest.mark.points(1)
def test_final_model():
    """final_model is fitted with best_k on all the training rows"""
    TASK.check_model()


@pytest.mark.hidden
@pytest.mark.points(1)
def test_final_test_acc():
    """final_test_acc is the final model's accuracy on the test set"""
    TASK.check_result()


@pytest.mark.hidden
@pytest.mark.points(2)
def test_one_look():
    """The test set is shown to one model, and has no say in choosing it"""
    TASK.check_one_look()
