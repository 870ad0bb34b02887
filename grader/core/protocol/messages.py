"""Text for learners, in a form that the page can translate."""

import re
from typing import TypedDict

_PLACEHOLDER = re.compile(r"\{([^{}]+)\}")


class Message(TypedDict):
    """The English template is also the key into a locale file or a lab's translation."""

    template: str
    args: dict[str, str]


def say(template: str, /, **args: object) -> Message:
    """Make a message. Pass the template as a literal: the locale test finds it in the source."""
    return {"template": template, "args": {name: str(value) for name, value in args.items()}}


def english(message: Message) -> str:
    args = message["args"]
    return _PLACEHOLDER.sub(lambda found: args.get(found[1], found[0]), message["template"])
