import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

from checks import MEASURES, numbers, summary_of


@pytest.mark.after("test_estimate", "test_summarise")
@pytest.mark.parametrize("size", [2, 24, 301])
def test_unseen_serials(student, rng, size):
    """estimate and summarise are right for serials that nobody has seen"""
    serials = rng.choice(5000, size, replace=False) + 1
    answer = student.estimate(serials.tolist())
    assert answer == pytest.approx(serials.max() * (size + 1) / size - 1, abs=0.0051), (
        "`estimate` is wrong for other serials. Use only the largest serial and their number."
    )
    found = summary_of(student, serials.tolist())
    low, high = serials.min(), serials.max()
    accepted = {
        "min": [low],
        "median": [np.median(serials)],
        "max": [high],
        "mean": [serials.mean()],
        "sum": [serials.sum()],
        "std": [serials.std(), serials.std(ddof=1)],
        "var": [serials.var(), serials.var(ddof=1)],
        "range": [high - low],
        "iqr": [found["q3"] - found["q1"]],
        "midrange": [(low + high) / 2],
    }
    for name, answers in accepted.items():
        assert np.isclose(found[name], answers, atol=0.011).any(), (
            f"`summarise` gives a wrong `{name}` for other serials."
        )
    # Textbooks place a quartile differently, but all within one serial of the same spot.
    for name, share in (("q1", 0.25), ("q3", 0.75)):
        assert abs(np.sum(serials <= found[name]) - share * size) <= 1.5, (
            f"`summarise` gives a wrong `{name}` for other serials."
        )


@pytest.mark.after("test_regression_report")
def test_unseen_predictions(student, rng):
    """regression_report is right for predictions that nobody has seen"""
    truth = pd.Series(rng.uniform(20, 900, 57))
    predicted = truth * rng.normal(1.1, 0.3, len(truth))
    found = numbers(student.regression_report(truth, predicted), MEASURES)
    expected = [
        metrics.mean_squared_error(truth, predicted),
        metrics.root_mean_squared_error(truth, predicted),
        metrics.mean_absolute_error(truth, predicted),
        metrics.mean_absolute_percentage_error(truth, predicted) * 100,
        metrics.r2_score(truth, predicted),
    ]
    for name, value in zip(MEASURES, expected, strict=True):
        assert found[name] == pytest.approx(value, abs=0.0051), (
            f"`regression_report` gives a wrong `{name}` for other predictions."
        )
