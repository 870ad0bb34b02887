"""Published, so these checks hold worked cases and properties, and no formula to copy."""

from itertools import combinations
from numbers import Real

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.pipeline import Pipeline

from grader.core.method import is_near

STATISTICS = ["min", "q1", "median", "q3", "max", "mean"]
STATISTICS += ["sum", "std", "var", "range", "iqr", "midrange"]
FEATURES = ["k", *STATISTICS]
COLUMNS = ["N", *FEATURES]
MEASURES = ["MSE", "RMSE", "MAE", "MAPE", "R2"]

# In standard errors. Fair randomness goes this far in under one test in a million.
TOO_FAR = 5.5


def number(value):
    assert isinstance(value, Real), "Return one number."
    return float(value)


def numbers(mapping, keys):
    assert hasattr(mapping, "keys"), "Use a dictionary, with the keys that the task names."
    for key in keys:
        assert key in mapping and isinstance(mapping[key], Real), (
            f"The dictionary needs a number under the key `{key}`."
        )
    return {key: float(mapping[key]) for key in keys}


def table(frame):
    assert type(frame) is pd.DataFrame, "Keep the scenarios in a pandas data frame."
    for column in COLUMNS:
        assert column in frame and frame[column].notna().all(), (
            f"Every scenario needs a value in the column `{column}`."
        )
    return frame[COLUMNS].astype(float)


@pytest.fixture(scope="module")
def scenarios(student):
    return table(student.scenarios)


@pytest.fixture(scope="module")
def by_formula(student, program):
    """The learner's own `estimate`, for each row of a table."""

    def predict(rows):
        pairs = rows[["max", "k"]].astype(int).to_numpy().tolist()
        captures = "[*range(1, k), m]"
        return np.array(program.eval(f"[estimate({captures}) for m, k in {pairs}]"), float)

    return predict


@pytest.mark.parametrize(
    ("serials", "expected"),
    [([5, 19, 29, 31, 55, 60], 69), ([3, 21, 28, 36, 49, 56], 64.33), ([40, 7, 88, 12], 109)],
)
def test_estimate(student, serials, expected):
    """estimate gives the answers to the worked examples"""
    answer = number(student.estimate(serials))
    assert answer == pytest.approx(expected, abs=0.005), (
        "Add the mean gap to the largest serial, which need not come last. Do not round."
    )


@pytest.mark.hidden
@pytest.mark.after("test_estimate")
@pytest.mark.parametrize(("total", "size"), [(6, 1), (8, 3), (7, 5), (9, 9)])
def test_unbiased(program, total, size):
    """Over all the captures that could happen, estimate is right on average"""
    captures = [list(serials) for serials in combinations(range(1, total + 1), size)]
    answers = program.eval(f"[estimate(serials) for serials in {captures}]")
    assert np.mean(answers) == pytest.approx(total, abs=0.005), (
        "On other serials your estimate is biased. Take both m and k from the list you are given."
    )


@pytest.mark.parametrize(("total", "size"), [(60, 6), (40, 40), (1000, 150)])
def test_capture(student, total, size):
    """capture returns k different serials between 1 and N"""
    serials = student.capture(total, size)
    assert serials is not None and len(serials) == size, "Return a list or array of k serials."
    serials = [*serials]
    assert len(set(serials)) == size, "No tank can be captured twice. Draw without replacement."
    assert set(serials) <= set(range(1, total + 1)), (
        "Serials are whole numbers from 1 to N. Python often counts from 0 to N - 1."
    )


@pytest.mark.hidden
@pytest.mark.after("test_capture")
def test_capture_is_fair(program):
    """Every set of serials is as likely to be captured as any other"""
    repeats, possible = 900, list(combinations(range(1, 7), 2))
    seen = program.eval(f"[[*capture(6, 2)] for _ in range({repeats})]")
    seen = [tuple(sorted(serials)) for serials in seen]
    assert len(set(seen)) > 1, (
        "`capture` gives the same serials every time. Seed once, outside the function."
    )
    expected = repeats / len(possible)
    counts = np.array([seen.count(pair) for pair in possible])
    assert np.abs(counts - expected).max() < TOO_FAR * expected**0.5, (
        "Some serials are captured more often than others. Give each the same chance."
    )


def summary_of(student, serials):
    """`summarise` need only take what the learner's own `capture` returns."""
    try:
        gives_lists = type(student.capture(9, 3)) is list
    except Exception:
        gives_lists = False
    return numbers(student.summarise(serials if gives_lists else np.array(serials)), STATISTICS)


def test_summarise(student):
    """summarise gives the twelve statistics"""
    # The repeats make every usual definition of a quartile agree.
    values = [31, 12, 90, 2, 50, 12, 24, 50, 12, 50, 19]
    found = summary_of(student, [*values])
    accepted = {"min": [2], "q1": [12], "median": [24], "q3": [50], "max": [90], "mean": [32]}
    accepted |= {"sum": [352], "std": [24.6245, 25.8263], "var": [606.3636, 667]}
    accepted |= {"range": [88], "iqr": [38], "midrange": [46]}
    for name, answers in accepted.items():
        assert any(abs(found[name] - answer) < 0.006 for answer in answers), (
            f"`{name}` is not right for {values}. Compare it with the table in the lesson."
        )


@pytest.mark.after("test_capture", "test_summarise")
def test_scenarios(student, scenarios):
    """scenarios has 2,000 rows, with N and k in their ranges"""
    assert len(scenarios) == 2000, "`scenarios` should have 2,000 rows."
    assert len(table(student.simulate(7))) == 7, "`simulate(count)` should return `count` rows."
    total, size = scenarios["N"], scenarios["k"]
    assert total.isin(range(100, 301)).all(), "N is a whole number from 100 to 300."
    assert size.isin(range(50, 151)).all() and (size <= total).all(), (
        "k is a whole number from 50 to 150, and never more than N."
    )
    has_k_serials = np.allclose(scenarios["sum"] / size, scenarios["mean"], atol=0.01)
    assert has_k_serials and scenarios["max"].between(size, total).all(), (
        "Each row's statistics must come from one capture, made with that row's N and k."
    )


def is_uniform(values, low, high):
    """Kolmogorov and Smirnov's test, with each whole number spread over its own interval."""
    within = np.random.default_rng(0).random(len(values))
    places = np.sort((values - low + within) / (high - low + 1))
    distance = np.abs(places - np.linspace(0, 1, len(places))).max()
    return 2 * distance * len(places) ** 0.5 < TOO_FAR


def reaches_both_ends(rows):
    sizes = rows["k"]
    has_totals = rows["N"].min() == 100 and rows["N"].max() == 300
    return has_totals and sizes.min() == 50 and sizes.max() == 150 and (sizes == rows["N"]).any()


@pytest.mark.hidden
@pytest.mark.points(2)
@pytest.mark.after("test_capture_is_fair", "test_scenarios")
def test_scenarios_are_fair(student, scenarios):
    """The scenarios vary as fair random draws do"""
    total, size = scenarios["N"], scenarios["k"]
    most = total.clip(upper=150)
    chance_of_most = 1 / (most - 49)
    surplus = (size == most).sum() - chance_of_most.sum()
    assert (
        is_uniform(total, 100, 300)
        and is_uniform(size, 50, most)
        and surplus < (TOO_FAR + 1) * chance_of_most.sum() ** 0.5
    ), "Draw a new N for each scenario, then a new k, with every allowed value equally likely."
    # A fair simulation can miss an end by luck, but not in a longer run as well.
    assert reaches_both_ends(scenarios) or reaches_both_ends(table(student.simulate(4000))), (
        "N or k never reaches one end of its range. `rng.integers(a, b)` stops short of b."
    )
    some_left = size < total
    variance = (total + 1) * (total - size) / (12 * size)
    errors = (scenarios["mean"] - (total + 1) / 2)[some_left] / variance[some_left] ** 0.5
    limit = TOO_FAR / len(errors) ** 0.5
    assert abs(errors.mean()) < limit and abs(errors.var() - 1) < 1.5 * limit, (
        "Each row's statistics must come from one capture, made with that row's N and k."
    )


@pytest.fixture(scope="module")
def panels(program):
    return [axes for figure in program.figures for axes in figure["axes"]]


def shows(grid, correlations):
    """In any order, as a whole square or a triangle, and perhaps rounded to two places."""
    cells = grid[np.isfinite(grid)].astype(float)
    slack = 0.00501 if np.allclose(cells, cells.round(2), atol=1e-7) else 0.00051
    wanted = correlations.to_numpy()[np.triu_indices(len(correlations), 1)]
    return not (np.abs(wanted[:, None] - cells).min(axis=1, initial=1) > slack).any()


@pytest.mark.after("test_scenarios")
def test_heat_map(scenarios, panels):
    """A heat map shows the Spearman correlations"""
    grids = [grid for axes in panels for grid in axes["images"] if min(grid.shape) > 1]
    if not grids:
        pytest.fail("Draw the heat map with `sns.heatmap`, then call `plt.show()`.")
    by_rank = scenarios.rank().corr()
    if any(shows(grid, by_rank) for grid in grids):
        return
    if any(shows(grid, scenarios.corr()) for grid in grids):
        pytest.fail("These are Pearson's correlations, the default of `corr`. Ask for Spearman's.")
    pytest.fail("The heat map should show the correlations of all 14 columns of `scenarios`.")


def plots(axes, across, up):
    """Whether these axes show 100 or more of the pairs as one series of points."""
    pairs = np.round(np.asarray(across) + 1j * np.asarray(up), 2)
    return any(
        len(xy) >= 100 and np.isin(np.round(xy[:, 0] + 1j * xy[:, 1], 2), pairs).mean() > 0.9
        for xy in axes["points"] + axes["lines"]
    )


@pytest.mark.after("test_scenarios")
@pytest.mark.parametrize("name", ["min", "mean", "max"])
def test_scatter_plots(scenarios, panels, name):
    """Scatter plots show N against min, mean and max"""
    pair = scenarios[name], scenarios["N"]
    if not any(plots(axes, *pair) or plots(axes, *pair[::-1]) for axes in panels):
        pytest.fail(f"No scatter plot shows `N` against `{name}`.")


@pytest.mark.parametrize(
    ("truth", "predicted", "expected"),
    [
        ([100, 200, 300], [110, 190, 330], [366.6667, 19.1485, 16.6667, 8.3333, 0.945]),
        ([10, 20, 50, 40], [45, 10, 30, 40], [431.25, 20.7666, 16.25, 110, -0.725]),
    ],
)
def test_regression_report(student, truth, predicted, expected):
    """regression_report gives MSE, RMSE, MAE, MAPE and R2"""
    found = numbers(student.regression_report(pd.Series(truth), pd.Series(predicted)), MEASURES)
    assert not is_near(found["MAPE"], expected[3] / 100), "Give `MAPE` in per cent: 5, not 0.05."
    for name, value in zip(MEASURES, expected, strict=True):
        assert found[name] == pytest.approx(value, abs=0.0051), (
            f"`{name}` is not right. Compare it with its formula, and mind which list is the truth."
        )


def is_report_of(student, report, truth, predicted):
    exact = student.regression_report(truth.reset_index(drop=True), pd.Series(predicted))
    return is_near(numbers(report, MEASURES), numbers(exact, MEASURES))


@pytest.mark.hidden
@pytest.mark.after("test_unbiased", "test_scenarios", "test_regression_report")
def test_formula_report(student, scenarios, by_formula):
    """formula_report measures the formula on all the scenarios"""
    assert is_report_of(student, student.formula_report, scenarios["N"], by_formula(scenarios)), (
        "Report on all 2,000 rows, with `N` first and the formula's predictions second."
    )


def has_line(axes, slope):
    """A line through the origin, or such an edge of a shaded band."""
    for xy in axes["lines"] + axes["areas"]:
        on_line = xy[np.isclose(xy[:, 1], slope * xy[:, 0], rtol=1e-3)]
        if len(on_line) >= len(xy) / 4 and len(set(on_line[:, 0])) > 1:
            return True
    return False


@pytest.mark.after("test_unbiased", "test_scenarios")
def test_prediction_plot(scenarios, by_formula, panels):
    """A plot shows predicted against true N, with lines at ±10%"""
    truth, predicted = scenarios["N"], by_formula(scenarios)
    found = [axes for axes in panels if plots(axes, truth, predicted)]
    if not found:
        pytest.fail("Plot the true `N` on the x-axis and the formula's prediction on the y-axis.")
    if not any(has_line(axes, 0.9) and has_line(axes, 1.1) for axes in found):
        pytest.fail("Add the lines y = 0.9x and y = 1.1x. They fan out: 10% of a larger N is more.")


def test_split(student, scenarios):
    """train and test divide the scenarios 80/20"""
    train, test = table(student.train), table(student.test)
    assert (len(train), len(test)) == (1600, 400), "Put 1,600 rows in `train` and 400 in `test`."
    together = pd.concat([train, test]).to_numpy().tolist()
    if sorted(together) != sorted(scenarios.to_numpy().tolist()):
        pytest.fail(
            "Each row of `scenarios` belongs in `train` or in `test`, unchanged. Leave the scaling "
            "to the pipeline."
        )


def refitted(program, pipeline, rows, columns):
    return program.build(clone, pipeline).fit(rows[columns], rows["N"])


def inputs_of(student, name, allowed):
    """The columns that a fitted pipeline takes, in its own order."""
    pipeline = student[name]
    assert isinstance(pipeline, Pipeline) and len(pipeline) > 1, (
        f"`{name}` should be a pipeline of a scaler and a linear regression."
    )
    assert hasattr(pipeline[-1], "coef_"), f"Fit `{name}` on the training rows."
    columns = [*getattr(pipeline, "feature_names_in_", allowed)]
    assert "N" not in columns, f"`{name}` is given `N`, the very answer that it should predict."
    assert pipeline.n_features_in_ == len(allowed) and set(columns) == set(allowed), (
        f"`{name}` should use these columns: {allowed}."
    )
    return columns


def check_fit(student, program, name, allowed):
    pipeline, columns = student[name], inputs_of(student, name, allowed)
    train = table(student.train)
    scaled = np.asarray(pipeline[:-1].transform(train[columns]))
    assert scaled.std(axis=0).max() < 5, (
        f"`{name}` should be a pipeline of a scaler and a linear regression."
    )
    again = refitted(program, pipeline, train, columns)
    assert np.allclose(scaled, again[:-1].transform(train[columns]), atol=1e-6), (
        f"The scaler in `{name}` has learned from other rows than `train`. Fit the whole pipeline "
        "on `train` alone."
    )
    # Least squares leaves errors that have nothing in common with any of its inputs.
    errors = train["N"].to_numpy() - np.ravel(pipeline.predict(train[columns]))
    assert np.abs(errors @ scaled).max() / len(train) < 1e-4, (
        f"`{name}` should end in a plain `LinearRegression`, fitted to `N` on `train` alone."
    )


@pytest.mark.hidden
@pytest.mark.points(2)
@pytest.mark.after("test_split")
def test_model(student, program):
    """model is scaled and fitted on the training rows only"""
    check_fit(student, program, "model", FEATURES)


def check_units(student, pipeline, rows):
    answer = student.original_units(pipeline)
    assert type(answer) in (tuple, list) and len(answer) == 2, "Return `intercept, weights`."
    intercept, weights = answer
    weights = [weights[name] for name in rows] if type(weights) is dict else weights
    assert np.shape(weights) == (rows.shape[1],), "Give one weight for each feature, in order."
    misses = rows.to_numpy() @ np.asarray(weights) + intercept - pipeline.predict(rows)
    assert misses.std() < 1e-4, (
        "The weights are not in the original units. Undo the scaling of the pipeline you are given."
    )
    assert abs(misses.mean()) < 1e-4, (
        "The weights are right, but not the intercept. The scaler also subtracted each mean."
    )


@pytest.mark.hidden
@pytest.mark.points(2)
@pytest.mark.after("test_model")
def test_original_units(student, program):
    """original_units gives a formula that predicts just as the pipeline does"""
    columns, rng = inputs_of(student, "model", FEATURES), np.random.default_rng(0)
    rows = pd.DataFrame(rng.normal(50, 9, (40, len(COLUMNS))), columns=COLUMNS)
    check_units(student, refitted(program, student.model, rows, columns), rows[columns])


def least_error(rows, columns):
    design = np.column_stack([np.ones(len(rows)), rows[columns]])
    return np.var(rows["N"] - design @ np.linalg.lstsq(design, rows["N"])[0])


@pytest.mark.after("test_split")
def test_kept(student):
    """kept has no collinear pair, and still predicts N well"""
    kept, train = list(student.kept), table(student.train)
    assert kept and set(kept) <= set(FEATURES), "`kept` should list some names from `FEATURES`."
    strength = train.rank().corr().abs()
    for one, other in combinations(kept, 2):
        # A little slack, for a choice that was read off the heat map of all the rows.
        assert strength.loc[one, other] < 0.91, (
            f"`{one}` and `{other}` are collinear: their correlation is over 0.9. Keep only one."
        )
    assert least_error(train, kept) < 1.6 * least_error(train, FEATURES), (
        "You dropped too much. From each collinear group, keep the feature closest to `N`."
    )


@pytest.mark.hidden
@pytest.mark.after("test_kept")
def test_small_model(student, program):
    """small_model is fitted on the kept features of the training rows"""
    check_fit(student, program, "small_model", list(student.kept))


@pytest.mark.hidden
@pytest.mark.points(2)
@pytest.mark.after("test_unbiased", "test_regression_report", "test_model", "test_small_model")
def test_comparison(student, by_formula):
    """comparison measures all three on the same test rows"""
    comparison, test = student.comparison, table(student.test)
    if type(comparison) is pd.DataFrame:
        comparison = comparison.to_dict("dict" if "formula" in comparison else "index")
    predictions = {"formula": by_formula(test)}
    for name, allowed in (("model", FEATURES), ("small_model", list(student.kept))):
        predictions[name] = student[name].predict(test[inputs_of(student, name, allowed)])
    for name, predicted in predictions.items():
        assert name in comparison, f"`comparison` needs a report under the key `{name}`."
        assert is_report_of(student, comparison[name], test["N"], np.ravel(predicted)), (
            f"The report for `{name}` is not its report on `test`. A fair race uses the same rows."
        )
