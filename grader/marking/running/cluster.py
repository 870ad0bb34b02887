"""Grading on a Dask cluster. A job carries all that it needs, so no file system is shared."""

import atexit
import time
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import cache, partial
from typing import TYPE_CHECKING, Any

from grader.core.protocol import Report
from grader.errors import UserError
from grader.marking.running.jobs import Job, LocalWorkers, Sandboxes
from grader.runtime.image import prepare

if TYPE_CHECKING:
    from distributed import Client

_TIMEOUT_SECONDS = 20
_RECOUNT_SECONDS = 5


class ClusterLost(UserError):
    """The job did not run to its end, through no fault of the program. Submit it again."""


class DaskWorkers(AbstractContextManager["DaskWorkers"]):
    """Dask schedules the jobs, and repeats those of a worker that dies.

    It connects when first used, and again after it has lost the scheduler.
    """

    def __init__(self, address: str) -> None:
        try:
            import distributed  # noqa: F401
        except ImportError:
            raise UserError("--scheduler needs Dask: pip install 'foldlab[dask]'") from None
        self.sandboxes = Sandboxes()
        """On this machine, for choosing the draw."""
        self._address = address
        self._client: Client | None = None
        self._pending: dict[Future[Report], object] = {}  # Dask drops a job that nobody holds
        self._threads, self._recount_at = 0, 0.0

    @property
    def capacity(self) -> int:
        if time.monotonic() >= self._recount_at or not self._threads:
            client = self._connected()
            try:
                self._threads = sum(client.nthreads().values())
            except (OSError, AttributeError) as error:  # a lost client has no `scheduler`
                raise self._lost(error) from None
            self._recount_at = time.monotonic() + _RECOUNT_SECONDS
        return self._threads

    def submit(self, job: Job) -> Future[Report]:
        client, runtime = self._connected(), prepare(job.environment).digest
        try:
            task = client.submit(_grade, job, runtime, pure=False)
        except Exception as error:  # Dask has no one class for a connection that has just gone
            raise self._lost(error) from None
        report: Future[Report] = Future()
        self._pending[report] = task
        task.add_done_callback(partial(self._finish, job, report))
        return report

    def wait_for_a_worker(self) -> None:
        try:
            self._connected().wait_for_workers(1, timeout=_TIMEOUT_SECONDS)
        except TimeoutError:
            raise ClusterLost(f"the Dask scheduler at {self._address} has no workers") from None

    def __exit__(self, *_: object) -> None:
        self.sandboxes.close()
        self._disconnect()

    def _finish(self, job: Job, report: Future[Report], task: Any) -> None:
        if self._pending.pop(report, None) is None:
            return
        try:
            report.set_result(task.result())
        except Exception as error:
            if task.status == "error":
                report.set_result(job.failure(f"The Dask worker failed: {error}"))
            else:
                report.set_exception(self._lost(error))

    def _connected(self) -> "Client":
        from distributed import Client

        if self._client is None or self._client.status != "running":
            self._disconnect()
            try:
                self._client = Client(self._address, timeout=_TIMEOUT_SECONDS, set_as_default=False)
            except (OSError, ValueError) as error:
                raise self._lost(error) from None
        return self._client

    def _disconnect(self) -> None:
        client, self._client = self._client, None
        for report in list(self._pending):
            if self._pending.pop(report, None) is not None:
                report.set_exception(self._lost("the connection was closed"))
        if client:
            with suppress(OSError):
                client.close()

    def _lost(self, cause: object) -> ClusterLost:
        return ClusterLost(f"cannot reach the Dask scheduler at {self._address}: {cause}")


@contextmanager
def open_workers(
    jobs: int | None, scheduler: str | None, *, wait: bool = False
) -> Iterator[LocalWorkers | DaskWorkers]:
    """With `wait`, a cluster that cannot be reached or has no worker is an error now."""
    if jobs and scheduler:
        raise UserError("with --scheduler, the workers' threads set how many run: drop --jobs")
    with DaskWorkers(scheduler) if scheduler else LocalWorkers(jobs) as workers:
        if wait and isinstance(workers, DaskWorkers):
            workers.wait_for_a_worker()
        yield workers


def _grade(job: Job, runtime: str) -> Report:
    """Runs on a worker. A result records the runtime's hash, so the worker must have that one."""
    if prepare(job.environment).digest != runtime:
        return job.failure("A Dask worker has another version of foldlab. Install the same one.")
    return _worker_sandboxes().check(job)


@cache
def _worker_sandboxes() -> Sandboxes:
    """They stay warm until the worker's process exits."""
    sandboxes = Sandboxes()
    atexit.register(sandboxes.close)
    return sandboxes
