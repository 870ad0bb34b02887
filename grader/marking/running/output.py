"""The output folder. A file in it is whole or absent, whenever the process is killed."""

import json
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Self, cast

import filelock

from grader.core.protocol import Report
from grader.errors import UserError

RESULTS = "results.json"
GRADES = "grades.csv"
MARKS = "marks.csv"
CLASS_REPORT = "report.html"
FEEDBACK = "feedback"
UPLOAD = "upload.csv"

_STATE = ".foldlab-1"  # the number is the format of what it holds


class OutputFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._state = path / _STATE
        self.scratch = self._state / "scratch"
        self._lock = filelock.FileLock(self._state / "lock", timeout=0)

    def __enter__(self) -> Self:
        if not self._state.exists():
            for name in (RESULTS, GRADES, CLASS_REPORT, FEEDBACK, UPLOAD):
                if (self.path / name).exists():
                    raise UserError(
                        f"{self.path / name} would be replaced, and this folder has no record that "
                        "foldlab wrote it. Move it, or choose another output folder."
                    )
        self._state.mkdir(parents=True, exist_ok=True)
        try:
            self._lock.acquire()
        except filelock.Timeout:
            raise UserError(f"another `foldlab grade` is writing to {self.path}") from None
        shutil.rmtree(self.scratch, ignore_errors=True)
        self.scratch.mkdir(exist_ok=True)
        return self

    def __exit__(self, *_: object) -> None:
        shutil.rmtree(self.scratch, ignore_errors=True)
        self._lock.release()

    @contextmanager
    def writing(self, name: str) -> Iterator[IO[str]]:
        """Stream into a file that appears only once it is complete."""
        partial = self.scratch / uuid.uuid4().hex
        with partial.open("w", encoding="utf-8", errors="replace", newline="") as stream:
            yield stream
        target = self.path / name
        target.parent.mkdir(exist_ok=True)
        partial.replace(target)

    def write(self, name: str, text: str) -> None:
        with self.writing(name) as stream:
            stream.write(text)

    def keep_report(self, key: str, report: Report) -> None:
        """A grader error is kept for this run only, so that the next one tries again."""
        folder = "reports" if report["status"] == "graded" else self.scratch.name
        self.write(f"{_STATE}/{folder}/{key}.json", json.dumps(report))

    def report(self, key: str) -> Report | None:
        for folder in (self._state / "reports", self.scratch):
            try:
                return cast(Report, json.loads((folder / f"{key}.json").read_bytes()))
            except (FileNotFoundError, ValueError):  # a power cut can leave an empty file
                continue
        return None

    @property
    def lab(self) -> str | None:
        """The lab that was last graded into this folder."""
        return self._recall("lab")

    def remember_lab(self, lab: str) -> None:
        self.write(f"{_STATE}/lab", lab)

    def replace_pages(self, pages: list[str]) -> None:
        """Remove the feedback pages that an earlier run wrote and this one did not."""
        for page in set((self._recall("pages") or "").splitlines()) - set(pages):
            (self.path / FEEDBACK / Path(page).name).unlink(missing_ok=True)
        self.write(f"{_STATE}/pages", "\n".join(pages))

    def _recall(self, name: str) -> str | None:
        path = self._state / name
        return path.read_text(encoding="utf-8") if path.exists() else None
