"""One program's entry in audit.json."""

from typing import Literal

from grader.core.protocol import STAND_IN, AuditReport, Report
from grader.marking.audit.audit_class import AuditedProgram
from grader.marking.reports.audit_json import PlainAudit, plain_audit

Status = Literal["audited", "no_evaluation", "unreadable", "grader_error"]

_NO_AUDIT: AuditReport = {"evaluations": 0, "findings": [], "not_run": [], "is_complete": False}
_HINTS = {
    "FileNotFoundError": "A file is missing. Put it beside the program, or give it with --data.",
    "TimeoutError": "It ran out of time. For its own scores, give it more with --seconds.",
}


class Entry(PlainAudit):
    file: str
    student: str | None  # known only in an LMS's download
    status: Status
    detail: str  # why it was not audited
    data: list[str]  # the files that it was given
    notes: list[str]
    page: str


def make_entry(audited: AuditedProgram, report: Report | None, page: str) -> Entry:
    """`report` is None exactly when the file holds no work."""
    program = audited.program
    person, work = program.submission.person, program.work
    status: Status
    status, detail = _status(report) if report else ("unreadable", program.problem)
    audit, stand_ins = without_stand_ins(report)
    return {
        "file": program.path,
        "student": person.student if person.platform else None,
        "status": status,
        "detail": detail,
        **plain_audit(audit, work.cells if work else ()),
        "data": audited.data,
        "notes": [*(work.warnings if work else ()), *audited.notes, *stand_ins, *_hints(audit)],
        "page": page,
    }


def without_stand_ins(report: Report | None) -> tuple[AuditReport, list[str]]:
    """Those are notes. Among the failures they would hide the one that stopped the program."""
    audit = report.get("audit", _NO_AUDIT) if report else _NO_AUDIT
    failures = [part for part in audit["not_run"] if not part["error"].startswith(STAND_IN)]
    notes = [f"{part['error']}." for part in audit["not_run"] if part not in failures]
    return audit | {"not_run": failures}, notes


def _hints(audit: AuditReport) -> list[str]:
    kinds = {part["error"].partition(":")[0] for part in audit["not_run"]}
    return [hint for kind, hint in _HINTS.items() if kind in kinds]


def _status(report: Report) -> tuple[Status, str]:
    if "audit" not in report:
        return "grader_error", f"the audit itself failed ({report['detail']})"
    if report["audit"]["evaluations"] or report["audit"]["findings"]:
        return "audited", ""
    return "no_evaluation", "it was not seen to evaluate a model"
