"""Python's own randomness, sample variances, no seaborn, another scaler and a split by position."""

import random

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from sklearn import metrics
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import MinMaxScaler


def estimate(serials):
    ordered = sorted(serials)
    gaps = [high - low - 1 for low, high in zip([0, *ordered], ordered, strict=False)]
    return ordered[-1] + sum(gaps) / len(gaps)


def capture(N, k):
    return random.sample(range(1, N + 1), k)


def summarise(serials):
    s, k = list.copy(serials), len(serials)
    s.sort()
    found = {"min": s[0], "max": s[-1], "sum": sum(s), "mean": sum(s) / k}
    found |= {"q1": s[k // 4], "median": (s[k // 2] + s[(k - 1) // 2]) / 2, "q3": s[3 * k // 4]}
    found["var"] = sum((x - found["mean"]) ** 2 for x in s) / (k - 1)
    found |= {"std": found["var"] ** 0.5, "range": s[-1] - s[0], "midrange": (s[0] + s[-1]) / 2}
    return found | {"iqr": found["q3"] - found["q1"]}


def simulate(count):
    totals = [random.randint(100, 300) for _ in range(count)]
    pairs = [(N, random.randint(50, min(N, 150))) for N in totals]
    return pd.DataFrame([summarise(capture(N, k)) | {"k": k, "N": N} for N, k in pairs])


def regression_report(truth, predicted):
    report = {
        "MSE": metrics.mean_squared_error(truth, predicted),
        "RMSE": metrics.root_mean_squared_error(truth, predicted),
        "MAE": metrics.mean_absolute_error(truth, predicted),
        "MAPE": metrics.mean_absolute_percentage_error(truth, predicted) * 100,
        "R2": metrics.r2_score(truth, predicted),
    }
    return {name: round(value, 4) for name, value in report.items()}


def formula(rows):
    return rows["max"] * (1 + 1 / rows["k"]) - 1


def fitted(columns):
    steps = [("scale", MinMaxScaler()), ("line", LinearRegression())]
    return Pipeline(steps).fit(train[columns], train.N)


def original_units(pipeline):
    scale, line = pipeline["scale"], pipeline["line"]
    weights = dict(zip(pipeline.feature_names_in_, line.coef_ * scale.scale_, strict=True))
    return line.intercept_ + line.coef_ @ scale.min_, weights


scenarios = simulate(2000)
formula_report = regression_report(scenarios.N, formula(scenarios))

figure, (left, middle, right) = plt.subplots(1, 3)
left.imshow(scenarios.rank().corr())
for name in ("min", "mean", "max"):
    middle.plot(scenarios.N, scenarios[name], ".")
right.plot(scenarios.N, formula(scenarios), ".")
right.axline((0, 0), slope=1.1)
right.axline((100, 90), (200, 180))

train, test = scenarios[:1600], scenarios[1600:]
features, kept = list(scenarios.columns.drop("N")), ("max",)
model, small_model = fitted(features), fitted(["max"])
guesses = {
    "formula": formula(test),
    "model": model.predict(test[features]),
    "small_model": small_model.predict(test[["max"]]),
}
comparison = pd.DataFrame({name: regression_report(test.N, g) for name, g in guesses.items()}).T
