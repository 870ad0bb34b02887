"""What the output folder remembers of a lab and its grades, from one run to the next."""

import json
from collections.abc import Iterable
from dataclasses import replace

from grader.errors import UserError
from grader.marking.policy.changes import GradeChange, Outcome
from grader.marking.policy.items import (
    TOTAL,
    is_answer,
    is_override,
    renumbering_problem,
    with_history,
)
from grader.marking.policy.marks import RecordedMark, fingerprint
from grader.marking.policy.results import Result
from grader.marking.policy.scheme import ItemRecord, Scheme
from grader.marking.reports.class_report import ClassReport
from grader.marking.running.output import OutputFolder


def with_earlier_items(scheme: Scheme, output: OutputFolder) -> Scheme:
    """So that marks follow a check or question that has been renamed or given other points."""
    return with_history(scheme, _items(output))


def refuse_renumbering(scheme: Scheme, output: OutputFolder, marked: Iterable[str]) -> None:
    earlier = _items(output)
    if problem := renumbering_problem(scheme, earlier, [*marked, *filter(is_answer, earlier)]):
        raise UserError(f"since the last run into {output.path}, {problem}")


def _items(output: OutputFolder) -> dict[str, ItemRecord]:
    return dict(json.loads(output.recall("items") or "{}"))


def graded_as_absent(output: OutputFolder) -> set[str]:
    """Who has ever been given a total here while they had no submission."""
    return set(json.loads(output.recall("absent") or "[]"))


class SeenFiles:
    """The file that staff had before them when they added an override, whose row has no stamp."""

    def __init__(self, output: OutputFolder) -> None:
        self._output = output
        # By student: under "" their file in the last run, and under each override its own.
        self._seen: dict[str, dict[str, str]] = json.loads(output.recall("seen") or "{}")

    def stamped(
        self, student: str, result: Result, marks: Iterable[RecordedMark]
    ) -> list[RecordedMark]:
        before = self._seen.get(student, {})
        own = self._seen[student] = {"": fingerprint(result, TOTAL)}
        found = []
        for each in marks:
            if is_override(each.item) and not each.fingerprint:
                key = f"{each.item} {each.mark['points']}"
                own[key] = before.get(key) or before.get("") or own[""]
                found.append(replace(each, fingerprint=own[key]))
            else:
                found.append(each)
        return found

    def save(self) -> None:
        self._output.remember("seen", json.dumps(self._seen))


def record_run(report: ClassReport, output: OutputFolder) -> list[GradeChange]:
    """Returns the grades that differ from the last run's. One that graded nobody is not kept."""
    scheme = report.scheme
    if scheme.problem:
        return []
    earlier = json.loads(output.recall("grades") or "{}").get(scheme.lab, {})
    grades = {row.student: Outcome(row.points, scheme.max_points) for row in report.rows}
    absent = {row.student for row in report.rows if row.status == "missing"}
    output.remember("absent", json.dumps(sorted(absent | graded_as_absent(output))))
    output.remember("items", json.dumps(scheme.history))
    output.remember("grades", json.dumps({scheme.lab: grades}))
    both = (
        GradeChange(who, Outcome(*was), grades[who])
        for who, was in earlier.items()
        if who in grades
    )
    return [
        each
        for each in both
        if each.before.points is not None and each.before.differs_from(each.after)
    ]
