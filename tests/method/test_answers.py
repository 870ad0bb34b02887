import pytest

from tests.method.corpus import FAULTY, HONEST, lost


@pytest.mark.parametrize("answer", HONEST, ids=lambda answer: answer.name)
def test_an_honest_answer_earns_full_marks(grade, answer):
    report = grade(answer.code)
    assert report["error"] is None
    assert lost(report) == {}
    assert bool(report["review"]) == answer.review, report["review"]
    assert not any(step["fault"] for step in (report["picture"] or {"steps": []})["steps"])


@pytest.mark.parametrize("answer", FAULTY, ids=lambda answer: answer.name)
def test_a_mistake_is_named_and_costs_one_check(grade, answer):
    report = grade(answer.code)
    assert report["error"] is None
    failed = lost(report)
    assert failed.keys() == answer.fails, failed
    check = next(iter(failed.values()))
    assert answer.says in check["message"].replace("`", "")
    assert "{" not in check["message"]
    assert check["line"]
    if answer.line:
        assert check["line"] == answer.line
    marked = [(step["line"], step["fault"]) for step in report["picture"]["steps"]]
    assert (check["line"], check["advice"]) in marked
