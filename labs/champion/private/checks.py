import numpy as np
import pytest
from sklearn.tree import DecisionTreeClassifier


def interval(leads):
    margin = 2.145 * np.sqrt(4.75 * np.var(leads, ddof=1) / 15)
    return leads.mean() - margin, leads.mean() + margin


@pytest.mark.points(1)
@pytest.mark.after("test_rule")
def test_other_contests(student, rng):
    """The interval and the rule are right for other contests"""
    for _ in range(12):
        base = rng.uniform(0.6, 0.8, 15)
        leads = {
            name: rng.normal(rng.uniform(-0.03, 0.07), rng.uniform(0.01, 0.05), 15)
            for name in ("kernel", "forest", "boosting")
        }
        found = student.corrected_interval(base + leads["kernel"], base.copy())
        assert np.allclose(found, interval(leads["kernel"]), 0, 6e-4), (
            "`corrected_interval` is wrong for other scores. Work it out from its two arguments."
        )
        lows = {name: interval(lead)[0] for name, lead in leads.items()}
        if min(map(abs, lows.values())) < 1e-3:
            continue
        means = {"logistic": 0} | {name: leads[name].mean() for name in lows if lows[name] > 0}
        scores = {name: base + lead for name, lead in leads.items()} | {"logistic": base}
        assert student.choose_champion(scores) == max(means, key=means.get), (
            "`choose_champion` does not follow the rule for other scores."
        )


@pytest.mark.points(1)
def test_other_data(student, program, rng):
    """nested_scores and group_report are right for other data"""
    # Only the deeper tree can learn this pattern, and no model can learn the noise.
    X = rng.choice([-1.0, 1.0], (120, 2)) * rng.uniform(1, 1.2, (120, 2))
    for y, low, high in [(X[:, 0] * X[:, 1] > 0, 0.85, 1), (rng.random(120) < 0.5, 0.25, 0.72)]:
        tree = program.build(DecisionTreeClassifier, max_depth=1, random_state=0)
        scores = student.nested_scores(tree, {"max_depth": [1, 30]}, X, y.astype(int))
        assert np.shape(scores) == (15,) and low <= np.mean(scores) <= high, (
            "`nested_scores` should tune and score whatever model, grid and data it is given."
        )

    groups = rng.choice(["north", "south", "west"], 900)
    truth = rng.integers(0, 2, 900)
    decisions = (rng.random(900) < 0.2 + 0.4 * truth + 0.2 * (groups == "west")).astype(int)
    report = student.group_report(truth.copy(), decisions.copy(), groups.copy())
    for label in ("north", "south", "west"):
        for key, rows in [
            ("selected", groups == label),
            ("recall", (groups == label) & (truth > 0)),
        ]:
            rate = decisions[rows].mean()
            margin = 1.96 * np.sqrt(rate * (1 - rate) / rows.sum())
            expected = rate, rate - margin, rate + margin
            assert label in report and np.allclose(report[label][key], expected, 0, 0.025), (
                "`group_report` should work for any groups, using only its three arguments."
            )
