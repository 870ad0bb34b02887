"""`course/` is what `foldlab new` wrote in version 1 of the lab format. Never edit it."""

from pathlib import Path

from grader.course.load import load_course
from grader.publish.verify import verify
from grader.publish.verify_solution import build_course

COURSE = Path(__file__).parent / "course"


def test_it_loads_with_the_version_that_saved_work_refers_to():
    (lab,) = load_course(COURSE).labs
    assert (lab.slug, lab.title, lab.version) == ("first-lab", "The score to beat", "2c6c8249dc56")
    assert [(check.id, check.level, check.points) for check in lab.plan] == [
        ("test_accuracy", "visible", 2),
        ("test_majority", "hidden", 1),
        ("test_baseline_accuracy", "hidden", 1),
        ("test_accuracy_on_other_labels", "private", 1),
    ]
    assert (len(lab.lesson.quiz.questions), len(lab.mistakes)) == (1, 1)


def test_it_builds(tmp_path, sandbox):
    build_course(COURSE, tmp_path, sandbox)
    assert "The score to beat" in (tmp_path / "first-lab" / "index.html").read_text("utf-8")


def test_it_verifies(sandbox):
    (lab,) = load_course(COURSE).labs
    findings = list(verify(lab, sandbox, draws=1, most_mutants=5))
    assert [problem for finding in findings for problem in finding.problems] == []
    assert "the starter earns 0 of 5" in [finding.claim for finding in findings]
