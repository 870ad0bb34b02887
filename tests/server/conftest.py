import itertools
import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import psycopg
import pytest

from tests.marking.samples import LAB
from tests.server.running import PATIENCE, Server


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(LAB, tmp_path_factory.mktemp("server") / "data", "--jobs", 1) as started:
        yield started


@pytest.fixture
def staff(server):
    """Afterwards the lab is open again, and its grades withheld."""
    member = server.staff()
    yield member
    tidier = server.staff()
    tidier.set_rules()
    tidier.do("/release", released="no")


@pytest.fixture(scope="session")
def new_postgres():
    """Makes empty databases in a throw-away PostgreSQL server, and returns their URLs."""
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    programs = (debian[-1] if debian else Path(shutil.which("initdb"))).parent
    user = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root
    port, numbers = free_port(), itertools.count()
    url = f"postgresql://tester@127.0.0.1:{port}"

    def run(program, *words):
        command = [programs / program, "-D", "cluster", *words]
        subprocess.run(command, cwd=folder, user=user, check=True, timeout=PATIENCE)

    def make():
        name = f"course{next(numbers)}"
        with psycopg.connect(f"{url}/postgres", autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return f"{url}/{name}"

    # Not under pytest's folder, which only its owner may enter.
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)
        run("initdb", "--auth=trust", "--username=tester", "--encoding=UTF8", "--no-sync")
        options = f"-p {port} -c listen_addresses=127.0.0.1 -c unix_socket_directories=''"
        run("pg_ctl", "start", "--wait", "--log=log", f"--options={options}")
        try:
            yield make
        finally:
            run("pg_ctl", "stop", "--mode=immediate")


@pytest.fixture(params=["sqlite", "postgresql"])
def database_url(request):
    return request.getfixturevalue("new_postgres")() if request.param == "postgresql" else None
