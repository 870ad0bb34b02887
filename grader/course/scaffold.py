"""A new course or lab, copied from `example/`."""

import secrets
import shutil
from pathlib import Path

from grader.course.files.folders import entries, is_lab
from grader.errors import UserError

_EXAMPLES = Path(__file__).parent / "example"
_COURSE = """\
---
# Learners' saved work is kept under this id, so leave it as it is.
id: course-{token}
# The labs in teaching order. Any that are not listed follow by name.
labs: []
---

# My course

This text opens the course's front page.
"""


def is_in_course(folder: Path) -> bool:
    parent = folder.absolute().parent
    return (parent / "course.md").exists() or parent.name == "labs"


def new_lab(folder: Path, *, plain: bool = False) -> Path:
    """A lab that grades the method of any model, or with `plain` one in ordinary Python."""
    require_empty(folder)
    example = _EXAMPLES / ("plain" if plain else "free_choice")
    # Not copytree: an installed package may be read-only, and copytree keeps permissions.
    for file in example.rglob("*"):
        if file.suffix in (".md", ".py", ".csv"):
            target = folder / file.relative_to(example)
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, target)
    return folder


def new_course(folder: Path, *, plain: bool = False) -> Path:
    """Returns the folder of its first lab."""
    require_empty(folder)
    lab = new_lab(folder / "first-lab", plain=plain)
    text = _COURSE.format(token=secrets.token_hex(4))
    (folder / "course.md").write_text(text, encoding="utf-8")
    return lab


def require_empty(folder: Path) -> None:
    if folder.is_file() or entries(folder):
        is_course = (folder / "course.md").exists() or any(map(is_lab, entries(folder)))
        advice = (
            f"To add a lab, name it: {folder / 'my-lab'}" if is_course else "Choose a new name."
        )
        raise UserError(f"{folder} already exists and is not empty. {advice}")
