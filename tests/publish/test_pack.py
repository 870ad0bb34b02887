"""A pack, used in a network namespace that has only loopback, with an empty cache."""

import json
import os
import subprocess
import sys
import zipfile

import pytest

from grader.files import sha256
from tests.course.commands import foldlab
from tests.course.labs import write_lab

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs network namespaces")

# A new namespace's loopback is down, and the sandbox is reached through it.
LOOPBACK_UP = """
import fcntl, os, socket, struct, sys
SIOCSIFFLAGS, IFF_UP = 0x8914, 1
fcntl.ioctl(socket.socket(), SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))
os.execv(sys.argv[1], sys.argv[1:])
"""


def contents(site):
    files = (path for path in site.rglob("*") if path.is_file())
    return {path.relative_to(site): sha256(path.read_bytes()) for path in files}


def run(folder, *command, cut_off=True):
    namespace = (
        ["unshare", "--map-root-user", "--net", sys.executable, "-c", LOOPBACK_UP]
        if cut_off
        else []
    )
    own = {"PATH": os.environ["PATH"], "HOME": str(folder), "FOLDLAB_CACHE": str(folder / "cache")}
    env = own if cut_off else os.environ
    done = subprocess.run(
        [*namespace, *command], cwd=folder, env=env, capture_output=True, text=True, timeout=1800
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    folder = tmp_path_factory.mktemp("home")
    files = {"data/owls.csv": "n\n3\n", "figures/owl.svg": "<svg/>"}
    write_lab(folder / "labs" / "sums", files, "# Sums\n\n![An owl](figures/owl.svg)\n")
    (folder / "labs" / "course.md").write_text("# Owls\n")
    (folder / "labs" / "roster.csv").write_text("student\ns001\n")
    done = foldlab("pack", cwd=folder)
    assert "holds the solutions" in done.stdout, done.stderr
    return folder


@pytest.fixture(scope="module")
def away(tmp_path_factory, home):
    folder = tmp_path_factory.mktemp("far away")
    links = run(folder, sys.executable, "-c", "import socket; print(socket.if_nameindex())")
    assert "eth" not in links
    run(folder, sys._base_executable, "-I", home / "labs-pack.pyz", "here")
    return folder


def test_it_builds_the_same_site_and_grades(home, away):
    run(away, "here/env/bin/foldlab", "build", "here/course/labs")
    (away / "s001.py").write_text("total = 6")
    run(away, "here/env/bin/foldlab", "grade", "here/course/labs/sums", "s001.py", "-o", "out")
    [result] = json.loads((away / "out" / "results.json").read_bytes())["submissions"]
    assert result["score"] == 1

    assert foldlab("build", cwd=home).returncode == 0
    assert contents(home / "_site") == contents(away / "_site")


def test_an_installed_foldlab_packs_the_same_file(home, away):
    run(away, "here/env/bin/foldlab", "pack", "here/course/labs", cut_off=False)
    assert (away / "labs-pack.pyz").read_bytes() == (home / "labs-pack.pyz").read_bytes()


def test_it_holds_no_stray_files_and_replaces_none(home, away):
    with zipfile.ZipFile(home / "labs-pack.pyz") as pack:
        assert not [name for name in pack.namelist() if "roster" in name]
        assert b"pytest-" in pack.read("runtime/licences.txt")
    command = [sys.executable, home / "labs-pack.pyz", away / "here"]
    assert "already exists" in subprocess.run(command, capture_output=True, text=True).stderr
