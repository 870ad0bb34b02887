"""What a test's printed result means to the tool that it was written for."""

import re

from grader.core.checker.judging import WRONG_RESULT
from grader.core.verdicts import Fail

_NUMPY_SCALAR = re.compile(r"np\.(?:(True|False)_|(?:u?int|float|str_)\d*\(([^()]*)\))")
_INTEGER_WIDTH = re.compile(r",\s+dtype=int(?:32|64)|(?<=\bint)(?:32|64)\b")


def compare_output(code: str, got: str, expected: str) -> None:
    """As doctest does, but for what differs only by NumPy's version or the width of integers."""
    pair = _plain(got), _plain(expected)
    if pair[0] != pair[1] and pair not in (("True", "1"), ("False", "0")):
        values = f"{code.strip()}\nExpected: {expected.strip()}\nGot: {got.strip()[:1000]}"
        raise Fail(WRONG_RESULT, values=values)


def give_credit(shown: str, points: float) -> None:
    """nbgrader takes a number at the end of a test as its score, and anything else as a pass."""
    try:
        earned = float(_plain(shown))
    except ValueError:
        return
    if 0 <= earned < points:
        verdict = Fail(WRONG_RESULT, values=f"{earned:g} / {points:g}")
        verdict.share = earned / points
        raise verdict


def _plain(text: str) -> str:
    text = _NUMPY_SCALAR.sub(lambda scalar: scalar[1] or scalar[2], text)
    return _INTEGER_WIDTH.sub("", text).rstrip("\n")
