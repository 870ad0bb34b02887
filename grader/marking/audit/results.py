"""One program's entry in audit.json."""

from typing import Literal, TypedDict

from grader.core.protocol import FaultKind, Report
from grader.core.protocol.messages import english
from grader.core.protocol.program import Location
from grader.marking.audit.programs import FoundProgram
from grader.marking.intake.work import Work

Status = Literal["audited", "no_evaluation", "unreadable", "grader_error"]


class Place(TypedDict):
    cell: int | None  # among all of a notebook's cells, from 1. None in a script
    line: int | None  # in that cell, or in the script


class Finding(Place):
    kind: FaultKind
    message: str
    repair: str
    score: float | None
    score_without: float | None


class NotRun(Place):
    error: str


class Entry(TypedDict):
    file: str
    student: str | None  # known only in an LMS's download
    status: Status
    detail: str  # why it was not audited
    findings: list[Finding]
    evaluations: int
    complete: bool
    not_run: list[NotRun]
    data: list[str]  # the files that it was given
    notes: list[str]
    page: str


def make_entry(
    program: FoundProgram, report: Report | None, data: list[str], notes: list[str], page: str
) -> Entry:
    """`report` is None exactly when the file holds no work."""
    person, work = program.submission.person, program.work
    entry: Entry = {
        "file": program.path,
        "student": person.student if person.platform else None,
        "status": "grader_error" if report else "unreadable",
        "detail": report["detail"] if report else program.problem,
        "findings": [],
        "evaluations": 0,
        "complete": False,
        "not_run": [],
        "data": data,
        "notes": [*(work.warnings if work else ()), *notes],
        "page": page,
    }
    if not (work and report and (audit := report.get("audit"))):
        return entry
    is_seen = bool(audit["evaluations"] or audit["findings"])
    entry["status"] = "audited" if is_seen else "no_evaluation"
    entry["detail"] = "" if is_seen else "it was not seen to evaluate a model"
    entry["evaluations"], entry["complete"] = audit["evaluations"], audit["is_complete"]
    entry["findings"] = [
        {
            "kind": finding["kind"],
            **place_of(work, finding["location"]),
            "message": english(finding["message"]),
            "repair": english(finding["repair"]),
            "score": finding["score"],
            "score_without": finding["score_without"],
        }
        for finding in audit["findings"]
    ]
    entry["not_run"] = [
        {**place_of(work, part["location"]), "error": part["error"]} for part in audit["not_run"]
    ]
    return entry


def place_of(work: Work, location: Location | None) -> Place:
    """Where a line of the program text is in the file that was handed in."""
    if not location or not work.cells:
        return {"cell": None, "line": location["line"] if location else None}
    line = location["line"]
    cell = next((cell for cell in work.cells if line < cell.lines.stop), work.cells[-1])
    return {"cell": cell.number, "line": max(line - cell.lines.start, 0) + 1}
