"""The whole of "choose a setting by cross-validation, refit, and test once", as checks.

A step is judged given the steps before it, right or wrong, so that one mistake costs one check.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from grader.core.method.evidence.observed import Observed
from grader.core.method.evidence.values import as_number
from grader.core.method.rules import peeking, reporting
from grader.core.method.rules.findings import Finding
from grader.core.method.tasks.method import Method
from grader.core.method.tasks.tuning.reference import Reference, Specification
from grader.core.method.tasks.tuning.refit import Refit
from grader.core.method.tasks.tuning.selection import Selection
from grader.core.method.tasks.tuning.table import ScoreTable
from grader.core.verdicts import NotAttempted

_VISIBLE_GAIN = 1e-4


class Tuning:
    """`scores`, `choice`, `model` and `result` name the learner's variables.

    It judges the Method's first dataset. On a suitable draw the best setting leads by `margin`,
    and the test score has moved by as much.
    """

    def __init__(
        self,
        method: Method,
        reference: Reference,
        *,
        candidates: Sequence[Any],
        folds: int,
        scores: str,
        choice: str,
        model: str,
        result: str,
        margin: float = 0.02,
    ) -> None:
        method.tuning = self
        self._method = method
        self._task = Specification(
            reference, list(candidates), folds, scores, choice, model, result
        )
        self._margin = margin

    def check_split(self) -> None:
        """The given split is kept."""
        self._require_work()
        self._method.split_kept()

    def check_scores(self) -> None:
        """Each candidate has the mean score of proper folds of the training rows."""
        self._method.attempted(self._task.scores)
        first = self._method.first
        if first.run.error and isinstance(self._selection.table(first), Finding):
            verdict = first.run.why_unset(self._task.scores, defined=True)
            if not isinstance(verdict, NotAttempted):  # the program stopped part of the way
                raise verdict
        self._method.inquiry.charge(self._selection.scores_finding)
        self._vet_draw()

    def check_preprocessing(self) -> None:
        """Preprocessing learns neither from the sealed rows nor from a held-out fold."""
        self._require_work()
        self._charge_leak(self._selection.preprocessing_finding)
        self._method.inquiry.charge(self._method.inquiry.doubt)

    def check_choice(self) -> None:
        """The choice follows from the learner's own scores. Any tied best will do."""
        self._method.attempted(self._task.choice)
        self._method.inquiry.charge(self._selection.choice_finding)
        if self._selection.look_finding and not self._selection.follows_the_scores:
            self._method.inquiry.excuse(self._selection.look_finding)

    def check_model(self) -> None:
        """The final model is the task's, with the chosen setting, fitted on all training rows."""
        self._method.attempted(self._task.model)
        if reporting.wrong_rows(self._method.first, self._task.model, all_of_them=False):
            self._show_honest_figures()
        self._method.inquiry.charge(self._refit.model_finding)
        if inherited := reporting.wrong_rows(
            self._method.first, self._task.model, all_of_them=True
        ):
            self._method.inquiry.excuse(inherited)

    def check_result(self) -> None:
        """The result is the final model's score on the sealed rows."""
        self._method.attempted(self._task.result)
        self._method.inquiry.charge(self._refit.result_finding)

    def check_one_look(self) -> None:
        """One model sees the sealed rows, and they have no say in the choice."""
        inquiry, first = self._method.inquiry, self._method.first
        if not inquiry.looks(first):
            self._method.attempted(self._task.result)
        self._require_work()
        self._charge_leak(self._selection.look_finding)
        if charged := peeking.too_many(
            inquiry.looks(first), first.sealed, 1, first.model(self._task.model)
        ):
            inquiry.excuse(charged)
        inquiry.charge(inquiry.doubt)

    def check_new_rows(self, features: Any) -> None:
        """The final model treats rows that nobody has seen as the reference does."""
        self._method.attempted(self._task.model)
        refit, final = self._refit, self._refit.final(self._method.first)
        if not final.is_traced_model:  # if there is no model at all, nothing earns the credit
            self._method.inquiry.charge(refit.model_finding)
        # These checks have taken the points for a model that differs from the reference.
        is_charged = refit.model_finding or refit.is_model_excused or final.has_other_setting
        if is_charged or not final.takes_raw_rows:
            return
        if final.is_like_reference(np.asarray(features)) is False:
            self._method.inquiry.fail(self._task.other_model(self._task.model, final.line))

    @cached_property
    def _selection(self) -> Selection:
        return Selection(self._method.inquiry, self._task)

    @cached_property
    def _refit(self) -> Refit:
        return Refit(self._method.inquiry, self._task, self._selection)

    def _require_work(self) -> None:
        """An idle program breaks no rule, and earns nothing by it."""
        task, first = self._task, self._method.first
        self._method.attempted(task.scores, task.choice, task.model, task.result)
        if self._method.inquiry.steps or not self._selection.scores_finding:
            return
        if first.get(task.model) is None or self._refit.model_finding:
            raise NotAttempted

    def _charge_leak(self, finding: Finding | None) -> None:
        if finding:
            self._show_honest_figures()
            self._method.inquiry.fail(finding)

    def _honest(self, run: Observed) -> tuple[Any, dict[Any, float], float]:
        """The reference's choice, its cross-validation scores and its test score."""
        scores = self._selection.honest_scores(run)
        best = max(scores, key=scores.__getitem__)
        return best, scores, self._task.test_scores(run, [best])[0]

    def _show_honest_figures(self) -> None:
        task, first = self._task, self._method.first
        best, scores, figure = self._honest(first)
        table = self._selection.table(first)
        if self._selection.preprocessing_finding and isinstance(table, ScoreTable):
            reported = max(table.reported.values())
            if table.is_sound and reported > scores[best] + _VISIBLE_GAIN:
                self._method.show_leak(f"max({task.scores}.values())", reported, scores[best])
        result = as_number(first.get(task.result))
        if (
            result is not None
            and result > figure + _VISIBLE_GAIN
            and not self._refit.result_finding
        ):
            self._method.show_leak(task.result, result, figure)

    def _vet_draw(self) -> None:
        """A draw suits if no answer to the published data is right, or nearly right, on it."""
        task, inquiry = self._task, self._method.inquiry
        old, _, old_result = self._honest(inquiry.first)
        new, scores, new_result = self._honest(inquiry.fresh)
        if old == new:
            inquiry.reject_draw(f"{task.choice} is the same as on the published data")
        if any(scores[new] - score < self._margin for key, score in scores.items() if key != new):
            inquiry.reject_draw(f"{task.choice} rests on a near-tie")
        if abs(old_result - new_result) < self._margin:
            inquiry.reject_draw(f"{task.result} is much the same as on the published data")
