import re

import pytest

from tests.labs.lessons import lesson_of


@pytest.fixture(scope="module")
def lesson(sandbox):
    return lesson_of(sandbox, "messy-table")


def test_every_example_runs_and_every_figure_is_right(lesson):
    shown = lesson.examples()
    spellings = re.findall(r"'(.*?)'", re.search("Channels: (.*)", shown["data"])[1])
    with_card, without = map(float, re.findall(r"(?:False|True) +(\S+)", shown["data"]))
    ordered, cut = re.findall(r"0\.\d+", shown["auc"])
    before, inside = re.findall(r"0\.\d+", shown["target-encoding"])
    assert re.search(r"\[\[ ?4\. +1\. +0\. +1\.\]\s+\[70\. +0\. +0\. +0\.\]\]", shown["learning"])
    assert len({each.strip().lower() for each in spellings}) == 4

    rows, test_rows, share, in_a_town, gaps, winner = lesson.value(
        lesson.lab.solution,
        "[len(X), len(X_test), y.mean(), X_train.town.value_counts().mean(), "
        "X.columns[X.isna().any()].tolist(), winner]",
    )
    assert (round(in_a_town), gaps, winner) == (5, ["price", "past_stays", "deposit"], "logistic")
    assert abs(float(inside) - 0.5) < 0.05
    lesson.has_figures(
        f"bookings: {rows} {test_rows}",
        f"channels: {len(spellings)} {without:.0%} {with_card:.0%}",
        f"cancelled: {share:.0%} {1 - share:.0%} {cut}",
        f"pairs: {ordered}",
        f"town: {before} {inside}",
        f"mean?: {cut}",
        f"grader: {lesson.figure_in_title('test_new_bookings')}",
    )
