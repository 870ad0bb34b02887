"""Builds requests, and reads replies, for the tests of the core."""

import base64
from textwrap import dedent

from grader.core.protocol.environment import Environment
from grader.core.protocol.messages import english
from grader.core.protocol.program import single_file

LIBRARIES = frozenset({"numpy", "pandas", "matplotlib", "sklearn"})
PLAIN = Environment()
SCIENCE = Environment(imports=LIBRARIES)
NOT_PRELOADED = Environment(packages=LIBRARIES)


def _encoded(files):
    return {path: base64.b64encode(text.encode()).decode() for path, text in (files or {}).items()}


def _text(code):
    return dedent(code).removeprefix("\n")


def _program(code):
    """A whole Program is taken as it is."""
    return code if isinstance(code, dict) else single_file(_text(code))


def run_request(code, files=None, inputs=(), seed=1):
    return {
        "kind": "run",
        "program": _program(code),
        "files": _encoded(files),
        "seed": seed,
        "inputs": list(inputs),
    }


def check_request(code, checks, private=None, files=None, check_files=None, seconds=30):
    sources = [{"name": "checks.py", "source": f"import pytest\n{_text(checks)}", "private": False}]
    if private:
        sources.append({"name": "private/checks.py", "source": _text(private), "private": True})
    return {
        "kind": "check",
        "program": _program(code),
        "files": _encoded(files),
        "checks": sources,
        "check_files": _encoded(check_files),
        "draw": "the draw",
        "seconds": seconds,
    }


def printed(output, stream="stdout"):
    return "".join(each["text"] for each in output if each["type"] == stream)


def notes(output):
    return [english(each["message"]) for each in output if each["type"] == "note"]


def outcomes(report):
    return [check["outcome"] for check in report["checks"]]


def assert_full_marks(report):
    assert [each for each in report["checks"] if each["outcome"] != "passed"] == [], report[
        "detail"
    ]
    assert (report["status"], report["error"]) == ("graded", None), report["detail"]
