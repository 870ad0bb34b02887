"""Finds the files of a lab, leaving out what editors and operating systems drop beside them."""

import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path

from grader.course.files.problems import Problem
from grader.course.files.settings import LANGUAGE

MAX_DATA_BYTES = 100_000_000

_LAB_FILES = ("lab.md", "lab.ipynb", "solution.py", "checks.py")
_LITTER = re.compile(r"\..*|__pycache__|thumbs\.db|desktop\.ini|.*~|#.*#|~\$.*", re.IGNORECASE)


def is_lab(folder: Path) -> bool:
    return any((folder / name).exists() for name in _LAB_FILES)


def is_litter(name: str) -> bool:
    return _LITTER.fullmatch(name) is not None


def portable(name: str) -> str:
    """Normalise a file name, since macOS encodes accents differently from other systems."""
    return unicodedata.normalize("NFC", name)


def entries(folder: Path) -> list[Path]:
    found = folder.iterdir() if folder.is_dir() else ()
    return sorted((path for path in found if not is_litter(path.name)), key=_natural_order)


def files_under(lab: Path, name: str, problems: list[Problem]) -> dict[str, Path]:
    """The files in one of a lab's folders, by their path from the lab."""
    files = {}
    size = 0
    for path in walk(lab / name):
        if not path.is_file():
            problems.append(Problem(path, None, "The link leads to no file.", "Remove it."))
        elif name == "data" and _is_secret(path, lab):
            problem = "data/ is published, and this is a link to a file that must not be."
            problems.append(Problem(path, None, problem, "Remove the link."))
        elif (size := size + path.stat().st_size) > MAX_DATA_BYTES:
            problem = f"{name}/ holds more than {MAX_DATA_BYTES // 1_000_000} MB."
            problems.append(Problem(path, None, problem, "Use a sample, or compress the files."))
            return {}
        else:
            files[portable(path.relative_to(lab).as_posix())] = path
    return files


def translations(folder: Path, stem: str, problems: list[Problem]) -> Iterator[tuple[str, Path]]:
    """Each `<stem>.<language>.md`, with its language."""
    for path in entries(folder):
        if found := re.fullmatch(rf"{stem}\.(.+)\.md", path.name):
            if re.fullmatch(LANGUAGE, found[1]):
                yield found[1], path
            else:
                fix = f"Name a translation like {stem}.de.md or {stem}.pt-BR.md."
                problems.append(Problem(path, None, f"{found[1]} is not a language code.", fix))


def _natural_order(path: Path) -> list[tuple[int, str]]:
    """lab-2 comes before lab-10."""
    parts = re.findall(r"(\d*)(\D*)", portable(path.name))
    return [(int(digits or -1), letters) for digits, letters in parts]


def walk(folder: Path, above: tuple[Path, ...] = ()) -> Iterator[Path]:
    for path in entries(folder):
        if not path.is_dir():
            yield path
        elif path.resolve() not in above:  # a link to a parent would loop for ever
            yield from walk(path, (*above, folder.resolve()))


def _is_secret(path: Path, lab: Path) -> bool:
    target, lab = path.resolve(), lab.resolve()
    return target.is_relative_to(lab) and not target.is_relative_to(lab / "data")
