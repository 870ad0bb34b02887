"""Write everything that staff take away from a graded batch."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import IO
from urllib.parse import quote

from grader.core.protocol import Report
from grader.marking.batch import Batch
from grader.marking.intake.person import Person
from grader.marking.intake.submissions import Submission
from grader.marking.intake.tree import Skipped
from grader.marking.lms.gradebook import Filled, Gradebook, fill_gradebook
from grader.marking.policy.grades import Graded, LatePolicy, with_grade
from grader.marking.policy.people import match_people
from grader.marking.policy.pick_file import Choice
from grader.marking.policy.results import FORMAT, Result, make_result
from grader.marking.reports.class_report import ClassReport
from grader.marking.reports.feedback import feedback_page
from grader.marking.reports.grades_csv import grades_header, grades_row, missing_row
from grader.marking.reports.marks_csv import MarksSheet
from grader.marking.reports.pages import page_name
from grader.marking.running.output import CLASS_REPORT, FEEDBACK, GRADES, MARKS, RESULTS, UPLOAD
from grader.marking.sheets import csv_text


@dataclass(frozen=True)
class Extras:
    """What staff may give beside the submissions."""

    roster: Sequence[Person] = ()
    gradebook: Gradebook | None = None
    policy: LatePolicy = field(default_factory=LatePolicy)


@dataclass(frozen=True)
class WriteUp:
    report: ClassReport
    missing: list[Person]
    upload: Filled | None
    notes: list[str]


def write_up(
    batch: Batch, extras: Extras, skipped: list[Skipped], advance: Callable[[int], None]
) -> WriteUp:
    scheme, output = batch.scheme, batch.output
    sheet = MarksSheet(output.path / MARKS, scheme, [person.student for person in batch.people])
    matched = match_people(batch.people, extras.roster)
    enrolled = {person: extras.roster[row] for row, person in matched.items()}
    missing = [row for number, row in enumerate(extras.roster) if number not in matched]
    report = ClassReport(scheme)
    pages, grades = [], []
    with output.writing(GRADES) as table, output.writing(RESULTS) as results:
        table.write("\N{BYTE ORDER MARK}" + csv_text([grades_header(scheme)]))  # for Excel
        results.write(f'{{"format": {FORMAT}, "submissions": [')
        for number, (submission, choice, checked) in enumerate(batch):
            row = enrolled.get(number)
            result = _result(batch, submission, choice, checked, row)
            if extras.roster and not row:
                text = "No one row of the roster is clearly theirs."
                result["attention"].append({"kind": "match", "text": text})
            marks, attention = sheet.marks_for(result)
            result["attention"] += attention
            graded = with_grade(scheme, result, marks, extras.policy)
            code = choice.work.code if choice.work else None
            pages.append(f"{FEEDBACK}/{page_name(result['student'])}")
            output.write(pages[-1], feedback_page(scheme, graded, code, checked))
            report.add(graded, code, checked["picture"] if checked else None, submission.path)
            grades.append((_known_as(batch.people[number], row), graded["grade"]["points"]))
            table.write(csv_text([grades_row(scheme, graded, row.student if row else "")]))
            _append(results, graded, row, pages[-1], first=number == 0)
            advance(1)
        table.write(csv_text(missing_row(scheme, person) for person in missing))
        about = {
            "lab": scheme.lab,
            "lab_version": scheme.version,
            "missing": [{"student": person.student, "name": person.name} for person in missing],
            "skipped": skipped,
            "similar": report.pairs(),
        }
        results.write("\n],\n" + json.dumps(about, indent=1).removeprefix("{\n") + "\n")
    output.replace_pages(pages)

    upload = _write_upload(batch, extras.gradebook, grades, report)
    for student, text in sheet.strays:
        report.flag(student, "marks", text)
    notes = [*_lateness_notes(batch.submissions, extras.policy), *(upload.notes if upload else ())]
    page = report.page(
        lambda student: f"{FEEDBACK}/{quote(page_name(student))}",
        missing=missing,
        skipped=skipped,
        notes=notes,
    )
    output.write(CLASS_REPORT, page)
    if not scheme.problem and (content := sheet.with_lacking_rows()):
        output.write(MARKS, content.decode())
    return WriteUp(report, missing, upload, notes)


def _result(
    batch: Batch, submission: Submission, choice: Choice, report: Report | None, row: Person | None
) -> Result:
    notes, doubts = submission.notes + choice.notes, submission.doubts + choice.doubts
    return make_result(
        batch.scheme,
        submission.person.student,
        replace(choice, notes=notes, doubts=doubts),
        report,
        name=(row.name if row else "") or submission.person.name,
        time=submission.time,
        marked_late=submission.late,
        attempts=submission.attempts,
    )


def _append(
    results: IO[str], graded: Graded, row: Person | None, page: str, *, first: bool
) -> None:
    entry = {**graded, "roster_id": row.student if row else None, "feedback": page}
    results.write(("\n" if first else ",\n") + json.dumps(entry))


def _known_as(person: Person, row: Person | None) -> Person:
    """The roster can supply the key that a download lacks and a gradebook needs."""
    if row is None:
        return person
    return replace(person, name=person.name or row.name, logins=(*row.logins, *person.logins))


def _write_upload(
    batch: Batch,
    gradebook: Gradebook | None,
    grades: list[tuple[Person, float | None]],
    report: ClassReport,
) -> Filled | None:
    if gradebook is None:
        # One from an earlier run would now hold old grades.
        (batch.output.path / UPLOAD).unlink(missing_ok=True)
        return None
    upload = fill_gradebook(gradebook, grades, batch.scheme.max_points)
    batch.output.write(UPLOAD, upload.content.decode())
    for student, why in upload.left_out.items():
        report.flag(student, "match", f"Left out of {UPLOAD}. {why}")
    return upload


def _lateness_notes(submissions: Sequence[Submission], policy: LatePolicy) -> list[str]:
    undated = sum(not found.time and found.person.platform != "canvas" for found in submissions)
    if not undated or not (policy.due or policy.percent_per_day):
        return []
    return [
        f"Submissions with no time of hand-in ({undated}) count as on time. "
        f"Give 'days late' in {MARKS} for any that were not."
    ]
