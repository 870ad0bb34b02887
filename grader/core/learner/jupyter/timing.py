"""What `%time` and `%timeit` print. The code's first run is a part of the program."""

import statistics
import time
import timeit
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, field
from types import FrameType
from typing import Any

_RUNS = 7
_SECONDS_TO_REPEAT = 3
_FINE_STEP = 4e-6

Repeating = Callable[[dict[str, Any]], AbstractContextManager[object]]
"""Keeps further runs among these names from showing, and from changing what follows."""


@dataclass
class Clock:
    magic: str
    code: str
    options: dict[str, str]
    frame: FrameType
    repeating: Repeating | None  # None in a Check and in grading, where nobody reads the time
    started: float = field(default_factory=time.perf_counter)

    def stop(self, value: Any = None) -> Any:
        """Gives what the magic evaluates to."""
        seconds = time.perf_counter() - self.started
        if self.magic != "timeit":
            print(f"CPU times: total: {_short(seconds)}\nWall time: {_short(seconds)}")
            return value
        result = TimeitResult([seconds], 1)
        if self.repeating:
            names = self.frame.f_globals | dict(self.frame.f_locals)
            # Some code cannot run twice, such as `n += 1`. Its one time then stands.
            with self.repeating(names), suppress(Exception):
                result = self._repeated(names, seconds) or result
        if "q" not in self.options:
            print(result)
        return result if "o" in self.options else None

    def _repeated(self, names: dict[str, Any], once: float) -> "TimeitResult | None":
        """As IPython does it, but slow code such as a fit gets fewer runs, unless `-r` asks."""
        loops, runs = (int(self.options.get(name) or 0) for name in "nr")
        if once > _SECONDS_TO_REPEAT and not loops and not runs:
            return None
        timer = timeit.Timer(self.code, globals=names)
        loops, first = (loops, timer.timeit(loops)) if loops else timer.autorange()
        least = _least_measurable()
        while first < least:
            loops, first = loops * 10, timer.timeit(loops * 10)
        runs = runs or min(_RUNS, int(_SECONDS_TO_REPEAT / max(first, 0.001)))
        return TimeitResult([first, *timer.repeat(runs - 1, loops)], loops)


def _least_measurable() -> float:
    """A browser's clock moves in coarse steps, and a few quick loops fit between two of them."""
    steps = []
    for _ in range(3):
        start = time.perf_counter()
        while (now := time.perf_counter()) == start:
            pass
        steps.append(now - start)
    return 10 * min(steps) if min(steps) > _FINE_STEP else 0


class TimeitResult:
    compile_time = 0.0

    def __init__(self, all_runs: Sequence[float], loops: int) -> None:
        self.all_runs, self.loops, self.repeat = list(all_runs), loops, len(all_runs)
        self.timings = [seconds / loops for seconds in all_runs]
        self.best, self.worst = min(self.timings), max(self.timings)
        self.average, self.stdev = statistics.fmean(self.timings), statistics.pstdev(self.timings)

    def __repr__(self) -> str:
        loops = f"{self.loops:,} loop{'s' * (self.loops > 1)}"
        if self.repeat == 1:
            return f"{_short(self.average)} per loop (1 run, {loops})"
        spread = f"{_short(self.average)} ± {_short(self.stdev)}"
        return f"{spread} per loop (mean ± std. dev. of {self.repeat} runs, {loops} each)"


def _short(seconds: float) -> str:
    units = {"s": 1, "ms": 1e3, "μs": 1e6}
    unit = next((unit for unit, scale in units.items() if seconds * scale >= 1), "ns")
    return f"{float(f'{seconds * units.get(unit, 1e9):.3g}'):g} {unit}"
