"""From a number that a program reports to the evaluations that could have given it."""

import math
import statistics
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import chain
from typing import Any, Literal, get_args

import numpy as np

from grader.core.learner.recorder.vocabulary import OWN_SCORER
from grader.core.method.evidence.evaluations import Evaluation, Fold, joined
from grader.core.method.evidence.labels import Coding
from grader.core.method.evidence.means import means_over
from grader.core.method.evidence.observed import Observed
from grader.core.method.evidence.trace import (
    Comparison,
    Event,
    Fit,
    Validation,
    Vector,
    ancestry,
    is_scoring,
)
from grader.core.method.evidence.values import agrees, is_rounding_of

Metric = Callable[[Any, Any], float]
Span = tuple[float, float]

Slip = Literal["", "rounded", "percent", "error", "one fold", "median", "sum", "std", "some folds"]
"""How the number departs from the evaluation's mean score. "rounded" is to under three places."""

SLIPS: tuple[Slip, ...] = get_args(Slip)

RANKING = ("roc_auc_score", "average_precision_score", "log_loss", "brier_score_loss")
_MOST_THRESHOLDS = 2000
_GUARDED = 2e-4
_UNNAMED = ("score", OWN_SCORER)
_SOFT = ("predict_proba", "predict_log_proba", "decision_function")
_NOT_ITS_KIND = (TypeError, ValueError, IndexError)  # of labels or predictions, says a metric


def accuracy_score(truth: Any, predictions: Any) -> float:
    """scikit-learn's, without the cost of checking its input."""
    if truth.shape != predictions.shape or (
        predictions.dtype.kind == "f" and (predictions % 1).any()
    ):
        raise ValueError("not labels")
    return float(np.mean(truth == predictions))


def metric_name(metric: Metric) -> str:
    """A wrapper whose own name says nothing goes by the score that it calls."""
    function = getattr(metric, "func", metric)
    name = str(getattr(function, "__name__", "metric")).strip("<>")
    called = getattr(getattr(function, "__code__", None), "co_names", ())
    scores = [each for each in called if each.endswith("_score")]
    return scores[0] if name in ("lambda", "metric", "score") and len(scores) == 1 else name


@dataclass(frozen=True)
class Explanation:
    evaluation: Evaluation
    metric: str
    is_wanted: bool  # whether it is the metric that was asked for
    slip: Slip


_Figure = tuple[float, Explanation]
_Scores = tuple[str, list[float], list[int]]  # a metric, each fold's score, and its size


class Matcher:
    def __init__(self, run: Observed, metric: Metric) -> None:
        self._run, self._metric = run, metric
        self.name = metric_name(metric)
        self._worked_out: dict[Fold, dict[str, float]] = {}
        self._figures: dict[tuple[Evaluation, bool], list[_Figure]] = {}

    def explain(
        self, value: float, name: str | None = None, among: Sequence[Evaluation] | None = None
    ) -> list[Explanation]:
        """The best explanations: those with the least slip, of what flowed into the variable."""
        sources = self.sources(name) if name else set()
        found = self.every(value, among) or self.every(value, self._averaged(sources, among))
        if not any(each.is_wanted and not each.slip for each in found):
            found += self._of_means(value, sources, among)
        behind = sources.union(*(each.sources for each in sources if isinstance(each, Comparison)))
        found = [each for each in found if each.evaluation.events & behind] or found
        if among is None and not any(each.is_wanted and not each.slip for each in found):
            parts = self.every(value, self._run.parts)
            found += [each for each in parts if each.is_wanted and each.slip in ("", "rounded")]
        found = found or self._nearly(value, self.linked(sources, among))
        found = [each for each in found if each.evaluation.events & behind] or found
        least = min((SLIPS.index(each.slip) for each in found), default=0)
        return [each for each in found if SLIPS.index(each.slip) == least]

    def _of_means(
        self, value: float, sources: set[Event], among: Sequence[Evaluation] | None
    ) -> list[Explanation]:
        scored = self._run.scored
        if among is not None:
            allowed = {fold for each in among for fold in each.folds}
            scored = [each for each in scored if allowed.issuperset(each.folds)]
        # A sum of plain numbers leaves no marks.
        scored = self.linked(sources, scored) or [
            each for each in scored if not (each.pool & self._run.sealed).any()
        ]
        found = self.every(value, means_over(scored))
        return [each for each in found if each.slip in ("", "rounded")]

    def _nearly(self, value: float, among: Sequence[Evaluation]) -> list[Explanation]:
        """A formula by hand may guard its divisions with a small number."""
        return [
            explanation
            for each in among
            for figure, explanation in self._all(each, True)
            if not explanation.slip and math.isclose(value, figure, rel_tol=_GUARDED)
        ]

    def linked(
        self, sources: set[Event], among: Iterable[Evaluation] | None = None
    ) -> list[Evaluation]:
        evaluations = self._run.evaluations.every if among is None else among
        return [each for each in evaluations if each.events & sources]

    def _averaged(
        self, sources: set[Event], among: Iterable[Evaluation] | None
    ) -> list[Evaluation]:
        """Folds that were written out one by one, and whose scores went into one variable."""
        linked = (
            fold for each in self.linked(sources, among) if not each.pooled for fold in each.folds
        )
        folds = [
            fold
            for fold in dict.fromkeys(linked)
            if not isinstance(fold.event, Validation) and sources & {fold.event, *fold.comparisons}
        ]
        is_apart = len({fold.held.key for fold in folds}) == len(folds) > 1
        return [Evaluation(folds)] if is_apart else []

    def thresholds(self, value: float, fold: Fold) -> list[Span]:
        """The ranges of thresholds at which a model's scores, cut in two, give this value."""
        truth, output = self._run.labels(fold.held), next(iter(fold.outputs.values()), None)
        if truth is None or output is None or len(classes := np.unique(truth)) != 2:
            return []
        scores = _decoded(
            "predict_proba", output, fold.labelled and self._run.coding(fold.labelled)
        )
        if scores.dtype.kind != "f" or scores.ndim > 1 or self.name in RANKING:
            return []
        cuts = np.unique(scores)
        guesses = (classes[(scores >= cut).astype(int)] for cut in cuts[:_MOST_THRESHOLDS])
        spans = zip([-np.inf, *cuts], cuts, guesses, strict=False)
        try:
            return [
                (float(low), float(high))
                for low, high, each in spans
                if agrees(value, self._metric(truth, each))
            ]
        except _NOT_ITS_KIND:
            return []

    def _is_at_one_threshold(self, folds: list[Fold]) -> bool:
        """Whether a scorer of the learner's gave the wanted metric, at one cut in all the folds."""
        spans = [(-np.inf, np.inf)]
        for fold in folds:
            if not (spans and isinstance(fold.event, Validation) and OWN_SCORER in fold.scores):
                return False
            spans = shared_spans(spans, self.thresholds(fold.scores[OWN_SCORER], fold))
        return bool(spans)

    def every(self, value: float, among: Iterable[Evaluation] | None = None) -> list[Explanation]:
        """Working the metric out is slow, so it is first done only where it is likely to match."""
        evaluations = list(self._run.evaluations.every if among is None else among)
        told = {each: list(self._matching(value, each, False)) for each in evaluations}
        likely = [each for each in evaluations if told[each] or not self._all(each, False)]
        found = [one for each in likely for one in self._matching(value, each, True)]
        if not any(each.slip == "" for some in (found, *told.values()) for each in some):
            found = [one for each in evaluations for one in self._matching(value, each, True)]
        wanted = {(each.evaluation, each.slip) for each in found}
        others = (each for some in told.values() for each in some)
        return found + [each for each in others if (each.evaluation, each.slip) not in wanted]

    def sources(self, name: str) -> set[Event]:
        """The scores and predictions that flowed into a variable."""
        variable = self._run.trace.variables.get(name)

        def is_score(event: Event) -> bool:
            return is_scoring(event) or isinstance(event, Fit)

        found = set(filter(is_score, ancestry(variable.marks.events if variable else (), is_score)))
        # A comparison that was not with the labels only passes the predictions on.
        scored = {event for each in self._run.evaluations.every for event in each.events}
        passed = (each for each in found if isinstance(each, Comparison) and each not in scored)
        return found | {source for each in passed for source in each.sources if is_score(source)}

    def score(self, fold: Fold) -> float:
        """The wanted metric, or NaN. Where it cannot be worked out, a model's own stands for it."""
        named = (fold.scores[name] for name in (self.name, *_UNNAMED) if name in fold.scores)
        return next(iter(self.worked_out(fold).values()), next(named, math.nan))

    def worked_out(self, fold: Fold) -> dict[str, float]:
        """The wanted metric, on each kind of prediction that it takes."""
        if fold not in self._worked_out:
            self._worked_out[fold] = dict(self._work_out(fold))
        return self._worked_out[fold]

    def _work_out(self, fold: Fold) -> Iterator[tuple[str, float]]:
        truth = self._run.labels(fold.held)
        coding = fold.labelled and self._run.coding(fold.labelled)
        if truth is None and fold.labelled and fold.labelled[0] is fold.held:
            truth = fold.labelled[1]  # the lab declares no labels, or these rows are not its own
        if truth is None:
            return
        is_plain = self._metric is accuracy_score or self.name.endswith(("_score", "_error"))
        for method, output in sorted(fold.outputs.items(), key=lambda pair: pair[0] in _SOFT):
            is_hard = method == "predict" or (method == "compared" and output.dtype.kind != "f")
            if self.name in RANKING and is_hard:
                continue
            if is_plain and self.name not in RANKING and method in _SOFT:
                continue
            try:
                with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
                    yield (
                        method,
                        float(
                            self._metric(
                                truth, _decoded(method, output, coding, self.name == "log_loss")
                            )
                        ),
                    )
            except _NOT_ITS_KIND:
                continue

    @cached_property
    def degree(self) -> int:
        """2 if the metric is a squared error, 1 if it is in the labels' units, and otherwise 0."""
        truth, guess = np.array([1.5, 2.5, 4.5, 8.5]), np.array([2.25, 2.75, 5.5, 6.25])
        try:
            with warnings.catch_warnings(action="ignore"):
                ratio = self._metric(2 * truth, 2 * guess) / self._metric(truth, guess)
        except (TypeError, ValueError, IndexError, ArithmeticError):
            return 0
        return next((degree for degree in (1, 2) if math.isclose(ratio, 2**degree)), 0)

    def _matching(
        self, value: float, evaluation: Evaluation, wanted: bool
    ) -> Iterator[Explanation]:
        seen: set[tuple[str, Slip]] = set()
        for figure, explanation in self._all(evaluation, wanted):
            if not abs(figure - value) <= 0.006 + 0.011 * abs(figure):
                continue
            if not agrees(value, figure):
                if explanation.slip or not is_rounding_of(value, figure):
                    continue
                explanation = Explanation(evaluation, explanation.metric, wanted, "rounded")
            if (explanation.metric, explanation.slip) not in seen:
                seen.add((explanation.metric, explanation.slip))
                yield explanation

    def _all(self, evaluation: Evaluation, wanted: bool) -> list[_Figure]:
        if (evaluation, wanted) not in self._figures:
            self._figures[evaluation, wanted] = [
                (
                    figure,
                    Explanation(evaluation, self.name if wanted else name.strip(), wanted, slip),
                )
                for name, scores, sizes in self._scores(evaluation, wanted)
                for slip, figure in _figures(scores, sizes, self.degree if wanted else 2)
            ]
        return self._figures[evaluation, wanted]

    def _scores(self, evaluation: Evaluation, wanted: bool) -> Iterator[_Scores]:
        if evaluation.members:
            yield from self._members_scores(evaluation.members, wanted)
            return
        folds = evaluation.as_scored
        sizes = [max(len(fold.held), 1) for fold in folds]
        series = self._wanted_series(evaluation, folds) if wanted else _series(folds, _told)
        for name, scores in series:
            yield name, scores, sizes if len(sizes) == len(scores) else [1] * len(scores)

    def _members_scores(self, members: list[Evaluation], wanted: bool) -> Iterator[_Scores]:
        """All their folds' scores together, or one figure of each, made in the same way."""
        every = [list(self._scores(each, wanted)) for each in members]
        for at in range(max(map(len, every)) if all(every) else 0):
            names, scores, sizes = zip(*(own[min(at, len(own) - 1)] for own in every), strict=True)
            if wanted or len(set(names)) == 1:
                yield names[0], [*chain(*scores)], [*chain(*sizes)]
                means = map(partial(_means, degree=self.degree if wanted else 2), scores, sizes)
                for figures in dict.fromkeys(zip(*means, strict=True)):
                    yield names[0], [*figures], [*map(len, scores)]

    def _wanted_series(
        self, evaluation: Evaluation, folds: list[Fold]
    ) -> Iterator[tuple[str, list[float]]]:
        if evaluation.is_own:
            yield from self._own_series(folds)
            return
        found = list(_series(folds, self.worked_out))
        if not found and self._is_at_one_threshold(folds):
            yield from _series(folds, _told)
            return
        yield from found or (
            each for each in _series(folds, _told) if self._is_named(each[0], folds)
        )
        if found and len(folds) > 1 and self._metric is not accuracy_score:
            yield from ((name, [score]) for name, score in self._work_out(joined(folds)))

    def _is_named(self, name: str, folds: list[Fold]) -> bool:
        """For scores that cannot be worked out again, because the predictions were not kept."""
        is_checkable = any(
            fold.outputs and self._run.labels(fold.held) is not None for fold in folds
        )
        return not is_checkable and name.strip() in (self.name, *_UNNAMED)

    def _own_series(self, folds: list[Fold]) -> Iterator[tuple[str, list[float]]]:
        """There are no predictions, so the two metrics are compared on made-up ones."""
        from sklearn.metrics import get_scorer

        rows, learning = folds[0].held, folds[0].learning
        truth, own_labels = self._run.labels(rows), learning.input.labels if learning else None
        coding = None if own_labels is None else self._run.coding((rows, own_labels))
        if truth is None or own_labels is None or coding is None:
            return
        for scorer, scores in _series(folds, _told):
            try:
                own = get_scorer(scorer)
                theirs = own._score_func(own_labels, np.roll(own_labels, 1), **own._kwargs)
                ours = self._metric(truth, np.roll(truth, 1))
            except (TypeError, ValueError):
                continue
            if math.isclose(abs(theirs), abs(ours)):
                yield (
                    scorer,
                    [own._sign * score * (1 if theirs * ours >= 0 else -1) for score in scores],
                )
            elif self.degree == 1 and math.isclose(abs(theirs), ours**2):
                yield scorer, [math.sqrt(abs(score)) for score in scores]


def shared_spans(some: Sequence[Span], others: Sequence[Span]) -> list[Span]:
    return [(max(a, c), min(b, d)) for a, b in some for c, d in others if a <= d and c <= b]


def _decoded(method: str, output: Vector, coding: Coding | None, is_a_log: bool = False) -> Vector:
    is_reversed = bool(coding and coding.is_reversed)
    if method == "predict_log_proba":
        method, output = "predict_proba", np.exp(output)
    if output.shape[1:] == (2,) and method != "predict":
        return output[:, 0 if is_reversed else 1]
    if method == "compared" and output.dtype.kind == "f" and is_a_log and (output < 0).all():
        output = np.exp(output)  # as in `y * log(p)`
    if method == "decision_function":
        return -output if is_reversed else output
    return coding.decode(output) if coding and method != "predict_proba" else output


def _told(fold: Fold) -> dict[str, float]:
    return fold.scores


def _series(
    folds: Sequence[Fold], scores_of: Callable[[Fold], dict[str, float]]
) -> Iterator[tuple[str, list[float]]]:
    for name in scores_of(folds[0]):
        if all(name in scores_of(fold) for fold in folds):
            yield name, [scores_of(fold)[name] for fold in folds]


def _means(scores: list[float], sizes: list[int], degree: int) -> list[float]:
    """Plain and weighted, and with the root of an error taken before or after."""

    def both(values: list[float]) -> list[float]:
        return [statistics.fmean(values), statistics.fmean(values, sizes)]

    means = both(scores)
    if degree == 2:
        means += [math.sqrt(abs(mean)) for mean in means]
        means += both([math.sqrt(abs(score)) for score in scores])
    elif degree == 1:
        means += map(math.sqrt, both([score**2 for score in scores]))
    return means


def _figures(scores: list[float], sizes: list[int], degree: int) -> Iterator[tuple[Slip, float]]:
    """The ways of making one number of the folds' scores: the right ones, then the usual slips."""
    if not all(map(math.isfinite, scores)):
        return
    right = set(_means(scores, sizes, degree))
    for places in (3, 4) if len(scores) > 1 else ():
        mean = statistics.fmean(round(score, places) for score in scores)
        right |= {mean, math.sqrt(abs(mean))} if degree == 2 else {mean}
    # scikit-learn's scorers turn a loss round. A negative R squared is no loss.
    right |= {-figure for figure in right if degree or figure > 0}
    yield from (("", figure) for figure in right)
    mean = statistics.fmean(scores)
    if len(scores) > 1:
        yield "rounded", statistics.fmean(round(score, 2) for score in scores)
    yield "percent", 100 * mean
    yield "error", 1 - mean
    if len(scores) > 1:
        singles = {*scores, *(abs(score) for score in scores)}
        singles |= {math.sqrt(abs(score)) for score in scores if degree == 2}
        yield from (("one fold", score) for score in singles)
        yield "median", statistics.median(scores)
        yield "sum", math.fsum(scores)
        yield "std", float(np.std(scores))
    if len(scores) > 2:
        ranked = sorted(scores)
        fewer = (ranked[2:], ranked[:-2]) if len(scores) > 4 else ()
        for kept in (ranked[1:], ranked[:-1], ranked[1:-1], *fewer):
            mean = statistics.fmean(kept)
            yield "some folds", abs(mean) if degree else mean
