"""An explanation chosen by an error's class and text."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from grader.core.protocol.messages import Message

Explanation = tuple[str, Message]
"""A topic, which links to a section of the lesson, and the text for the learner."""


class Rule(NamedTuple):
    kinds: str  # class names, with spaces between; a subclass matches too
    pattern: str  # its named groups fill the message
    topic: str
    message: Message


def first_match(rules: Iterable[Rule], error: BaseException, text: str) -> Explanation | None:
    kinds = {kind.__name__ for kind in type(error).__mro__}
    for rule in rules:
        if kinds & set(rule.kinds.split()) and (
            found := re.search(rule.pattern, text[:3000], re.S)
        ):
            args = {name: value[:100] for name, value in found.groupdict("").items()}
            return rule.topic, {"template": rule.message["template"], "args": args}
    return None
