"""A package that only downloads data names the files that the program was given."""

from collections.abc import Callable
from types import ModuleType
from typing import Any

from grader.core.learner.jupyter.paths import plain_path
from grader.core.learner.jupyter.stand_ins import as_modules


def stand_ins(code: str, note: Callable[[str], None]) -> dict[str, ModuleType]:
    def note_missing(package: str) -> None:
        note(f"{package} is missing, so the given files were read instead")

    def download(url: str, *_: Any, **__: Any) -> str:
        note_missing("wget")
        return plain_path(url).rpartition("/")[2]

    def dataset_download(handle: str, path: str = ".", **_: Any) -> str:
        note_missing("kagglehub")
        return path

    packages: dict[str, dict[str, Any]] = {
        "wget": {"download": download},
        "kagglehub": {"dataset_download": dataset_download},
    }
    return as_modules({name: parts for name, parts in packages.items() if name in code})
