"""The trace, the fresh draw and the swap, in a real browser."""

import pytest
from playwright.sync_api import expect

from tests.method.corpus import FAULTY, HONEST

ANSWERS = {answer.name: answer for answer in (*HONEST, *FAULTY)}


@pytest.mark.parametrize(
    ("name", "excused"),
    [
        ("k-from-test-score", {"test_best_k"}),
        ("best-k-typed-in-by-position", set()),
        ("min-max-by-numpy-on-all-rows", set()),
    ],
)
def test_a_mistake_is_marked_in_the_picture(knn_page, name, excused):
    answer = ANSWERS[name]
    outcomes = knn_page.check(answer.code)
    assert {check for check in outcomes if outcomes[check] != "passed"} == answer.fails | excused
    marked = knn_page.page.locator(".picture-steps .faulty")
    expect(marked).to_contain_text(answer.says)
    expect(marked.locator(".picture-line")).to_have_text(f"Line {answer.line or 19}")


def test_a_check_that_is_false_but_costs_nothing_is_not_shown_as_met(knn_page):
    outcomes = knn_page.check(ANSWERS["cv-on-the-test-rows"].code)
    assert outcomes["test_one_look"] == "failed"
    row = knn_page.results.locator("[data-check=test_one_look]")
    expect(row.locator(".check-advice")).to_contain_text("another check has counted already")
    expect(row.locator(".check-points")).to_have_text("2 of 2")


def test_another_honest_way_earns_full_marks(knn_page):
    assert set(knn_page.check(ANSWERS["grid-search"].code).values()) == {"passed"}
