"""Gather a trace's predictions into evaluations: one model, scored over one set of folds."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from grader.core.method.recipes import Recipe
from grader.core.method.trace import Mask, Split, Use, View
from grader.core.protocol.messages import Message, say

Metric = Callable[[Any, Any], float]


@dataclass(eq=False)
class Fold:
    kept: View
    held: View
    uses: list[Use] = field(default_factory=list)  # none if the model went unheard

    @property
    def scores(self) -> dict[str, float]:
        return {name: score for use in self.uses for name, score in use.scores.items()}


@dataclass(eq=False)
class Evaluation:
    folds: list[Fold]
    line: int | None
    setting: Any = None  # for folds that the reference was put through in place of the program

    @property
    def uses(self) -> list[Use]:
        return [use for fold in self.folds for use in fold.uses]

    @property
    def model(self) -> Recipe:
        return self.folds[0].uses[0].model if self.folds[0].uses else ()

    @property
    def is_on_fitted_rows(self) -> bool:
        return any(use.is_on_fitted_rows for use in self.folds[0].uses)

    @cached_property
    def is_known(self) -> bool:
        return all(fold.kept.is_known and fold.held.is_known for fold in self.folds)

    @cached_property
    def pool(self) -> Mask:
        return union(view for fold in self.folds for view in (fold.kept, fold.held))

    @cached_property
    def key(self) -> tuple[bytes, ...]:
        """Equal for evaluations over the same folds."""
        return tuple(view.rows.tobytes() for fold in self.folds for view in (fold.kept, fold.held))

    def recorded_scores(self) -> dict[str, list[float]]:
        scores = [fold.scores for fold in self.folds]
        shared = [name for name in scores[0] if all(name in some for some in scores)]
        return {name: [some[name] for some in scores] for name in shared}

    def fold_problem(self, wanted: int) -> Message | None:
        """Why this is not k-fold cross-validation with k = `wanted`, once or repeated."""
        count = len(self.folds)
        if self.is_on_fitted_rows:
            return say(
                "This score comes from the rows that the model was fitted on. Score each model "
                "on rows that it has not seen."
            )
        if count == 1:
            return say(
                "This score comes from a single split. Use {wanted}-fold cross-validation.",
                wanted=wanted,
            )
        wrong_count = say(
            "This cross-validation has {count} folds. Use {wanted}.", count=count, wanted=wanted
        )
        if count % wanted:
            return wrong_count
        if not self.is_known:
            return None if count == wanted else wrong_count
        rounds = [self.folds[start : start + wanted] for start in range(0, count, wanted)]
        if all(self._is_round(folds) for folds in rounds):
            return None
        if count != wanted:
            return wrong_count
        return say(
            "These splits are not folds. Hold each row out exactly once, and fit on all the others."
        )

    def _is_round(self, folds: Sequence[Fold]) -> bool:
        size = sum(len(fold.held.rows) for fold in folds)
        held = union(fold.held for fold in folds)
        # Slices of n // k rows leave a few rows that are never held out. That is near enough.
        spare = int(np.count_nonzero(self.pool & ~held))
        return spare < len(folds) and all(
            len(fold.kept.rows) + len(fold.held.rows) == size + spare for fold in folds
        )


def union(views: Iterable[View]) -> Mask:
    mask: Mask = np.logical_or.reduce([view.mask for view in views])
    return mask


def setting_of(recipe: Recipe, parameter: str) -> str | None:
    values = [value for _, settings in recipe for name, value in settings if name == parameter]
    return values[-1] if values else None


def evaluations_of(uses: Sequence[Use], *, whatever_the_model: bool = False) -> list[Evaluation]:
    """scikit-learn's calls say which folds belong together; a loop's are told by line and model."""
    groups: dict[Hashable, list[Fold]] = {}
    folds: dict[Hashable, Fold] = {}
    for use in uses:
        model = () if whatever_the_model else use.model
        same = (use.fit, use.view, use.recipe[-1])
        if same not in folds:
            folds[same] = Fold(use.fit.view, use.view)
            key = (use.call, use.candidate) if use.call else (use.line, model)
            groups.setdefault((key, use.is_on_fitted_rows), []).append(folds[same])
        folds[same].uses.append(use)
    found = [
        Evaluation(some, some[0].uses[0].line)
        for group in groups.values()
        for some in ([group] if group[0].uses[0].call else _rounds(group))
    ]
    return sorted(found, key=lambda evaluation: evaluation.uses[0].number)


def drawn_folds(splits: Sequence[Split]) -> list[Evaluation]:
    """Folds that the program drew, whatever it then did with them."""
    folds = {Fold(split.view, split.held): split.line for split in splits}
    return [Evaluation(some, folds[some[0]]) for some in _rounds(list(folds))]


def _rounds(folds: list[Fold]) -> list[list[Fold]]:
    """A loop has started over once it has held out every row, or repeats a fold."""
    rounds: list[list[Fold]] = []
    held: Any = None
    seen: set[Hashable] = set()
    for fold in folds:
        identity = fold.held.rows.tobytes() if fold.held.is_known else fold.held
        is_covered = held is not None and fold.kept.is_known and not fold.kept.holds(~held)
        if held is None or identity in seen or (is_covered and not fold.held.holds(~held)):
            rounds.append([])
            held, seen = fold.held.mask, set()
        rounds[-1].append(fold)
        held = held | fold.held.mask
        seen.add(identity)
    return rounds
