"""Runs Deno in `site/`, with its settings and packages."""

import subprocess
from pathlib import Path

from deno import find_deno_bin

SITE = Path(__file__).resolve().parent.parent.parent / "site"


def deno(*args, stdin=None):
    """Returns what it printed."""
    command = [find_deno_bin(), *args]
    done = subprocess.run(command, cwd=SITE, input=stdin, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout
