"""Judge a table of cross-validation scores against the folds that the program really used."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np

from grader.core.method import faults
from grader.core.method.evaluations import Evaluation, Fold, drawn_folds, setting_of
from grader.core.method.faults import Fault
from grader.core.method.observed import Observed
from grader.core.method.reference import Reference
from grader.core.method.scores import fold_scores
from grader.core.method.trace import View
from grader.core.method.values import agrees
from grader.core.protocol.messages import say

_MAX_FOLD_SETS = 12  # tried for each candidate
_OTHER_FOLD_COUNTS = (3, 10)
_PLAUSIBLE = 0.05  # how far other folds may move a mean

# Ways of turning the folds' scores into one number: the right one, then the usual slips.
_SUMMARIES: dict[str, Callable[[Any], Any]] = {
    "mean": np.mean,
    "percent": lambda scores: 100 * np.mean(scores),
    "rounded": lambda scores: round(np.mean(scores), 2),
    "error": lambda scores: 1 - np.mean(scores),
    "max": np.max,
    "min": np.min,
    "median": np.median,
    "sum": np.sum,
    "std": np.std,
    "first": lambda scores: scores[0],
    "last": lambda scores: scores[-1],
}


@dataclass
class Account:
    """Where each candidate's reported score came from."""

    summary: str
    metric: str
    sources: dict[Any, list[Evaluation]]

    @property
    def evaluations(self) -> list[Evaluation]:
        return [some[0] for some in self.sources.values()]


class Validation:
    """One run's reported scores."""

    def __init__(
        self, run: Observed, reported: Mapping[Any, float], reference: Reference, folds: int
    ) -> None:
        self.reported = reported
        self._run = run
        self._reference = reference
        self._folds = folds
        self._settings = list(reported)
        self._table = run.table()
        self._training = run.mask(run.partitions[0].training)
        self._exact: dict[tuple[bytes, ...], Any] = {}
        self._heard = {
            evaluation: fold_scores(run, evaluation, reference.metric)
            for evaluation in run.evaluations
            if evaluation.folds[0].held.table == 0
        }

    @cached_property
    def is_right(self) -> bool:
        """Each score is the reference's, on sound folds. Only the folds come from the trace."""
        wrong = [setting for setting in self._settings if not self._is_reproduced(setting)]
        if len(wrong) != 1 or len(self._settings) < 4 or not self.is_sound:
            return not wrong
        # A near-tie may flip one prediction, in single precision say.
        assert self.account is not None
        source = self.account.sources[wrong[0]][0]
        gap = abs(self._means(source)[wrong[0]] - self.reported[wrong[0]])
        return source.is_known and bool(gap < 1.05 / np.count_nonzero(self._training))

    @cached_property
    def is_sound(self) -> bool:
        """The scores are the means of proper folds, whichever model went through them."""
        return self.account is not None and self.procedure_fault("", None) is None

    @property
    def is_heard(self) -> bool:
        """The trace shows scikit-learn producing these scores."""
        return self.account is not None and bool(self.account.evaluations[0].uses)

    @property
    def has_known_folds(self) -> bool:
        return any(len(some.folds) > 1 and some.is_known for some in (*self._heard, *self._drawn))

    @property
    def is_loss(self) -> bool:
        return self.account is not None and self.account.summary == "error"

    @property
    def is_plausible(self) -> bool:
        """Near the reference's scores, by a method that the trace could not follow."""
        if self.account is None:
            if self.has_known_folds:
                return False
        elif not self.is_sound or all(some.is_known for some in self.account.evaluations):
            return False
        return all(
            abs(self.honest[key] - value) < _PLAUSIBLE for key, value in self.reported.items()
        )

    @cached_property
    def honest(self) -> dict[Any, float]:
        """The reference's scores on the program's folds if they are sound, or on the usual ones."""
        sources = self.account.evaluations if self.account else []
        folds = next(filter(self._is_proper, sources), None) or next(self._usual(self._folds))
        return self._means(folds)

    @cached_property
    def account(self) -> Account | None:
        return self._account(self._heard) or self._account(self._unheard())

    def procedure_fault(self, name: str, line: int | None) -> Fault | None:
        """What is wrong with how the scores were obtained, other than the model."""
        account = self.account
        if account is None:
            return None
        for evaluation in account.evaluations:
            if (evaluation.pool & self._run.sealed).any():
                message = faults.sealed_rows_in_folds()
            elif problem := evaluation.fold_problem(self._folds):
                message = problem
            elif evaluation.is_known and not self._is_on_training_rows(evaluation):
                message = say(
                    "This cross-validation has {count} of the {total} training rows. Use them all.",
                    count=np.count_nonzero(evaluation.pool),
                    total=np.count_nonzero(self._training),
                )
            else:
                continue
            return Fault(message, evaluation.line or line, next(iter(evaluation.uses), None))
        wanted = self._reference.metric.__name__
        if account.metric not in (wanted, "score"):
            return faults.other_metric(name, account.metric, wanted, account.evaluations[0].line)
        if account.summary == "error":
            return faults.other_metric(name, f"1 - {wanted}", wanted, line)
        if account.summary in ("percent", "rounded"):
            slip = faults.as_percentage if account.summary == "percent" else faults.too_rounded
            return slip(name, line)
        if account.summary in ("sum", "std"):
            message = say(
                "`{name}` keeps `{summary}()` of the folds' scores. Take their mean.",
                name=name,
                summary=account.summary,
            )
        else:
            message = say(
                "`{name}` keeps the score of just one fold. Take the mean of them all.", name=name
            )
        return None if account.summary == "mean" else Fault(message, line)

    def _is_reproduced(self, setting: Any) -> bool:
        value, at = self.reported[setting], self._settings.index(setting)
        for evaluation in islice(self._sound_folds(setting), _MAX_FOLD_SETS):
            scores = self._exact_scores(evaluation)[:, at]
            sizes = np.array([len(fold.held.rows) for fold in evaluation.folds])
            if agrees(value, scores.mean()) or agrees(value, scores @ sizes / sizes.sum()):
                return True
        return False

    def _sound_folds(self, setting: Any) -> Iterator[Evaluation]:
        """The likeliest first, as the reference has to be worked out for each."""
        own = [some for some in self._heard if self._has_setting(some, setting)]
        seen = set()
        for group in (own, self._heard, self._drawn, self._usual(self._folds)):
            for evaluation in group:
                if evaluation.key not in seen and self._is_proper(evaluation):
                    yield evaluation
                seen.add(evaluation.key)

    def _has_setting(self, evaluation: Evaluation, setting: Any) -> bool:
        return setting_of(evaluation.model, self._reference.parameter) == str(setting)

    def _is_proper(self, evaluation: Evaluation) -> bool:
        return (
            evaluation.is_known
            and self._is_on_training_rows(evaluation)
            and evaluation.fold_problem(self._folds) is None
        )

    def _is_on_training_rows(self, evaluation: Evaluation) -> bool:
        left_out = int(np.count_nonzero(self._training & ~evaluation.pool))
        return left_out < self._folds and not (evaluation.pool & ~self._training).any()

    @cached_property
    def _drawn(self) -> list[Evaluation]:
        return [some for some in drawn_folds(self._run.trace.folds) if self._is_ours(some)]

    def _is_ours(self, evaluation: Evaluation) -> bool:
        return evaluation.is_known and not evaluation.pool[self._run.starts[1] :].any()

    def _usual(self, count: int) -> Iterator[Evaluation]:
        """scikit-learn's default folds, which need no trace."""
        from sklearn.model_selection import KFold, check_cv

        rows = self._run.partitions[0].training
        labels, total = self._table.y[rows], len(self._training)
        for splitter in (check_cv(count, labels, classifier=True), KFold(count)):
            folds = [
                Fold(View("", 0, rows[kept], total), View("", 0, rows[held], total))
                for kept, held in splitter.split(rows, labels)
            ]
            yield Evaluation(folds, None)

    def _exact_scores(self, evaluation: Evaluation) -> Any:
        """The reference's scores: a row for each fold, a column for each setting."""
        if evaluation.key not in self._exact:
            self._exact[evaluation.key] = np.array(
                [
                    self._reference.scores(
                        self._table, fold.kept.rows, fold.held.rows, self._settings
                    )
                    for fold in evaluation.folds
                ]
            )
        return self._exact[evaluation.key]

    def _means(self, evaluation: Evaluation) -> dict[Any, float]:
        return dict(zip(self._settings, self._exact_scores(evaluation).mean(axis=0), strict=True))

    def _unheard(self) -> dict[Evaluation, dict[str, list[float]]]:
        """For a model that scikit-learn did not score, what the reference would have got."""
        silent = [
            some for some, scores in self._heard.items() if not scores and self._is_ours(some)
        ]
        fold_sets = list({some.key: some for some in (*silent, *self._drawn)}.values())
        if not fold_sets and not any(len(some.folds) > 1 for some in self._heard):
            fold_sets = [
                some for count in (self._folds, *_OTHER_FOLD_COUNTS) for some in self._usual(count)
            ]
        name = self._reference.metric.__name__
        return {
            Evaluation(some.folds, some.line, setting): {name: list(scores)}
            for some in fold_sets[:_MAX_FOLD_SETS]
            if len(some.folds) <= _MAX_FOLD_SETS
            for setting, scores in zip(self._settings, self._exact_scores(some).T, strict=True)
        }

    def _account(
        self, scored: Mapping[Evaluation, Mapping[str, Sequence[float]]]
    ) -> Account | None:
        """The first summary and metric that explain every candidate's score."""
        wanted = self._reference.metric.__name__
        names = dict.fromkeys(
            [wanted, "score", *(name for some in scored.values() for name in some)]
        )
        for summary, summarise in _SUMMARIES.items():
            for metric in islice(names, 20):
                figures = [
                    (evaluation, figure)
                    for evaluation, scores in scored.items()
                    if metric in scores
                    for figure in _figures(evaluation, scores[metric], summarise)
                ]
                sources = {
                    setting: self._likeliest(
                        [some for some, figure in figures if agrees(value, figure)], setting
                    )
                    for setting, value in self.reported.items()
                }
                if all(sources.values()):
                    return Account(summary, metric, sources)
        return None

    def _likeliest(self, evaluations: list[Evaluation], setting: Any) -> list[Evaluation]:
        evaluations = [some for some in evaluations if some.setting in (None, setting)]
        own = [some for some in evaluations if self._has_setting(some, setting)] or evaluations
        return sorted(own, key=lambda some: not self._is_proper(some)) if len(own) > 1 else own


def _figures(
    evaluation: Evaluation, scores: Sequence[float], summarise: Callable[[Any], Any]
) -> Iterator[float]:
    yield float(summarise(scores))
    sizes = [len(fold.held.rows) for fold in evaluation.folds]
    if summarise is np.mean and min(sizes) != max(sizes):  # predictions pooled over the folds
        yield float(np.average(scores, weights=sizes))
