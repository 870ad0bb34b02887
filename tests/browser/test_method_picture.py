"""The trace, the fresh draw and the swap, in a real browser."""

import pytest
from playwright.sync_api import expect

from tests.method.corpus import FAULTY, HONEST

ANSWERS = {answer.name: answer for answer in (*HONEST, *FAULTY)}


@pytest.mark.parametrize(
    "name", ["k-from-test-score", "best-k-typed-in-by-position", "min-max-by-numpy-on-all-rows"]
)
def test_a_mistake_is_marked_in_the_picture(knn_page, name):
    answer = ANSWERS[name]
    outcomes = knn_page.check(answer.code)
    assert {check for check in outcomes if outcomes[check] != "passed"} == answer.fails
    marked = knn_page.page.locator(".picture-steps .faulty")
    expect(marked).to_contain_text(answer.says)
    expect(marked.locator(".picture-line")).to_have_text(f"Line {answer.line or 19}")


def test_another_honest_way_earns_full_marks(knn_page):
    assert set(knn_page.check(ANSWERS["grid-search"].code).values()) == {"passed"}
