"""Set up this checkout with nothing but Python, then run one of its tasks.

python dev.py serve [ARGS]     build and serve the course
python dev.py test [ARGS]      run the tests
python dev.py quick [ARGS]     run the tests that start no sandbox, browser or server
python dev.py lint             run the linters and the type checkers
python dev.py foldlab [ARGS]   run the command
python dev.py lock             pin the development packages again
python dev.py screenshot       make the README's picture again
"""

import hashlib
import os
import shutil
import subprocess
import sys
import venv
from collections.abc import Callable, Sequence
from pathlib import Path

from tools.programs import COMMANDS, find_program

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
BIN = VENV / ("Scripts" if os.name == "nt" else "bin")
LOCK = ROOT / "requirements-dev.txt"
UV = "uv==0.14.0"


def run(*command: str | Path, cwd: Path = ROOT) -> None:
    subprocess.run(command, cwd=cwd, check=True)


def set_up() -> None:
    os.environ["PATH"] = f"{BIN}{os.pathsep}{os.environ['PATH']}"
    os.environ["VIRTUAL_ENV"] = str(VENV)
    stamp = VENV / "installed.sha256"
    wanted = hashlib.sha256(LOCK.read_bytes() + (ROOT / "pyproject.toml").read_bytes()).hexdigest()
    if not stamp.exists() or stamp.read_text() != wanted:
        if not shutil.which("uv", path=BIN):
            venv.create(VENV, with_pip=True)
            run(BIN / "python", "-m", "pip", "install", "--quiet", UV)
        install: list[str | Path] = [BIN / "uv", "pip", "install", "--quiet", "--compile-bytecode"]
        run(*install, "--require-hashes", "-r", LOCK)
        run(*install, "--no-deps", "-e", ".")
        stamp.write_text(wanted)
    run(BIN / "python", "tools/bundle.py")


def install_system_packages() -> None:
    missing = [package for package in COMMANDS if not find_program(package)]
    if not missing:
        return
    if not shutil.which("apt-get"):
        sys.exit(f"The tests need {', '.join(missing)}. Install them, then run this again.")
    apt = ["env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq"]
    if os.geteuid() != 0:
        apt.insert(0, "sudo")
    run(*apt, "update")
    run(*apt, "install", "--yes", "--no-install-recommends", *missing)


def test(args: Sequence[str]) -> None:
    install_system_packages()
    os.environ["FOLDLAB_RUNTIME_SOURCE"] = "index"
    run(
        BIN / "pytest",
        *(args or ["-q", "-n", "auto", "--dist", "loadfile", "--no-loadscope-reorder"]),
    )


def lint() -> None:
    run(BIN / "ruff", "check")
    run(BIN / "ruff", "format", "--check")
    run(BIN / "mypy")
    run(BIN / "lint-imports")
    for task in (["check", "."], ["lint"], ["fmt", "--check"]):
        run(BIN / "deno", *task, cwd=ROOT / "site")


def lock() -> None:
    options = "--quiet --universal --python-version=3.11 --all-extras --group=dev --generate-hashes"
    plain = ["--no-header", "--no-annotate"]
    run(BIN / "uv", "pip", "compile", "pyproject.toml", *options.split(), *plain, "-o", LOCK)


def main(argv: Sequence[str]) -> int:
    task, *args = argv or [""]
    tasks: dict[str, Callable[[], None]] = {
        "serve": lambda: run(BIN / "foldlab", "serve", *args),
        "foldlab": lambda: run(BIN / "foldlab", *args, cwd=Path.cwd()),
        "test": lambda: test(args),
        "quick": lambda: run(BIN / "pytest", "--quick", "-q", *args),
        "lint": lint,
        "lock": lock,
        "screenshot": lambda: run(BIN / "python", "-m", "tools.screenshot"),
    }
    if task not in tasks:
        print(__doc__)
        return 2
    try:
        set_up()
        tasks[task]()
    except subprocess.CalledProcessError as failure:
        return failure.returncode
    except KeyboardInterrupt:
        return 130
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
