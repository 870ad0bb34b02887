"""One student's entry in results.json."""

from typing import Literal, NotRequired, TypedDict

from grader.core.protocol import AuditFinding, AuditReport, CheckResult, ProgramError, Report
from grader.core.protocol.messages import english
from grader.files import sha256
from grader.marking.intake.submissions import Submission
from grader.marking.intake.work import Work
from grader.marking.policy.pick_file import PickedFile
from grader.marking.policy.scheme import Scheme

Status = Literal["graded", "unreadable", "grader_error"]
AttentionKind = Literal[  # site/reports/class.html has a heading for each
    "grader_error",
    "undecided",
    "unreadable",
    "timed_out",
    "method",
    "version",
    "files",
    "late",
    "marks",
    "match",
]


class Attention(TypedDict):
    """Something that a human should look at."""

    kind: AttentionKind
    text: str


class QuizResult(TypedDict):
    answered: int
    right: int
    questions: int
    passed: bool


class WrittenAnswer(TypedDict):
    id: str
    answer: str | None  # None if the file has no cell for it
    max_points: float


class Hashes(TypedDict):
    submission: str | None  # the file's bytes
    program: str | None  # the code that was taken from it
    checks: str
    runtime: str


class Result(TypedDict):
    """What the checks found. `with_grade` adds what staff decide."""

    student: str
    name: str
    status: Status
    score: float | None  # of the checks
    max_score: float
    checks: list[CheckResult]
    detail: str  # why it was not graded
    error: ProgramError | None
    quiz: QuizResult | None
    written: list[WrittenAnswer]
    file: str
    submitted_at: str | None
    marked_late: bool
    attempts: int
    notes: list[str]
    attention: list[Attention]
    hashes: Hashes
    draw: str
    audit: NotRequired[AuditReport]  # advice, which costs no points


def make_result(
    scheme: Scheme, submission: Submission, picked: PickedFile, report: Report | None
) -> Result:
    """`report` is None exactly when the file holds no work."""
    work, person, time = picked.work, submission.person, submission.time
    result: Result = {
        "student": person.student,
        "name": person.name or (work.typed_name if work else ""),
        "status": report["status"] if report else "unreadable",
        "score": report["score"] if report else None,
        "max_score": scheme.max_score,
        "checks": report["checks"] if report else [],
        "detail": report["detail"] if report else picked.problem,
        "error": report["error"] if report else None,
        "quiz": _quiz(scheme, work) if work else None,
        "written": [
            {"id": asked.id, "answer": work.answers.get(asked.id), "max_points": asked.points}
            for asked in scheme.written
            if work
        ],
        "file": picked.path,
        "submitted_at": time.isoformat() if time else None,
        "marked_late": submission.late,
        "attempts": submission.attempts,
        "notes": list(picked.notes),
        "attention": _attention(scheme, picked, report),
        "hashes": {
            "submission": picked.sha256,
            "program": sha256(work.code.encode()) if work else None,
            "checks": scheme.checks_sha256,
            "runtime": scheme.runtime_sha256,
        },
        "draw": scheme.draw,
    }
    if report and "audit" in report:
        result["audit"] = report["audit"]
    return result


def findings_of(result: Result) -> list[AuditFinding]:
    return result["audit"]["findings"] if "audit" in result else []


def _quiz(scheme: Scheme, work: Work) -> QuizResult | None:
    if not scheme.quiz:
        return None
    questions = scheme.quiz.questions
    right = sum(work.quiz.get(question.id) == question.answer for question in questions)
    return {
        "answered": sum(question.id in work.quiz for question in questions),
        "right": right,
        "questions": len(questions),
        "passed": right >= scheme.quiz.pass_mark,
    }


def _attention(scheme: Scheme, picked: PickedFile, report: Report | None) -> list[Attention]:
    found: list[tuple[AttentionKind, str]] = []
    if report is None:
        found.append(("unreadable", f"{picked.path}: {picked.problem}."))
    elif report["status"] == "grader_error":
        found.append(("grader_error", report["detail"]))
    else:
        stopped = [check["id"] for check in report["checks"] if check["outcome"] == "timed_out"]
        if stopped:
            found.append(("timed_out", f"Stopped at a limit in {', '.join(stopped)}."))
        found += [("method", english(message)) for message in report["review"]]
    if work := picked.work:
        if work.lab and work.lab != scheme.lab:
            found.append(("version", f"The file says that it is for another lab, {work.lab}."))
        elif work.version and work.version != scheme.version:
            found.append(("version", f"Written for version {work.version}, not {scheme.version}."))
        found += [("files", warning) for warning in work.warnings]
    found += [("files", doubt) for doubt in picked.doubts]
    return [{"kind": kind, "text": text} for kind, text in found]
