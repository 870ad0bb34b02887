"""What a Gradescope autograder runs: `prepare` when its image is built, then `grade`."""

import json
import sys
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

from grader.core.protocol import CheckResult
from grader.core.protocol.messages import english
from grader.core.protocol.program import line_of
from grader.course.load import load_lab
from grader.files import write_whole
from grader.marking.intake.person import Person
from grader.marking.intake.submissions import Submission
from grader.marking.intake.tree import Tree, files_of
from grader.marking.policy.deadlines import Terms
from grader.marking.policy.grades import Graded, with_grade
from grader.marking.policy.learner_view import HELD, learner_view
from grader.marking.policy.pick_file import pick_file
from grader.marking.policy.results import findings_of, make_result
from grader.marking.policy.scheme import Scheme, scheme_of, with_draw
from grader.marking.running.jobs import Sandboxes

_TEXT = {"output_format": "text", "test_output_format": "text", "test_name_format": "text"}
_SETTINGS = {**_TEXT, "stdout_visibility": "hidden"}
# With no score, Gradescope shows the run as failed, and does not take it for a zero.
_NOT_GRADED = {
    **_SETTINGS,
    "output": "This could not be graded. The fault is in the grader, not in your work.",
}


def prepare(root: Path) -> str:
    """Returns what is wrong, if anything."""
    scheme = _scheme(root)
    with closing(Sandboxes()) as sandboxes:
        return with_draw(scheme, sandboxes, scheme.draw).problem


def grade(root: Path) -> str:
    """Returns what went wrong, if anything. Only staff see what it prints."""
    target = root / "results" / "results.json"
    write_whole(target, json.dumps(_NOT_GRADED).encode())
    scheme = _scheme(root)
    with Tree() as tree:
        files = tuple(files_of(tree.list(root / "submission")))
        submission = Submission(Person("student"), "submission", files)
        picked = pick_file(submission, scheme)
    with closing(Sandboxes()) as sandboxes:
        report = sandboxes.check(scheme.job(picked.work.code)) if picked.work else None
    result = with_grade(scheme, make_result(scheme, submission, picked, report), [], Terms())
    print(json.dumps(result, ensure_ascii=False, indent=1))
    if result["status"] == "grader_error":
        return result["detail"]
    write_whole(target, json.dumps(for_gradescope(scheme, result), indent=1).encode())
    return ""


def for_gradescope(scheme: Scheme, result: Graded) -> dict[str, Any]:
    view = learner_view(scheme, result, released=True)  # Gradescope withholds by `visibility`
    if view.unreadable:
        output = f"There is nothing to grade: {view.unreadable}. Please hand in again."
        return {**_SETTINGS, "score": 0, "output": output}
    lines = [HELD if view.held else f"Graded {Path(result['file']).name}."]
    if error := result["error"]:
        place = f" on line {line_of(error['location'])}" if error["location"] else ""
        lines.append(f"Your program raised {error['kind']}{place}: {error['text']}")
    for finding in findings_of(result):
        place = f"Line {line_of(finding['location'])}: " if finding["location"] else ""
        advice = f"{english(finding['message'])} {english(finding['repair'])}"
        lines.append(f"Advice, which costs no points. {place}{advice}")
    if view.held:  # Gradescope would add up the scores of any tests, so the advice goes as text
        advised = (c for c in view.checks if c["level"] == "visible" and c["message"])
        lines += (f"{check['title']}: {check['message']}" for check in advised)
        return {**_SETTINGS, "output": "\n".join(lines)}
    tests = [_test(check) for check in view.checks]
    if private := view.private:
        points = {"score": private.score, "max_score": private.max_score}
        tests.append({"name": "Private checks", **points, "visibility": "after_published"})
    return {**_SETTINGS, "output": "\n".join(lines), "tests": tests}


def _test(check: CheckResult) -> dict[str, Any]:
    return {
        "name": check["title"],
        "score": check["points"],
        "max_score": check["max_points"],
        "status": "passed" if check["outcome"] == "passed" else "failed",
        "output": "\n".join(filter(None, [check["message"], check["values"]])),
        "visibility": "visible" if check["level"] == "visible" else "after_published",
    }


def _scheme(root: Path) -> Scheme:
    facts = json.loads((root / "source" / "autograder.json").read_bytes())
    scheme = scheme_of(load_lab(root / "source" / "lab" / facts["lab"], broken_checks_ok=True))
    return replace(scheme, request={**scheme.request, "draw": facts["draw"]})


if __name__ == "__main__":
    sys.exit({"prepare": prepare, "grade": grade}[sys.argv[1]](Path(sys.argv[2])) or 0)
