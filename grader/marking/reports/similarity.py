"""Pairs of near-identical programs, as a lead for staff.

A program is the set of its runs of tokens, with comments, layout and its own names removed. Runs
that the starter has do not count. A pair is listed only if it also shares runs that neither the
solution nor more than a few classmates have: in a short lab, many honest answers are the same.
"""

import builtins
import keyword
import re
import zlib
from array import array
from collections import defaultdict
from collections.abc import Iterator
from typing import TypedDict

MIN_LIKENESS = 0.8
MIN_RARE_RUNS = 20
MAX_PAIRS = 200

_RUN_LENGTH = 6
_MAX_RUNS = 4000
_PROBES = 12  # how many of a program's rare runs are looked up to find candidates
_SLOTS = 2**23
_TOKEN = re.compile(r"#.*|\.\w+|\w+|\S")


class Pair(TypedDict):
    students: list[str]
    likeness: float
    shared_by: int  # how many students have what is unusual about the pair


class SimilarityIndex:
    """Time and memory are linear: only programs that share a rare run are ever compared."""

    def __init__(self, starter: str, solution: str) -> None:
        self._names = {*keyword.kwlist, *dir(builtins), *_tokens(starter)}
        self._given = self._runs(starter)
        self._expected = self._runs(solution)
        self._students: list[str] = []
        self._programs: list[array[int]] = []
        self._uses = bytearray(_SLOTS)  # how many programs have each run, by its hash

    def add(self, student: str, code: str) -> None:
        runs = sorted(self._runs(code) - self._given)[:_MAX_RUNS]
        for run in runs:
            self._uses[run % _SLOTS] = min(255, self._uses[run % _SLOTS] + 1)
        self._students.append(student)
        self._programs.append(array("I", runs))

    def pairs(self) -> list[Pair]:
        """The most alike first. A ring of copies is listed as a chain, not as all of its pairs."""
        few = min(max(4, len(self._programs) // 10), 30)
        holders: dict[int, list[int]] = defaultdict(list)
        found: list[Pair] = []
        for number, program in enumerate(self._programs):
            rare = [
                run
                for run in program
                if 1 < self._uses[run % _SLOTS] <= few and run not in self._expected
            ]
            if len(rare) < MIN_RARE_RUNS:
                continue
            # Runs are sorted by hash, so programs that are much alike begin with the same ones.
            others = sorted({other for run in rare[:_PROBES] for other in holders[run]})
            alike = self._compare(number, rare, others)
            if closest := max(alike, key=lambda pair: pair["likeness"], default=None):
                found.append(closest)
            for run in rare[:_PROBES]:
                holders[run].append(number)
        return sorted(found, key=lambda pair: (-pair["likeness"], pair["shared_by"]))[:MAX_PAIRS]

    def _compare(self, number: int, rare: list[int], others: list[int]) -> Iterator[Pair]:
        own = set(self._programs[number])
        for other in others:
            shared = own.intersection(self._programs[other])
            likeness = len(shared) / (len(own) + len(self._programs[other]) - len(shared))
            if likeness < MIN_LIKENESS:
                continue
            uses = sorted(self._uses[run % _SLOTS] for run in rare if run in shared)
            if len(uses) >= MIN_RARE_RUNS:
                yield {
                    "students": [self._students[other], self._students[number]],
                    "likeness": round(likeness, 2),
                    "shared_by": uses[MIN_RARE_RUNS // 2],
                }

    def _runs(self, code: str) -> set[int]:
        tokens = [
            "name" if token.isidentifier() and token not in self._names else token.replace("'", '"')
            for token in _tokens(code)
        ]
        return {
            zlib.crc32(" ".join(tokens[start : start + _RUN_LENGTH]).encode())
            for start in range(len(tokens) - _RUN_LENGTH + 1)
        }


def _tokens(code: str) -> list[str]:
    """Not `tokenize`, which stops at the first syntax error."""
    return [token for token in _TOKEN.findall(code) if not token.startswith("#")]
