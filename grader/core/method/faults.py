"""A mistake in method, and the wording of those that several tools can find."""

from dataclasses import dataclass, field

from grader.core.method.trace import Event, Mask
from grader.core.protocol.messages import Message, say


@dataclass(frozen=True)
class Fault:
    message: Message
    line: int | None
    event: Event | None = None  # the step to mark in the picture
    learned_from: Mask | None = field(default=None, compare=False)  # if no step shows the rows


def at(event: Event, message: Message) -> Fault:
    return Fault(message, event.line, event)


def typed_in(name: str, line: int | None) -> Fault:
    message = say(
        "`{name}` stays the same when the program is given other data, so it looks typed in. "
        "Let your code compute it.",
        name=name,
    )
    return Fault(message, line)


def wrong_on_fresh_data(name: str, line: int | None) -> Fault:
    message = say(
        "`{name}` is right for this data, but not when the program is given other data. "
        "Look for a number that you typed in.",
        name=name,
    )
    return Fault(message, line)


def not_a_number(name: str, line: int | None) -> Fault:
    return Fault(say("`{name}` should be one number.", name=name), line)


def as_percentage(name: str, line: int | None) -> Fault:
    return Fault(say("Give `{name}` as a fraction, not as a percentage.", name=name), line)


def too_rounded(name: str, line: int | None) -> Fault:
    return Fault(say("`{name}` is rounded too far. Round only when you print.", name=name), line)


def other_metric(name: str, used: str, wanted: str, line: int | None) -> Fault:
    message = say(
        "`{name}` is measured with `{used}`. The task asks for `{wanted}`.",
        name=name,
        used=used,
        wanted=wanted,
    )
    return Fault(message, line)


def sealed_rows_in_folds() -> Message:
    return say("This evaluation includes the test rows. Cross-validate on the training rows only.")


def untraced(name: str) -> Message:
    return say(
        "The trace does not show how `{name}` was obtained. Please read the code.", name=name
    )
