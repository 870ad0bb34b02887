"""Who is in each group that handed in, from the roster and the gradebook together."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

from grader.marking.intake.person import Person
from grader.marking.lms.gradebook import Gradebook
from grader.marking.policy.people import match_people


@dataclass(frozen=True)
class Member:
    group: str  # the id of its submission
    person: Person  # with their ids from both sheets
    row: Person | None  # in the gradebook


def rows_and_members(
    people: Sequence[Person], book: Gradebook | None
) -> tuple[list[Person], list[Member]]:
    """The gradebook's row of each who is no group, under their own id, and the groups' members."""
    rows = [row for _, row in book.export.people] if book else []
    owned = defaultdict(list)
    for place, owner in match_people(people, rows).owners.items():
        owned[owner].append(rows[place])
    alone, members = [], []
    for number, person in enumerate(people):
        if len(person.members) > 1 or len(owned[number]) > 1:
            members += _members(person, owned[number])
        else:
            alone += [replace(row, student=person.student) for row in owned[number]]
    return alone, members


def _members(group: Person, rows: Sequence[Person]) -> list[Member]:
    owners, members = match_people(group.members, rows).owners, []
    for place, row in enumerate(rows):
        listed = group.members[owners[place]] if place in owners else row
        ids = filter(None, (*listed.logins, listed.platform_id, *row.logins, row.platform_id))
        members.append(Member(group.student, replace(listed, logins=tuple(ids)), row))
    rowless = (each for number, each in enumerate(group.members) if number not in owners.values())
    return members + [Member(group.student, each, None) for each in rowless]
