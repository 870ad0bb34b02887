"""Makes data/ and private/ from a seed. Every loan is invented. Run it to write them again."""

from pathlib import Path

import numpy as np
import pandas as pd

SEED = 3
LOANS_IN_YEAR = {2021: 600, 2022: 600, 2023: 400, 2024: 400}
TRAINING_RATE = 0.2


def invent_loans(rng: np.random.Generator) -> pd.DataFrame:
    year = np.repeat(list(LOANS_IN_YEAR), list(LOANS_IN_YEAR.values()))
    count, age = len(year), year - 2021
    date = pd.to_datetime(year.astype(str)) + pd.to_timedelta(rng.integers(0, 365, count), "D")
    income = rng.lognormal(10.6 + 0.04 * age, 0.35)
    months = rng.choice([12, 24, 36, 48, 60], count)
    amount = income**0.8 * months**0.5 * rng.lognormal(-1.1, 0.35, count)
    score = rng.normal(660 - 4 * age, 60)
    employed = rng.gamma(2, 3, count)
    housing = rng.choice(["mortgage", "own", "rent"], count, p=[0.35, 0.2, 0.45])
    purpose = rng.choice(["business", "car", "debts", "home"], count, p=[0.15, 0.35, 0.25, 0.25])
    # A kind of loan that no training row has.
    purpose = np.where((year == 2024) & (rng.random(count) < 0.08), "solar", purpose)
    risk = (
        -0.013 * score
        + 0.9 * np.log(amount / income)
        - 0.06 * employed
        + 0.4 * (housing == "rent")
        + 0.6 * np.isin(purpose, ["business", "debts"])
        + 0.08 * age
        + rng.logistic(size=count)
    )
    defaulted = risk > np.quantile(risk[year < 2023], 1 - TRAINING_RATE)
    loans = pd.DataFrame(
        {
            "date": date,
            "income": income.round().astype(int),
            "amount": amount.round().astype(int),
            "months": months,
            "credit_score": score.round(),
            "years_employed": employed.round(1),
            "housing": housing,
            "purpose": purpose,
            "gender": rng.choice(["f", "m"], count),
            "reminders": rng.poisson(np.where(defaulted, 4, 0.4)),
            "defaulted": defaulted.astype(int),
        }
    )
    for column, share in (("credit_score", 0.08), ("years_employed", 0.12), ("housing", 0.05)):
        loans[column] = loans[column].mask(rng.random(count) < share)
    loans = loans.sort_values("date", kind="stable")
    loans.insert(0, "loan_id", [f"L{number:04}" for number in range(1, count + 1)])
    return loans


def files() -> dict[str, bytes]:
    loans = invent_loans(np.random.default_rng(SEED))
    is_sealed = loans["date"] >= "2024-01-01"
    others = invent_loans(np.random.default_rng(SEED + 1))
    others["loan_id"] = others["loan_id"].str.replace("L", "P")
    tables = {
        "data/register.csv": loans[["loan_id", "date"]],
        "data/loans.csv": loans[~is_sealed],
        "data/test.csv": loans[is_sealed],
        "private/other_loans.csv": others[others["date"] >= "2024-01-01"],
    }
    return {
        path: table.to_csv(index=False, lineterminator="\n", float_format="%g").encode()
        for path, table in tables.items()
    }


if __name__ == "__main__":
    for path, content in files().items():
        (Path(__file__).parent / path).write_bytes(content)
