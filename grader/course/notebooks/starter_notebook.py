"""A lab's starter as a notebook that runs in Jupyter and Colab, and can be handed in."""

import base64
import json
import zlib
from collections.abc import Iterator, Mapping
from itertools import groupby
from pathlib import PurePosixPath
from typing import Any

from grader.core.learner.magics import CELL_MARK
from grader.course.lesson.render import IMAGE_TYPES
from grader.course.model import Lab, Lesson

Cell = dict[str, Any]

MAX_PACKED_DATA = 300_000
"""Characters. More would slow the editor, and come near the limit on a hand-in's code."""

_UNPACK = """\
# Run this cell first: it puts the lab's data beside the notebook.
def _unpack(files):
    import base64, pathlib, zlib

    for name, packed in files.items():
        path = pathlib.Path(name)
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(zlib.decompress(base64.b64decode(packed)))


_unpack({files})
"""
_ASK_FOR_DATA = """\
# This lab's data is too large to travel inside the notebook.
assert __import__("os").path.isdir("data"), "Put the lab's data folder beside this notebook."
"""


def starter_notebook(lab: Lab, language: str | None = None) -> bytes:
    lesson = lab.lessons[language or lab.language]
    cells = [
        _markdown(_with_images(f"# {lesson.title}\n\n{lesson.markdown}", lesson)),
        *(_code(text, {"jupyter": {"source_hidden": True}}) for text in _set_up(lab)),
        *(_code(text, {}) for text in _cells(lab.starter) if text.strip()),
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


def holds_its_data(lab: Lab) -> bool:
    """If not, learners need the lab's data folder as well as the notebook."""
    return len(_packed_data(lab)) <= MAX_PACKED_DATA


def _cells(program: str) -> Iterator[str]:
    runs = groupby(program.split("\n"), lambda line: bool(CELL_MARK.match(line)))
    return ("\n".join(lines) for is_mark, lines in runs if not is_mark)


def _set_up(lab: Lab) -> Iterator[str]:
    """Cells that do nothing in the grader, which skips installs and has its own data in place."""
    if wheels := sorted(lab.environment.wheels):
        yield "%pip install --quiet " + " ".join(f"{each.name}=={each.version}" for each in wheels)
    if lab.data:
        yield _UNPACK.format(files=_packed_data(lab)) if holds_its_data(lab) else _ASK_FOR_DATA


def _packed_data(lab: Lab) -> str:
    files = lab.data.items()
    return repr({name: base64.b64encode(zlib.compress(data)).decode() for name, data in files})


def _answers(lesson: Lesson) -> Iterator[Cell]:
    for question in lesson.written:
        yield _markdown(_with_images(f"### {question.text}\n\n{question.markdown}".strip(), lesson))
        yield _markdown(f"<!-- answer: {question.id} -->\n", {"foldlab": {"answer": question.id}})


def _with_images(markdown: str, lesson: Lesson) -> str:
    """Colab does not show attachments, so each image goes in its own address."""
    for address, content in lesson.images.items():
        kind = IMAGE_TYPES[PurePosixPath(address).suffix]
        encoded = base64.b64encode(content).decode()
        markdown = markdown.replace(address, f"data:image/{kind};base64,{encoded}")
    return markdown


def _markdown(text: str, metadata: Mapping[str, object] | None = None) -> Cell:
    return {"cell_type": "markdown", "metadata": metadata or {}, "source": text}


def _code(text: str, metadata: Mapping[str, object]) -> Cell:
    return {
        "cell_type": "code",
        "execution_count": None,
        "metadata": metadata,
        "outputs": [],
        "source": text.strip("\n"),
    }
