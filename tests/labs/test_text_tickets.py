import re

import pytest

from tests.labs.lessons import lesson_of

FIGURES = """
import numpy as np

bayes = make_pipeline(TfidfVectorizer(), MultinomialNB()).fit(texts_train, teams_train)
found = [
    len(tickets),
    len(texts_test),
    balanced_accuracy_score(teams_test, ["delivery"] * len(teams_test)),
    balanced_accuracy_score(teams_test, bayes.predict(texts_test)),
    np.mean(bayes.predict(texts_test) == "delivery"),
    TfidfVectorizer().fit(["late parcel", "parcel", "parcel"]).idf_[0] - np.log(4 / 2),
]
"""


@pytest.fixture(scope="module")
def lesson(sandbox):
    return lesson_of(sandbox, "text-tickets")


def test_every_example_runs_and_every_figure_is_right(lesson):
    shown = lesson.examples()
    shares = {team: float(share) for team, share in re.findall(r"(\w+) +(0\.\d+)", shown["data"])}
    before, inside = re.findall(r"0\.\d+", shown["leaks"])
    plain, balanced = re.findall(r"0\.\d+", shown["balanced"])
    assert (round(shares["delivery"], 1), round(shares["account"], 1)) == (0.5, 0.1)
    assert "[0 0 0 0 0 0]]" in shown["vectors"]

    found = lesson.value(lesson.lab.solution + FIGURES, "found")
    rows, test_rows, guess, by_bayes, to_the_largest, added_to_the_logarithm = found
    assert by_bayes < 0.6 < to_the_largest and added_to_the_logarithm == pytest.approx(1)
    assert abs(float(inside) - guess) < 0.05
    lesson.has_figures(
        f"tickets: {rows} {test_rows}",
        f"guessing: {guess} {inside} {before}",
        f"slip: {plain} {balanced}",
        f"grader: {lesson.figure_in_title('test_new_tickets')}",
        *(f"[x]: {guess}", "[ ]: 0.5"),
    )
