"""The `wheels` setting: pure-Python packages from PyPI, pinned by hash in the lab's wheels.lock."""

import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from importlib.metadata import PathDistribution
from pathlib import Path
from typing import Literal
from zipfile import Path as ZipPath
from zipfile import ZipFile

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name, parse_wheel_filename
from pydantic import BaseModel, ValidationError

from grader.core.protocol.environment import PinnedWheel
from grader.course.files.settings import Document, LabSettings
from grader.files import ASSETS, sha256, write_whole

LOCK_NAME = "wheels.lock"


class WheelLock(BaseModel):
    format: Literal[1] = 1
    requested: list[str] = []
    wheels: list[PinnedWheel] = []
    packages: list[str] = []  # what the wheels need that Pyodide has


class _Unavailable(Exception):
    pass


def read_wheels(document: Document[LabSettings], *, pin: bool) -> WheelLock:
    """With `pin`, a lock that is missing or out of date is written anew, using the network."""
    requested = sorted(document.settings.wheels)
    path = document.body.path.with_name(LOCK_NAME)
    line = document.lines.get("wheels")
    try:
        lock = (
            WheelLock.model_validate_json(path.read_text("utf-8-sig"))
            if path.exists()
            else WheelLock()
        )
    except (ValidationError, UnicodeDecodeError):
        document.body.report(line, f"{LOCK_NAME} is damaged.", "Delete it, and build again.")
        return WheelLock()
    if lock.requested == requested:
        return lock
    if not pin:
        document.body.report(line, "The wheels are not pinned yet.", "Run `foldlab build`.")
        return WheelLock()
    try:
        lock = _resolve(requested)
    except _Unavailable as error:
        document.body.report(line, *error.args)
        return WheelLock()
    write_whole(path, lock.model_dump_json(indent=2).encode() + b"\n")
    return lock


def _resolve(requested: list[str]) -> WheelLock:
    pyodide = json.loads((ASSETS / "pyodide-lock.json").read_bytes())
    built_in = {canonicalize_name(name) for name in pyodide["packages"]}
    python = pyodide["info"]["python"]
    wheels: dict[str, PinnedWheel] = {}
    packages = set()
    wanted = [_requirement(text) for text in requested]
    for requirement in wanted:  # grows as dependencies are found
        name = canonicalize_name(requirement.name)
        if name in built_in:
            packages.add(str(name))
        elif name not in wheels:
            wheels[name], needs = _download(requirement, python)
            wanted += _applicable(needs, requirement, python)
        elif not requirement.specifier.contains(wheels[name].version, prereleases=True):
            problem = f"{requirement} is needed, but version {wheels[name].version} was chosen."
            raise _Unavailable(problem, f"List a version of {name} that suits every wheel.")
    return WheelLock(requested=requested, wheels=sorted(wheels.values()), packages=sorted(packages))


def _requirement(text: str) -> Requirement:
    try:
        requirement = Requirement(text)
        if not requirement.url:
            return requirement
    except InvalidRequirement:
        pass
    raise _Unavailable(f"{text} is not a package on PyPI.", "Write `name` or `name==version`.")


def _applicable(needs: list[str], parent: Requirement, python: str) -> Iterator[Requirement]:
    platform = {
        "os_name": "posix",
        "sys_platform": "emscripten",
        "platform_system": "Emscripten",
        "platform_machine": "wasm32",
        "python_full_version": python,
        "python_version": python.rpartition(".")[0],
    }
    for need in map(_requirement, needs):
        marker = need.marker
        if not marker or any(
            marker.evaluate({**platform, "extra": e}) for e in {"", *parent.extras}
        ):
            yield need


def _download(requirement: Requirement, python: str) -> tuple[PinnedWheel, list[str]]:
    """Through pip, so that the user's mirror and proxy settings hold. No package code is run."""
    wanted = f"{requirement.name}{requirement.specifier}"
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-I", "-m", "pip", "download", "--no-deps", "--no-input"]
        command += ["--only-binary=:all:", "--platform=any", "--implementation=py", "--retries=1"]
        command += [f"--python-version={python}", "--disable-pip-version-check", wanted]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
        if done.returncode:
            raise _Unavailable(
                f"No pure-Python wheel of {wanted} could be downloaded.",
                "Check the name and the network. Compiled packages work only if Pyodide has them.",
                "\n".join(done.stderr.splitlines()[-3:]),
            )
        (file,) = Path(folder).glob("*.whl")
        name, version, _, _ = parse_wheel_filename(file.name)
        with ZipFile(file) as archive:
            (info,) = (path for path in ZipPath(archive).iterdir() if path.suffix == ".dist-info")
            needs = PathDistribution(info).requires or []
        return PinnedWheel(name, str(version), sha256(file.read_bytes())), needs
