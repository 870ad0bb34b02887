"""What a Gradescope autograder runs: `prepare` when its image is built, then `grade`."""

import json
import math
import sys
import time
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import psutil

from grader.core.protocol import CheckResult
from grader.core.protocol.errors import explanation_lines
from grader.core.protocol.messages import english
from grader.core.protocol.program import line_of, place_text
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
from grader.runtime.process import OverQuota, Quota

DEFAULT_MINUTES = 10
DEFAULT_MEGABYTES = 768

_SPARE_SECONDS = 30  # to start Python, and to write the result
# Where Linux gives a container's memory, in its second version of control groups and its first.
MEMORY_LIMIT_FILES = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")

_TEXT = {"output_format": "text", "test_output_format": "text", "test_name_format": "text"}
_SETTINGS = {**_TEXT, "stdout_visibility": "hidden"}
# With no score, Gradescope shows the run as failed, and does not take it for a zero.
_NOT_GRADED = {
    **_SETTINGS,
    "output": "This could not be graded. The fault is in the grader, not in your work.",
}
_SEVERAL_FILES = (
    "Several of your files could be the answer, so there is no score yet. "
    "Hand in again with only the one that you mean, or else a person will look."
)


def fits_default_memory(scheme: Scheme) -> bool:
    """Whether the solution can be graded in the container that Gradescope gives by default."""
    with closing(Sandboxes(_quota(math.inf, DEFAULT_MEGABYTES * 2**20))) as sandboxes:
        try:
            sandboxes.check(scheme.job(scheme.solution))
        except OverQuota:
            return False
    return True


def prepare(root: Path) -> str:
    """Returns what is wrong, if anything."""
    scheme = _scheme(root)
    with closing(Sandboxes(Quota())) as sandboxes:
        return with_draw(scheme, sandboxes, scheme.draw).problem


def grade(root: Path) -> str:
    """Returns what went wrong, if anything. Only staff see what it prints."""
    started = time.monotonic()
    target = root / "results" / "results.json"
    write_whole(target, json.dumps(_NOT_GRADED).encode())
    scheme = _scheme(root)
    with Tree() as tree:
        files = tuple(files_of(tree.list(root / "submission")))
        submission = Submission(Person("student"), "submission", files)
        picked = pick_file(submission, scheme)
    seconds = 60 * _facts(root).get("minutes", DEFAULT_MINUTES)
    try:
        with closing(Sandboxes(_quota(started + seconds, _container_memory()))) as sandboxes:
            report = sandboxes.check(scheme.job(picked.work.code)) if picked.work else None
    except OverQuota as over:
        output = (
            f"Grading your program takes more {over.resource} than this autograder has. "
            "A person will look, and then give your grade. You may also hand in again."
        )
        write_whole(target, json.dumps({**_SETTINGS, "output": output}).encode())
        print(f"Held, for lack of {over.resource}. Give this submission to `foldlab grade`.")
        return ""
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
        return {**_SETTINGS, "output": output}
    lines = [HELD if view.held else f"Graded {Path(result['file']).name}."]
    if any(each["kind"] == "other_attempt" for each in result["todo"]):
        lines = [_SEVERAL_FILES]
    if error := result["error"]:
        place = f" on {place_text(error['location'])}" if error["location"] else ""
        lines.append(f"Your program raised {error['kind']}{place}: {error['text']}")
        lines += explanation_lines(error)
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


def _quota(ends_at: float, memory_bytes: float) -> Quota:
    """Gradescope ends a run that passes its limits, and the student then gets no word of why."""
    return Quota(ends_at - _SPARE_SECONDS, memory_bytes - psutil.Process().memory_info().rss)


def _container_memory() -> float:
    for name in MEMORY_LIMIT_FILES:
        with suppress(OSError, ValueError):  # with no limit, it holds "max"
            return int(Path(name).read_bytes())
    return math.inf


def _facts(root: Path) -> Any:
    return json.loads((root / "source" / "autograder.json").read_bytes())


def _scheme(root: Path) -> Scheme:
    facts = _facts(root)
    scheme = scheme_of(load_lab(root / "source" / "lab" / facts["lab"], broken_checks_ok=True))
    return replace(scheme, request={**scheme.request, "draw": facts["draw"]})


if __name__ == "__main__":
    sys.exit({"prepare": prepare, "grade": grade}[sys.argv[1]](Path(sys.argv[2])) or 0)
