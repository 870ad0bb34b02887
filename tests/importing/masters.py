"""Small notebooks in nbgrader's and Otter's formats."""

import json

from grader.course.importers.lab import import_notebook
from grader.course.load import load_lab
from grader.marking.intake.work import read_work
from grader.publish.import_trial import write_and_try


def cell(kind, source, **fields):
    return {"cell_type": kind, "source": source, "metadata": {}, **fields}


def code(source, shows=None):
    outputs = [{"output_type": "execute_result", "data": {"text/plain": [shows]}}] if shows else []
    return cell("code", source, outputs=outputs)


def text(source, **fields):
    return cell("markdown", source, **fields)


def marked(name, source, kind="code", **facts):
    facts = {"schema_version": 3, "grade": False, "solution": False, "grade_id": name, **facts}
    return cell(kind, source, metadata={"nbgrader": facts})


def answer(name, source, kind="code", **facts):
    return marked(name, source, kind, solution=True, **facts)


def graded(name, source, points=1):
    return marked(name, source, grade=True, points=points)


def block(kind, *cells):
    return [cell("raw", f"# BEGIN {kind}"), *cells, cell("raw", f"# END {kind}")]


def question(settings, solution, tests=(), prompt="Do it."):
    return [
        cell("raw", f"# BEGIN QUESTION\n{settings}"),
        text(prompt),
        *block("SOLUTION", *solution),
        *(block("TESTS", *tests) if tests else []),
        cell("raw", "# END QUESTION"),
    ]


def notebook(cells):
    return json.dumps({"nbformat": 4, "nbformat_minor": 4, "metadata": {}, "cells": cells})


def save(folder, cells):
    folder.mkdir(parents=True, exist_ok=True)
    (path := folder / "master.ipynb").write_text(notebook(cells), encoding="utf-8")
    return path


def lab_of(folder, cells):
    """Without trying it in the sandbox."""
    imported = import_notebook(save(folder, cells))
    imported.write(folder / "lab")
    return load_lab(folder / "lab"), imported.notes


def published(lab):
    request = lab.check_request("")
    return "\n".join([lab.starter, repr(lab.lessons), repr(request), repr(lab.data)])


class Tried:
    """A master that has been imported as `foldlab import` does it."""

    def __init__(self, folder, cells, sandbox):
        self.trial = write_and_try(import_notebook(save(folder, cells)), folder / "lab", sandbox)
        self.lab, self._sandbox = load_lab(folder / "lab"), sandbox

    def report(self, work, private=True):
        if not isinstance(work, str):
            work = read_work("s001.ipynb", notebook(work).encode()).code
        request = self.lab.check_request(work, private=private)
        report = self._sandbox.check(self.lab.environment, request)
        assert report["status"] == "graded", report["detail"]
        return report

    def points(self, work):
        """Of each check that earns any."""
        checks = self.report(work)["checks"]
        return {c["id"].removeprefix("test_"): c["points"] for c in checks if c["points"]}
