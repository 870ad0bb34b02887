import re

import pytest

from tests.labs.lessons import lesson_of, lost

FIGURES = """
from scipy.stats import binomtest, t
from sklearn.model_selection import ParameterGrid

leads = scores["kernel"] - scores["logistic"]
fitted, scored = next(StratifiedKFold(5).split(X, y))
model, grid = contenders["logistic"]
near = cross_val_predict(GridSearchCV(model, grid, cv=2), X[:, :4], y, cv=5)
many = applicants_of(np.random.default_rng(0), 4000)
found = {
    "means": {name: each.mean() for name, each in scores.items()},
    "champion": champion,
    "shape": X.shape,
    "sizes": [np.sum(group == "A"), np.sum(group == "B"), len(fitted), len(scored), len(leads)],
    "finished": y.mean(),
    "grids": [len(ParameterGrid(grid)) for _, grid in contenders.values()],
    "trees": [contenders[name][0].n_estimators for name in ("forest", "boosting")],
    "t": [t.ppf(0.975, len(leads) - 1), T_95],
    "ordinary": t.interval(0.95, 14, leads.mean(), leads.std(ddof=1) / 15**0.5),
    "corrected": intervals["kernel"],
    "wilson": [wilson(np.arange(20) < 12)[1:], binomtest(12, 20).proportion_ci(method="wilson")],
    "proxy": proxy_auc,
    "with and without distance": [
        [np.mean(some == y), some[group == "A"].mean() - some[group == "B"].mean()]
        for some in (decisions, near)
    ],
    "with many rows": [
        cross_val_score(contenders[name][0], many.iloc[:, :columns], many.finished, cv=2).mean()
        for name, columns in [("logistic", 4), ("logistic", 5), ("kernel", 5)]
    ],
}
"""


@pytest.fixture(scope="module")
def lesson(sandbox):
    return lesson_of(sandbox, "champion")


def test_every_example_runs_and_every_figure_is_right(lesson):
    shown = lesson.examples()
    boast, nested = re.findall(r"0\.\d+", shown["nested"])
    ordinary, corrected = re.findall(r"\d+%", shown["interval"])
    few = re.search(r"60% of  20 rows: (.*)", shown["groups"])[1]
    assert re.search(r"writing +0\.00 +0\.00 ", shown["contenders"])

    script = (lesson.lab.folder / "make_data.py").read_text(encoding="utf-8")
    maker = (
        f"made = {{'__name__': ''}}\nexec({script!r}, made)\napplicants_of = made['applicants']\n"
    )
    found = lesson.value(maker + lesson.lab.solution + FIGURES, "found")
    means, (rows, columns) = found["means"], found["shape"]
    in_a, in_b, fitted, scored, folds = found["sizes"]
    (accuracy, gap), (accuracy_without, gap_without) = found["with and without distance"]
    assert (found["champion"], max(means, key=means.get)) == ("logistic", "kernel")
    assert found["corrected"][0] < 0 < found["ordinary"][0]
    assert (columns, found["grids"], found["trees"]) == (5, [2] * 4, [8, 8])
    assert found["wilson"][0] == pytest.approx(found["wilson"][1], abs=1e-4)
    assert round(found["t"][0], 3) == found["t"][1] and abs(found["finished"] - 0.5) < 0.1
    assert abs(accuracy_without - accuracy) < 0.02 and abs(gap_without) < gap
    assert found["with many rows"] == sorted(set(found["with many rows"]))

    ratio = fitted // scored
    factor = 1 + folds * scored / fitted
    lesson.has_figures(
        f"applicants: {rows}",
        f"{in_a} {in_b}",
        *(f"{topic}: {folds}" for topic in ("fold", "score", "differences", "accuracies")),
        "interval: 95%",
        f"nested: {boast} {nested}",
        f"fold: {fitted} {scored}",
        f"fits: {2 * 2 + 1} {(2 * 2 + 1) * folds * len(means)}",
        f"people: {folds} {rows}",
        f"{scored} {fitted}",
        f"frac: 1 {folds} 1 {ratio}",
        f"freedom: {folds - 1} {found['t'][0]:.3f}",
        f"variance: {folds} {ratio} {folds} {factor} {factor**0.5:.2f}",
        f"zero: {1 - 0.95:.0%}",
        f"winner: {ordinary} {corrected}",
        f"right: {in_a / rows:.0%}",
        "trace: 0.5",
        "rows: 20",
        f"rate: 20 60% {few.replace(' to ', ' ')}",
        f"leads: {means['kernel'] - means['logistic']:.3f}",
        "ordinary: {:.3f} {:.3f}".format(*found["ordinary"]),
        "corrected: {:.3f} {:.3f}".format(*found["corrected"]),
        f"shrink: {folds} {ratio} {rows}",
        f"variance: {1 / factor:.0%}",
        f"chance: {0.05 / 2:.1%} {3 * 0.05 / 2:.1%}",
        f"multiplied: {folds} {ratio} {folds}",
        f"AUC: {found['proxy']:.1f}",
        # Not results: two suppositions and a version.
        "seeds: 300",
        "-0.01 0.05",
        "scikit-learn: 1.8",
    )


def test_unpaired_folds_a_late_rule_and_shuffled_decisions_are_each_caught(lesson):
    late = """
def choose_champion(scores, before=choose_champion):
    return before(scores)
intervals = {}
"""
    code = lesson.variant(
        (", random_state=seed)", ")"),
        ("\nintervals = {}\n", late),
        ("X, y, cv=5)\nby_group", "X, y, cv=5)[::-1]\nby_group"),
    )
    failed = lost(lesson.check(code))
    assert list(failed) == ["test_paired", "test_verdict", "test_by_group"]
    assert "different folds" in failed["test_paired"]["message"]
    assert "above the contest" in failed["test_verdict"]["message"]
    assert "in their order" in failed["test_by_group"]["message"]


def test_a_challenger_cannot_borrow_the_incumbents_search(lesson):
    untuned = (
        "search = GridSearchCV(model, grid, cv=2) if model is contenders['logistic'][0] else model"
    )
    failed = lost(
        lesson.check(lesson.variant(("search = GridSearchCV(model, grid, cv=2)", untuned)))
    )
    assert "`scores['kernel']` were not tuned" in failed["test_nested"]["message"]
