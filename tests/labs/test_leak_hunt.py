import re

import pytest

from grader.core.protocol.program import line_of
from tests.labs.lessons import lesson_of, lost

CASES = ("genes", "emails", "river", "voices", "parts")
SCORES = f"[{', '.join(f'{case}_score' for case in CASES)}]"


@pytest.fixture(scope="module")
def lesson(sandbox):
    return lesson_of(sandbox, "leak-hunt")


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
            "only part of the test rows",
        ),
    ],
)
def test_a_false_repair_costs_its_own_case(lesson, old, new, check, advice):
    failed = lost(lesson.check(lesson.variant((old, new))))
    assert list(failed) == [f"test_{check}", "test_real_signal"]
    assert advice in failed[f"test_{check}"]["message"]


TABLES_OF_ODD_CELLS = """
from sklearn.model_selection import GridSearchCV
search = GridSearchCV(KNeighborsClassifier(), {"n_neighbors": [1, 3]}).fit(X_train, y_train)
results = pd.DataFrame(search.cv_results_)
notes = pd.DataFrame({"settings": [{"k": 1}, {"k": 3}], "folds": [[0.5, 0.6], []]})
"""


def test_frames_with_dicts_and_lists_in_their_cells_do_not_hide_a_mistake(lesson):
    wrong = lesson.variant(
        ("selecting_model, X, y, cv=5).mean()", "selecting_model, X, y, cv=5).max()"),
        ('voices["speaker"]\n).mean()', 'voices["speaker"]\n).max()'),
        ("max(merit, key=merit.get)", "min(merit, key=merit.get)"),
    )
    plain, with_tables = lesson.check(wrong), lesson.check(wrong + TABLES_OF_ODD_CELLS)
    assert (with_tables["error"], with_tables["score"], plain["score"]) == (None, 4, 4)
    assert with_tables["checks"] == plain["checks"]
