import pytest

CANDIDATES = [1, 3, 5, 7, 9, 11, 15, 21]


@pytest.mark.points(3)
def test_cv_scores(student):
    """cv_scores holds a mean CV accuracy for each candidate"""
    scores = student.cv_scores
    assert sorted(scores) == CANDIDATES, "Give cv_scores one entry for each k in candidates."
    assert all(0.9 < score < 1 for score in scores.values()), "Each entry is a mean accuracy."


@pytest.mark.hidden
@pytest.mark.points(2)
@pytest.mark.after("test_cv_scores")
def test_best_k(student):
    """best_k has the highest mean CV accuracy"""
    scores = student.cv_scores
    assert scores.get(student.best_k) == max(scores.values()), "Pick the k with the best mean."


@pytest.mark.points(3)
def test_final_model(student):
    """final_model is fitted with best_k on all the training rows"""
    model = student.final_model
    assert model is not None, "Fit final_model."
    classifier = model.steps[-1][1]
    assert classifier.n_neighbors == student.best_k, "Give the final model best_k neighbours."
    assert classifier.n_samples_fit_ == 455, "Fit the final model on all the training rows."


@pytest.mark.hidden
@pytest.mark.points(2)
@pytest.mark.after("test_final_model")
def test_final_test_acc(student):
    """final_test_acc is the final model's accuracy on the test set"""
    accuracy = student.final_model.score(student.X_test, student.y_test)
    assert student.final_test_acc == pytest.approx(accuracy, abs=1e-4), (
        "Score the final model on the test rows."
    )
