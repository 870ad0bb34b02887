"""Fill in the sheet that staff exported from their LMS.

Only the lab's column and the graded students' rows are written back. An upload can then neither
blank a grade nor put back an old one that has changed since the export.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

from grader.errors import UserError
from grader.marking.intake.person import Person
from grader.marking.policy.people import loose_id, match_people
from grader.marking.sheets import Row, Sheet, csv_text, heading, number_text, plain_id, read_sheet

_MOODLE_ID = ("identifier", "id", "identifiant", "identificador")
_MOODLE_GRADE = ("grade", "bewertung", "note", "calificación", "cijfer")
_MOODLE_MAXIMUM = (
    *("maximum grade", "bestwertung", "note maximale", "calificación máxima", "maximumcijfer"),
)
_MOODLE_NAME = ("full name", "vollständiger name", "nom complet", "nombre completo")
_CANVAS_IDENTITY = (
    *("student", "lastname", "firstname", "id", "sis user id", "sis login id"),
    *("integration id", "root account", "section"),
)
_END_OF_LINE = "end-of-line indicator"


@dataclass(frozen=True)
class _Column:
    index: int
    title: str
    maximum: Callable[[Row], float | None]


@dataclass(frozen=True)
class _LmsExport:
    platform: str
    people: list[tuple[Row, Person]]
    columns: list[_Column]  # those that take grades
    kept: list[int]  # what the LMS needs beside the grade


@dataclass(frozen=True)
class Gradebook:
    header: list[str]
    export: _LmsExport
    column: _Column


@dataclass
class FilledGradebook:
    platform: str
    content: bytes = b""
    rows: int = 0
    notes: list[str] = field(default_factory=list)
    left_out: dict[str, str] = field(default_factory=dict)  # graded student -> why


def read_gradebook(
    name: str, content: bytes, column: str | None = None, titles: Iterable[str] = ()
) -> Gradebook:
    """Use `column`, or else the only one for grades, or else the one with one of `titles`."""
    expected = "the columns of a Canvas, Moodle, Blackboard or Brightspace export"
    sheet = read_sheet(name, content, is_gradebook_header, expected)
    export = _read_export(sheet)
    assert export is not None
    found = export.columns
    if column is not None or len(found) > 1:
        wanted = {heading(title) for title in ([column] if column is not None else titles)}
        found = [c for c in found if {heading(c.title), heading(sheet.header[c.index])} & wanted]
    if not export.columns:
        raise UserError(f"{name} has no column for an assignment. Create it, then export again.")
    if len(found) != 1:
        choices = ", ".join(f"'{sheet.header[c.index]}'" for c in export.columns)
        raise UserError(f"{name}: say with --column which column takes the grades: {choices}")
    for row, _ in export.people:
        found[0].maximum(row)  # a bad number is reported now, and not after the grading
    return Gradebook(sheet.header, export, found[0])


def fill_gradebook(
    book: Gradebook, grades: Sequence[tuple[Person, float | None]], max_points: float
) -> FilledGradebook:
    """List students with no grade too, so that their rows are not matched to someone else."""
    export, target = book.export, book.column.index
    filled = FilledGradebook(export.platform)
    matched = match_people([person for person, _ in grades], [row for _, row in export.people])
    columns = sorted({*export.kept, target})
    rows = [[book.header[index] for index in columns]]
    scales, replaced, unscaled = set(), 0, False
    for number, (row, _) in enumerate(export.people):
        if number not in matched:
            continue
        person, points = grades[matched[number]]
        if points is None:
            continue
        if row[target].upper() == "EX":
            filled.left_out[person.student] = "The gradebook has them as excused, which was kept."
            continue
        maximum = book.column.maximum(row)
        unscaled |= maximum is None
        if maximum and max_points and maximum != max_points:
            scales.add(maximum)
            points = points / max_points * maximum
        replaced += any(map(str.isdigit, row[target]))
        cells = [_restore_id(row[index], person) for index in range(len(book.header))]
        cells[target] = number_text(round(points, 2))
        rows.append([cells[index] for index in columns])
    for number in sorted(set(range(len(grades))) - set(matched.values())):
        person, points = grades[number]
        if points is not None:
            filled.left_out[person.student] = "No one row of the gradebook is clearly theirs."
    for maximum in sorted(scales):
        filled.notes.append(f"Scaled from {max_points:g} points to the gradebook's {maximum:g}.")
    if unscaled:
        filled.notes.append(f"The gradebook gives no maximum. Grades are out of {max_points:g}.")
    if replaced:
        filled.notes.append(f"Uploading replaces the grade that {replaced} of them already have.")
    filled.content, filled.rows = csv_text(rows).encode(), len(rows) - 1
    return filled


def is_gradebook_header(header: list[str]) -> bool:
    return _reader(header) is not None


def people_in(sheet: Sheet) -> dict[str, Person]:
    """The students of a gradebook, by their place in it. Empty for any other sheet."""
    export = _read_export(sheet)
    return {row.place: person for row, person in export.people} if export else {}


def _restore_id(cell: str, person: Person) -> str:
    """Undo what a spreadsheet does to an id that it takes for a number."""
    cell = plain_id(cell)
    same = (login for login in person.logins if cell.isdigit() and loose_id(login) == cell)
    return max([cell, *same], key=len)


def _read_export(sheet: Sheet) -> _LmsExport | None:
    reader = _reader([heading(cell) for cell in sheet.header])
    return reader(sheet) if reader else None


def _reader(header: list[str]) -> Callable[[Sheet], _LmsExport] | None:
    cells = set(header)
    if {"id", "section"} <= cells and cells & {"student", "lastname"}:
        return _canvas
    if _END_OF_LINE in cells and cells & {"orgdefinedid", "username"}:
        return _brightspace
    if "username" in cells and any(re.search(r"\|\d+$", cell) for cell in header):
        return _blackboard
    if all(cells & set(names) for names in (_MOODLE_ID, _MOODLE_GRADE, _MOODLE_MAXIMUM)):
        return _moodle
    return None


def _canvas(sheet: Sheet) -> _LmsExport:
    identity = [index for name in _CANVAS_IDENTITY if (index := sheet.column(name)) is not None]
    names = [sheet.column(name) for name in ("student", "lastname", "firstname")]
    logins = [sheet.column(name) for name in ("sis user id", "sis login id")]
    user = sheet.column("id")
    titled = _titles(sheet, r"(.*?) *\(\d+\)")
    # "Points Possible" is the row with numbers and no student, in any language.
    unowned = (row for row in sheet.rows if not row[user])
    possible = next((row for row in unowned if any(row[i][:1].isdigit() for i, _ in titled)), None)
    people = []
    for row in sheet.rows:
        if number := row.id(user):
            name = ", ".join(filter(None, (row[index] for index in names)))
            own = tuple(filter(None, map(row.id, logins)))
            people.append((row, Person((*own, number)[0], name, "canvas", number, own)))

    def column(index: int, title: str) -> _Column:
        return _Column(index, title, lambda _: possible.number(index) if possible else None)

    return _LmsExport("canvas", people, [column(index, m[1]) for index, m in titled], identity)


def _moodle(sheet: Sheet) -> _LmsExport:
    identifier, name = sheet.column(*_MOODLE_ID), sheet.column(*_MOODLE_NAME)
    logins = [sheet.column(c) for c in ("id number", "username", "email address", "e-mail-adresse")]
    group, maximum = sheet.column("group", "gruppe"), sheet.column(*_MOODLE_MAXIMUM)
    people = []
    for row in sheet.rows:
        if found := re.search(r"\d+$", row[identifier]):
            own = tuple(filter(None, map(row.id, logins)))
            person = Person(
                (*own, found[0])[0], row[name], "moodle", found[0], own, group=row[group]
            )
            people.append((row, person))
    grade = sheet.column(*_MOODLE_GRADE)
    assert grade is not None
    column = _Column(grade, sheet.header[grade], lambda row: row.number(maximum))
    # The worksheet is for one assignment, and a blank feedback cell would erase feedback.
    return _LmsExport("moodle", people, [column], list(range(len(sheet.header))))


def _blackboard(sheet: Sheet) -> _LmsExport:
    titled = _titles(sheet, r"(.*?) *(?:\[(?:[^]\d]*?(up to )?([\d.,]+))?[^]]*\])? *\|\d+")
    columns = [_fixed(sheet, index, m[1], m[3]) for index, m in titled if not m[2]]  # not totals
    return _by_login("blackboard", sheet, ("username", "student id"), columns)


def _brightspace(sheet: Sheet) -> _LmsExport:
    titled = _titles(sheet, r"(.*?) Points Grade *(?:<.*?MaxPoints:([\d.,]+).*>|<.*>)?")
    columns = [_fixed(sheet, index, m[1], m[2]) for index, m in titled]
    return _by_login("brightspace", sheet, ("orgdefinedid", "username", "email"), columns)


def _by_login(
    platform: str, sheet: Sheet, keys: Sequence[str], columns: list[_Column]
) -> _LmsExport:
    logins = [sheet.column(key) for key in keys]
    names = [sheet.column("first name"), sheet.column("last name")]
    people = []
    for row in sheet.rows:
        if own := tuple(filter(None, (row.id(index).removeprefix("#") for index in logins))):
            name = " ".join(row[index] for index in names).strip()
            people.append((row, Person(own[0], name, platform, logins=own)))
    kept = [index for index in (*logins, *names, sheet.column(_END_OF_LINE)) if index is not None]
    return _LmsExport(platform, people, columns, kept)


def _titles(sheet: Sheet, pattern: str) -> list[tuple[int, re.Match[str]]]:
    matches = (re.fullmatch(pattern, cell, re.IGNORECASE) for cell in sheet.header)
    return [(index, match) for index, match in enumerate(matches) if match]


def _fixed(sheet: Sheet, index: int, title: str, maximum: str | None) -> _Column:
    return _Column(index, title, lambda _: Row(sheet.header[index], [maximum or ""]).number(0))
