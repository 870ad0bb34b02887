"""A lab's starter as a notebook that runs in Jupyter and Colab, and can be handed in."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

from grader.course.model import Lab, Lesson

Cell = dict[str, Any]

_CELL_START = re.compile(r"^# %%.*\n?", re.MULTILINE)


def starter_notebook(lab: Lab, language: str | None = None) -> bytes:
    lesson = lab.lessons[language or lab.language]
    cells = [
        _markdown(f"# {lesson.title}\n\n{lesson.markdown}"),
        *(_code(text) for text in _CELL_START.split(lab.starter) if text.strip()),
        *_answers(lesson),
    ]
    notebook = {
        "cells": [{"id": f"cell-{number}", **cell} for number, cell in enumerate(cells, 1)],
        "metadata": {
            "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
            "language_info": {"name": "python"},
            "foldlab": {
                "format": 1,
                "lab": lab.slug,
                "version": lab.version,
                "language": lesson.language,
            },
        },
        "nbformat": 4,
        "nbformat_minor": 5,
    }
    return (json.dumps(notebook, ensure_ascii=False, indent=1) + "\n").encode()


def _answers(lesson: Lesson) -> Iterator[Cell]:
    for question in lesson.written:
        yield _markdown(f"### {question.text}")
        yield _markdown(f"<!-- answer: {question.id} -->\n", {"foldlab": {"answer": question.id}})


def _markdown(text: str, metadata: Mapping[str, object] | None = None) -> Cell:
    return {"cell_type": "markdown", "metadata": metadata or {}, "source": text}


def _code(text: str) -> Cell:
    return {
        "cell_type": "code",
        "execution_count": None,
        "metadata": {},
        "outputs": [],
        "source": text.strip("\n"),
    }
