"""Run many jobs, a few at a time, and carry on where an earlier run stopped."""

from collections.abc import Callable, Iterable
from concurrent.futures import FIRST_COMPLETED, Future, wait

from grader.core.protocol import Report
from grader.marking.running.jobs import Job, Workers
from grader.marking.running.output import OutputFolder


def run_batch(
    jobs: Iterable[tuple[str, Job]],
    workers: Workers,
    output: OutputFolder,
    advance: Callable[[int], None],
) -> int:
    """Save each job's report under its key, unless one is there. Returns how many jobs ran.

    Jobs with the same key run once. `advance` is told how many more jobs are done.
    """
    running: dict[Future[Report], str] = {}
    waiting: dict[str, int] = {}  # key -> how many jobs wait for that report

    def collect(timeout: float | None) -> None:
        for future in wait(running, timeout, FIRST_COMPLETED).done:
            key = running.pop(future)
            output.keep_report(key, future.result())
            advance(waiting.pop(key))

    ran = 0
    for key, job in jobs:
        if key in waiting:
            waiting[key] += 1
        elif output.report(key):
            advance(1)
        else:
            running[workers.submit(job)] = key
            waiting[key] = 1
            ran += 1
        collect(None if len(running) >= 2 * max(workers.capacity, 1) else 0)
    while running:
        collect(None)
    return ran
