"""What to avoid when a request is repeated because the host had to end an attempt.

A loss is placed by the checks' own last checkpoint, which is trusted. The learner's, after a line
break, only says how much of their program to leave out, so forging it can only cost them.
"""

import json
from collections.abc import Sequence
from typing import Literal

from grader.core.learner.execution import Stop, earlier_stop
from grader.core.learner.failures import Reason
from grader.core.protocol import Loss
from grader.core.verdicts import Broken

Stage = Literal["grader", "read", "run", "draw", "call"]

# Each loss costs a restart, and perhaps the whole time limit, so more is given up as they mount.
NO_MORE_CALLS = 4
NO_MORE_CHECKS = 5
NOTHING_RUNS = 6


class Avoided:
    def __init__(self, losses: Sequence[Loss], check_ids: Sequence[str]) -> None:
        self.stops: dict[int, Stop] = {}
        """By run. Later runs stop there too, rather than spend the limit again."""
        self.checks: dict[str, Reason] = {}
        self.no_calls: dict[str, Reason] = {}
        """Checks that may still read names, but not call into the program."""
        self.drawing = False
        self._check_ids = list(check_ids)
        for count, loss in enumerate(losses, 1):
            self._learn(loss, count)

    def checkpoint(self, stage: Stage, where: int | str) -> str:
        """It carries the soft limits met so far, so that a repeat does not wait for them again."""
        return json.dumps([stage, where, list(self.stops.items()), self.checks])

    def stop(self, run: int) -> Stop | None:
        return min((stop for earlier, stop in self.stops.items() if earlier <= run), default=None)

    def _learn(self, loss: Loss, count: int) -> None:
        ours, reached, theirs = loss["at"].partition("\n")
        stage, where, stops, checks = json.loads(ours or '["grader", "start", [], {}]')
        reason = loss["reason"]
        if stage == "grader" or (stage == "run" and where == 0 and not reached):
            raise Broken(f"The interpreter was lost ({reason}) outside learner code, at: {where}")
        self.stops |= {run: (index, why) for run, (index, why) in stops}
        self.checks |= checks
        if stage == "read" or count >= NOTHING_RUNS:
            self.stops[0] = (0, reason)
        elif stage == "draw":
            self.drawing = True
        elif stage == "run":
            patient = count < NO_MORE_CALLS
            self.stops[where] = earlier_stop(theirs if patient else "", reason, self.stop(where))
        else:
            self.checks[where] = reason
            position = self._check_ids.index(where) if where in self._check_ids else None
            rest = dict.fromkeys(self._check_ids[position:] if position is not None else [], reason)
            if count >= NO_MORE_CHECKS:
                self.checks |= rest
            elif count >= NO_MORE_CALLS:
                self.no_calls |= rest
