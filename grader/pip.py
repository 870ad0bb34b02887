"""Downloads go through pip, so that the user's mirror, proxy and certificates apply."""

import subprocess
import sys


def pip_download(folder: str, *arguments: str) -> str:
    """Fetch wheels into `folder`, running no package code. Returns pip's error, if any."""
    options = ["--quiet", "--no-input", "--disable-pip-version-check", "--only-binary=:all:"]
    command = [sys.executable, "-I", "-m", "pip", "download", *options, *arguments]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    error = "\n".join(done.stderr.strip().splitlines()[-5:]) or "pip failed."
    return error if done.returncode else ""
