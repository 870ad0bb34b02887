import re

import pytest

from grader.core.protocol.program import line_of
from tests.labs.lessons import lesson_of, lost

CASES = ("genes", "emails", "river", "voices", "parts")
SCORES = f"[{', '.join(f'{case}_score' for case in CASES)}]"

BY_HAND = """
import numpy as np, pandas as pd
from sklearn.feature_selection import SelectKBest
from sklearn.model_selection import GroupShuffleSplit, StratifiedKFold, train_test_split
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier as Neighbours

X = pd.read_csv("data/genes.csv")
y = X.pop("responds")
right = []
for a, b in StratifiedKFold(4, shuffle=True).split(X, y):
    picker = SelectKBest(k=20).fit(X.iloc[a], y[a])
    model = GaussianNB().fit(picker.transform(X.iloc[a]), y[a])
    right.append(np.mean(model.predict(picker.transform(X.iloc[b])) == y[b]))
genes_score = sum(right) / 4

X = pd.read_csv("data/emails.csv").drop(columns="email_id").drop_duplicates()
y = X.pop("spam")
X_train, X_test, y_train, y_test = train_test_split(X, y)
emails_score = Neighbours(1).fit(X_train, y_train).score(X_test, y_test)

X = pd.read_csv("data/river.csv", parse_dates=["date"])
y, early = X.pop("high_water"), X.pop("date") < "2024-06-15"
river_score = round(Neighbours(3).fit(X[early], y[early]).score(X[~early], y[~early]), 3)

X = pd.read_csv("data/voices.csv")
y, speaker = X.pop("ill"), X.pop("speaker")
voices_score = np.mean([
    Neighbours(3).fit(X.iloc[a], y[a]).score(X.iloc[b], y[b])
    for a, b in GroupShuffleSplit(12, test_size=0.4).split(X, y, speaker)
])

X, X_test = pd.read_csv("data/parts_train.csv"), pd.read_csv("data/parts_test.csv")
y, y_test = X.pop("faulty"), X_test.pop("faulty")
a, b, y_a, y_b = train_test_split(X, y, random_state=1)
best_k = max([1, 3, 5, 9, 13, 17, 23, 31], key=lambda k: Neighbours(k).fit(a, y_a).score(b, y_b))
final_model = Neighbours(best_k).fit(X, y)
parts_score = (final_model.predict(X_test) == y_test).mean()
"""

OTHER_TOOLS = """
import numpy as np, pandas as pd
from sklearn.feature_selection import SelectKBest
from sklearn.metrics import accuracy_score
from sklearn.model_selection import GridSearchCV, GroupKFold, LeaveOneGroupOut, TimeSeriesSplit
from sklearn.model_selection import cross_val_predict, cross_val_score, cross_validate
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier as Neighbours
from sklearn.pipeline import Pipeline

X = pd.read_csv("data/genes.csv").to_numpy()
X, y = X[:, :-1], X[:, -1]
print("leaky:", cross_val_score(GaussianNB(), SelectKBest(k=20).fit_transform(X, y), y).mean())
model = Pipeline([("pick", SelectKBest(k=20)), ("bayes", GaussianNB())])
genes_score = accuracy_score(y, cross_val_predict(model, X, y, cv=7))

X = pd.read_csv("data/emails.csv", index_col="email_id")
y, message = X.pop("spam"), X.groupby(list(X)).ngroup()
emails_score = cross_val_score(Neighbours(1), X, y, cv=GroupKFold(4), groups=message).mean()

X = pd.read_csv("data/river.csv", index_col="date").sort_index()
y, folds = X.pop("high_water"), TimeSeriesSplit(4, gap=7, max_train_size=90)
river_score = cross_validate(Neighbours(3), X, y, cv=folds, scoring="accuracy")["test_score"].mean()

X = pd.read_csv("data/voices.csv", index_col="speaker")
y = X.pop("ill")
voices_score = cross_val_score(Neighbours(3), X, y, cv=LeaveOneGroupOut(), groups=X.index).mean()

train, test = pd.read_csv("data/parts_train.csv"), pd.read_csv("data/parts_test.csv")
final_model = GridSearchCV(Neighbours(), {"n_neighbors": [1, 3, 5, 9, 13, 17, 23, 31]}, cv=3)
final_model.fit(train.iloc[:, :4], train.faulty)
best_k = final_model.best_params_["n_neighbors"]
parts_score = final_model.score(test.iloc[:, :4], test.faulty)
"""


@pytest.fixture(scope="module")
def lesson(sandbox):
    return lesson_of(sandbox, "leak-hunt")


def test_the_data_is_what_its_script_makes(lesson):
    assert lesson.generated_data() == lesson.lab.data


def test_each_program_shows_its_score_before_and_after(lesson):
    before, after = (
        lesson.value(code, SCORES) for code in (lesson.lab.starter, lesson.lab.solution)
    )
    table = [line.split() for line in lesson.printed(lesson.lab.solution).splitlines()[1:]]
    rows = list(zip(CASES, before, after, strict=True))
    assert table == [[case, f"{leaky:.3f}", f"{honest:.3f}"] for case, leaky, honest in rows]
    assert all(honest < leaky for _, leaky, honest in rows)


def test_the_starter_is_told_of_each_leak_and_its_line(lesson):
    failed = lost(lesson.check(lesson.lab.starter))
    lines = lesson.lab.starter.splitlines()
    for case, advice, code in [
        ("genes", "later held out", "fit_transform"),
        ("emails", "copies of rows", "emails_score ="),
        ("river", "seen the future", "river_score ="),
        ("voices", "Split by group", "voices_score ="),
        ("parts", "8 different models", "merit[k] ="),
    ]:
        result = failed[f"test_{case}"]
        assert advice in result["message"] and code in lines[line_of(result["location"]) - 1]


def test_every_example_runs_and_every_figure_is_right(lesson):
    shown = lesson.examples()
    held_out, brand_new = re.findall(r"0\.\d+", shown["preprocessing"])
    best = dict(re.findall(r"Best of +(\d+) looks, on average: (\S+)", shown["peeking"]))
    assert re.findall(r"\d", shown["duplicates"]) == ["0", "2"]
    assert re.findall(r"both sides: (\d)", shown["groups"]) == ["4", "4", "0", "0"]
    assert not re.search("S.*f", shown["time"].partition("TimeSeriesSplit")[2])

    claims = lesson.value(lesson.lab.starter, SCORES)
    repaired, (patients, columns), recordings, speakers, test_rows, luck = lesson.value(
        lesson.lab.solution + "\nfrom scipy.stats import binom",
        "[genes_score, genes.shape, len(voices), voices.speaker.nunique(), len(test), "
        "binom.sf(round(genes_score * 60) - 1, 60, 0.5)]",
    )
    right = round(repaired * patients)
    assert (round(1 / luck), recordings / speakers) == (4, 6)
    lesson.has_figures(
        *(f"{case}_score: {claim:.3f}" for case, claim in zip(CASES, claims, strict=True)),
        "coin: 0.5",
        f"held-out: {held_out} {brand_new}",
        f"accurate: {float(best['1']):.0%} {test_rows}",
        f"looks: {best['1']} {best['8']} {best['50']}",
        f"genes: {columns - 1} {patients}",
        f"speakers: {recordings} {speakers}",
        f"test rows: {test_rows}",
        f"gene: {repaired:.3f}",
        f"four: {right} {patients} {right}",
        # Suppositions in the quiz.
        "models: 50",
        "all: 50",
    )


@pytest.mark.parametrize("code", [BY_HAND, OTHER_TOOLS], ids=["by hand", "other tools"])
def test_other_honest_repairs_earn_full_marks(lesson, code):
    report = lesson.check(code)
    assert (lost(report), report["error"], report["review"]) == ({}, None, [])


@pytest.mark.parametrize(
    ("old", "new", "check", "advice"),
    [
        ("make_pipeline(SelectKBest(k=20), GaussianNB())", "GaussianNB()", "genes", "given model"),
        ("cv=river_folds).mean()", "cv=river_folds).max()", "river", "result unchanged"),
        (
            "Classifier(3), X, y, cv=river",
            "Classifier(9), X, y, cv=river",
            "river",
            "n_neighbors=3",
        ),
        ("max(merit, key=merit.get)", "17", "parts", "typed in"),
        ("max(merit, key=merit.get)", "min(merit, key=merit.get)", "parts", "scores best"),
        (
            "model.score(X_test, y_test)",
            "model.score(X_test[:9], y_test[:9])",
            "parts",
            "all the test rows",
        ),
    ],
)
def test_a_false_repair_costs_its_own_case(lesson, old, new, check, advice):
    failed = lost(lesson.check(lesson.variant((old, new))))
    assert list(failed) == [f"test_{check}", "test_real_signal"]
    assert advice in failed[f"test_{check}"]["message"]
