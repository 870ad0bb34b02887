"""The target as a feature: a row's input, or its prediction, follows that row's own label."""

from collections.abc import Sequence

import numpy as np

from grader.core.method.data.changes import scattered
from grader.core.method.evidence import syntax
from grader.core.method.evidence.runs import Experiment, Runs
from grader.core.method.evidence.trace import (
    Comparison,
    Event,
    Learning,
    Mask,
    Prediction,
    RowSet,
    Vector,
    union,
)
from grader.core.method.evidence.values import differing
from grader.core.method.rules.findings import Finding
from grader.core.protocol.messages import say

_LEAST_ROWS_THAT_FOLLOW = 5


def own_label(runs: Runs, steps: Sequence[Event]) -> Finding | None:
    first = runs.first
    suspects = [step for step in steps if _may_carry_label(step)]
    if not suspects:
        return None
    is_tested = any(step.rows.holds(first.sealed) for step in suspects)
    pool = first.sealed if is_tested else union(step.rows for step in suspects)
    rows = RowSet(scattered(np.flatnonzero(pool)), len(pool))
    forced = [step.key for step in steps if isinstance(step, Learning)]
    run = runs.experiment(Experiment(rows.mask, "labels", forced=forced))
    before, after = first.labels(rows), run.labels(rows)
    if before is None or after is None:
        return None
    relabelled = rows.part(differing(before, after)).mask
    for step in suspects:
        twin = run.twin(step)
        if twin is None or not np.array_equal(step.rows.rows, twin.rows.rows):
            continue
        pairs = zip(_what_counts(step), _what_counts(twin), strict=False)
        if any(_follows(differing(*pair), step.rows.among(relabelled)) for pair in pairs):
            return _finding(runs, step.fit if isinstance(step, Prediction) else step)
    return None


def _may_carry_label(step: Event) -> bool:
    if isinstance(step, Learning | Prediction):
        return step.input.marks.has_label or step.input.is_guess
    return isinstance(step, Comparison) and (step.marks.has_label or not step.marks.events)


def _what_counts(step: Event) -> list[Vector]:
    """A first step of the learner's own may be what leaves the label out. Then only output does."""
    if isinstance(step, Comparison):
        return [step.predicted]
    if isinstance(step, Prediction) and step.fit.has_own_code:
        return list(step.outputs.values())
    if isinstance(step, Learning) and step.has_own_code:
        return []
    hashes = step.input.hashes if isinstance(step, Learning | Prediction) else None
    return [] if hashes is None else [hashes]


def _follows(moved: Mask, relabelled: Mask) -> bool:
    """A lag moves other rows than those that were relabelled, and never the earliest of them."""
    is_only_those = not (moved & ~relabelled).any() and moved.sum() >= _LEAST_ROWS_THAT_FOLLOW
    return bool(is_only_those or (relabelled.any() and moved[relabelled].all()))


def _finding(runs: Runs, step: Event) -> Finding:
    lines = (syntax.where_column_enters(runs.grading.tree, at, runs.targets) for at in step.key[1])
    message = say(
        "The model is given the very label that it should predict, or something made from it. "
        "Leave the target out of the features."
    )
    return Finding(message, next(filter(None, lines), step.line), step)
