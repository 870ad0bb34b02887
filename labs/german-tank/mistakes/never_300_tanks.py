# fails: test_scenarios_are_fair
import statistics

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import seaborn as sns
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

rng = np.random.default_rng(1943)
STATISTICS = ["min", "q1", "median", "q3", "max", "mean"]
STATISTICS += ["sum", "std", "var", "range", "iqr", "midrange"]
FEATURES = ["k", *STATISTICS]


# %% 1. The formula
def estimate(serials):
    """The estimate of N from a list of serial numbers, in any order."""
    m, k = max(serials), len(serials)
    return m + m / k - 1


# %% 2. One scenario
def capture(N, k):
    """k different serial numbers, drawn at random from 1 to N."""
    return rng.choice(N, size=k, replace=False) + 1


def summarise(serials):
    """A dictionary with a number for each name in STATISTICS."""
    serials = np.sort(serials).tolist()
    low, high, mean = serials[0], serials[-1], statistics.fmean(serials)
    q1, median, q3 = statistics.quantiles(serials)
    variance = statistics.fmean([(serial - mean) ** 2 for serial in serials])
    return {
        "min": low,
        "q1": q1,
        "median": median,
        "q3": q3,
        "max": high,
        "mean": mean,
        "sum": sum(serials),
        "std": variance**0.5,
        "var": variance,
        "range": high - low,
        "iqr": q3 - q1,
        "midrange": (low + high) / 2,
    }


# %% 3. Many scenarios
def simulate(count):
    """A data frame with one row for each scenario: N, k and the twelve statistics."""
    rows = []
    for _ in range(count):
        N = rng.integers(100, 300)
        k = rng.integers(50, min(150, N) + 1)
        rows.append({"N": N, "k": k, **summarise(capture(N, k))})
    return pd.DataFrame(rows)


scenarios = simulate(2000)

# %% 4. A Spearman heat map, and N against min, mean and max
sns.heatmap(scenarios.corr(method="spearman"), vmin=-1, vmax=1, cmap="vlag")
plt.title("Spearman correlation")
plt.show()

figure, panels = plt.subplots(1, 3, sharey=True, figsize=(8, 3))
for panel, name in zip(panels, ["min", "mean", "max"], strict=True):
    panel.scatter(scenarios[name], scenarios["N"], s=4)
    panel.set_xlabel(name)
panels[0].set_ylabel("N")
plt.show()


# %% 5. How good is the formula?
def regression_report(truth, predicted):
    """A dictionary with the keys MSE, RMSE, MAE, MAPE (in per cent) and R2."""
    truth = np.asarray(truth)
    errors = np.asarray(predicted) - truth
    mse = np.mean(errors**2)
    return {
        "MSE": mse,
        "RMSE": np.sqrt(mse),
        "MAE": np.mean(np.abs(errors)),
        "MAPE": 100 * np.mean(np.abs(errors / truth)),
        "R2": 1 - mse / truth.var(),
    }


by_formula = scenarios["max"] + scenarios["max"] / scenarios["k"] - 1
formula_report = regression_report(scenarios["N"], by_formula)

# %% 6. The formula's prediction against the true N, with lines at 10% too high and too low
plt.scatter(scenarios["N"], by_formula, s=4)
ends = np.array([100, 300])
plt.plot(ends, 1.1 * ends, "k--", label="10% too high or too low")
plt.plot(ends, 0.9 * ends, "k--")
plt.xlabel("true N")
plt.ylabel("predicted N")
plt.legend(loc="upper left")
plt.show()

# %% 7. Split 80/20, and fit a pipeline of a scaler and a linear regression
train, test = train_test_split(scenarios, test_size=0.2, random_state=0)
model = make_pipeline(StandardScaler(), LinearRegression()).fit(train[FEATURES], train["N"])


# %% 8. The model's formula
def original_units(pipeline):
    """(intercept, weights) of a fitted pipeline, for features that have not been scaled."""
    scaler, regression = pipeline[0], pipeline[-1]
    weights = regression.coef_ / scaler.scale_
    return regression.intercept_ - weights @ scaler.mean_, weights


# %% 9. Drop the collinear features, and fit again
strength = train.corr(method="spearman").abs()
kept = []
for name in strength["N"][FEATURES].sort_values(ascending=False).index:
    if all(strength.loc[name, other] <= 0.9 for other in kept):
        kept.append(name)
small_model = make_pipeline(StandardScaler(), LinearRegression()).fit(train[kept], train["N"])
intercept, weights = original_units(small_model)
print(f"N = {intercept:.2f}", *(f"{w:+.4f} {name}" for name, w in zip(kept, weights, strict=True)))

# %% 10. A report for "formula", "model" and "small_model", all on the test rows
comparison = {
    "formula": regression_report(test["N"], by_formula[test.index]),
    "model": regression_report(test["N"], model.predict(test[FEATURES])),
    "small_model": regression_report(test["N"], small_model.predict(test[kept])),
}
print(pd.DataFrame(comparison).round(4))
