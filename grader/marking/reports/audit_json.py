"""An audit as audit.json and results.json hold it: in English, with plain line numbers."""

from collections.abc import Sequence
from typing import TypedDict

from grader.core.protocol import AuditReport, FaultKind
from grader.core.protocol.messages import english
from grader.core.protocol.program import Location
from grader.marking.intake.work import CellLines


class Place(TypedDict):
    cell: int | None  # among all of a notebook's cells, from 1
    line: int | None  # in that cell, or with no cell in the whole program


class Finding(Place):
    kind: FaultKind
    message: str
    repair: str
    score: float | None
    score_without: float | None


class NotRun(Place):
    error: str


class PlainAudit(TypedDict):
    findings: list[Finding]
    evaluations: int
    complete: bool
    not_run: list[NotRun]


def plain_audit(audit: AuditReport, cells: Sequence[CellLines] = ()) -> PlainAudit:
    return {
        "findings": [
            {
                "kind": finding["kind"],
                **place_of(finding["location"], cells),
                "message": english(finding["message"]),
                "repair": english(finding["repair"]),
                "score": finding["score"],
                "score_without": finding["score_without"],
            }
            for finding in audit["findings"]
        ],
        "evaluations": audit["evaluations"],
        "complete": audit["is_complete"],
        "not_run": [
            {**place_of(part["location"], cells), "error": part["error"]}
            for part in audit["not_run"]
        ],
    }


def place_of(location: Location | None, cells: Sequence[CellLines]) -> Place:
    """Where a line of the program text is in the notebook that it was taken from."""
    if not location or not cells:
        return {"cell": None, "line": location["line"] if location else None}
    line = location["line"]
    cell = next((cell for cell in cells if line < cell.lines.stop), cells[-1])
    return {"cell": cell.number, "line": max(line - cell.lines.start, 0) + 1}
