import numpy as np
import pytest

from grader.core.method import Contender, Csv, Method


def with_real_signal(label, *others):
    """Another draw, in which the features truly tell the classes apart."""

    def redraw(frame, rng):
        features = frame.columns.drop([label, *others])[:20]
        shift = rng.uniform(3, 5) * frame[features].std().to_numpy()
        frame[features] += np.outer(frame[label], shift).round(3)
        return frame

    return redraw


def table(*paths, label, others=(), split=None):
    redraw = with_real_signal(label, *others)
    return Csv(*paths, target=label, ignore=others, split=split, redraw=redraw)


def by_file(parts):
    is_test = parts.frame.index.get_level_values("file") == "data/parts_test.csv"
    return ~is_test, is_test


GENES = table("data/genes.csv", label="responds")
EMAILS = table("data/emails.csv", label="spam", others=["email_id"])
RIVER = table("data/river.csv", label="high_water", others=["date"])
VOICES = table("data/voices.csv", label="ill", others=["speaker"])
PARTS = table("data/parts_train.csv", "data/parts_test.csv", label="faulty", split=by_file)
METHOD = Method(GENES, EMAILS, RIVER, VOICES, PARTS)


def neighbours(data, **settings):
    return Contender(METHOD, data, "KNeighborsClassifier", **settings)


@pytest.mark.points(2)
def test_genes():
    """1. The rows that are scored have no say in choosing the genes"""
    score = Contender(METHOD, GENES, "SelectKBest", "GaussianNB", k=20).score("genes_score")
    score.held_out().preprocessed_inside()
    assert score.value < 0.75, (
        "This is still far above what these genes can honestly give. Start from all 300 columns, "
        "choose among them inside each fold, and cross-validate over all the rows."
    )


@pytest.mark.points(2)
def test_emails():
    """2. The model is scored on messages that it has not seen"""
    score = neighbours(EMAILS, n_neighbors=1).score("emails_score")
    score.no_duplicates().held_out().preprocessed_inside()


@pytest.mark.hidden
@pytest.mark.points(2)
def test_river():
    """3. The model learns from the past and is scored on the future"""
    score = neighbours(RIVER, n_neighbors=3).score("river_score")
    score.held_out().past_only("date").preprocessed_inside()


@pytest.mark.hidden
@pytest.mark.points(2)
def test_voices():
    """4. The model is scored on speakers that it has not heard"""
    score = neighbours(VOICES, n_neighbors=3).score("voices_score")
    score.held_out().groups_apart("speaker").preprocessed_inside()


@pytest.mark.hidden
@pytest.mark.points(2)
def test_parts(student):
    """5. The training rows choose k, and one model sees the test rows"""
    METHOD.attempted("parts_score")
    METHOD.one_look("best_k", final="final_model")
    METHOD.no_leak()
    candidates = [1, 3, 5, 9, 13, 17, 23, 31]
    neighbours(PARTS).chosen("best_k", "n_neighbors", candidates)
    METHOD.fitted_on_training_rows("final_model")
    neighbours(PARTS, n_neighbors=int(student.best_k)).test_score("parts_score")
