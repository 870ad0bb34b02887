"""The checks' end of the boundary. Nothing that comes through it is trusted."""

import json
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from typing import Any, TypeVar

from grader.core.checker.losses import Avoided, Stage
from grader.core.learner import service
from grader.core.learner.execution import checkpoint
from grader.core.learner.failures import Reason
from grader.core.learner.global_state import Isolation
from grader.core.protocol import Host, wire
from grader.core.protocol.messages import say
from grader.core.verdicts import Broken, Fail, TimedOut, Verdict

MAX_CALLS = 100_000
_LIMITS_PER_CHECK = 10

T = TypeVar("T")


def stopped(reason: Reason) -> Verdict:
    if reason == "time":
        return TimedOut(say("Your code did not finish in time. Look for a loop that never ends."))
    if reason == "memory":
        return Fail(say("Your code ran out of memory during this check."))
    return Fail(say("Your code crashed Python during this check."))


class Channel:
    def __init__(self, host: Host, seconds: float, avoided: Avoided, isolation: Isolation) -> None:
        self.avoided = avoided
        self.uses = 0
        """How often checks have looked at the learner's work."""
        self._host, self._seconds, self._isolation = host, seconds, isolation
        self._risk = ""
        self.begin_step("the checks file")

    def begin_step(self, name: str) -> None:
        """What follows is one check, or the work before or after them all."""
        self.step, self._calls, self._started = name, 0, time.monotonic()
        self._announce()

    def end(self) -> None:
        self._host.alarm(0)

    @contextmanager
    def risking(self, stage: Stage, where: int | str) -> Iterator[str]:
        """If the interpreter is lost in here, that is put down to the learner."""
        outer, self._risk = self._risk, self.avoided.checkpoint(stage, where)
        self._announce()
        try:
            yield self._risk
        finally:
            self._risk = outer  # Reading one reply can take more, to hash a handle in a set.
            self._announce()

    def send(
        self,
        stage: Stage,
        where: int | str,
        message: bytes,
        read: Callable[[Any], T],
        resolve: Callable[[Any], object] | None = None,
        runs_code: bool = True,
    ) -> T:
        """Raises Garbage unless `read` accepts the reply."""
        with self.risking(stage, where) as at:
            reply = self._exchange(message, at, runs_code)
            try:
                return read(wire.decode(reply, resolve))
            except Exception as error:
                raise wire.Garbage(type(error).__name__) from None

    def permit(self, runs_code: bool) -> None:
        """Raises if this check has to go without the program from here on."""
        self.uses += 1
        self._calls += 1
        # An endless generator answers each call in good time.
        overdue = time.monotonic() - self._started > _LIMITS_PER_CHECK * self._seconds
        if self._calls > MAX_CALLS or (overdue and self._calls > _LIMITS_PER_CHECK):
            self.avoided.checks[self.step] = "time"
        if reason := self.avoided.checks.get(self.step):
            raise stopped(reason)
        if runs_code and (reason := self.avoided.no_calls.get(self.step)):
            raise stopped(reason)

    def _announce(self) -> None:
        self._host.alarm(0)
        checkpoint(self._host, self._risk or self.avoided.checkpoint("grader", self.step))
        if not self._risk:
            self._host.alarm(self._seconds)

    def _exchange(self, message: bytes, at: str, runs_code: bool) -> bytes:
        if self._host.isolated:
            try:
                return bytes(self._host.exchange(message))
            except Exception as error:
                raise Broken(f"The learner's interpreter could not be reached: {error}") from error
        with self._isolation.left() if runs_code else nullcontext():
            return service.serve(message, _Loopback(self._host, at))


class _Loopback:
    """The host as the learner's side sees it when both share an interpreter."""

    isolated = False

    def __init__(self, host: Host, at: str) -> None:
        self._host, self._at = host, at

    def emit(self, event: str) -> None:
        checkpoint(self._host, f"{self._at}\n{json.loads(event)['at']}")

    def exchange(self, message: bytes) -> bytes:
        raise NotImplementedError("the learner's side only answers")

    def alarm(self, seconds: float) -> None:
        self._host.alarm(seconds)
