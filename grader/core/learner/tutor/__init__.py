"""Plain explanations of the errors that beginners meet."""

from types import FrameType

from grader.core.learner.tutor import not_found, syntax
from grader.core.learner.tutor.libraries import LIBRARY_RULES
from grader.core.learner.tutor.python import PYTHON_RULES
from grader.core.learner.tutor.rules import Explanation, first_match


def explain(
    error: BaseException, text: str, source: str, frame: FrameType | None
) -> Explanation | None:
    """`source` is the learner's line, and `frame` their innermost frame, if the code ever ran."""
    try:
        if isinstance(error, SyntaxError):
            return syntax.explain(error, text, source)
        return (
            first_match(LIBRARY_RULES, error, text)
            or not_found.explain(error, text, source, frame)
            or first_match(PYTHON_RULES, error, text)
        )
    except Exception:  # Inspecting the learner's objects can raise. Their error is still shown.
        return None
