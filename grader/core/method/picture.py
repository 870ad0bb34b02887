"""Lay out the learner's run: the rows as a bar, and under it each step on the rows that it saw."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from grader.core.method.evaluations import Evaluation
from grader.core.method.faults import Fault
from grader.core.method.observed import Observed
from grader.core.method.trace import Event, Fit, Mask, Use
from grader.core.protocol import Picture, Span, Step
from grader.core.protocol.messages import Message, say

_MAX_FOLDS = 10
_MAX_STEPS = 40
_MAX_STRETCHES = 6

Role = Literal["train", "sealed", "fit", "score"]


@dataclass
class _Row:
    events: Sequence[Event]
    label: Message
    line: int | None
    spans: list[Span] = field(default_factory=list)
    fault: Message | None = None


class _Bar:
    """Orders the rows so that each fold of the first cross-validation is one stretch."""

    def __init__(self, run: Observed) -> None:
        self.spans: list[Span] = []
        self._parts: list[np.ndarray] = []
        self._total = int(np.count_nonzero(run.training | run.sealed))
        self._filled = 0
        for partition in run.partitions:
            training = run.mask(partition.training)
            for fold in _main_folds(run, training):
                self._add(fold & training, "train", say("Training rows"))
                training &= ~fold
            self._add(training, "train", say("Training rows"))
            self._add(run.mask(partition.sealed) & run.sealed, "sealed", say("Sealed test rows"))
        self._order = np.concatenate(self._parts)

    def _add(self, rows: Mask, role: Role, label: Message) -> None:
        part = np.flatnonzero(rows)
        if len(part):
            self.spans.append({**self._span(self._filled, len(part), role), "label": label})
            self._parts.append(part)
            self._filled += len(part)

    def _span(self, start: int, length: int, role: Role) -> Span:
        ends = round(float(start / self._total), 4), round(float((start + length) / self._total), 4)
        return {"start": ends[0], "end": ends[1], "role": role}

    def place(self, rows: Mask, role: Role) -> list[Span]:
        edges = np.flatnonzero(np.diff(rows[self._order], prepend=False, append=False))
        if len(edges) <= 2 * _MAX_STRETCHES:
            return [self._span(start, end - start, role) for start, end in edges.reshape(-1, 2)]
        # Scattered rows are gathered within each part: fitted ones first, scored ones last.
        spans, start = [], 0
        for part in self._parts:
            if count := int(np.count_nonzero(rows[part])):
                offset = len(part) - count if role == "score" else 0
                spans.append(self._span(start + offset, count, role))
            start += len(part)
        return spans


def _main_folds(run: Observed, training: Mask) -> list[Mask]:
    for evaluation in run.evaluations:
        if _is_cross_validation(evaluation) and evaluation.folds[0].held.holds(training):
            return [fold.held.mask for fold in evaluation.folds[:_MAX_FOLDS]]
    return []


def _is_cross_validation(evaluation: Evaluation) -> bool:
    return len(evaluation.folds) > 1 and not evaluation.is_on_fitted_rows


def lay_out(run: Observed, faults: Sequence[Fault], notes: list[Message]) -> Picture | None:
    if not run.tables or not (run.trace.fits or faults):
        return None
    bar = _Bar(run)
    rows = sorted(_rows(run, bar), key=lambda row: min(event.number for event in row.events))
    for fault in faults:
        _mark(rows, fault, bar)
    shown = [row for number, row in enumerate(rows) if number < _MAX_STEPS or row.fault]
    if len(shown) < len(rows):
        notes = [
            *notes,
            say("Further steps are not shown ({count}).", count=len(rows) - len(shown)),
        ]
    steps = [
        Step(label=row.label, line=row.line, spans=row.spans, fault=row.fault) for row in shown
    ]
    return {"bar": bar.spans, "steps": steps, "notes": notes}


def _mark(rows: list[_Row], fault: Fault, bar: _Bar) -> None:
    free = [row for row in rows if row.fault is None and row.line == fault.line]
    row = next((row for row in free if fault.event in row.events), free[-1] if free else None)
    if row is None:
        spans = [] if fault.learned_from is None else bar.place(fault.learned_from, "fit")
        row = _Row([], say("Your own calculation"), fault.line, spans)
        later = (at for at, other in enumerate(rows) if (other.line or 0) > (fault.line or np.inf))
        rows.insert(next(later, len(rows)), row)
    row.fault = fault.message


def _rows(run: Observed, bar: _Bar) -> Iterator[_Row]:
    for split in run.trace.splits[:_MAX_STEPS]:
        sizes = len(split.view.rows), len(split.held.rows)
        label = say("Split into {kept} and {held} rows", kept=sizes[0], held=sizes[1])
        is_main = split.held.is_exactly(run.sealed)
        spans = (
            []
            if is_main
            else bar.place(split.view.mask, "fit") + bar.place(split.held.mask, "score")
        )
        yield _Row([split], label, split.line, spans)

    validations: dict[Hashable, list[Evaluation]] = {}
    for evaluation in filter(_is_cross_validation, run.evaluations):
        first = evaluation.folds[0]
        key = evaluation.line, len(evaluation.folds), first.held.table, len(first.kept.rows) // 2
        validations.setdefault(key, []).append(evaluation)
    in_folds: set[Event] = set()
    for alike in validations.values():
        yield from _fold_rows(alike, bar)
        in_folds.update(use.fit for evaluation in alike for use in evaluation.uses)
    drawn = {use for alike in validations.values() for some in alike for use in some.uses}

    fits: dict[Hashable, list[Fit]] = {}
    for fit in run.trace.fits:
        if fit not in in_folds:
            fits.setdefault((fit.line, fit.name, fit.view.holds(run.sealed)), []).append(fit)
    for some in fits.values():
        model, count = some[0].name, len(some[0].view.rows)
        label = (
            say("Fit {model} on {rows} rows", model=model, rows=count)
            if len(some) == 1
            else say(
                "Fit {model} on {rows} rows, {times} times",
                model=model,
                rows=count,
                times=len(some),
            )
        )
        yield _Row(some, label, some[0].line, bar.place(some[0].view.mask, "fit"))

    uses: dict[Hashable, list[Use]] = {}
    for use in run.trace.uses:
        if use not in drawn:
            uses.setdefault((use.line, use.view.holds(run.sealed)), []).append(use)
    for group in uses.values():
        models, count = len({use.model for use in group}), len(group[0].view.rows)
        label = (
            say("Score the model on {rows} rows", rows=count)
            if models == 1
            else say("Score {models} models on {rows} rows", models=models, rows=count)
        )
        yield _Row(group, label, group[0].line, bar.place(group[0].view.mask, "score"))


def _fold_rows(alike: list[Evaluation], bar: _Bar) -> Iterator[_Row]:
    """One row a fold, however many models went through it."""
    folds = alike[0].folds
    events = [use for evaluation in alike for use in evaluation.uses]
    for number, fold in enumerate(folds if len(folds) <= _MAX_FOLDS else folds[:3], 1):
        label = say(
            "Fold {fold} of {folds}: fit on {kept} rows, score on {held} (models: {models})",
            fold=number,
            folds=len(folds),
            kept=len(fold.kept.rows),
            held=len(fold.held.rows),
            models=len(alike),
        )
        spans = bar.place(fold.kept.mask, "fit") + bar.place(fold.held.mask, "score")
        yield _Row(events, label, alike[0].line, spans)
