"""Parsed dates, shuffled rows, other steps, sums by hand and rounded results."""

import hashlib
import json
import random
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, RobustScaler

SEED = 1
random.seed(SEED)
register = pd.read_csv("data/register.csv", parse_dates=["date"], index_col="loan_id")
loans = pd.read_csv("data/loans.csv", parse_dates=["date"], index_col="loan_id")

with Path("data/loans.csv").open("rb") as file:
    split = {"sha256": hashlib.sha256(file.read()).hexdigest(), "seed": SEED}
for part, years in {"train": [2021, 2022], "validation": [2023], "test": [2024]}.items():
    split[part] = list(register.index[register.date.dt.year.isin(years)])
with Path("split.json").open("w") as file:
    json.dump(split, file)
train = loans.loc[split["train"]].sample(frac=1, random_state=SEED)
validation = loans.loc[split["validation"]]
y = validation.defaulted.to_numpy()


def losses(p):
    return -(y * np.log(p) + (1 - y) * np.log(1 - p))


def scores(p):
    found = {"log_loss": losses(p), "brier": (p - y) ** 2, "accuracy": (p >= 0.5) == y}
    return {name: round(float(rows.mean()), 4) for name, rows in found.items()}


base_rate = train.defaulted.sum() / len(train)
baseline_scores = scores(base_rate)
columns = make_column_transformer(
    (
        make_pipeline(SimpleImputer(add_indicator=True), RobustScaler()),
        ["income", "amount", "months", "credit_score", "years_employed"],
    ),
    (OneHotEncoder(handle_unknown="infrequent_if_exist"), ["purpose", "housing"]),
    sparse_threshold=1,
    verbose_feature_names_out=False,
)
model = Pipeline([("columns", columns), ("logit", LogisticRegression(C=0.5, solver="liblinear"))])
model.fit(train, train.defaulted)
p = model.predict_proba(validation)[:, 1]
model_scores = scores(p)

gap = baseline_scores["log_loss"] - model_scores["log_loss"]
differences = (losses(base_rate) - losses(p)).tolist()
resampled_gaps = sorted(sum(random.choices(differences, k=len(y))) / len(y) for _ in range(2000))
gap_interval = resampled_gaps[49], resampled_gaps[1950]
odds_ratios = pd.Series(np.exp(model["logit"].coef_[0]), columns.get_feature_names_out()).round(3)

threshold = 0.25
costs = {
    "baseline": 3000 * y.mean(),
    "model": (1000 * sum((p >= threshold) & (y == 0)) + 3000 * sum(y[p < threshold])) / len(y),
}

known, new = (np.c_[np.ones(len(rows)), rows.income, rows.months] for rows in (train, validation))
misses = validation.amount - new @ np.linalg.pinv(known) @ train.amount
amount_errors = {
    "mean_rmse": round(((validation.amount - train.amount.mean()) ** 2).mean() ** 0.5),
    "ols_rmse": round((misses**2).mean() ** 0.5),
    "median_mae": round((validation.amount - train.amount.median()).abs().mean()),
    "ols_mae": round(misses.abs().mean()),
}

names = ["base_rate", "baseline_scores", "model_scores", "gap", "gap_interval", "threshold"]
metrics = {name: globals()[name] for name in [*names, "costs", "amount_errors"]}
with Path("metrics.json").open("w") as file:
    json.dump(metrics | {"odds_ratios": odds_ratios.to_dict()}, file, sort_keys=True)
