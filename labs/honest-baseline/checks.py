import json
from collections.abc import Mapping
from hashlib import file_digest
from io import BytesIO

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline

from grader.core.handles import type_name
from grader.core.method import Csv, Method, is_near

NUMERIC = ["income", "amount", "months", "credit_score", "years_employed"]
FEATURES = [*NUMERIC, "housing", "purpose"]
EXCLUDED = ["gender", "reminders", "defaulted"]
YEARS = {"train": ("2021", "2022"), "validation": ("2023",), "test": ("2024",)}
RESAMPLES = 2000


def other_customers(frame, rng):
    """The same ids and dates, held by a resample of customers who default less often."""
    odds = np.where(frame["defaulted"], 0.7, 1)
    others = frame.iloc[rng.choice(len(frame), len(frame), p=odds / odds.sum())]
    others = others[others.columns.drop(["loan_id", "date"])].set_axis(frame.index)
    # A purpose first seen in the sealed year stays there.
    return frame.assign(**others.assign(purpose=frame["purpose"]))


def sealed_year(table):
    is_sealed = table.frame["date"].str.startswith(YEARS["test"])
    return ~is_sealed, is_sealed


METHOD = Method(
    Csv(
        "data/loans.csv",
        "data/test.csv",
        target="defaulted",
        ignore=["loan_id", "date", "gender", "reminders"],
        split=sealed_year,
        redraw=other_customers,
    )
)


def rows_of(run, part):
    frame = run.table().frame
    return frame[frame["date"].str.startswith(YEARS[part])].reset_index(drop=True)


def entries(run, name, keys):
    mapping = run.student[name]
    mapping = mapping.to_dict() if type(mapping) is pd.Series else mapping
    for key in keys:
        assert isinstance(mapping, Mapping) and key in mapping, (
            f"`{name}` should be a dictionary that has the key `{key}`."
        )
    return mapping


def has_right_hash(run):
    content = BytesIO(run.table().files["data/loans.csv"])
    return run.student.split["sha256"] == file_digest(content, "sha256").hexdigest()


@pytest.mark.points(2)
def test_split(student, program):
    """split.json records the split by date, the data's hash and the seed"""
    split = entries(METHOD.first, "split", ["sha256", "seed", *YEARS])
    for part in YEARS:
        years = ", ".join(YEARS[part])
        if sorted(split[part]) != sorted(rows_of(METHOD.first, part)["loan_id"]):
            pytest.fail(f"`{part}` should list the `loan_id` of every loan made in: {years}.")
    assert split["seed"] == student.SEED, "Record `SEED` under the key `seed`."
    if not has_right_hash(METHOD.first):
        pytest.fail(
            "`sha256` should be the SHA-256 hash of the bytes of `data/loans.csv`, as hex digits."
        )
    METHOD.holds_on_other_data("split", has_right_hash)
    saved = read_json(program, "split.json")
    if not all(np.array_equal(saved.get(key), split[key]) for key in ["sha256", "seed", *YEARS]):
        pytest.fail("`split.json` should hold just what `split` holds.")


def read_json(program, path):
    written = program.written
    if path not in written:
        pytest.fail(f"Your program should write the file `{path}`.")
    try:
        content = json.loads(written[path])
    except ValueError:
        content = None
    assert type(content) is dict, f"`{path}` should hold one JSON object. Use the `json` module."
    return content


@pytest.mark.hidden
@pytest.mark.points(2)
def test_sealed():
    """The test file is never read"""
    METHOD.attempted("split", "base_rate", "model")
    METHOD.never_reads("data/test.csv")


def chance_given_to_the_truth(run, chances):
    return np.abs(1 - rows_of(run, "validation")["defaulted"].to_numpy() - chances)


def check_scores(name, predict):
    def expected(run):
        right = chance_given_to_the_truth(run, predict(run))
        rows = {"log_loss": -np.log(right), "brier": (1 - right) ** 2, "accuracy": right > 0.5}
        return {key: values.mean() for key, values in rows.items()}

    exact = expected(METHOD.first)
    scores = entries(METHOD.first, name, exact)
    for key in exact:
        assert is_near(scores[key], exact[key]), (
            f"`{key}` in `{name}` is not right. Score the validation rows, with the probability "
            "of default. Only accuracy cuts that at 0.5."
        )
    METHOD.holds_on_other_data(name, lambda run: is_near(entries(run, name, exact), expected(run)))


def share_of_defaults(run, part="train"):
    return np.average(rows_of(run, part)["defaulted"])


@pytest.mark.points(2)
def test_baseline(student):
    """The baseline gives everyone the training base rate"""
    assert not is_near(student.base_rate, share_of_defaults(METHOD.first, "validation")), (
        "That is the validation rows' rate, which nobody knew when those loans were made. "
        "A baseline learns from the training rows, as a model does."
    )
    assert is_near(student.base_rate, share_of_defaults(METHOD.first)), (
        "`base_rate` should be the share of the training loans that defaulted."
    )
    METHOD.holds_on_other_data(
        "base_rate", lambda run: is_near(run.student.base_rate, share_of_defaults(run))
    )
    check_scores("baseline_scores", share_of_defaults)


def inputs(model, rows):
    """The columns that the model was fitted with, even those that it then drops."""
    names = getattr(model, "feature_names_in_", None)
    return rows[FEATURES].to_numpy() if names is None else rows.reindex(columns=names)


def chances_from(model, rows):
    return model.predict_proba(inputs(model, rows))[:, 1]


def by_model(run):
    return chances_from(run.student.model, rows_of(run, "validation"))


@pytest.mark.points(2)
def test_pipeline(student):
    """model imputes, scales and encodes the given features, for a logistic regression"""
    model, train = student.model, rows_of(METHOD.first, "train")
    assert isinstance(model, Pipeline) and isinstance(model[-1], LogisticRegression), (
        "`model` should be a pipeline that ends in `LogisticRegression`."
    )
    kinds = [type_name(part) for part in model.get_params().values()]
    for wanted in ("ColumnTransformer", "Imputer", "Scaler", "OneHotEncoder"):
        if not any(kind.endswith(wanted) for kind in kinds):
            pytest.fail(f"`model` is missing a step of this kind: `{wanted}`.")
    assert hasattr(model[-1], "coef_"), "Fit `model` on the training rows."

    some, columns = train[:40], FEATURES + EXCLUDED
    mixed = [some.assign(**{column: np.roll(some[column], 1)}) for column in columns]
    before, *after = chances_from(model, pd.concat([some, *mixed])).reshape(-1, len(some))
    for column, chances in zip(columns, after, strict=True):
        matters = not np.allclose(chances, before, rtol=1e-9)
        if column in FEATURES and not matters:
            pytest.fail(f"`model` makes no use of `{column}`. Give it all of `FEATURES`.")
        if column in EXCLUDED and matters:
            pytest.fail(f"`model` uses `{column}`, which is excluded. Keep to `FEATURES`.")


@pytest.mark.hidden
@pytest.mark.points(2)
@pytest.mark.after("test_pipeline")
def test_training_rows_only(student, program):
    """Every step of model learns from the training rows alone"""
    model, train = student.model, rows_of(METHOD.first, "train")
    again = program.build(clone, model).fit(inputs(model, train), train["defaulted"])
    prepared = [dense(each[:-1], inputs(model, train)) for each in (model, again)]
    is_prepared_alike = prepared[0].shape == prepared[1].shape and np.allclose(*prepared, atol=1e-6)
    chances = chances_from(model, train)
    # The slack is for solvers that shuffle the rows, or get them in another order.
    is_same_model = np.allclose(chances, chances_from(again, train), atol=0.005)
    assert is_same_model and is_prepared_alike, (
        "`model` is not what the raw training rows alone would give. Fit it on 2021 and 2022 "
        "only, and leave all filling and scaling to the pipeline."
    )
    assert abs(chances.mean() - train["defaulted"].mean()) < 0.02, (
        "The model's mean probability is far from the base rate. Leave out `class_weight`: "
        "unequal costs belong in the threshold."
    )


def dense(steps, rows):
    prepared = steps.transform(rows)
    return np.asarray(prepared.toarray() if hasattr(prepared, "toarray") else prepared, float)


@pytest.mark.hidden
@pytest.mark.after("test_pipeline")
def test_odd_applicants(student):
    """model copes with gaps in any column, and with a category that it has never met"""
    rows = rows_of(METHOD.first, "validation")[: len(FEATURES) + 1]
    for position, column in enumerate(FEATURES):
        rows[column] = rows[column].mask(rows.index == position)
    rows.loc[len(FEATURES), ["housing", "purpose"]] = "boat"
    try:
        chances_from(student.model, rows)
    except ValueError:
        pytest.fail(
            "A new applicant can stop `model` with an error. Impute every numeric column, and "
            "look up the encoder's `handle_unknown`."
        )


@pytest.mark.after("test_pipeline")
def test_model_scores():
    """model_scores measures the model on the validation rows"""
    check_scores("model_scores", by_model)


def advantages(run):
    """How much more the model believed in each row's outcome than the baseline did, in logs."""
    chances = by_model(run), run.student.base_rate
    return np.log(np.divide(*(chance_given_to_the_truth(run, some) for some in chances)))


@pytest.mark.after("test_pipeline")
def test_gap(student):
    """gap is the baseline's log loss minus the model's"""
    assert is_near(student.gap, advantages(METHOD.first).mean()), (
        "Subtract the model's validation log loss from the baseline's, so that more is better."
    )
    METHOD.holds_on_other_data("gap", lambda run: is_near(run.student.gap, advantages(run).mean()))


@pytest.mark.hidden
@pytest.mark.points(2)
@pytest.mark.after("test_gap")
def test_bootstrap(student):
    """gap_interval comes from 2,000 paired resamples of the validation rows"""
    gaps, rows = np.asarray(student.resampled_gaps, float), advantages(METHOD.first)
    assert gaps.shape == (RESAMPLES,), "`resampled_gaps` should hold 2,000 numbers."
    # Theory gives their mean and spread. Each limit is over six times the luck of 2,000 draws.
    error = rows.std() / len(rows) ** 0.5
    assert gaps.std() > 0.01 * error, (
        "Every resample gives the same gap. Draw with replacement, and seed only once."
    )
    assert abs(gaps.std() / error - 1) < 0.1 and abs(gaps.mean() - rows.mean()) < 0.15 * error, (
        "The resampled gaps do not vary as they should. In each resample, draw as many rows as "
        "the validation set has, and score the model and the baseline on those same rows."
    )

    def holds_the_middle(run):
        ends = run.student.gap_interval
        gaps = np.asarray(run.student.resampled_gaps, float)
        exact = np.quantile(gaps, [0.025, 0.975])
        return len(ends) == 2 and np.allclose([*ends], exact, atol=0.00051 + 0.05 * gaps.std())

    assert holds_the_middle(METHOD.first), (
        "`gap_interval` should be the 2.5th and the 97.5th percentile of `resampled_gaps`."
    )
    METHOD.holds_on_other_data("gap_interval", holds_the_middle)


def has_right_odds(run):
    model, ratios = run.student.model, dict(run.student.odds_ratios)
    names, weights = model[:-1].get_feature_names_out(), model[-1].coef_.ravel()
    short = {str(name).rpartition("__")[2]: ratio for name, ratio in ratios.items()}
    return all(
        is_near(short.get(name.rpartition("__")[2]), np.e**weight)
        for name, weight in zip(names, weights, strict=True)
    )


@pytest.mark.after("test_pipeline")
def test_odds_ratios():
    """odds_ratios has each column's odds ratio"""
    if not has_right_odds(METHOD.first):
        pytest.fail("Map each name from `get_feature_names_out()` to e raised to its coefficient.")
    METHOD.holds_on_other_data("odds_ratios", has_right_odds)


def mean_costs(run):
    defaulted, student = rows_of(run, "validation")["defaulted"].to_numpy(), run.student
    prices = np.array([[0, 1000], [3000, 0]])  # by outcome, then by whether we refused
    chances = {"baseline": student.base_rate, "model": by_model(run)}
    return {
        name: prices[defaulted, np.greater(some, student.threshold).astype(int)].mean()
        for name, some in chances.items()
    }


@pytest.mark.hidden
@pytest.mark.points(2)
@pytest.mark.after("test_pipeline")
def test_threshold(student):
    """threshold follows from the two costs, and costs shows what it saves"""
    assert is_near(3 * student.threshold, 1 - student.threshold), (
        "At the threshold, lending and refusing have the same expected cost. Work it out from "
        "the two costs, without looking at any rows."
    )

    def has_right_costs(run):
        return is_near(entries(run, "costs", ["baseline", "model"]), mean_costs(run))

    assert has_right_costs(METHOD.first), (
        "Refuse above the threshold. Add up the cost of the good customers refused and of the "
        "defaults let through, and divide by the number of validation rows."
    )
    METHOD.holds_on_other_data("costs", has_right_costs)


def errors_of_amounts(run):
    known, new = (
        rows_of(run, part)[["amount", "income", "months"]].assign(one=1).to_numpy(float)
        for part in ("train", "validation")
    )
    misses = new[:, 0] - new[:, 1:] @ np.linalg.lstsq(known[:, 1:], known[:, 0])[0]
    return {
        "mean_rmse": np.linalg.norm(new[:, 0] - known[:, 0].mean()) / len(new) ** 0.5,
        "ols_rmse": np.linalg.norm(misses) / len(new) ** 0.5,
        "median_mae": np.abs(new[:, 0] - np.median(known[:, 0])).mean(),
        "ols_mae": np.abs(misses).mean(),
    }


@pytest.mark.points(2)
def test_amount_errors():
    """amount_errors sets OLS against the mean and the median"""
    exact = errors_of_amounts(METHOD.first)
    errors = entries(METHOD.first, "amount_errors", exact)
    for key in exact:
        assert is_near(errors[key], exact[key]), (
            f"`{key}` is not right. Learn the mean, the median and the line from the training "
            "rows, and measure them on the validation rows."
        )
    METHOD.holds_on_other_data(
        "amount_errors",
        lambda run: is_near(entries(run, "amount_errors", exact), errors_of_amounts(run)),
    )


REPORTED = ["base_rate", "baseline_scores", "model_scores", "gap", "gap_interval"]
REPORTED += ["odds_ratios", "threshold", "costs", "amount_errors"]


def missing_from_file(run):
    values = {name: run.student[name] for name in REPORTED}
    saved = read_json(run.run, "metrics.json")
    for name, value in values.items():
        value = value.to_dict() if type(value) is pd.Series else value
        if not (saved.get(name) == np.array(value).tolist() or is_near(saved.get(name), value)):
            return name
    return None


def test_metrics_file():
    """Your code writes its results to metrics.json"""
    if name := missing_from_file(METHOD.first):
        pytest.fail(f"`metrics.json` should hold the value of `{name}`, under that name.")
    if not any(map(METHOD.stops_on_fresh_data, REPORTED)):
        METHOD.holds_on_other_data("metrics", lambda run: missing_from_file(run) is None)


@pytest.mark.hidden
@pytest.mark.points(2)
@pytest.mark.after("test_metrics_file")
def test_second_run(program, grading):
    """A second run writes the same metrics.json"""
    first, second = (read_json(run, "metrics.json") for run in (program, grading.run(seed=1)))
    for name in first | second:
        assert first.get(name) == second.get(name), (
            f"`{name}` in `metrics.json` changes from run to run. Draw all randomness from `SEED`, "
            "and leave the time out of the file."
        )
