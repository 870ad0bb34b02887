"""A lab of the course, read and worked through on Pyodide."""

import json
import re
from functools import cache
from pathlib import Path

from grader.core.protocol.program import single_file
from grader.course.load import load_lab
from grader.course.model import Example, encode_files
from grader.runtime.draws import PUBLIC, pick_draw
from tests.labs.figures import figure_faults

LABS = Path(__file__).parent.parent.parent / "labs"
SLUGS = sorted(path.parent.name for path in LABS.glob("[!_]*/checks.py"))


def lost(report):
    return {check["id"]: check for check in report["checks"] if check["outcome"] != "passed"}


@cache
def lesson_of(sandbox, slug):
    return LabSession(sandbox, slug)


class LabSession:
    def __init__(self, sandbox, slug):
        self.sandbox = sandbox
        self.lab = load_lab(LABS / slug)
        self._reports = {}

    def printed(self, code):
        """Runs a program, which must end with no error and no warning."""
        files = encode_files(self.lab.data)
        request = {
            "kind": "run",
            "program": single_file(code),
            "files": files,
            "seed": 0,
            "inputs": [],
        }
        reply, output = self.sandbox.run(self.lab.environment, request)
        assert reply["error"] is None
        assert [each["text"] for each in output if each["type"] == "stderr"] == []
        return "".join(each["text"] for each in output if each["type"] == "stdout")

    def value(self, code, expression):
        ending = f"\nimport json\nprint(json.dumps({expression}, default=lambda x: x.tolist()))"
        return json.loads(self.printed(code + ending).splitlines()[-1])

    def examples(self):
        """Runs every example, and returns what each section's examples print."""
        return {
            section.anchor: "".join(self.printed(example.code) for example in examples)
            for section in self.lab.lesson.sections
            if (examples := [block for block in section.blocks if isinstance(block, Example)])
        }

    def request(self, code):
        solution = self.lab.check_request(self.lab.solution, private=True)
        draw = pick_draw(self.sandbox, self.lab.environment, solution, PUBLIC)
        return self.lab.check_request(code, draw=draw, private=True)

    def check(self, code):
        """The grader's report, private checks included."""
        if code not in self._reports:
            self._reports[code] = self.sandbox.check(self.lab.environment, self.request(code))
        report = self._reports[code]
        assert report["status"] == "graded", report["detail"]
        return report

    def variant(self, *changes):
        """The solution with these (old, new) pieces of text exchanged."""
        code = self.lab.solution
        for old, new in changes:
            assert code.count(old) == 1, old
            code = code.replace(old, new)
        return code

    def has_figures(self, *claims):
        faults = figure_faults((self.lab.folder / "lab.md").read_text("utf-8"), claims)
        assert not faults, "\n".join(faults)

    def figure_in_title(self, check_id):
        (title,) = (check.title for check in self.lab.plan if check.id == check_id)
        return re.search(r"\d\.\d+", title)[0]
