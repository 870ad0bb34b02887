"""A deadline rush at `foldlab server` on loopback, and the dashboard with 10,000 attempts.

python -m bench.rush [LAB] [--jobs N] [--quick]
"""

import argparse
import asyncio
import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import Any

import httpx
from sqlalchemy import insert, select

from bench.class_sizes import SMALL_LAB
from grader.course.load import load_lab
from grader.course.model import Lab
from grader.marking.intake.person import Person
from grader.server import accounts
from grader.server.storage.database import Database
from grader.server.storage.models import Attempt, StoredResult

FOLDLAB = [sys.executable, "-m", "grader"]
ENVIRONMENT = {**os.environ, "FOLDLAB_SECRET": "benchmark"}
FLOODER = "flooder"
NAVIGATING = {
    "Sec-Fetch-Mode": "navigate",
    "Sec-Fetch-Dest": "document",
    "Sec-Fetch-Site": "same-origin",
}


@dataclass(frozen=True)
class Size:
    learners: int
    seconds: float  # within which they all hand in
    flood: int  # hand-ins from one learner in that time
    batch: int  # programs timed through `foldlab grade`, before the rush and again after it
    attempts: int


@dataclass(frozen=True)
class Sent:
    student: str
    status: int
    seconds: float  # from the planned moment, so that a stalled client hides no delay
    receipt: str | None


def notebook(lab: Lab, number: int) -> str:
    programs = [lab.solution] * 3 + [lab.starter] + [mistake.code for mistake in lab.mistakes]
    own = f"\nnotes = {[number, *random.Random(number).sample(range(1000), 20)]}\n"
    cell = {"cell_type": "code", "source": programs[number % len(programs)] + own}
    return json.dumps({"cells": [cell], "nbformat": 4})


def grade_rate(lab: Lab, size: Size, options: list[str], folder: Path) -> float:
    """Programs a second between the first report and the last, so that start-up is left out."""
    (folder / "in").mkdir(parents=True)
    for number in range(size.batch):
        (folder / "in" / f"s{number}.ipynb").write_text(notebook(lab, number), encoding="utf-8")
    command = ["grade", str(lab.folder), str(folder / "in"), "-o", str(folder / "out"), *options]
    subprocess.run([*FOLDLAB, *command], env=ENVIRONMENT, capture_output=True, check=True)
    return rate([path.stat().st_mtime for path in (folder / "out").glob(".*/reports/*")])


def rate(times: list[float]) -> float:
    """The first few are left out: they include the start of the sandboxes."""
    steady = sorted(times)[len(times) // 10 :]
    return (len(steady) - 1) / (steady[-1] - steady[0])


@contextmanager
def serving(lab: Lab, data: Path, log: Path, options: list[str]) -> Iterator[str]:
    command = [*FOLDLAB, "server", str(lab.folder), "--data", str(data), "--port", "0", *options]
    with (
        log.open("w") as errors,
        subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=errors, text=True, env=ENVIRONMENT
        ) as process,
    ):
        try:
            ready = next((line for line in process.stdout or () if "Serving at" in line), "")
            yield ready.split()[2] if ready else sys.exit(log.read_text())
        finally:
            process.terminate()


async def rush(url: str, lab: Lab, tokens: dict[str, str], size: Size) -> list[Sent]:
    chance = random.Random(0)
    plan = [(chance.uniform(0, size.seconds), name) for name in tokens if name != FLOODER]
    plan += [(size.seconds * number / size.flood, FLOODER) for number in range(size.flood)]
    files = [notebook(lab, number) for number in range(len(plan))]
    # A connection each, as learners have.
    limits = httpx.Limits(max_connections=500, max_keepalive_connections=0)
    async with httpx.AsyncClient(base_url=url, limits=limits, timeout=60, trust_env=False) as http:
        start = time.monotonic() + 1

        async def send(moment: float, student: str, file: str) -> Sent:
            await asyncio.sleep(start + moment - time.monotonic())
            response = await http.post(
                f"/api/labs/{lab.slug}/submissions",
                files={"file": ("lab.ipynb", file)},
                headers={"Authorization": f"Bearer {tokens[student]}"},
            )
            seconds = time.monotonic() - start - moment
            return Sent(student, response.status_code, seconds, response.json().get("id"))

        return await asyncio.gather(*(send(*p, file) for p, file in zip(plan, files, strict=True)))


def wait_until_drained(http: httpx.Client) -> None:
    fewest, since = sys.maxsize, time.monotonic()
    while waiting := http.get("/api/health").json()["queued"]:
        if waiting < fewest:
            fewest, since = waiting, time.monotonic()
        elif time.monotonic() - since > 120:
            sys.exit(f"the queue has stuck at {waiting}")
        time.sleep(1)


def times_of(event: str, log: Path) -> dict[str, float]:
    entries = (json.loads(line) for line in log.read_text().splitlines() if line.startswith("{"))
    return {
        entry["attempt"]: datetime.fromisoformat(entry["time"]).timestamp()
        for entry in entries
        if entry["event"] == event
    }


def report_rush(sent: list[Sent], database: Database, log: Path) -> None:
    honest = [each for each in sent if each.student != FLOODER]
    cuts = statistics.quantiles([each.seconds * 1000 for each in honest], n=100, method="inclusive")
    print(f"Acknowledged: {sum(each.status == 202 for each in honest)} of {len(honest)}")
    print(f"  ms: median {cuts[49]:.0f}, 95th percentile {cuts[94]:.0f}, 99th {cuts[98]:.0f}")
    with database.reading() as session:
        graded = select(Attempt.receipt).join(StoredResult).where(Attempt.status == "graded")
        lost = {each.receipt for each in sent if each.receipt} - set(session.scalars(graded))
    print(f"Acknowledged and not graded: {len(lost)}")
    flood = [each for each in sent if each.student == FLOODER]
    print(f"One learner's flood, by status: {dict(Counter(each.status for each in flood))}")
    received, done = times_of("received", log), times_of("graded", log)
    flood_done = [done[each.receipt] for each in flood if each.receipt]
    waits = [(received[each.receipt], done[each.receipt]) for each in honest if each.receipt]
    ahead = max(sum(start < moment < end for moment in flood_done) for start, end in waits)
    print(f"  most of them graded while any one other learner waited: {ahead}")
    print(f"Longest wait for a verdict: {max(end - start for start, end in waits):.0f} s")
    if lost or any(each.status != 202 for each in honest):
        sys.exit("hand-ins were refused or lost")


def drained(log: Path) -> list[float]:
    """When each result came, of those that came after the last hand-in."""
    last_arrival = max(times_of("received", log).values())
    return [moment for moment in times_of("graded", log).values() if moment > last_arrival]


def report_rates(backlog: list[float], batch_rates: list[float]) -> None:
    batch, drain = statistics.fmean(batch_rates), rate(backlog)
    both = " and ".join(f"{each:.1f}" for each in batch_rates)
    print(f"foldlab grade: {batch:.1f} programs a second ({both}, before and after)")
    print(f"Draining a queue of {len(backlog)}: {drain:.1f} a second, {drain / batch:.0%} of that")


def copy_attempts(database: Database, total: int) -> None:
    """Repeat the graded attempts until there are `total`."""
    with database.writing() as session:
        attempts = session.execute(select(Attempt.__table__)).mappings().all()
        outcomes = session.execute(select(StoredResult.__table__)).mappings()
        outcome_of = {row["attempt_id"]: row for row in outcomes}
        new_attempts: list[dict[str, Any]] = []
        new_outcomes: list[dict[str, Any]] = []
        for number in range(len(attempts) + 1, total + 1):
            row = attempts[number % len(attempts)]
            new_attempts.append({**row, "id": number, "receipt": f"copy{number}"})
            new_outcomes.append({**outcome_of[row["id"]], "attempt_id": number})
        session.execute(insert(Attempt), new_attempts)
        session.execute(insert(StoredResult), new_outcomes)


def report_dashboard(http: httpx.Client, lab: Lab, token: str, attempts: int) -> None:
    http.post("/staff/sign-in", data={"token": token}, headers=NAVIGATING)
    print(f"The dashboard with {attempts:,} attempts, slowest of three loads:")
    parts = ("", "/report", "/answers", "/students/1", "/exports/grades.csv")
    for path in ("/staff/", *(f"/staff/labs/{lab.slug}{part}" for part in parts)):
        loads = [http.get(path, headers=NAVIGATING).raise_for_status() for _ in range(3)]
        print(f"  {max(load.elapsed.total_seconds() for load in loads):5.2f} s  {path}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lab", type=Path, nargs="?", default=SMALL_LAB)
    parser.add_argument("--jobs")
    parser.add_argument("--quick", action="store_true", help="20 learners in 1 s")
    args = parser.parse_args()
    size = Size(20, 1, 10, 10, 200) if args.quick else Size(1000, 60, 1200, 100, 10_000)
    lab, options = load_lab(args.lab), ["--jobs", args.jobs] if args.jobs else []
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        log, rates = folder / "log", [grade_rate(lab, size, options, folder / "before")]
        with Database.open(folder / "data") as database:
            names = [*(f"s{number:04}" for number in range(size.learners)), FLOODER]
            with database.writing() as session:
                tokens = accounts.enrol(session, [Person(name) for name in names])
                staff_token = accounts.add_staff(session, "staff")
            with (
                serving(lab, database.folder, log, options) as url,
                httpx.Client(base_url=url, timeout=60, trust_env=False) as http,
            ):
                sent = asyncio.run(rush(url, lab, tokens, size))
                wait_until_drained(http)
                report_rush(sent, database, log)
                if len(drained(log)) < size.batch:  # it kept up, so give it a queue to drain
                    some = {name: tokens[name] for name in names[: 3 * size.batch]}
                    asyncio.run(rush(url, lab, some, replace(size, seconds=0, flood=0)))
                    wait_until_drained(http)
                rates.append(grade_rate(lab, size, options, folder / "after"))
                report_rates(drained(log), rates)
                copy_attempts(database, size.attempts)
                report_dashboard(http, lab, staff_token, size.attempts)


if __name__ == "__main__":
    main()
