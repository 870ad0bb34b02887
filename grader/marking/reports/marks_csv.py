"""marks.csv, where staff give points for written answers and override the checks.

It is theirs: we add rows to the end, and never change or remove one.
"""

import re
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from grader.errors import UserError
from grader.files import sha256
from grader.marking.policy.grades import TOTAL, Mark, answer_item, item_limits, needs_reason
from grader.marking.policy.people import loose_id
from grader.marking.policy.results import Attention, Result
from grader.marking.policy.scheme import Scheme
from grader.marking.sheets import Sheet, csv_text, heading, read_sheet

COLUMNS = ["student", "name", "item", "answer", "out of", "points", "reason", "comment", "stamp"]
_REQUIRED = {"student", "item", "points"}


@dataclass(frozen=True, slots=True)
class _Entry:
    place: str
    item: str
    stamp: str  # of the work that staff saw; empty in a row that they added
    mark: Mark | None


class MarksSheet:
    def __init__(self, path: Path, scheme: Scheme, students: Collection[str]) -> None:
        self._path = path
        self._scheme = scheme
        self._entries: dict[str, list[_Entry]] = defaultdict(list)
        self._new: list[dict[str, str | float]] = []
        self.strays: list[tuple[str, str]] = []
        """Filled rows that apply to nothing: whose, and why."""
        if path.exists():
            self._load(self._read(path.read_bytes()), scheme, students)

    @property
    def is_filled(self) -> bool:
        return bool(self.strays) or any(e.mark for own in self._entries.values() for e in own)

    def marks_for(self, result: Result) -> tuple[dict[str, Mark], list[Attention]]:
        """Also notes which rows the sheet lacks for this student."""
        if self._scheme.problem:  # what the marks are out of may itself be unknown
            return {}, []
        stamps = {
            answer_item(w["id"]): _stamp(w["answer"] or _file_hash(result))
            for w in result["written"]
        }
        marks: dict[str, Mark] = {}
        outdated: dict[str, str] = {}
        attention: list[Attention] = []
        entries = self._entries.get(result["student"], [])
        for entry in entries:
            if entry.mark is None:
                continue
            if entry.stamp in ("", stamps.get(entry.item, _stamp(_file_hash(result)))):
                marks[entry.item] = entry.mark
            elif needs_reason(entry.item):
                marks[entry.item] = entry.mark
                text = f"{entry.place} still applies, but it was made for another file."
                attention.append({"kind": "marks", "text": text})
            else:
                outdated[entry.item] = f"{entry.place} is for an answer that has changed since."
        attention += [{"kind": "marks", "text": outdated[i]} for i in outdated if i not in marks]
        self._note_lacking(result, entries, stamps)
        return marks, attention

    def with_lacking_rows(self) -> bytes | None:
        """The new content, if any. It reads the file again, in case staff saved it meanwhile."""
        if not self._path.exists():
            content = csv_text([COLUMNS]).encode("utf-8-sig")
        elif self._new:
            content = self._path.read_bytes()
        else:
            return None
        sheet = self._read(content)
        rows = ([new.get(heading(cell)) for cell in sheet.header] for new in self._new)
        gap = b"" if content.endswith((b"\n", b"\r")) else b"\r\n"
        return content + gap + csv_text(rows, sheet.delimiter).encode()

    def _note_lacking(self, result: Result, entries: list[_Entry], stamps: dict[str, str]) -> None:
        # Excel would round a longer number, and the "#" is ignored when ids are compared.
        student = re.sub(r"^(?=\d{12,}$)", "#", result["student"])
        who = {"student": student, "name": result["name"]}
        for written in result["written"]:
            item = answer_item(written["id"])
            present = any(e.item == item and e.stamp in ("", stamps[item]) for e in entries)
            if written["max_points"] and not present:
                answer = written["answer"]
                shown = f"[not found: see {result['file']}]" if answer is None else answer
                row = {**who, "item": item, "answer": shown, "stamp": stamps[item]}
                self._new.append({**row, "out of": written["max_points"]})
        if not any(needs_reason(entry.item) for entry in entries):
            row = {**who, "item": TOTAL, "stamp": _stamp(_file_hash(result))}
            self._new.append({**row, "out of": self._scheme.max_points})

    def _read(self, content: bytes) -> Sheet:
        expected = "the columns 'student', 'item' and 'points'"
        return read_sheet(self._path.name, content, _REQUIRED.issubset, expected)

    def _load(self, sheet: Sheet, scheme: Scheme, students: Collection[str]) -> None:
        limits = item_limits(scheme)
        items = {heading(item): item for item in limits}
        resembling = defaultdict(list)
        for student in students:
            resembling[loose_id(student)].append(student)
        known = set(students)
        column = {name: sheet.column(name) for name in COLUMNS}
        for row in sheet.rows:
            student, written_item = row.id(column["student"]), row[column["item"]]
            if student not in known and len(resembling[loose_id(student)]) == 1:
                [student] = resembling[loose_id(student)]
            item = written_item if written_item in limits else items.get(heading(written_item))
            points, mark = row.number(column["points"]), None
            if points is not None:
                reason, comment = row[column["reason"]], row[column["comment"]]
                mark = Mark(points=points, reason=reason, comment=comment)
            if item is None:
                if mark and not scheme.problem:
                    raise UserError(
                        f"{row.place}: '{written_item}' is not an item of this lab. "
                        f"Use one of: {', '.join(limits)}."
                    )
            elif student not in known:
                if mark:
                    self.strays.append((student, f"{row.place} matches no submission."))
            else:
                entry = _Entry(row.place, item, row[column["stamp"]], mark)
                if not scheme.problem:
                    self._refuse_bad(entry, limits[item], self._entries[student])
                self._entries[student].append(entry)

    @staticmethod
    def _refuse_bad(entry: _Entry, limit: float, earlier: list[_Entry]) -> None:
        if entry.mark is None:
            return
        if not 0 <= (points := entry.mark["points"]) <= limit:
            raise UserError(f"{entry.place}: {entry.item} takes 0 to {limit:g}, not {points:g}")
        if needs_reason(entry.item) and not entry.mark["reason"]:
            raise UserError(f"{entry.place}: an override needs a reason")
        for other in earlier:
            same_work = other.stamp == entry.stamp or not (other.stamp and entry.stamp)
            if other.mark and other.item == entry.item and same_work and other.mark != entry.mark:
                raise UserError(f"{entry.place} and {other.place} mark the same thing. Keep one.")


def _file_hash(result: Result) -> str:
    return result["hashes"]["submission"] or ""


def _stamp(text: str) -> str:
    """The letter keeps a spreadsheet from taking it for a number, and tells the format."""
    return "v1-" + sha256(text.encode())[:8]
