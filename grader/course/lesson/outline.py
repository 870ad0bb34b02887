"""Splits a lesson at its headings, and reads the `{#id word key=value}` attributes on them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from markdown_it.tree import SyntaxTreeNode as Node

from grader.course.lesson.render import COMMENT, line_of

_ATTRIBUTES = re.compile(r"(?:^|\s)\{([#\w][^{}$`\\]*)\}\s*\Z")


@dataclass(frozen=True)
class Attributes:
    id: str = ""
    words: tuple[str, ...] = ()
    values: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Chapter:
    """A heading and the blocks below it, up to the next heading of its level."""

    heading: str  # Markdown, without the attributes
    attributes: Attributes
    line: int
    nodes: list[Node]


def split_attributes(text: str) -> tuple[str, Attributes]:
    found = _ATTRIBUTES.search(text)
    if not found:
        return text, Attributes()
    words = re.sub(r"\s*=\s*", "=", found[1]).replace(",", " ").split()
    ids = [word[1:] for word in words if word.startswith("#")]
    attributes = Attributes(
        id=ids[0] if ids else "",
        words=tuple(word for word in words if not word.startswith("#") and "=" not in word),
        values=dict(word.split("=", 1) for word in words if "=" in word),
    )
    return text[: found.start()].rstrip(), attributes


def split_at(nodes: Sequence[Node], *tags: str) -> tuple[list[Node], list[Chapter]]:
    """Return what comes before the first heading with one of `tags`, and the chapters."""
    opening: list[Node] = []
    chapters: list[Chapter] = []
    for node in nodes:
        if node.type == "heading" and node.tag in tags:
            heading, attributes = split_attributes(
                COMMENT.sub("", node.children[0].content).strip()
            )
            chapters.append(Chapter(heading, attributes, line_of(node), []))
        elif node.type != "html_block" or COMMENT.sub("", node.content).strip():
            (chapters[-1].nodes if chapters else opening).append(node)
    return opening, chapters
