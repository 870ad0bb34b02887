from fractions import Fraction
from math import comb

import pytest

from tests.labs.advice import assert_advice
from tests.labs.lessons import lesson_of

FIGURES = """
truth, most = scenarios["N"], scenarios["max"]
far = pd.DataFrame([{"k": 5, **summarise(capture(1000, 5))} for _ in range(2000)])
with_ratio = scenarios[["max"]].assign(ratio=most / scenarios["k"])
found = {
    "estimates": [estimate(serials) for serials in CAPTURES],
    "formula": formula_report,
    "comparison": comparison,
    "from_mean": regression_report(truth, 2 * scenarios["mean"] - 1),
    "from_max": regression_report(truth, most),
    "max_bias": (truth - most).mean(),
    "weights": dict(zip(FEATURES, original_units(model)[1])),
    "small_weights": dict(zip(kept, weights)),
    "far_bias": 1000 - model.predict(far[FEATURES]).mean(),
    "ratio_weights": LinearRegression().fit(with_ratio, by_formula).coef_.tolist(),
    "spearman": scenarios.corr(method="spearman").to_dict(),
    "totals": [truth.min(), truth.max()],
    "sizes": [scenarios["k"].min(), scenarios["k"].max()],
    "rows": [len(scenarios), len(train), len(test), len(scenarios.columns)],
}
"""
CAPTURES = [[5, 19, 29, 31, 55, 60], [3, 21, 28, 36, 49, 56], [8, 15, 33, 40]]
SHOWN_BY_EXAMPLES = ["4 5 13 5 19", "tanks: 10", "32 1.8"]
DEFINITIONS = ["25 50 75", "frac: 100", "multiply: 100", "0.9 1.1 10%", "lines: 10%", "size: 0.9"]
DEFINITIONS += ["war: 1,000"]


@pytest.fixture(scope="module")
def tank(sandbox):
    return lesson_of(sandbox, "german-tank")


def test_the_figures_in_the_prose(tank):
    found = tank.value(f"{tank.lab.solution}\nCAPTURES = {CAPTURES}\n{FIGURES}", "found")
    formula, comparison, spearman = found["formula"], found["comparison"], found["spearman"]
    first, second, third = found["estimates"]
    scenarios, train, test, columns = found["rows"]
    tank.has_figures(
        *(f"serials: {' '.join(map(str, capture))}" for capture in CAPTURES),
        f"60 {60 // 6} 1 {first:g}",
        f"56 56 6 1 {second:.2f}",
        *("[ ]: 40", "[ ]: 47", f"[x]: {third:g}", "[ ]: 50", f"40 {40 // 4} 1 {third:g}"),
        f"MAPE: {formula['R2']:.4f} {formula['MAPE']:.2f}%",
        f"RMSE: {formula['RMSE']:.0f}",
        f"R²: {comparison['model']['R2']:.3f}",
        f"formula: {formula['R2']:.4f} {comparison['model']['R2']:.3f}",
        f"weight: {found['small_weights']['max']:.2f}",
        f"rows: {scenarios:,} {test}",
        f"examples: {train:,}",
        f"columns: {columns}",
        f"tanks: {found['from_mean']['RMSE']:.0f} {formula['RMSE']:.0f}",
        f"low: {round(found['far_bias'], -1):.0f}",
        f"R²: {found['from_max']['R2']:.3f}",
        f"low: {found['max_bias']:.1f}",
        f"add: 5 {1 / 5:.0%}",
        "weight: 60 200 50",
        *(f"[ ]: {60 / 200}", f"[x]: {60 / 50}", "[ ]: 3,000", f"60 50 {60 / 50}"),
        f"add: {100 / 150:.0f} {1 / 50:.0%}",
        f"captures: {comb(10, 3)}",
        f"scenarios: {train / scenarios:.0%} {test / scenarios:.0%}",
        f"split: {100 * train // scenarios} {100 * test // scenarios}",
        f"{scenarios:,}",
        f"test: {test}",
        "{} {}".format(*found["totals"]),
        "{} {}".format(*found["sizes"]),
        f"least: {max(CAPTURES[0])}",
        f"low: {max(CAPTURES[0])}",
        *SHOWN_BY_EXAMPLES,
        *DEFINITIONS,
    )
    errors = [report["RMSE"] for report in comparison.values()]
    assert max(errors) - min(errors) < 0.1
    heaviest = sorted(found["weights"], key=lambda name: abs(found["weights"][name]))[-3:]
    assert set(heaviest) == {"max", "range", "midrange"}
    assert found["weights"]["max"] == pytest.approx(1 / 3, abs=0.03)
    assert found["ratio_weights"] == pytest.approx([1, 1])
    assert spearman["std"]["var"] == pytest.approx(1)
    assert spearman["N"]["max"] > spearman["N"]["mean"] > 0.9 > 0.4 > abs(spearman["N"]["min"])


@pytest.mark.parametrize(("total", "size"), [(10, 3), (69, 6), (7, 7), (300, 1)])
def test_each_step_of_the_second_derivation(total, size):
    maxima = range(size, total + 1)
    chance = {m: Fraction(comb(m - 1, size - 1), comb(total, size)) for m in maxima}
    mean = sum(m * chance[m] for m in maxima)
    assert sum(chance.values()) == 1
    assert all(m * comb(m - 1, size - 1) == size * comb(m, size) for m in maxima)
    assert sum(comb(m, size) for m in maxima) == comb(total + 1, size + 1)
    assert mean == Fraction(size * (total + 1), size + 1)
    assert mean + mean / size - 1 == total


def test_the_examples_print_what_the_prose_says(tank):
    printed = tank.examples()
    assert "Gaps: [ 4 13 " in printed["mean-gap"] and "gap: 69.0" in printed["mean-gap"]
    assert "captures: 120" in printed["expected-maximum"]
    assert printed["expected-maximum"].count("8.25") == 2
    assert "never gives 6: [1 2 3 4 5]" in printed["simulation"]
    _, repeated, distinct = (line.split()[2:] for line in printed["simulation"].splitlines())
    assert len(set(repeated)) < len(set(distinct)) == 6
    assert float(printed["look"].split()[-1]) < 0.95
    assert "Original: F = 32.0 + 1.8 C" in printed["regression"]
    lines = [line.replace("[", "").split() for line in printed["collinear"].splitlines()]
    weights, sums = ([float(line[at]) for line in lines] for at in (1, -1))
    assert max(weights) - min(weights) > 2 and sums == pytest.approx([2] * 3, abs=0.11)


FAULTY = [
    (
        [
            ("m + m / k - 1", "m + m / k - 1 if k > 3 else m"),
            ("return rng.choice(N,", "return np.random.default_rng(0).choice(N,"),
            ("100 * np.mean", "np.mean"),
            ('["min", "mean", "max"]', '["min", "median", "max"]'),
            ("fit(train[FEATURES],", 'fit(train[[*FEATURES, "N"]],'),
            ("predict(test[FEATURES])", 'predict(test[[*FEATURES, "N"]])'),
            ("<= 0.9", "<= 0.95"),
        ],
        {
            "test_unbiased": "biased",
            "test_unseen_serials": "`estimate` is wrong",
            "test_capture_is_fair": "Seed once",
            "test_regression_report": "per cent",
            "test_scatter_plots": "`N` against `mean`",
            "test_model": "the very answer",
            "test_kept": "are collinear",
        },
    ),
    (
        [
            ("rng.integers(50, min(150, N) + 1)", "min(rng.integers(50, 151), N)"),
            ("1.1 * ends", "ends + 10"),
            ('report(scenarios["N"], by_formula)', 'report(by_formula, scenarios["N"] + 1)'),
            ("coef_ / scaler", "coef_ * scaler"),
            ("ascending=False", "ascending=True"),
        ],
        {
            "test_scenarios_are_fair": "equally likely",
            "test_prediction_plot": "fan out",
            "test_formula_report": "`N` first",
            "test_original_units": "not in the original units",
            "test_kept": "dropped too much",
        },
    ),
    (
        [
            ("summarise(capture(N, k))", "summarise(rng.integers(k, N + 1, k))"),
            ("truth.var()", "np.var(predicted)"),
            ("split(scenarios,", "split((scenarios - scenarios.mean()) / scenarios.std(),"),
        ],
        {
            "test_scenarios_are_fair": "from one capture",
            "test_regression_report": "`R2` is not right",
            "test_split": "Leave the scaling",
        },
    ),
]


@pytest.mark.parametrize(("edits", "advice"), FAULTY)
def test_each_slip_gets_its_own_advice(tank, edits, advice):
    assert_advice(tank.check(tank.variant(*edits)), advice)
