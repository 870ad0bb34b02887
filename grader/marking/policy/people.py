"""Who is who: match people to the rows of a roster or a gradebook, never guessing between two."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from grader.marking.intake.person import Person

Keys = Callable[[Person], Iterable[str]]


def match_people(people: Sequence[Person], rows: Sequence[Person]) -> dict[int, int]:
    """Map the index of a row to the index of its person, by the surest evidence first."""
    matched = _group_members(people, rows)
    settled = set(matched.values())  # people who have a row, or who were found ambiguous
    contested: set[int] = set()
    for person_keys, row_keys in _EVIDENCE:
        index = defaultdict(set)
        for number, row in enumerate(rows):
            for key in filter(None, row_keys(row)):
                index[key].add(number)
        wanted = {}
        for number, person in enumerate(people):
            if number not in settled:
                found = {row for key in person_keys(person) for row in index.get(key, ())}
                if found := {row for row in found if _may_be(person, rows[row])}:
                    wanted[number] = found
        claims = Counter(row for found in wanted.values() if len(found) == 1 for row in found)
        for number, found in wanted.items():
            settled.add(number)
            row_number = found.pop()
            if found or row_number in matched or row_number in contested:
                continue
            if claims[row_number] == 1:
                matched[row_number] = number
            else:
                contested.add(row_number)
    return matched


def known_as(person: Person, row: Person | None) -> Person:
    """With the ids from their roster row, which a gradebook may need and a download may lack."""
    if row is None:
        return person
    return replace(person, name=person.name or row.name, logins=(*row.logins, *person.logins))


class KnownIds:
    """Looks up an id that has been typed by hand, or has been through a spreadsheet."""

    def __init__(self, ids: Iterable[str]) -> None:
        self._by_loose_id = defaultdict(list)
        for known in ids:
            self._by_loose_id[loose_id(known)].append(known)

    def matching(self, text: str) -> list[str]:
        """The id itself if it is known, or else all that it could stand for."""
        alike = self._by_loose_id.get(loose_id(text), [])
        return [text] if text in alike else alike


def loose_id(text: str) -> str:
    """An id as it compares once Excel has dropped its zeros."""
    text = _exact_id(text)
    return (text.lstrip("0") or "0") if text.isdigit() else text


def _exact_id(text: str) -> str:
    return unicodedata.normalize("NFC", text).strip().removeprefix("#").casefold()


def _words(name: str) -> list[str]:
    plain = unicodedata.normalize("NFKC", name).casefold()
    words = ("".join(filter(str.isalnum, word)) for word in re.split(r"[\s,_]+", plain))
    return [word for word in words if word]


def _names(person: Person) -> set[str]:
    """Each rotation of the words, so "Last, First" matches "First Last" and "lastfirst"."""
    words = _words(person.name)
    return {"".join(words[start:] + words[:start]) for start in range(len(words))}


def _may_be(person: Person, row: Person) -> bool:
    comparable = person.platform == row.platform and person.platform_id and row.platform_id
    return not comparable or person.platform_id == row.platform_id


def _group_members(people: Sequence[Person], rows: Sequence[Person]) -> dict[int, int]:
    """Moodle numbers groups apart from participants, so only the name shows that it is a group."""
    named = defaultdict(list)
    for number, person in enumerate(people):
        if person.platform == "moodle":
            named[tuple(_words(person.name))].append(number)
    return {
        number: owners[0]
        for number, row in enumerate(rows)
        if row.group and len(owners := named.get(tuple(_words(row.group)), [])) == 1
    }


def _platform_id(person: Person) -> list[str]:
    return [f"{person.platform} {person.platform_id}"] if person.platform_id else []


def _logins(person: Person) -> list[str]:
    return [_exact_id(login) for login in person.logins]


def _loose_logins(person: Person) -> list[str]:
    return [loose_id(login) for login in person.logins]


def _written_names(person: Person) -> list[str]:
    """The name as the LMS or the file has it, with and without a username in front."""
    name = person.name or person.student
    bare = (name.removeprefix(f"{login} ") for login in person.logins)
    return ["".join(_words(text)) for text in (name, *bare)]


def _id_with_name(person: Person) -> list[str]:
    """A roster's id may equal the platform's number by chance, so the name must agree too."""
    number = loose_id(person.platform_id)
    return [f"{number} {name}" for name in (*_written_names(person), "")] if number else []


def _logins_with_name(row: Person) -> list[str]:
    return [f"{login} {name}" for login in _loose_logins(row) for name in _names(row) or [""]]


def _typed(person: Person) -> list[str]:
    if person.platform:  # the LMS knows better than a text box
        return []
    return [loose_id(person.typed_name), "".join(_words(person.typed_name))]


_EVIDENCE: list[tuple[Keys, Keys]] = [
    (_platform_id, _platform_id),
    (_logins, _logins),
    (_loose_logins, _loose_logins),
    (_id_with_name, _logins_with_name),
    (_written_names, _names),
    (_typed, lambda row: [*_loose_logins(row), *_names(row)]),
]
