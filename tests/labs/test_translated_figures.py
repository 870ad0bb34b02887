import re

import pytest

from tests.labs.lessons import LABS

TRANSLATIONS = sorted(LABS.glob("*/lab.*.md"))


def numbers_in(path):
    """The figures of a lesson's prose and maths, however its language writes them."""
    text = path.read_text("utf-8").split("\n---\n", 1)[1]
    text = re.sub(r"(?s)```.*?```|\{#.*?\}|\{test_.*?\}", "", text)
    text = re.sub(r"(?<=\d)(\{,\}|[.,٫٬])(?=\d)", "", text)
    return sorted(int(digits) for digits in re.findall(r"\d+", text))


@pytest.mark.parametrize("path", TRANSLATIONS, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_a_translation_quotes_the_figures_of_the_tested_lesson(path):
    assert numbers_in(path) == numbers_in(path.with_name("lab.md"))
