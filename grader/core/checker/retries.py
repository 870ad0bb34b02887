"""What a Check leaves out when it is repeated after an abort.

A checkpoint is the checker's own, which is trusted, and after a line break the learner's. Theirs
only says how much of their program to leave out, so forging it can only cost them points.
"""

import json
from collections.abc import Sequence
from typing import Literal

from grader.core.learner.execution import Stop, earlier_stop
from grader.core.protocol.aborts import Abort, Reason
from grader.core.verdicts import Broken

Stage = Literal["grader", "read", "run", "render", "call"]

# Each abort costs a restart, and perhaps the whole time limit. So from these counts on:
NO_MORE_CALLS = 4
NO_MORE_CHECKS = 5
NOTHING_RUNS = 6


class RetryPlan:
    def __init__(self, aborts: Sequence[Abort], check_ids: Sequence[str]) -> None:
        self.stops: dict[int, Stop] = {}
        """By run number. Later runs stop there too, rather than hang again."""
        self.checks: dict[str, Reason] = {}
        """Checks that may not use the program at all."""
        self.no_calls: dict[str, Reason] = {}
        """Checks that may still read names, but not call into the program."""
        self.skip_figures = False
        self._check_ids = list(check_ids)
        for count, abort in enumerate(aborts, 1):
            self._add(abort, count)

    def checkpoint(self, stage: Stage, where: int | str) -> str:
        """It includes the time-outs so far, so that a repeat need not wait for them again."""
        return json.dumps([stage, where, list(self.stops.items()), self.checks])

    def stop(self, run: int) -> Stop | None:
        return min((stop for earlier, stop in self.stops.items() if earlier <= run), default=None)

    def _add(self, abort: Abort, count: int) -> None:
        ours, reached, theirs = abort["at"].partition("\n")
        stage, where, stops, checks = json.loads(ours or '["grader", "start", [], {}]')
        reason = abort["reason"]
        if stage == "grader" or (stage == "run" and where == 0 and not reached):
            raise Broken(f"The interpreter was lost ({reason}) outside learner code, at: {where}")
        self.stops |= {run: (index, why) for run, (index, why) in stops}
        self.checks |= checks
        if stage == "read" or count >= NOTHING_RUNS:
            self.stops[0] = (0, reason)
        elif stage == "render":
            self.skip_figures = True
        elif stage == "run":
            self.stops[where] = earlier_stop(theirs, reason, self.stop(where), count)
        else:
            self.checks[where] = reason
            position = self._check_ids.index(where) if where in self._check_ids else None
            rest = dict.fromkeys(self._check_ids[position:] if position is not None else [], reason)
            if count >= NO_MORE_CHECKS:
                self.checks |= rest
            elif count >= NO_MORE_CALLS:
                self.no_calls |= rest
