"""The general tools, on files with dates, groups, categories, gaps and duplicates."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from grader.core.protocol.program import line_of
from grader.course.model import encode_files
from tests.method.corpus import lost, unmet


def visits(seed, size=240):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "date": pd.date_range("2022-01-01", periods=size, freq="3D").strftime("%Y-%m-%d"),
            "patient": rng.integers(0, 40, size),
            "income": rng.lognormal(10, 0.5, size).round(2),
            "pulse": rng.normal(70, 9, size).round(3),
            "age": rng.integers(18, 90, size),
            "ward": rng.choice(["north", "south", "east"], size),
        }
    )
    frame["ill"] = (frame.pulse + rng.normal(0, 9, size) > 72).astype(int)
    frame.loc[rng.random(size) < 0.1, "income"] = np.nan
    return frame


FILES = {
    name: frame.to_csv(index=False).encode()
    for name, frame in {
        "data/visits.csv": visits(0),
        "data/copies.csv": pd.concat([visits(1), visits(1).head(80)]),
        "data/sealed.csv": visits(2),
    }.items()
}

CHECKS = """
from sklearn.metrics import brier_score_loss
from grader.core.method import Csv, Method

def by_date(table):
    return table.frame.date < "2023-08", table.frame.date >= "2023-08"

VISITS = Csv("data/visits.csv", target="ill", ignore=["date", "patient"], split=by_date)
COPIES = Csv("data/copies.csv", target="ill", ignore=["date", "patient"])
METHOD = Method(VISITS, COPIES)

def test_groups(): METHOD.score("grouped").folds(4).groups_apart("patient")
def test_time(): METHOD.score("forward").past_only("date")
def test_copies(): METHOD.score("scores", "unique", on=COPIES).held_out().no_duplicates()
def test_inside(): METHOD.score("brier", metric=brier_score_loss).preprocessed_inside()
def test_unsealed(): METHOD.score("grouped").without_sealed_rows()
def test_nested(): METHOD.score("nested").nested()
def test_leak(): METHOD.no_leak()
def test_look(): METHOD.one_look("threshold")
def test_rows(): METHOD.fitted_on_training_rows("final")
def test_file(): METHOD.never_reads("data/sealed.csv")
def test_computed():
    METHOD.computed("pulse", lambda table: table.frame.pulse[by_date(table)[0]].mean())
"""

START = """
import numpy as np, pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold, TimeSeriesSplit
from sklearn.model_selection import cross_val_score, train_test_split
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

visits = pd.read_csv("data/visits.csv", parse_dates=["date"])
past, future = visits[visits.date < "2023-08-01"], visits[visits.date >= "2023-08-01"]
copies = pd.read_csv("data/copies.csv")
numbers = ["pulse", "age"]
def model():
    numeric = make_pipeline(SimpleImputer(strategy="median"), StandardScaler())
    columns = make_column_transformer((numeric, ["income", *numbers]), (OneHotEncoder(), ["ward"]))
    return make_pipeline(columns, GaussianNB())
def simple(frame, **how):
    return cross_val_score(GaussianNB(), frame[numbers], frame.ill, **how).mean()
early, late = past[:140], past[140:]
search = GridSearchCV(GaussianNB(), {"var_smoothing": [1e-9, 0.5]}, cv=2)
"""

SOUND = """
print("before:", simple(past, cv=4))
grouped = simple(past, cv=GroupKFold(4), groups=past.patient)
forward = cross_val_score(model(), past, past.ill, cv=TimeSeriesSplit(2))
scores = {"unique": simple(copies.drop_duplicates(), cv=KFold(3, shuffle=True))}
fitted = model().fit(early, early.ill)
brier = np.mean((fitted.predict_proba(late)[:, 1] - late.ill) ** 2)
nested = cross_val_score(search, past[numbers], past.ill, cv=2, scoring="neg_log_loss").mean()
final = GaussianNB().fit(pd.get_dummies(past.drop(columns=["date", "ill"])).fillna(0), past.ill)
threshold = np.median(fitted.predict_proba(late)[:, 1])
pulse = past.pulse.mean()
"""

UNSOUND = """
every = visits[numbers], visits.ill
grouped = cross_val_score(GaussianNB(), *every, cv=4).mean()  # groups unsealed leak look
forward = cross_val_score(model(), past, past.ill, cv=KFold(2, shuffle=True))  # time
X_fit, X_new, y_fit, y_new = train_test_split(copies[numbers].values, copies.ill)  # copies
scores = {"unique": GaussianNB().fit(X_fit, y_fit).score(X_new, y_new)}
prepare = model()[0].fit(past)  # inside
fitted = GaussianNB().fit(prepare.transform(early), early.ill)
brier = np.mean((fitted.predict_proba(prepare.transform(late))[:, 1] - late.ill) ** 2)
from sklearn.tree import DecisionTreeClassifier as Tree
cross_val_score(search, past[numbers], past.ill, cv=3)
nested = cross_val_score(Tree(), past[numbers], past.ill, cv=3, scoring="roc_auc").mean()  # nested
filled = visits[["income", "pulse"]].fillna(visits.income.mean())
final = GaussianNB().fit(filled[:140], early.ill)  # rows
for _ in range(2): threshold = np.median(final.predict_proba(filled.loc[future.index])[:, 1])
len(open("data/../data/sealed.csv").read())  # file
pulse = round(PULSE, 4)  # computed
"""


@pytest.fixture(scope="module")
def check(sandbox, knn):
    environment = replace(knn.environment, imports=knn.environment.imports | {"pandas"})

    def checked(code):
        request = knn.check_request(code, draw="any") | {
            "files": encode_files(FILES),
            "checks": [{"name": "checks.py", "source": CHECKS, "private": False}],
        }
        report = sandbox.check(environment, request)
        assert (report["status"], report["error"]) == ("graded", None), report["detail"]
        return report

    return checked


def test_a_sound_program_passes_every_tool(check):
    report = check(START + SOUND)
    assert (lost(report), report["review"], report["draw_problem"]) == ({}, [], None)


def test_each_tool_finds_its_fault_on_its_line(check):
    frame = visits(0)
    code = START + UNSOUND.replace("PULSE", str(frame.pulse[frame.date < "2023-08"].mean()))
    expected = {
        f"test_{name}": number
        for number, line in enumerate(code.splitlines(), 1)
        for name in line.partition("  # ")[2].split()
    }
    report = check(code)
    assert set(unmet(report).values()) == {"failed"}
    found = {name: line_of(result["location"]) for name, result in lost(report).items()}
    assert found == expected


def test_gaps_filled_from_all_rows_are_a_leak(check):
    leak = 'filled = visits[["income", "pulse"]].fillna(visits.income.mean())\n'
    failed = lost(check(START + SOUND + leak + "GaussianNB().fit(filled[:140], early.ill)"))
    assert list(failed) == ["test_leak"]
    assert line_of(failed["test_leak"]["location"]) == len((START + SOUND + leak).splitlines())


def test_a_threshold_from_one_look_at_the_sealed_rows_is_a_choice(check):
    code = START + SOUND + "threshold = np.median(fitted.predict_proba(future)[:, 1])"
    failed = lost(check(code))
    assert list(failed) == ["test_look"]
    assert "`threshold` changes when only the test rows change" in failed["test_look"]["message"]


def test_all_three_runs_work_on_100_000_rows(sandbox, knn):
    checks = """
from grader.core.method import Loader, Method
split = lambda table: (range(80_000), range(80_000, 100_000))
METHOD = Method(Loader("make_blobs", n_samples=100_000, n_features=6, random_state=0, split=split))
def test_computed(): METHOD.computed("centres")
def test_folds(): METHOD.score("score").folds(2).without_sealed_rows()
def test_leak(): METHOD.no_leak()
"""
    code = """
from sklearn.datasets import make_blobs
from sklearn.model_selection import cross_val_score
from sklearn.naive_bayes import GaussianNB
X, y = make_blobs(n_samples=100_000, n_features=6, random_state=0)
centres = X.mean(axis=0)
score = cross_val_score(GaussianNB(), (X - centres)[:80_000], y[:80_000], cv=2).mean()
"""
    request = knn.check_request(code, draw="any") | {
        "checks": [{"name": "checks.py", "source": checks, "private": False}],
        "seconds": 60,
    }
    report = sandbox.check(knn.environment, request)
    assert {name: line_of(check["location"]) for name, check in lost(report).items()} == {
        "test_leak": 6
    }
    assert report["review"] == []
