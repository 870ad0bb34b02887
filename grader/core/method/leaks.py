"""Find what a model's input had learned from rows that the model should not know."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from grader.core.method.evaluations import Evaluation
from grader.core.method.faults import Fault, at
from grader.core.method.observed import Observed
from grader.core.method.trace import Fit, Mask, Use, View
from grader.core.protocol.messages import say


@dataclass
class Lesson:
    """Preprocessing learned from `rows`, by a transformer or, if `fit` is None, by arithmetic."""

    rows: Mask
    fit: Fit | None
    step: Fit | Use  # the model's step that received the result


def lessons(run: Observed, step: Fit | Use) -> Iterator[Lesson]:
    """What prepared this step's input, where it saw rows that the model was not fitted on."""
    own = step if isinstance(step, Fit) else step.fit
    for origin in step.origins:
        if origin.learns and origin.view.holds(~own.view.mask):
            yield Lesson(origin.view.mask & ~own.view.mask, origin, step)
    if step.view.scalings:
        everything = np.ones_like(run.training)
        for rows in (own.view.mask, run.training, step.view.mask, everything):
            if _is_scaled_by(run, step.view, rows):
                yield Lesson(rows & ~own.view.mask, None, step)
                break


def _is_scaled_by(run: Observed, view: View, rows: Mask) -> bool:
    """Whether the shift and scale of each column are statistics of these rows."""
    table = run.table(view.table)
    chosen = np.flatnonzero(rows[table.ids + run.starts[view.table]])
    for column, offset, scale in view.scalings:
        values = table.matrix[chosen, column].astype(np.float64)
        values = values[np.isfinite(values)]
        if len(values) < 2:
            return False
        low, lower, median, upper, high = np.percentile(values, [0, 25, 50, 75, 100])
        size = max(abs(low), abs(high))
        centres = [0, values.mean(), median, low]
        spreads = [1, values.std(), values.std(ddof=1), high - low, upper - lower, size]
        if not (
            _is_among(offset, centres, 2e-6 * size) and _is_among(scale, spreads, 5e-6 * scale)
        ):
            return False
    return True


def _is_among(value: float, options: list[Any], slack: float) -> bool:
    return any(abs(value - option) <= slack for option in options)


def learned_from_sealed(run: Observed) -> Lesson | None:
    steps: list[Fit | Use] = [*(fit for fit in run.trace.fits if fit.predicts), *run.trace.uses]
    for step in steps:
        for lesson in lessons(run, step):
            if (lesson.rows & run.sealed).any():
                return lesson
    return None


def learned_from_held_out(run: Observed, evaluation: Evaluation) -> Lesson | None:
    for fold in evaluation.folds:
        for use in fold.uses[:1]:
            for lesson in (*lessons(run, use.fit), *lessons(run, use)):
                if fold.held.holds(lesson.rows):
                    return lesson
    return None


def moved_fit(first: Observed, swap: Observed) -> Fit | None:
    """A fit on training rows whose input changed, though only the sealed rows did."""
    digests = {fit.digest for fit in first.trace.fits}
    moved = {fit.view: fit.line for fit in swap.trace.fits if fit.digest not in digests}
    for fit in first.trace.fits:
        twins = (view for view, line in moved.items() if line == fit.line)
        is_on_training = fit.predicts and not fit.view.holds(first.sealed)
        if is_on_training and any(_same_rows(view, fit.view) for view in twins):
            return fit
    return None


def fits_other_rows(first: Observed, swap: Observed) -> bool:
    """Whether the swap fitted on rows that the first run never did, as unrepeatable folds do."""
    before = {fit.view.rows.tobytes() for fit in first.trace.fits}
    return all(fit.view.is_known for fit in first.trace.fits) and any(
        fit.view.is_known
        and not fit.view.holds(swap.sealed)
        and fit.view.rows.tobytes() not in before
        for fit in swap.trace.fits
    )


def _same_rows(one: View, other: View) -> bool:
    if len(one.rows) != len(other.rows):
        return False
    return bool(((one.rows == other.rows) | (one.rows < 0) | (other.rows < 0)).all())


def looks(run: Observed, excused: Collection[Use] = ()) -> list[Use]:
    """Each time that a model was shown sealed rows. A dummy ignores what it is shown."""
    return [
        use
        for use in run.trace.uses
        if use.view.holds(run.sealed)
        and use not in excused
        and not use.model[-1][0].startswith("Dummy")
    ]


def disguised_looks(first: Observed, swap: Observed) -> list[Use]:
    """Unrecognised input that changes with the sealed rows, shown to a model that does not.

    The limit on its size leaves out a grid of points, as for a plot of the decision boundary.
    """
    inputs = {use.view.digest for use in swap.trace.uses}
    models = {fit.digest for fit in swap.trace.fits}
    limit = max(len(partition.sealed) for partition in first.partitions)
    return [
        use
        for use in first.trace.uses
        if not (use.call or use.view.mask.any() or use.view.digest in inputs)
        and use.fit.digest in models
        and len(use.view.rows) <= limit
    ]


def identity(use: Use) -> object:
    """Equal for the same model fitted again on the same rows, as a rerun notebook cell does."""
    return use.model, use.fit.view.mask.tobytes()


def wrong_rows(run: Observed, name: str, all_of_them: bool = True) -> Fault | None:
    if name not in run.trace.models:
        return None
    fit, _ = run.trace.models[name]
    if fit.view.holds(run.sealed):
        message = say(
            "`{name}` is fitted on test rows, so its test score says nothing about new data. "
            "Fit it on the training rows only.",
            name=name,
        )
        return at(fit, message)
    training = run.mask(run.partitions[fit.view.table].training)
    if all_of_them and fit.view.is_known and (training & ~fit.view.mask).any():
        message = say(
            "`{name}` is fitted on {count} of the {total} training rows. Fit it on them all.",
            name=name,
            count=np.count_nonzero(fit.view.mask),
            total=np.count_nonzero(training),
        )
        return at(fit, message)
    return None
