"""A real scheduler and real workers, on loopback, each in a folder of its own."""

import json
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from distributed import Client

from tests.marking.samples import LAB, MEAN, RIGHT, UNSORTED, write_files
from tests.server.conftest import free_port
from tests.server.running import FOLDLAB, PATIENCE, Server, foldlab, until

DASK = Path(sys.executable).with_name("dask")
SLOW = "total = sum(range(3_000_000))\n"
PRIVATE = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


class Cluster:
    def __init__(self, folder):
        self.folder, self.port, self.processes = folder, free_port(), []
        self.address = f"tcp://127.0.0.1:{self.port}"

    def start(self, *words):
        folder = self.folder / f"machine-{len(self.processes)}"
        folder.mkdir()
        with (folder / "log").open("w") as log:
            process = psutil.Popen([DASK, *words, *PRIVATE], cwd=folder, stdout=log, stderr=log)
        self.processes.append(process)
        return process

    def start_scheduler(self):
        return self.start("scheduler", "--port", str(self.port))

    def start_worker(self):
        return self.start("worker", self.address, "--nthreads", "1", "--no-nanny")


@pytest.fixture
def cluster(tmp_path):
    started = Cluster(tmp_path)
    yield started
    for process in started.processes:
        if process.poll() is None:
            process.kill()
        process.wait()


def test_a_batch_survives_a_killed_worker_with_the_same_results(cluster, tmp_path):
    programs = [RIGHT, UNSORTED, MEAN, "def broken(:\n"] * 3
    files = {f"s{n:02}.py": f"{SLOW}{code}# {n}\n" for n, code in enumerate(programs)}
    folder = write_files(tmp_path / "in", {**files, "empty.py": ""})
    cluster.start_scheduler()
    doomed, _ = cluster.start_worker(), cluster.start_worker()
    with Client(cluster.address, timeout=PATIENCE) as client:
        client.wait_for_workers(2, PATIENCE)
        command = ["grade", LAB, folder, "-o", tmp_path / "dask", "--scheduler", cluster.address]
        with subprocess.Popen([*FOLDLAB, *command], stderr=subprocess.PIPE, text=True) as grading:
            until(lambda: doomed.children() and all(client.processing().values()))
            doomed.kill()
            assert grading.poll() is None
            assert grading.wait(PATIENCE) == 0, grading.stderr.read()
    foldlab("grade", LAB, folder, "-o", tmp_path / "local", check=True)
    remote, local = ((tmp_path / run / "results.json").read_bytes() for run in ("dask", "local"))
    assert json.loads(remote) == json.loads(local)
    assert {result["score"] for result in json.loads(remote)["submissions"]} == {6, 2, 0, None}


def test_the_server_takes_hand_ins_while_its_cluster_comes_and_goes(cluster, tmp_path):
    scheduler = cluster.start_scheduler()
    with Server(LAB, tmp_path / "data", "--scheduler", cluster.address) as server:
        learner = server.learner()
        receipts = [learner.hand_in(f"{SLOW}{RIGHT}# {number}") for number in range(8)]
        until(lambda: server.health()["status"] == "grading_held_up")
        doomed, last = cluster.start_worker(), cluster.start_worker()
        until(doomed.children)
        doomed.kill()
        assert [learner.verdict(receipt)["score"] for receipt in receipts] == [5] * 8

        receipts = [learner.hand_in(f"{SLOW}{UNSORTED}# {number}") for number in range(4)]
        scheduler.kill()
        last.kill()
        until(lambda: server.health()["status"] == "grading_held_up")
        cluster.start_scheduler()
        cluster.start_worker()
        assert [learner.verdict(receipt)["score"] for receipt in receipts] == [2] * 4
        assert psutil.Process(server.process.pid).children() == []
    assert len(server.events("graded")) == 12


def test_a_wrong_address_is_explained(tmp_path):
    write_files(tmp_path, {"s1.py": RIGHT})
    words = ["grade", LAB, tmp_path / "s1.py", "-o", tmp_path / "out"]
    refusal = foldlab(*words, "--scheduler", "nonsense://127.0.0.1:1").stderr
    assert refusal.startswith("foldlab: cannot reach the Dask scheduler at nonsense://")
