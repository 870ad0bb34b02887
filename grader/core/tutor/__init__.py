"""Plain explanations of the errors that beginners meet."""

from types import FrameType

from grader.core.messages import Message


def explain(
    error: BaseException, text: str, source: str, frame: FrameType | None
) -> tuple[str, Message] | None:
    return None
