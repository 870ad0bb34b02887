"""Where Optuna cannot be had, a few random trials take its place. They see the same rows."""

import random
import sys
from collections.abc import Callable
from importlib.util import find_spec
from types import ModuleType, SimpleNamespace
from typing import Any

from grader.core.learner.jupyter.stand_ins import as_modules

_TRIALS = 4


def stand_ins(code: str, note: Callable[[str], None]) -> dict[str, ModuleType]:
    if "optuna" not in code or "optuna" in sys.modules or find_spec("optuna"):
        return {}

    def create_study(*, direction: str = "minimize", **_: Any) -> _Study:
        note("optuna is missing, so a few random trials ran in its place")
        return _Study(max if direction == "maximize" else min)

    samplers = {"TPESampler": SimpleNamespace, "RandomSampler": SimpleNamespace}
    optuna = {"create_study": create_study, "Trial": _Trial}
    return as_modules({"optuna": optuna, "optuna.samplers": samplers})


class _Trial:
    def __init__(self, number: int) -> None:
        self.number, self.value, self._random = number, 0.0, random.Random(number)
        self.params: dict[str, Any] = {}

    def suggest_categorical(self, name: str, choices: Any) -> Any:
        return self.params.setdefault(name, choices[self.number % len(choices)])

    def suggest_int(self, name: str, low: int, high: int, *_: Any, **__: Any) -> Any:
        return self.params.setdefault(name, self._random.randint(low, high))

    def suggest_float(self, name: str, low: float, high: float, *_: Any, **__: Any) -> Any:
        return self.params.setdefault(name, self._random.uniform(low, high))

    suggest_uniform = suggest_loguniform = suggest_discrete_uniform = suggest_float


class _Study:
    def __init__(self, best_of: Callable[..., _Trial]) -> None:
        self._best_of = best_of
        self.trials: list[_Trial] = []

    def optimize(self, objective: Callable[..., float], n_trials: int = _TRIALS, **_: Any) -> None:
        for trial in map(_Trial, range(min(n_trials, _TRIALS))):
            trial.value = objective(trial)
            self.trials.append(trial)
        self.best_trial = best = self._best_of(self.trials, key=lambda trial: trial.value)
        self.best_params, self.best_value = best.params, best.value
