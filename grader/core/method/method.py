"""What a lab's checks call. Each requirement fails the check with a message and a line."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from grader.core.checker.grading import Grading, Instrument, Observer
from grader.core.handles import is_handle
from grader.core.method import faults, leaks
from grader.core.method.audit import Audit
from grader.core.method.data import Data, Table
from grader.core.method.evaluations import Metric
from grader.core.method.faults import Fault
from grader.core.method.observed import SEALED_NAME, Observed
from grader.core.method.picture import lay_out
from grader.core.method.scores import Score, accuracy_score, evaluations_behind
from grader.core.method.values import agrees, as_mapping, as_number, is_same, mean_of
from grader.core.protocol.messages import say

if TYPE_CHECKING:
    from grader.core.method.tuning import Tuning

_declared: list["Method"] = []


def declared() -> "Method":
    """The lab's Method, for a file under private/ to use inside a check."""
    return _declared[0]


class Method(Observer):
    """Declare one at the top level of checks.py, with each dataset that the program uses."""

    _audit: Audit
    tuning: "Tuning"  # if the lab declares one

    def __init__(self, *datasets: Data) -> None:
        self.datasets = datasets

    def instrument(self, grading: Grading) -> Instrument:
        _declared[:] = [self]
        self._audit = Audit(grading, self.datasets)
        return self._audit.instrument()

    def finish(self, grading: Grading) -> None:
        _declared.clear()
        grading.picture = lay_out(self.first, self.audit.charged, self.audit.notes)

    @property
    def audit(self) -> Audit:
        _ = self._audit.grading.first.trace  # tells the engine that this check saw the program
        return self._audit

    @property
    def first(self) -> Observed:
        return self.audit.first

    @property
    def fresh(self) -> Observed:
        return self.audit.fresh

    @property
    def swap(self) -> Observed:
        return self.audit.swap

    def attempted(self, *names: str) -> None:
        """At least one of these holds something. Call it before a rule that idleness would keep."""
        values = map(self.first.get, names)
        if all(value is None or (type(value) in (dict, list) and not value) for value in values):
            raise self.first.run.why_unset(names[0], defined=names[0] in self.first.student)

    def split_kept(self) -> None:
        for partition in self.first.partitions:
            if not partition.is_given:
                message = say(
                    "The test set is not the one that the lab gave you. Restore the given split."
                )
                self.audit.fail(Fault(message, partition.line or self.audit.line_of(SEALED_NAME)))

    def no_leak(self, *names: str) -> None:
        """No preprocessing learns from the sealed rows, and neither do these variables."""
        self.audit.charge(self.audit.leak)
        for name in names:
            self.audit.charge(self.audit.chosen_from_sealed(name))
        for fit in self.audit.idle_transformers:
            message = say(
                "Line {line} fits `{model}` on test rows, but no model seems to use the result.",
                line=fit.line,
                model=fit.name,
            )
            self.audit.flag(message)

    def one_look(self, *choices: str, models: int = 1, final: str | None = None) -> None:
        """At most this many models see the sealed rows, which have no say in these choices."""
        self.audit.charge(self.audit.peeking(self.first, models, final))
        for name in choices:
            self.audit.charge(self.audit.chosen_from_sealed(name))
        self.flag_blind_spots()

    def flag_blind_spots(self) -> None:
        if not (self.first.trace.is_complete and self.first.trace.fits):
            message = say(
                "The trace is empty or incomplete, so it may miss a look at the test rows."
            )
            self.audit.flag(message)

    def fitted_on_training_rows(self, name: str, *, all_of_them: bool = True) -> None:
        self.attempted(name)
        if name not in self.first.trace.models:
            self.audit.flag(faults.untraced(name))
        self.audit.charge(leaks.wrong_rows(self.first, name, all_of_them))

    def computed(self, name: str, expected: Callable[[Table], Any] | None = None) -> None:
        """The value follows the data. `expected(table)` is what it must be, on either draw."""
        audit, line = self.audit, self.audit.line_of(name)
        self.attempted(name)
        if expected and not _matches(self.first.get(name), expected(self.first.table())):
            audit.fail(Fault(say("`{name}` is not what the task asks for.", name=name), line))
        if audit.is_literal(name):
            audit.fail(faults.typed_in(name, line))
        if not audit.is_redrawn() or self.stops_on_fresh_data(name):
            return
        is_unmoved = is_same(self.first.get(name), self.fresh.get(name))
        if is_unmoved:
            audit.reject_draw(f"{name} is the same as on the published data")
        if expected:
            if not _matches(self.fresh.get(name), expected(self.fresh.table())):
                blame = faults.typed_in if is_unmoved else faults.wrong_on_fresh_data
                audit.fail(blame(name, line))
        elif is_unmoved:
            audit.fail(faults.typed_in(name, line))

    def stops_on_fresh_data(self, name: str) -> bool:
        """Whether an `assert` kept the fresh run from setting it. Any other stop fails."""
        if not self.audit.stopped_on_fresh_data(name):
            return False
        self.audit.charge(self.audit.fault_for_stopping(name, bool(self.first.trace.fits)))
        return True

    def score(
        self, name: str, key: Any = None, *, on: Data | None = None, metric: Metric = accuracy_score
    ) -> Score:
        """The evaluation behind `name` or `name[key]`. `metric` finds a hand-made score."""
        self.attempted(name)
        label = name if key is None else f"{name}[{key!r}]"
        line = self.audit.line_of(name)
        value = _figure(self.first, name, key)
        if value is None:
            self.audit.fail(faults.not_a_number(label, line))
        if self.audit.is_literal(name):
            self.audit.fail(faults.typed_in(label, line))
        behind = [
            evaluation
            for evaluation in evaluations_behind(self.first, value, metric)
            if on is None
            or not evaluation.pool.any()
            or self.datasets[evaluation.folds[0].held.table] is on
        ]
        if not behind:
            if self.audit.is_redrawn() and _figure(self.fresh, name, key) == value:
                self.audit.fail(faults.typed_in(label, line))
            self.audit.flag(faults.untraced(label))
        return Score(self.audit, label, value, behind)

    def never_reads(self, path: str) -> None:
        if path not in self.audit.grading.files:
            raise ValueError(f"The lab has no file {path}.")
        if path in self.first.trace.reads:
            message = say("This line opens `{path}`, which is sealed. Leave it unread.", path=path)
            self.audit.fail(Fault(message, self.first.trace.reads[path]))

    def show_leak(self, name: str, reported: float, honest: float) -> None:
        """Put the two figures side by side under the picture."""
        self.audit.compare(name, reported, honest)


def _figure(run: Observed, name: str, key: Any) -> float | None:
    value = run.get(name)
    return mean_of(value if key is None else (as_mapping(value) or {}).get(key))


def _matches(value: Any, expected: Any) -> bool:
    reported, exact = as_number(value), as_number(expected)
    if exact is not None:
        return reported is not None and agrees(reported, exact)
    return not is_handle(value) and is_same(value, expected)
