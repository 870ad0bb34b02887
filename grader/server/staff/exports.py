"""What `foldlab grade` writes, made from the database. Each export writes to an open file."""

import json
import re
import zipfile
from collections.abc import Callable
from typing import IO

from sqlalchemy.orm import Session

from grader.marking.lms.gradebook import Filled, Gradebook, fill_gradebook
from grader.marking.policy.results import FORMAT
from grader.marking.policy.scheme import Scheme
from grader.marking.reports.class_report import ClassReport
from grader.marking.reports.grades_csv import grades_header, grades_row, missing_row
from grader.marking.reports.pages import page_name
from grader.marking.sheets import csv_text
from grader.server.standings import feedback, whole_class
from grader.server.storage.models import Upload


def class_report(session: Session, scheme: Scheme, link: Callable[[int], str]) -> str:
    """`link` gives the address of an account's page."""
    report, ids, missing, waiting = ClassReport(scheme), {}, [], 0
    for standing in whole_class(session, scheme):
        if standing.graded and standing.outcome:
            ids[standing.account.login] = standing.account.id
            report.add(standing.graded, standing.outcome.code, standing.outcome.picture)
        elif standing.attempt:
            waiting += 1
        else:
            missing.append(standing.person)
    notes = [f"Left out, since they wait to be graded: {waiting}."] if waiting else []
    return report.page(lambda student: link(ids[student]), missing=missing, notes=notes)


def gradebook(session: Session, scheme: Scheme, book: Gradebook) -> Filled:
    grades = [(standing.person, standing.points) for standing in whole_class(session, scheme)]
    return fill_gradebook(book, grades, scheme.max_points)


def _grades(session: Session, scheme: Scheme, file: IO[bytes]) -> None:
    header = grades_header(scheme)
    file.write(csv_text([header]).encode("utf-8-sig"))
    for standing in whole_class(session, scheme):
        if standing.graded:
            row = grades_row(scheme, standing.graded, standing.account.login)
        else:
            row = missing_row(scheme, standing.person)
            row[header.index("status")] = standing.status
        file.write(csv_text([row]).encode(errors="replace"))


def _results(session: Session, scheme: Scheme, file: IO[bytes]) -> None:
    others: dict[str, list[dict[str, str]]] = {"missing": [], "queued": []}
    file.write(f'{{"format": {FORMAT}, "submissions": ['.encode())
    separator = "\n"
    for standing in whole_class(session, scheme):
        if standing.graded:
            file.write((separator + json.dumps(standing.graded)).encode())
            separator = ",\n"
        else:
            account = standing.account
            others[standing.status].append({"student": account.login, "name": account.name})
    about = json.dumps({"lab": scheme.lab, "lab_version": scheme.version, **others})
    file.write(f"\n],\n{about.removeprefix('{')}\n".encode())


def _feedback(session: Session, scheme: Scheme, file: IO[bytes]) -> None:
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for standing in whole_class(session, scheme):
            if standing.graded and standing.outcome:
                page = feedback(scheme, standing.graded, standing.outcome, released=True)
                archive.writestr(page_name(standing.account.login), page.encode(errors="replace"))
                session.expire(standing.outcome, ["output"])


def _hand_ins(session: Session, scheme: Scheme, file: IO[bytes]) -> None:
    """The files that count, named as `foldlab grade` takes them."""
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for standing in whole_class(session, scheme):
            if attempt := standing.attempt:
                stem = page_name(standing.account.login).removesuffix(".html")
                content = session.get_one(Upload, attempt.id).content
                archive.writestr(stem + safe_suffix(attempt.file_name), content)


def safe_suffix(file_name: str) -> str:
    """A learner does not choose what a double click on their file would start."""
    found = re.search(r"\.(py|ipynb)(?=(\.txt)?$)", file_name.lower())
    return found[0] if found else ".txt"


EXPORTS: dict[str, Callable[[Session, Scheme, IO[bytes]], None]] = {
    "grades.csv": _grades,
    "results.json": _results,
    "feedback.zip": _feedback,
    "hand-ins.zip": _hand_ins,
}
