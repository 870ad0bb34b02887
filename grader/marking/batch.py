"""Run the checks on a whole class, holding only a few programs in memory at a time."""

import pickle
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass, replace

from grader.core.checker.plan import error_report
from grader.core.protocol import Report
from grader.marking.intake.person import Person
from grader.marking.intake.submissions import Submission
from grader.marking.policy.pick_file import Choice, choose
from grader.marking.policy.scheme import Scheme
from grader.marking.running.jobs import Workers
from grader.marking.running.output import OutputFolder


@dataclass(frozen=True)
class Batch:
    """A class whose reports are all in the output folder."""

    scheme: Scheme
    submissions: Sequence[Submission]
    people: list[Person]  # those of the submissions, with the names that they typed
    output: OutputFolder
    ran: int  # programs that had no report yet

    def __iter__(self) -> Iterator[tuple[Submission, Choice, Report | None]]:
        with (self.output.scratch / "choices").open("rb") as spool:
            for submission in self.submissions:
                choice: Choice = pickle.load(spool)  # written below, in this run
                report = None
                if choice.work and self.scheme.problem:
                    report = error_report(self.scheme.plan, self.scheme.problem)
                elif choice.work:
                    report = self.output.report(self.scheme.key(choice.work.code))
                yield submission, choice, report


def run_batch(
    scheme: Scheme,
    submissions: Sequence[Submission],
    workers: Workers,
    output: OutputFolder,
    advance: Callable[[int], None] = lambda _: None,
) -> Batch:
    """Each report is saved as it arrives. `advance` is told how many more students are done."""
    running: dict[Future[Report], str] = {}
    waiting: dict[str, int] = {}  # key -> students who handed in that very program

    def collect(timeout: float | None) -> None:
        for future in wait(running, timeout, FIRST_COMPLETED).done:
            key = running.pop(future)
            output.keep_report(key, future.result())
            advance(waiting.pop(key))

    people, ran = [], 0
    with (output.scratch / "choices").open("wb") as spool:
        for submission in submissions:
            choice = choose(submission, scheme)
            pickle.dump(choice, spool)
            work = choice.work
            people.append(replace(submission.person, typed_name=work.typed_name if work else ""))
            if work is None or scheme.problem:
                advance(1)
            elif (key := scheme.key(work.code)) in waiting:
                waiting[key] += 1
            elif output.report(key):
                advance(1)
            else:
                running[workers.submit(scheme.job(work.code))] = key
                waiting[key] = 1
                ran += 1
            collect(None if len(running) >= 2 * max(workers.capacity, 1) else 0)
    while running:
        collect(None)
    return Batch(scheme, submissions, people, output, ran)
