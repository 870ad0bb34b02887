"""The commands, run as an instructor runs them."""

import re
import signal
import subprocess
import sys
from contextlib import contextmanager

FOLDLAB = [sys.executable, "-m", "grader"]


def foldlab(*words, **options):
    command = [*FOLDLAB, *map(str, words)]
    return subprocess.run(command, capture_output=True, encoding="utf-8", timeout=900, **options)


@contextmanager
def serving(command, **options):
    """Yields the address that `foldlab serve` prints, and the process."""
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, encoding="utf-8", **options
    ) as process:
        try:
            printed = ""
            while not (address := re.search(r"http://127\.0\.0\.1:\d+/", printed)):
                line = process.stdout.readline()
                assert line, printed
                printed += line
            yield address[0], process
        finally:
            process.send_signal(signal.SIGTERM)
            process.wait(60)
