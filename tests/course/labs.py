"""Small labs, written to disk for a test."""

import json

import pytest

from grader.course.files.problems import AuthoringError
from grader.course.load import load_lab

SOLUTION = """\
numbers = [3, 1, 2]
# BEGIN SOLUTION
secret_total = sum(numbers)
total = secret_total
# END SOLUTION
# STARTER: total = None
"""
CHECKS = '''\
def test_total(student):
    """total is the sum"""
    assert student.total == 6, f"Add up all {len(student.numbers)} numbers."
'''


def write_lab(folder, files=None, lesson="# Sums\n"):
    """`files` adds to the three usual ones or replaces them; None leaves one out."""
    usual = {"lab.md": lesson, "solution.py": SOLUTION, "checks.py": CHECKS}
    for name, content in (usual | (files or {})).items():
        if content is not None:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def as_notebook(*cells):
    """The files of a lab whose cells are (type, source) or (type, source, other fields)."""
    cells = [
        {"cell_type": kind, "source": source.splitlines(True), "metadata": {}, **dict(*more)}
        for kind, source, *more in cells
    ]
    notebook = json.dumps({"nbformat": 4, "nbformat_minor": 4, "metadata": {}, "cells": cells})
    return {"lab.ipynb": notebook, "lab.md": None, "solution.py": None}


def problems_of(folder, load=load_lab):
    with pytest.raises(AuthoringError) as caught:
        load(folder)
    return caught.value.problems


def only_problem(folder, load=load_lab):
    (problem,) = problems_of(folder, load)
    return problem
