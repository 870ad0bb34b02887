"""Figures about a model that the lab prescribes, which the trace must therefore account for."""

from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from typing import Any, NoReturn

import numpy as np

from grader.core.handles import is_handle
from grader.core.method import faults
from grader.core.method.data import Data
from grader.core.method.evaluations import Evaluation, Fold, Metric, setting_of, union
from grader.core.method.faults import Fault
from grader.core.method.method import Method
from grader.core.method.scores import Score, accuracy_score, fold_scores
from grader.core.method.values import agrees, as_mapping, as_number, mean_of
from grader.core.protocol.messages import Message, say

_ROUNDING = 0.0005


class Contender:
    """A model on one dataset. `steps` are class names, the predictor last; others may be added."""

    def __init__(
        self,
        method: Method,
        data: Data,
        *steps: str,
        metric: Metric = accuracy_score,
        **settings: Any,
    ) -> None:
        self._method = method
        self._table = method.datasets.index(data)
        self._steps = steps
        self._metric = metric
        self._settings = settings

    def score(self, name: str, key: Any = None) -> Score:
        """The value is this model's mean score, over one evaluation or a loop of them."""
        label, reported = self._read(name, key)
        if (value := mean_of(reported)) is None:
            self._method.audit.fail(faults.not_a_number(label, self._method.audit.line_of(name)))
        evaluations = self._evaluations()
        loops = _merged(evaluations, lambda some: (some.line, some.model, some.is_on_fitted_rows))
        behind = [
            some
            for some in (*evaluations, *loops)
            if any(agrees(value, mean) for mean in self._means(some))
        ]
        return self._explained(name, label, value, behind)

    def test_score(self, name: str) -> None:
        """The value is this model's score on all the sealed rows of its dataset."""
        run = self._method.first
        sealed = run.mask(run.partitions[self._table].sealed)
        behind = self.score(name).held_out().evaluations
        if behind and not any(
            union(fold.held for fold in some.folds)[sealed].all() for some in behind
        ):
            self._fail(name, say("`{name}` should be measured on all the test rows.", name=name))

    def fold_scores(self, name: str, key: Any = None, *, folds: int, repeats: int = 1) -> Score:
        """The value lists this model's score on each fold of `repeats` different rounds."""
        label, reported = self._read(name, key)
        values, count = _numbers(reported), folds * repeats
        if values is None or len(values) != count:
            self._fail(
                name,
                say("`{name}` should be a flat list of {count} numbers.", name=label, count=count),
            )
        behind = []
        for series in self._series():
            scores = self._scores(series)
            for start in range(len(scores) - count + 1):
                if all(map(agrees, values, scores[start : start + count])):
                    behind.append(_of(series.folds[start : start + count]))
        score = self._explained(name, label, float(values.mean()), behind).folds(folds)
        if score.evaluations and all(_repeats_itself(some, folds) for some in score.evaluations):
            message = say(
                "The rounds behind `{name}` use the same folds. Shuffle with another seed in each.",
                name=label,
            )
            self._method.audit.fail(Fault(message, score.evaluations[0].line))
        return score

    def predictions(self, name: str) -> Score:
        """The value holds this model's prediction for every row, in the table's order."""
        run = self._method.first
        label, reported = self._read(name, None)
        values, ids = _numbers(reported), run.table(self._table).ids
        if values is None or len(values) != len(ids):
            self._fail(
                name,
                say(
                    "`{name}` should be a flat list of {count} numbers.", name=label, count=len(ids)
                ),
            )
        start, behind = run.starts[self._table], []
        for series in self._series():
            folds = [fold for fold in series.folds if _predicted(fold, values, start)]
            if folds and union(fold.held for fold in folds)[ids + start].all():
                behind.append(_of(folds))
        if not behind and run.trace.is_complete:
            message = say(
                "`{name}` does not hold the predictions that `{model}` made for these rows, "
                "in their order.",
                name=label,
                model=self._name,
            )
            self._fail(name, message)
        return self._explained(name, label, float(values.mean()), behind)

    def chosen(self, name: str, parameter: str, candidates: Collection[Any]) -> None:
        """The value is the candidate that scored best on held-out rows that are not sealed."""
        run = self._method.first
        choice = as_number(self._read(name, None)[1])
        fair = [
            some
            for some in self._evaluations()
            if not some.is_on_fitted_rows and not (some.pool & run.sealed).any()
        ]
        for line in {None, *(some.line for some in fair)}:
            tried = [some for some in fair if line in (None, some.line)]
            merged = _merged(tried, lambda some: setting_of(some.model, parameter))
            means = {setting_of(some.model, parameter): self._means(some) for some in merged}
            table = {each: means[str(each)] for each in candidates if means.get(str(each))}
            if len(table) == len(candidates) and choice in table:
                rivals = zip(*table.values(), strict=False)
                if any(
                    own >= max(column) - _ROUNDING
                    for own, column in zip(table[choice], rivals, strict=False)
                ):
                    return
        if not run.trace.is_complete:
            self._method.flag_blind_spots()
            return
        message = say(
            "`{name}` should be the candidate that scores best on held-out training rows. "
            "Compare them all, and let your code pick.",
            name=name,
        )
        self._fail(name, message)

    @property
    def _name(self) -> str:
        settings = ", ".join(f"{name}={value}" for name, value in self._settings.items())
        return " + ".join(self._steps) + (f" ({settings})" if settings else "")

    def _read(self, name: str, key: Any) -> tuple[str, Any]:
        self._method.attempted(name)
        if self._method.audit.is_literal(name):
            self._method.audit.fail(faults.typed_in(name, self._method.audit.line_of(name)))
        value = self._method.first.get(name)
        if key is None:
            return name, value
        return f"{name}[{key!r}]", (as_mapping(value) or {}).get(key)

    def _fail(self, name: str, message: Message) -> NoReturn:
        self._method.audit.fail(Fault(message, self._method.audit.line_of(name)))

    def _explained(self, name: str, label: str, value: float, behind: list[Evaluation]) -> Score:
        if not behind:
            if self._method.first.trace.is_complete:
                message = say(
                    "`{name}` is not the `{metric}` that your program measured for `{model}`. "
                    "Keep the given model, data and metric, and report the result unchanged.",
                    name=label,
                    metric=self._metric.__name__,
                    model=self._name,
                )
                self._fail(name, message)
            self._method.flag_blind_spots()
        return Score(self._method.audit, label, value, behind)

    def _evaluations(self) -> list[Evaluation]:
        return [
            some
            for some in self._method.first.evaluations
            if (some.folds[0].held.table == self._table or not some.pool.any())
            and some.model[-1][0] == self._steps[-1]
            and set(self._steps) <= {step for step, _ in some.model}
            and all(setting_of(some.model, name) == str(to) for name, to in self._settings.items())
        ]

    def _series(self) -> list[Evaluation]:
        """The folds over each set of rows in order of time, which parts outer from inner ones."""
        folds = [fold for some in self._evaluations() for fold in some.folds]
        folds.sort(key=lambda fold: fold.uses[0].number)
        singles = [_of([fold]) for fold in folds]
        return _merged(singles, lambda some: (some.pool.tobytes(), some.is_on_fitted_rows))

    def _scores(self, evaluation: Evaluation) -> list[float]:
        """Each fold's score, or NaN. An estimator's own `score` is taken to be the metric."""
        heard = [
            fold_scores(self._method.first, _of([fold]), self._metric) for fold in evaluation.folds
        ]
        names = self._metric.__name__, "score"
        return [next((some[n][0] for n in names if n in some), np.nan) for some in heard]

    def _means(self, evaluation: Evaluation) -> list[float]:
        """The mean over the folds, and over the rows."""
        scores = self._scores(evaluation)
        sizes = [max(len(fold.held.rows), 1) for fold in evaluation.folds]
        means = float(np.mean(scores)), float(np.average(scores, weights=sizes))
        return [mean for mean in means if np.isfinite(mean)]


def paired(method: Method, scores: Sequence[Score]) -> None:
    """These lists of fold scores come from the same folds, in the same order."""
    known = [score for score in scores if score.evaluations]
    for score in known[1:]:
        if not _held(score) & _held(known[0]):
            message = say(
                "The models are scored on different folds, so their scores cannot be compared in "
                "pairs. Give them all the same folds, with fixed seeds."
            )
            method.audit.fail(Fault(message, score.evaluations[0].line))


def _of(folds: list[Fold]) -> Evaluation:
    return Evaluation(folds, folds[0].uses[0].line)


def _held(score: Score) -> set[tuple[bytes, ...]]:
    return {tuple(fold.held.mask.tobytes() for fold in some.folds) for some in score.evaluations}


def _repeats_itself(evaluation: Evaluation, folds: int) -> bool:
    held = [fold.held.mask.tobytes() for fold in evaluation.folds]
    rounds = [frozenset(held[start : start + folds]) for start in range(0, len(held), folds)]
    return evaluation.is_known and len(set(rounds)) < len(rounds)


def _predicted(fold: Fold, values: Any, start: int) -> bool:
    """Of a table of probabilities, the likeliest column is the prediction."""
    outputs = [use.output for use in fold.uses if use.output is not None]
    return fold.held.is_known and any(
        np.array_equal(
            some.argmax(axis=1) if some.ndim == 2 else some, values[fold.held.rows - start]
        )
        for some in outputs
    )


def _merged(
    evaluations: Iterable[Evaluation], key: Callable[[Evaluation], Hashable]
) -> list[Evaluation]:
    groups: dict[Hashable, list[Fold]] = {}
    for some in evaluations:
        groups.setdefault(key(some), []).extend(some.folds)
    return [_of(folds) for folds in groups.values()]


def _numbers(value: Any) -> Any:
    if is_handle(value):
        return None
    try:
        numbers = np.asarray(value, float)
    except (OverflowError, TypeError, ValueError):
        return None
    return numbers if numbers.ndim == 1 and np.isfinite(numbers).all() else None
