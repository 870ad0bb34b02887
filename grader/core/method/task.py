"""What a lab asks for when it says: choose a setting by cross-validation, refit, and test once."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from grader.core.method.faults import Fault
from grader.core.method.observed import Observed
from grader.core.method.reference import Reference
from grader.core.protocol.messages import say


@dataclass(frozen=True)
class Task:
    reference: Reference
    candidates: Sequence[Any]
    folds: int
    # The learner's variables:
    scores: str
    choice: str
    model: str
    result: str

    def test_scores(self, run: Observed, settings: Sequence[Any]) -> list[float]:
        """What the reference scores on the sealed rows, fitted on all the training rows."""
        rows = run.partitions[0]
        return self.reference.scores(run.table(), rows.training, rows.sealed, settings)

    def other_model(self, name: str, line: int | None) -> Fault:
        message = say(
            "`{name}` does not match the model that the task asks for: `{model}`, with "
            "`{parameter}` set and the other settings left alone.",
            name=name,
            model=self.reference.name,
            parameter=self.reference.parameter,
        )
        return Fault(message, line)
