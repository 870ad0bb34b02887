"""Records where predictions meet the labels: in a metric, or in the learner's own arithmetic."""

from collections import Counter, deque
from typing import Any

import numpy as np

from grader.core.learner.recorder import content
from grader.core.learner.recorder.content import Rows, length
from grader.core.learner.recorder.log import Key, Log, learner_lines
from grader.core.learner.recorder.values.lineage import LABEL, NO_MARKS, Lineage, Lineages, Marks
from grader.core.learner.recorder.values.selection import Operation
from grader.core.learner.recorder.vocabulary import COMPARES, SURELY_COMPARES

_WIDEST = 100
_MOST_RESAMPLES = 3
_MOST_VERSIONS = 20
_MOST_EPOCHS = 1000
_MASKS_KEPT = 8
_OF_CLUSTERS = ("silhouette", "calinski", "davies")


class Comparisons:
    def __init__(self, log: Log, lineages: Lineages, is_audit: bool) -> None:
        self._is_audit = is_audit
        self._versions: Counter[tuple[tuple[int, ...], int]] = Counter()
        self._log, self._lineages = log, lineages
        self._last_rows: dict[tuple[int, ...], Rows] = {}
        self._last_error: tuple[tuple[int, ...], Any, Any] = (), None, None
        self._resamples: Counter[tuple[int, ...]] = Counter()
        self._masks: deque[tuple[Any, Any]] = deque(maxlen=_MASKS_KEPT)  # each with its column

    def metric(self, name: str, given: list[Any], result: Any) -> None:
        if len(given) < 2 or not _is_pair(*given[:2]) or name.startswith(_OF_CLUSTERS):
            return
        truth, predicted = given[:2]
        if is_backwards := self._is_predicted(truth) and not self._is_predicted(predicted):
            truth, predicted = predicted, truth
        whole = self._of_all_classes(truth, predicted)
        if marks := self._record(truth, predicted, name, result):
            self._log.events[-1]["is_backwards"] = is_backwards
            marks |= whole
            for part in result if type(result) is tuple else [result]:
                self._lineages.set(part, Lineage(marks=marks))

    def notice(self, operation: Operation, result: Any) -> Marks:
        """The mark for what comes of an operation, if it compares."""
        is_test = operation.name in ("Eq", "NotEq", "eq", "ne") and operation.arguments
        if is_test and np.isscalar(operation.arguments[0]):
            self._masks.append((result, operation.receiver))
        if operation.name not in COMPARES and not (operation.is_own and np.isscalar(result)):
            return NO_MARKS
        sides = [operation.receiver, *operation.arguments]
        sides = sides[1:] if length(sides[0]) is None else sides
        if operation.name in ("dot", "MatMult") and any(content.shape(e)[1:] for e in sides):
            return NO_MARKS
        sides = [self._upright(side) for side in sides[:2]]
        if len(sides) < 2 or not _is_pair(*sides):
            return NO_MARKS
        if operation.name == "Sub" and not self._is_audit and (whole := self._whole(sides, result)):
            return self._record(*whole, "", None)
        if operation.name == "BitAnd" and (marks := self._of_all_classes(*sides)):
            return marks
        marks = NO_MARKS
        for truth, predicted in (sides[:2], sides[1::-1]):
            true = self._lineages.get(truth)
            if not true or not true.fits(truth) or not self._may_be_truth(truth, predicted):
                continue
            is_label = LABEL in true.all_marks() and content.shape(truth)[1:] in ((), (1,))
            is_sure = operation.name in SURELY_COMPARES or operation.is_own
            if operation.name == "Mult" and is_label and not self._is_audit:  # a margin, or a loss
                is_learned = bool(self._lineages.marks(predicted) - {LABEL})
                is_sure = is_learned and len(np.unique(truth)) == 2
            if self._is_predicted(predicted) or (is_label and is_sure):
                if operation.name == "Sub":
                    predicted = self._aligned(predicted, truth)
                marks |= self._record(truth, predicted, "", None)
        return marks

    def notice_pick(self, values: Any, key: Any) -> None:
        """As in `guesses[labels == 1]`."""
        if self._masks and _is_pair(values, key):
            self._of_all_classes(values, key)

    def _of_all_classes(self, one: Any, other: Any) -> Marks:
        """In `(labels == k) & (guesses == k)`, the two columns meet, one class at a time."""
        sides = [next((of for mask, of in self._masks if mask is e), e) for e in (one, other)]
        if self._is_audit or sides[1] is other or not all(map(content.has_few_values, sides)):
            return NO_MARKS
        marks = NO_MARKS
        for truth, predicted in (sides, sides[::-1]):
            is_label = LABEL in self._lineages.marks(truth) and self._may_be_truth(truth, predicted)
            if is_label and self._lineages.marks(predicted) - {LABEL}:
                marks |= self._record(truth, predicted, "", None)
        return marks

    def _may_be_truth(self, truth: Any, predicted: Any) -> bool:
        """Columns that were put in one table may share their marks. Their values will tell."""
        if not self._is_predicted(truth):
            return True
        lineage = self._lineages.get(truth)
        if self._is_audit or not lineage or not lineage.fits(truth) or (lineage.rows < 0).any():
            return False
        marks = lineage.all_marks()
        return LABEL in marks and marks == self._lineages.marks(predicted)

    def _whole(self, sides: list[Any], result: Any) -> tuple[Any, Any] | None:
        """In `y - trend - rest`, the labels and all that is taken from them."""
        lines, (earlier_lines, truth, error) = learner_lines(), self._last_error
        goes_on = sides[0] is error and lines == earlier_lines
        is_label = LABEL in self._lineages.marks(sides[0]) and not self._is_predicted(sides[0])
        if content.shape(result) != content.shape(sides[0]) or not (goes_on or is_label):
            return None
        self._last_error = lines, truth if goes_on else sides[0], result
        if not goes_on:
            return None
        predicted, (first, second) = truth - result, map(self._lineages.marks, sides)
        self._lineages.set(predicted, Lineage(marks=(first - {LABEL}) | second))
        return truth, predicted

    def _upright(self, side: Any) -> Any:
        """Some courses keep each case in a column, so that the labels are one row."""
        if type(side) is not np.ndarray or side.ndim != 2 or not 1 == len(side) < side.size:
            return side
        if lineage := self._lineages.get(side):
            self._lineages.set(side := side.T, lineage)
        return side

    def _aligned(self, predicted: Any, truth: Any) -> Any:
        """pandas subtracts by label, whatever the order."""
        is_labelled = content.is_indexed(predicted) and content.is_indexed(truth)
        if not is_labelled or predicted.index.equals(truth.index) or not predicted.index.is_unique:
            return predicted
        aligned = predicted.reindex(truth.index)
        self._lineages.set(aligned, Lineage(marks=self._lineages.marks(predicted)))
        return aligned

    def _is_predicted(self, value: Any) -> bool:
        return not self._lineages.marks(value).isdisjoint(self._log.predictions)

    def _is_held_out(self, predicted: Any, lineage: Lineage | None, key: Key) -> bool:
        """A hand-made fit may keep the best of its epochs by their scores on other rows."""
        if self._is_audit or lineage is None or key[2] >= _MOST_EPOCHS:
            return False
        earlier, self._last_rows[key[1]] = self._last_rows.get(key[1]), lineage.rows
        if earlier is None or not np.array_equal(earlier, lineage.rows):  # a batch to learn from
            return False
        events, arrays = self._log.events, self._log.arrays
        latest = events[max([0, *self._lineages.marks(predicted)])] if events else {}
        learned = [arrays[at] for at in latest["rows"]] if "site" in latest else []
        return bool(learned) and not any(np.isin(lineage.rows[:3], rows).any() for rows in learned)

    def _record(self, truth: Any, predicted: Any, metric: str, score: Any) -> Marks:
        if max(content.shape(predicted)[1:] + content.shape(truth)[1:], default=0) > _WIDEST:
            return NO_MARKS
        lineages = ((self._lineages.get(side), side) for side in (truth, predicted))
        fitting = [lineage for lineage, side in lineages if lineage and lineage.fits(side)]
        best = min(fitting, key=lambda lineage: lineage.is_guess, default=None)
        key = self._log.next_key("comparison")
        self._versions[key[1], len(self._log.predictions)] += 1
        if self._is_audit and self._versions[key[1], len(self._log.predictions)] > _MOST_VERSIONS:
            return NO_MARKS  # an audit has no reported score to find among them
        if key[2] and best and len(np.unique(best.rows)) < 0.8 * len(best.rows):
            self._resamples[key[1]] += 1
            if self._resamples[key[1]] > _MOST_RESAMPLES:  # a bootstrap
                return NO_MARKS
        elif metric or self._is_predicted(predicted) or self._is_held_out(predicted, best, key):
            self._log.progress += 1
        vectors = self._log.vector(truth), self._log.vector(predicted)
        if None in vectors:
            return NO_MARKS
        event = self._log.add(
            key,
            rows=self._log.rows(best.rows) if best else None,
            truth=vectors[0],
            predicted=vectors[1],
            marks=sorted(self._lineages.marks(predicted)),
            metric=metric,
            score=float(score) if isinstance(score, float | np.floating) else None,
        )
        return frozenset({event["number"]})


def _is_pair(one: Any, other: Any) -> bool:
    return bool(length(one)) and length(one) == length(other)
