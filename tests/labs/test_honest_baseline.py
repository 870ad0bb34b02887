import math

import pytest

from tests.labs.advice import assert_advice
from tests.labs.lessons import lesson_of

FIGURES = """
from sklearn.base import clone
balanced = clone(model).set_params(logisticregression__class_weight="balanced")
balanced.fit(train[FEATURES], train["defaulted"])
found = metrics | {
    "rows": [len(split[part]) for part in ("train", "validation", "test")],
    "years": [year.min(), year.max()],
    "validation_rate": truth.mean(),
    "gaps": train.columns[train.isna().any()].tolist(),
    "balanced": scores_of(balanced.predict_proba(validation[FEATURES])[:, 1]),
    "resamples": len(resampled_gaps),
    "prices": [REFUSAL_COST, DEFAULT_COST],
}
"""
GIVEN = ["2022", "2023", "days: 90", "95%", "0.4", "side: 0.5", "threshold: 0.5", "reckless: 0.01"]
GIVEN += ["gap: 0.02 95% -0.01 0.05"]


@pytest.fixture(scope="module")
def credit(sandbox):
    return lesson_of(sandbox, "honest-baseline")


def test_the_figures_in_the_prose(credit):
    found = credit.value(credit.lab.solution + FIGURES, "found")
    train, validation, test = found["rows"]
    rate, model, baseline = found["base_rate"], found["model_scores"], found["baseline_scores"]
    log_loss = -rate * math.log(rate) - (1 - rate) * math.log(1 - rate)
    raised_odds = math.exp(0.4) * rate / (1 - rate)
    costs = [round(found["costs"][name], -1) for name in ("baseline", "model")]
    credit.has_figures(
        "loans: {:,} {:.0f} {:.0f}".format(train + validation + test, *found["years"]),
        f"2021 2022 {train:,}",
        f"2023 {validation}",
        f"2024 {test}",
        *(f"{topic}: {validation}" for topic in ("rows", "loans")),
        f"p =: {rate:.2f}",
        f"accura: {1 - rate:.0%}",
        f"Brier: {rate * (1 - rate):.2f}",
        f"log loss: {log_loss:.3f}",
        f"2023 {found['validation_rate']:.0%}",
        f"gap: {found['gap']:.2f}",
        "interval: {:.2f} {:.2f}".format(*found["gap_interval"]),
        f"odds: 0.4 {math.exp(0.4):.2f} {math.exp(0.4) - 1:.0%}",
        f"{rate:.2f} {raised_odds / (1 + raised_odds):.2f}",
        *(f"[x]: {math.exp(0.4):.2f}", f"probability: {math.exp(0.4):.2f}"),
        "costs: {:,} {:,}".format(*found["prices"]),
        "cost: {:.0f} {:.0f}".format(*costs),
        f"model: {model['accuracy']:.0%}",
        f"baseline: {model['accuracy']:.0%} {baseline['accuracy']:.0%}",
        *(f"[x]: {1 / (1 + 9)}", "[ ]: 0.5", "[ ]: 0.9", f"threshold: 1 1 9 {1 / (1 + 9)}"),
        f"default: {rate:.0%}",
        f"keep: {rate:.2f}",
        f"{found['resamples']:,}",
        *GIVEN,
    )
    assert found["gaps"] == ["credit_score", "years_employed", "housing"]
    assert log_loss < baseline["log_loss"] < log_loss + 0.05
    assert found["balanced"]["log_loss"] > model["log_loss"]


def test_the_examples_print_what_the_prose_says(credit):
    printed = credit.examples()
    assert printed.keys() == {
        "data",
        "split",
        "baseline",
        "pipeline",
        "bootstrap",
        "ols",
        "metrics",
    }
    assert "0    0.4\n1    4." in printed["data"]
    assert "Always 0.20: accuracy 80%, Brier 0.16, log loss 0.500" in printed["baseline"]
    assert "Always 0.01: accuracy 80%, Brier 0.20, log loss 0.929" in printed["baseline"]
    assert "mean (10.0): RMSE 13.0, MAE 10.4" in printed["ols"]
    assert "median (4.0): RMSE 14.4, MAE 7.2" in printed["ols"]


FAULTY = [
    (
        [
            ('Path("data/loans.csv").read_bytes()', 'b"data/loans.csv"'),
            ('base_rate = train["defaulted"].mean()', "base_rate = 0.2"),
            ("LogisticRegression()", 'LogisticRegression(class_weight="balanced")'),
            ('handle_unknown="ignore"', ""),
            ("[2.5, 97.5]", "[5, 95]"),
            ("np.exp(model[-1].coef_[0])", "model[-1].coef_[0]"),
            ("REFUSAL_COST / (REFUSAL_COST + DEFAULT_COST)", "REFUSAL_COST / DEFAULT_COST"),
            ('train["amount"].median()', 'train["amount"].mean()'),
            ("json.dumps(metrics, indent=2)", "str(metrics)"),
        ],
        {
            "test_split": "SHA-256",
            "test_baseline": "typed in",
            "test_training_rows_only": "`class_weight`",
            "test_odd_applicants": "`handle_unknown`",
            "test_bootstrap": "percentile",
            "test_odds_ratios": "e raised",
            "test_threshold": "same expected cost",
            "test_amount_errors": "`median_mae` is not right",
            "test_metrics_file": "one JSON object",
        },
    ),
    (
        [
            ("ids[year < 2023]", "ids[year <= 2023]"),
            ("base_rate = train[", "base_rate = train[:1200]["),
            ("predict_proba(validation", "predict_proba(loans[:400]"),
            ("ols = LinearRegression()", "train = train[:1200]\nols = LinearRegression()"),
            ("json.dumps(metrics, indent=2)", 'json.dumps(metrics | {"gap": 0.1})'),
        ],
        {
            "test_split": "made in: 2021, 2022",
            "test_training_rows_only": "2021 and 2022 only",
            "test_model_scores": "Score the validation rows",
            "test_gap": "Subtract",
            "test_threshold": "Refuse above",
            "test_metrics_file": "the value of `gap`",
        },
    ),
    (
        [
            ('Path("split.json").write_text(json.dumps(split))', ""),
            ("LogisticRegression()", "LogisticRegression(C=0.001)"),
            ("choice(row_gaps, (2000, len(row_gaps)))", "choice(row_gaps, (2000, 100))"),
            ('"gap": gap,', '"gap": gap, "when": str(pd.Timestamp.now()),'),
        ],
        {
            "test_split": "write the file `split.json`",
            "test_bootstrap": "as many rows",
            "test_second_run": "`when`",
            "test_sealed_year": "hardly better",
        },
    ),
]


@pytest.mark.parametrize(("edits", "advice"), FAULTY)
def test_each_slip_gets_its_own_advice(credit, edits, advice):
    assert_advice(credit.check(credit.variant(*edits)), advice)
