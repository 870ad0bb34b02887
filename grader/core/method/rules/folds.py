"""Whether an evaluation's folds keep what is scored apart from what is fitted."""

from typing import Any

import numpy as np

from grader.core.method.evidence.evaluations import Evaluation, Fold
from grader.core.method.evidence.observed import Observed
from grader.core.method.evidence.trace import (
    Comparison,
    Event,
    Fit,
    Prediction,
    RowSet,
    Statistic,
    Validation,
)
from grader.core.method.rules.findings import Finding, at
from grader.core.protocol.messages import Message, say

_THINNED = 0.3


def on_fitted_rows() -> Message:
    return say(
        "This score comes from the rows that the model was fitted on. Score each model "
        "on rows that it has not seen."
    )


def training_score(evaluation: Evaluation) -> Finding:
    """Where rows were set aside to be scored, the fit that takes them all the same is to blame."""
    fold = evaluation.folds[0]
    is_set_aside = isinstance(fold.learning, Fit) and 2 * len(fold.held) <= len(fold.fitted)
    step = fold.learning if is_set_aside else fold.event
    return Finding(on_fitted_rows(), step.line if step else None, step)


def overlap(evaluation: Evaluation, name: str) -> Finding | Message | None:
    """Scored rows that the model was fitted on, or that synthetic ones were made from."""
    if evaluation.is_own:
        return None
    if evaluation.is_on_fitted_rows:
        return training_score(evaluation)
    if cause := resampled_before(evaluation):
        return resampled(cause)
    if any(fold.fitted.holds(fold.held.mask) for fold in evaluation.folds):
        return say("Some of the rows behind `{name}` were also used to fit the model.", name=name)
    return None


def resampled(cause: Event) -> Finding:
    message = say(
        "Rows are resampled here that are later scored, so the model meets them or their "
        "neighbours beforehand. Resample only the rows that each fit is given."
    )
    return at(cause, message)


def resampled_before(evaluation: Evaluation) -> Event | None:
    """The step that made copies, or synthetic neighbours, of rows that are then scored."""
    for fold in evaluation.folds:
        is_shared = fold.fitted.holds(fold.held.mask) and fold.fitted.key != fold.held.key
        for event in sorted(fold.marks.events, key=lambda event: event.number):
            if (
                isinstance(event, Statistic)
                and event.name == "copies"
                and is_shared
                and not _is_its_own_output(fold)
            ):
                return event
            is_resampler = (
                isinstance(event, Fit) and event.resamples and event.rows.holds(fold.held.mask)
            )
            if (
                is_resampler
                and not _is_its_own_output(fold)
                and (is_shared or not fold.fitted.is_known)
            ):
                return event
    return None


def copied_into_the_test_rows(run: Observed) -> Finding | None:
    """Rows that stand on both sides of the learner's own split do not count as sealed."""
    tests = {RowSet(each.sealed, run.trace.total).key for each in run.partitions}
    causes = (resampled_before(each) for each in run.scored if each.folds[0].held.key in tests)
    return next(map(resampled, filter(None, causes)), None)


def _is_its_own_output(fold: Fold) -> bool:
    """A training score after resampling."""
    return fold.is_on_fitted_rows and len(fold.held) >= len(fold.fitted) / 2


def rebalanced(run: Observed, evaluation: Evaluation) -> Finding | Message | None:
    """One class was thinned out before the folds were drawn, so the scored rows are not typical."""
    number = run.table_of(evaluation.folds[0].held)
    if number is None:
        return None
    every = RowSet(run.partitions[number].training, run.trace.total)
    labels = run.labels(every)
    if (
        labels is None
        or labels.ndim > 1
        or len(classes := np.unique(labels)) > min(20, len(labels) / 10)
    ):
        return None
    used = every.among(evaluation.pool)
    scored = every.among(evaluation.held)
    lost = [1 - used[labels == each].mean() for each in classes if np.sum(labels == each) >= 10]
    shares = [scored[labels == each].mean() for each in classes if np.sum(labels == each) >= 10]
    if len(lost) < 2 or max(lost) < _THINNED or min(lost) > 0.05 or min(shares) > 0.6 * max(shares):
        return None
    message = say(
        "Many rows of one class are left out before this evaluation, so it is scored on an "
        "unrealistic mix. Drop or resample only the rows that each fit is given."
    )
    step = evaluation.folds[0].event
    return Finding(message, evaluation.line, step, RowSet.of(evaluation.pool))


def only_easy_rows(evaluation: Evaluation) -> Finding | None:
    """The rows that a model gets wrong were dropped before the folds were drawn."""
    fold = evaluation.folds[0]
    scored = fold.prediction or fold.learning
    for choice in scored.input.marks.events if scored else ():
        errors = (each for each in choice.sources if isinstance(each, Comparison))
        if getattr(choice, "name", "") == "choice of rows" and any(
            each.rows.holds(fold.held.mask)
            and each.rows.holds(~evaluation.pool)
            and any(isinstance(made, Prediction | Validation) for made in each.sources)
            for each in errors
        ):
            message = say(
                "Rows are dropped here for the errors that a model makes on them, so only the easy "
                "ones are scored later. Drop them only from the rows that each fit is given."
            )
            return at(choice, message)
    return None


def fold_count(evaluation: Evaluation, wanted: int) -> Message | None:
    """Why this is not k-fold cross-validation with k = `wanted`, once or repeated."""
    count = len(evaluation.folds)
    if evaluation.is_on_fitted_rows:
        return on_fitted_rows()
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
    if evaluation.is_own or not all(fold.held.is_known for fold in evaluation.folds):
        return None if count == wanted else wrong_count
    starts = range(0, count, wanted)
    if all(evaluation.is_round(evaluation.folds[start : start + wanted]) for start in starts):
        return None
    if count != wanted:
        return wrong_count
    return say(
        "These splits are not folds. Hold each row out exactly once, and fit on all the others."
    )


def duplicates(run: Observed, fold: Fold) -> Message | None:
    fitted, scored = (_values(run, rows, lambda table: table.first_copies) for rows in _sides(fold))
    count = np.count_nonzero(np.isin(scored, fitted))
    message = say(
        "Some scored rows ({count}) are copies of rows that the model was fitted on. "
        "Drop duplicates before you split.",
        count=count,
    )
    return message if count else None


def shared_groups(run: Observed, fold: Fold, column: Any) -> Message | None:
    shared = np.intersect1d(*(_column(run, rows, column) for rows in _sides(fold)))
    message = say(
        "Some groups ({count}) have rows on both sides of this split, so the model is "
        "scored on cases that it already knows. Split by group.",
        count=len(shared),
    )
    return message if len(shared) else None


def future(run: Observed, fold: Fold, column: Any) -> Message | None:
    fitted, scored = (_column(run, rows, column, is_time=True) for rows in _sides(fold))
    if not (len(fitted) and len(scored) and fitted.max() > scored.min()):
        return None
    if fitted.min() >= scored.max():
        return say(
            "The model is fitted on the latest rows and scored on the earliest. With the oldest "
            "first, fit on the first rows and score on the last."
        )
    return shuffled_in_time()


def shuffled_in_time() -> Message:
    return say(
        "The model is fitted on rows that come later than rows it is scored on, so it "
        "has seen the future. Split by time, without shuffling."
    )


def not_nested(run: Observed, fold: Fold, name: str) -> Message | None:
    kept = fold.fitted.mask
    rivals = {
        inner.model
        for inner in run.evaluations.direct
        if inner.model[-1][0] == fold.model[-1][0] and not inner.is_on_fitted_rows
        if np.array_equal(inner.pool, kept) and inner.folds[0].event is not fold.event
        if fold.prediction is None or inner.folds[0].number < fold.number
    }
    if len(rivals) > 1 and fold.model[-1] in {model[-1] for model in rivals}:
        return None
    return say(
        "The settings behind `{name}` were not tuned inside each fold. Cross-validate the "
        "whole search, so that no scored row helps to choose them.",
        name=name,
    )


def _sides(fold: Fold) -> tuple[RowSet, RowSet]:
    return fold.fitted, fold.held


def _column(run: Observed, rows: RowSet, column: Any, is_time: bool = False) -> Any:
    def read(table: Any) -> Any:
        if not isinstance(column, str):
            return np.asarray(column)
        if is_time and table.frame[column].dtype.kind not in "fiu":
            import pandas as pd

            return pd.to_datetime(table.frame[column], utc=True).astype("int64").to_numpy()
        return table.frame[column].to_numpy()

    return _values(run, rows, read)


def _values(run: Observed, rows: RowSet, read: Any) -> Any:
    found = run.positions(rows.part(rows.rows >= 0))
    return np.zeros(0) if found is None else read(found[0])[found[1]]
