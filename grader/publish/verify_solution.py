"""The gate that every build passes: each lab's packages exist and its solution earns full marks."""

import re
from collections.abc import Iterable
from pathlib import Path

from grader.core.protocol import CheckResult, Report
from grader.core.protocol.program import line_of
from grader.course.files.problems import AuthoringError, Problem
from grader.course.load import load_course
from grader.course.model import Course, Lab
from grader.publish.site.build import build_site
from grader.runtime.catalog import UnknownPackage
from grader.runtime.draws import PUBLIC, SolutionFails, pick_draw
from grader.runtime.sandbox import Sandbox


def build_course(folder: Path, output: Path, sandbox: Sandbox, server: str | None = None) -> Course:
    """Raises AuthoringError. Verdicts are cached by content, so unchanged labs cost no run."""
    course = load_course(folder, pin_wheels=True)
    problems = [problem for lab in course.labs for problem in solution_problems(lab, sandbox)]
    if problems:
        raise AuthoringError(problems)
    build_site(course, output, sandbox, server)
    return course


def solution_problems(lab: Lab, sandbox: Sandbox) -> list[Problem]:
    try:
        # The site's own draw, and then one on which the private checks have their say.
        for private in (False, True):
            request = lab.check_request(lab.solution, private=private)
            pick_draw(sandbox, lab.environment, request, PUBLIC)
    except UnknownPackage as error:
        return [_unknown_package(lab, error.name)]
    except SolutionFails as error:
        return explain_failure(lab, error.report)
    return []


def explain_failure(lab: Lab, report: Report) -> list[Problem]:
    """Why the solution did not earn full marks. What it printed or raised goes in `detail`."""
    if report["status"] == "grader_error":
        broken = [check for check in report["checks"] if check["outcome"] == "grader_error"]
        file, line = (
            place_of(lab, broken[0]) if len(broken) == 1 else (lab.folder / "checks.py", None)
        )
        problem = "The checks could not run."
        return [Problem(file, line, problem, "Correct the checks.", detail=report["detail"])]
    if error := report["error"]:
        file, cell, line = lab.locate(line_of(error["location"]))
        problem = "The solution stops with an error."
        detail = f"{error['kind']}: {error['text']}"
        return [Problem(file, line, problem, "Correct the solution.", cell, detail)]
    problems = [
        Problem(
            *place_of(lab, check),
            f"The solution does not pass {check['id']}: its outcome is {check['outcome']}.",
            "Raise `seconds` in the front matter, or make the solution faster."
            if check["outcome"] == "timed_out"
            else "Correct the solution or the check.",
            detail="\n".join(filter(None, [check["message"], check["values"]])),
        )
        for check in report["checks"]
        if check["outcome"] not in ("passed", "blocked")
    ]
    return problems or [
        Problem(
            lab.folder / "checks.py",
            None,
            "No draw of the data suits the solution: its answers tie, or do not change.",
            "Use data that tells the candidates apart, or accept any of the tied answers.",
            detail=report["draw_problem"] or "",
        )
    ]


def place_of(lab: Lab, result: CheckResult) -> tuple[Path, int]:
    check = next(check for check in lab.plan if check.id == result["id"])
    return lab.folder / check.file, check.line


def _unknown_package(lab: Lab, name: str) -> Problem:
    names: Iterable[str] = ("solution.py", *(file["name"] for file in lab.checks), "lab.md")
    mention = re.compile(rf"\s*(import|from|packages:|-) (.*\W)?{re.escape(name)}\b")
    places = (
        (path, number)
        for path in (lab.folder / each for each in names)
        if path.is_file()
        for number, line in enumerate(path.read_text(encoding="utf-8-sig").split("\n"), 1)
        if mention.match(line)
    )
    file, line = next(places, (lab.locate(None)[0], None))
    return Problem(
        file,
        line,
        f"Pyodide has no package named {name}.",
        f"Check the spelling. If it is pure Python and on PyPI, add `wheels: [{name}]` to the "
        "lesson's front matter.",
    )
