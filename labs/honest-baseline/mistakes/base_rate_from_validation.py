# fails: test_baseline
import hashlib
import json
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.compose import ColumnTransformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import accuracy_score, brier_score_loss, log_loss
from sklearn.metrics import mean_absolute_error, root_mean_squared_error
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

SEED = 2025
NUMERIC = ["income", "amount", "months", "credit_score", "years_employed"]
CATEGORICAL = ["housing", "purpose"]
FEATURES = NUMERIC + CATEGORICAL
REFUSAL_COST = 1000  # of refusing a customer who would have repaid
DEFAULT_COST = 3000  # of lending to a customer who defaults

register = pd.read_csv("data/register.csv")  # the id and date of every loan
loans = pd.read_csv("data/loans.csv")  # 2021 to 2023. Never open data/test.csv.

# %% 1. Freeze the split. Keys: "sha256", "seed", "train", "validation", "test"
ids, year = register["loan_id"], pd.to_datetime(register["date"]).dt.year
split = {
    "sha256": hashlib.sha256(Path("data/loans.csv").read_bytes()).hexdigest(),
    "seed": SEED,
    "train": ids[year < 2023].tolist(),
    "validation": ids[year == 2023].tolist(),
    "test": ids[year > 2023].tolist(),
}
Path("split.json").write_text(json.dumps(split))
train = loans[loans["loan_id"].isin(split["train"])]
validation = loans[loans["loan_id"].isin(split["validation"])]

# %% 2. The naive baseline, on the validation rows. Keys: "log_loss", "brier", "accuracy"
truth = validation["defaulted"].to_numpy()


def scores_of(chances):
    return {
        "log_loss": log_loss(truth, chances),
        "brier": brier_score_loss(truth, chances),
        "accuracy": accuracy_score(truth, chances > 0.5),
    }


base_rate = validation["defaulted"].mean()
baseline_chances = np.full(len(validation), base_rate)
baseline_scores = scores_of(baseline_chances)

# %% 3. One pipeline, from raw rows to probabilities, and the same three scores
for_numbers = make_pipeline(SimpleImputer(strategy="median"), StandardScaler())
for_categories = make_pipeline(
    SimpleImputer(strategy="constant", fill_value="unknown"),
    OneHotEncoder(handle_unknown="ignore"),
)
prepare = ColumnTransformer([("num", for_numbers, NUMERIC), ("cat", for_categories, CATEGORICAL)])
model = make_pipeline(prepare, LogisticRegression()).fit(train[FEATURES], train["defaulted"])
model_chances = model.predict_proba(validation[FEATURES])[:, 1]
model_scores = scores_of(model_chances)

# %% 4. The baseline's log loss minus the model's, and its 95% bootstrap interval
baseline_losses = -np.log(np.where(truth, baseline_chances, 1 - baseline_chances))
model_losses = -np.log(np.where(truth, model_chances, 1 - model_chances))
row_gaps = baseline_losses - model_losses
gap = row_gaps.mean()
resampled_gaps = np.random.default_rng(SEED).choice(row_gaps, (2000, len(row_gaps))).mean(axis=1)
gap_interval = np.percentile(resampled_gaps, [2.5, 97.5]).tolist()

# %% 5. An odds ratio for each column that the logistic regression is given
names = model[:-1].get_feature_names_out()
odds_ratios = dict(zip(names, np.exp(model[-1].coef_[0]), strict=True))

# %% 6. The threshold that the costs call for, and the cost per validation applicant
threshold = REFUSAL_COST / (REFUSAL_COST + DEFAULT_COST)


def cost_of(chances):
    return np.where(chances > threshold, REFUSAL_COST * (1 - truth), DEFAULT_COST * truth).mean()


costs = {"baseline": cost_of(baseline_chances), "model": cost_of(model_chances)}

# %% 7. amount from income and months. Keys: "mean_rmse", "ols_rmse", "median_mae", "ols_mae"
ols = LinearRegression().fit(train[["income", "months"]], train["amount"])
amounts, by_ols = validation["amount"], ols.predict(validation[["income", "months"]])
amount_errors = {
    "mean_rmse": root_mean_squared_error(amounts, np.full(len(amounts), train["amount"].mean())),
    "ols_rmse": root_mean_squared_error(amounts, by_ols),
    "median_mae": mean_absolute_error(amounts, np.full(len(amounts), train["amount"].median())),
    "ols_mae": mean_absolute_error(amounts, by_ols),
}

# %% 8. Write these to metrics.json
metrics = {
    "base_rate": base_rate,
    "baseline_scores": baseline_scores,
    "model_scores": model_scores,
    "gap": gap,
    "gap_interval": gap_interval,
    "odds_ratios": odds_ratios,
    "threshold": threshold,
    "costs": costs,
    "amount_errors": amount_errors,
}
Path("metrics.json").write_text(json.dumps(metrics, indent=2))
print(Path("metrics.json").read_text())
