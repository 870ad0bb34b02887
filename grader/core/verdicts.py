"""The ways in which a check can end, other than by passing.

They derive from pytest's own outcomes, so that neither `except Exception` nor `pytest.raises` in a
check can swallow one and turn it into a pass.
"""

from typing import Self

from _pytest.outcomes import OutcomeException

from grader.core.protocol import Outcome, ProgramError
from grader.core.protocol.messages import Message, english, say
from grader.core.protocol.program import Location


class Verdict(OutcomeException):
    outcome: Outcome
    share = 0.0
    """The fraction of the check's points that is earned despite this outcome."""
    location: Location | None = None

    def __init__(self, advice: Message | str, line: int | None = None, values: str = "") -> None:
        self.advice: Message = (
            {"template": advice, "args": {}} if isinstance(advice, str) else advice
        )
        self.line, self.values = line, values
        super().__init__(english(self.advice))

    def at(self, location: Location | None) -> Self:
        """Point to a place in any of the program's files, rather than to a `line`."""
        self.location = location
        return self


class Fail(Verdict):
    """`line` is in the program's entry file. Only a visible check shows `values`."""

    outcome = "failed"


class NotAttempted(Verdict):
    outcome = "not_attempted"

    def __init__(self, advice: Message | str | None = None) -> None:
        super().__init__(advice or say("You have not started on this yet."))


class TimedOut(Verdict):
    outcome = "timed_out"


class Undecided(Verdict):
    """There is too little evidence to pass or fail. The grade is held until staff settle it."""

    outcome = "undecided"


class Broken(OutcomeException):
    """A fault in the checks or in the grader. The text is for staff."""


class LearnerError(Exception):
    """The learner's code raised an exception in a call that a check made.

    It is also an instance of the nearest standard class, so `pytest.raises(ValueError)` works.
    """

    record: ProgramError

    def __str__(self) -> str:
        return self.record["text"]
