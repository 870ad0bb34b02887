"""Trace a reported score back to the evaluation that gave it, and judge that evaluation."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np

from grader.core.method.audit import Audit
from grader.core.method.evaluations import Evaluation, Fold, Metric, evaluations_of
from grader.core.method.faults import Fault, sealed_rows_in_folds, untraced
from grader.core.method.observed import Observed
from grader.core.method.trace import View
from grader.core.method.values import agrees
from grader.core.protocol.messages import Message, say


def accuracy_score(truth: Any, predictions: Any) -> float:
    """scikit-learn's, without the cost of checking its input."""
    return float(np.mean(truth == predictions))


def fold_scores(run: Observed, evaluation: Evaluation, metric: Metric) -> dict[str, list[float]]:
    """The scores that the program was told, and those that it could have worked out by hand."""
    scores = evaluation.recorded_scores()
    worked_out = [_from_predictions(run, fold, metric) for fold in evaluation.folds]
    known = [score for score in worked_out if score is not None]
    return {**scores, metric.__name__: known} if len(known) == len(worked_out) else scores


def _from_predictions(run: Observed, fold: Fold, metric: Metric) -> float | None:
    if not fold.held.is_known or run.table(fold.held.table).y is None:
        return None
    truth = run.labels(fold.held)
    outputs = [use.output for use in fold.uses if use.output is not None]
    # A program may have given the classes names of its own.
    outputs = [some for some in outputs if (some.dtype.kind == "U") == (truth.dtype.kind in "UO")]
    for output in sorted(outputs, key=np.ndim):
        is_two_classes = output.shape[1:] == (2,)
        try:
            return float(metric(truth, output[:, 1] if is_two_classes else output))
        except (TypeError, ValueError):  # not the kind of prediction that this metric takes
            continue
    return None


def evaluations_behind(run: Observed, value: float, metric: Metric) -> list[Evaluation]:
    """Every evaluation whose mean is this value, or failing that, one of whose scores is."""
    loops = evaluations_of([use for use in run.trace.uses if not use.call], whatever_the_model=True)
    whole, partial = [], []
    for evaluation in (*run.evaluations, *loops):
        sizes = [len(fold.held.rows) for fold in evaluation.folds]
        for scores in fold_scores(run, evaluation, metric).values():
            unsigned = np.abs(scores)
            means = np.mean(scores), np.average(scores, weights=sizes if any(sizes) else None)
            roots = np.sqrt(unsigned.mean()), np.sqrt(unsigned).mean()
            if any(agrees(abs(value), abs(float(figure))) for figure in (*means, *roots)):
                whole.append(evaluation)
        for fold in evaluation.folds:
            if any(agrees(value, score) for score in fold.scores.values()):
                is_pooled = fold.uses[0].call and not fold.uses[0].candidate
                partial.append(evaluation if is_pooled else Evaluation([fold], evaluation.line))
    return whole or partial


class Score:
    """Each method fails the check if the score was not obtained as it says, and returns self.

    Where several evaluations gave the same number, one sound one is enough. Where none is known,
    staff have been told and nothing fails.
    """

    def __init__(self, audit: Audit, name: str, value: float, behind: list[Evaluation]) -> None:
        self.value = value
        self.evaluations = behind
        self._audit = audit
        self._name = name
        self._run = audit.first

    def held_out(self) -> Self:
        """It comes from rows that the model was not fitted on."""

        def problem(evaluation: Evaluation) -> Message | None:
            shared = any(
                (self._copies(fold.held)[fold.held.mask & fold.kept.mask] == 1).any()
                for fold in evaluation.folds
            )
            return (
                evaluation.fold_problem(1)
                if evaluation.is_on_fitted_rows
                else (
                    say(
                        "Some of the rows behind `{name}` were also used to fit the model.",
                        name=self._name,
                    )
                    if shared
                    else None
                )
            )

        return self._require(problem)

    def folds(self, count: int) -> Self:
        """It is the result of `count`-fold cross-validation, once or repeated."""
        return self._require(lambda evaluation: evaluation.fold_problem(count))

    def without_sealed_rows(self) -> Self:
        return self._require(
            lambda evaluation: (
                sealed_rows_in_folds() if (evaluation.pool & self._run.sealed).any() else None
            )
        )

    def preprocessed_inside(self) -> Self:
        """No preprocessing learned from the rows that it was scored on."""
        return self._require(self._audit.outside_the_folds)

    def no_duplicates(self) -> Self:
        """No scored row is a copy of a fitted one."""

        def problem(fold: Fold) -> Message | None:
            count = np.count_nonzero(fold.kept.mask[fold.held.rows[fold.held.rows >= 0]])
            message = say(
                "Some scored rows ({count}) are copies of rows that the model was fitted on. "
                "Drop duplicates before you split.",
                count=count,
            )
            return message if count else None

        return self._require_of_folds(problem)

    def groups_apart(self, column: Any) -> Self:
        """No group is on both sides. `column` is a file's column, or a value for each row."""

        def problem(fold: Fold) -> Message | None:
            shared = np.intersect1d(
                self._values(column, fold.kept), self._values(column, fold.held)
            )
            message = say(
                "Some groups ({count}) have rows on both sides of this split, so the model is "
                "scored on cases that it already knows. Split by group.",
                count=len(shared),
            )
            return message if len(shared) else None

        return self._require_of_folds(problem)

    def past_only(self, column: Any) -> Self:
        """No fitted row is later than a scored one. Dates in a file must read YYYY-MM-DD."""

        def problem(fold: Fold) -> Message | None:
            fitted, scored = self._values(column, fold.kept), self._values(column, fold.held)
            if not (len(fitted) and len(scored) and fitted.max() > scored.min()):
                return None
            return say(
                "The model is fitted on rows that come later than rows it is scored on, so it "
                "has seen the future. Split by time, without shuffling."
            )

        return self._require_of_folds(problem)

    def nested(self) -> Self:
        """Each fold's model was tuned by a search over that fold's own training rows."""

        def problem(fold: Fold) -> Message | None:
            outer = fold.uses[0]
            rivals = {
                inner.model
                for inner in self._run.evaluations
                if np.array_equal(inner.pool, fold.kept.mask) and not inner.is_on_fitted_rows
                if inner.folds[0].uses[0].number < outer.number
                if inner.model[-1][0] == outer.model[-1][0]
            }
            if len(rivals) > 1 and outer.model[-1] in {model[-1] for model in rivals}:
                return None
            return say(
                "The settings behind `{name}` were not tuned inside each fold. Cross-validate the "
                "whole search, so that no scored row helps to choose them.",
                name=self._name,
            )

        return self._require_of_folds(problem)

    def _copies(self, view: View) -> Any:
        places = self._run.table(view.table).ids + self._run.starts[view.table]
        return np.bincount(places, minlength=view.total)

    def _values(self, column: Any, view: View) -> Any:
        """Identical rows may differ in this column, and we cannot tell which one was meant."""
        table = self._run.table(view.table)
        values = np.asarray(table.frame[column] if isinstance(column, str) else column)
        is_clear = np.ones(len(values), bool)
        is_clear[table.ids[values != values[table.ids]]] = False
        rows = view.rows[view.rows >= 0] - self._run.starts[view.table]
        return values[rows[is_clear[rows]]]

    def _require_of_folds(self, problem: Callable[[Fold], Message | None]) -> Self:
        return self._require(lambda some: next(filter(None, map(problem, some.folds)), None))

    def _require(self, problem: Callable[[Evaluation], Fault | Message | None]) -> Self:
        problems = {evaluation: problem(evaluation) for evaluation in self.evaluations}
        sound = [evaluation for evaluation, found in problems.items() if found is None]
        if problems and not sound:
            evaluation, found = problems.popitem()
            if isinstance(found, dict):
                found = Fault(found, evaluation.line, evaluation.uses[0])
            self._audit.charge(found)
        if sound and not any(fold.held.mask.any() for some in sound for fold in some.folds):
            self._audit.flag(untraced(self._name))
        self.evaluations = sound
        return self
