"""Keeps the table of what staff can mark: written answers, and checks that did not pass."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from typing import Any

from sqlalchemy import Select, select
from sqlalchemy.orm import Session

from grader.core.protocol import CheckResult
from grader.core.protocol.program import helper_of, split_files
from grader.marking.policy.grades import check_mark
from grader.marking.policy.items import TOTAL, answer_item, undecided_item
from grader.marking.reports.pages import OUTCOMES
from grader.server.anonymity import masker
from grader.server.standings import Standing, among
from grader.server.storage.models import Account, Attempt, Markable
from grader.server.terms import rules_of

_NUMBER = re.compile(r"(?<![\w.])-?\d+(?:[.,]\d+)*(?:e[+-]?\d+)?")
_LONGEST_TEXT = 400


class Markables:
    """For one lab and these learners, or with no ids all of them. Call `lock_learners` first."""

    def __init__(self, session: Session, lab: str, account_ids: Collection[int] | None) -> None:
        self._session = session
        self._rows: dict[int, dict[str, Markable]] = defaultdict(dict)
        rows = select(Markable).filter_by(lab=lab).where(among(Markable.account_id, account_ids))
        for row in session.scalars(rows):
            self._rows[row.account_id][row.item] = row

    def write(self, standing: Standing) -> None:
        """A row is changed in place, so that a claim on it outlasts a new hand-in."""
        own = self._rows.pop(standing.account.id, {})
        for item, values in _markables(standing):
            if not (row := own.pop(item, None)):
                row = Markable(lab=standing.scheme.lab, account_id=standing.account.id, item=item)
                self._session.add(row)
            for name, value in values.items():
                setattr(row, name, value)
        for row in own.values():
            self._session.delete(row)


def listed(
    session: Session, lab: str, rows: Select[Markable], cut: Callable[[Any], Any]
) -> list[tuple[Markable, str, str]]:
    """The page of them that `cut` takes, each with the login and the detail that may be shown."""
    named = rows.add_columns(Account, Attempt.file_name).join_from(Markable, Account)
    named = named.join_from(Markable, Attempt, Attempt.receipt == Markable.receipt)
    found = session.execute(cut(named.order_by(Markable.receipt)))
    if rules_of(session, lab).hides_names:
        return [(row, "", masker(who, file)(row.detail)) for row, who, file in found]
    return [(row, who.login, row.detail) for row, who, _ in found]


def _markables(standing: Standing) -> Iterator[tuple[str, dict[str, Any]]]:
    graded, attempt, stored = standing.graded, standing.attempt, standing.stored
    if not graded or not attempt or not stored:
        return
    marks, mask = graded["grade"]["marks"], masker(standing.account, attempt.file_name)
    found = [
        (item, marks.get(item), "", text[:_LONGEST_TEXT])
        for written in graded["written"]
        if written["max_points"] and written["answer"] != ""
        for item in [answer_item(written["id"])]
        for text in [written["answer"] or written.get("elsewhere", "")]
    ]
    for check in graded["checks"] if graded["status"] == "graded" else []:
        if check["max_points"] and check["outcome"] in ("failed", "undecided", "timed_out"):
            item = undecided_item(check["id"]) if check["outcome"] == "undecided" else check["id"]
            message = check["message"][:_LONGEST_TEXT] or OUTCOMES[check["outcome"]]
            cause = _NUMBER.sub("\N{HORIZONTAL ELLIPSIS}", mask(message))
            detail = f"{_source(check, stored.code or '')}\n{message}"
            found.append((item, check_mark(marks, check["id"]), cause, detail))
    for item, mark, cause, detail in found:
        state = {"is_open": not mark and TOTAL not in marks, "points": mark and mark["points"]}
        yield item, {"receipt": attempt.receipt, "cause": cause, "detail": detail, **state}


def _source(check: CheckResult, program: str) -> str:
    if not (location := check["location"]):
        return ""
    code, helpers = split_files(program)
    lines = helpers.get(helper_of(location) or "", code).split("\n")
    return "".join(lines[location["line"] - 1 : location["line"]]).strip()[:_LONGEST_TEXT]
