"""Which of a student's files is their answer to the lab."""

from dataclasses import dataclass, replace

from grader.files import sha256
from grader.marking.intake.submissions import Submission, is_program_name
from grader.marking.intake.tree import File
from grader.marking.intake.work import Unreadable, Work, read_work
from grader.marking.policy.scheme import Scheme

MAX_FILES_TRIED = 20


@dataclass(frozen=True)
class PickedFile:
    """The file that is graded, and what was read from it."""

    path: str
    sha256: str | None
    work: Work | None
    problem: str = ""  # why there is no work
    notes: tuple[str, ...] = ()  # worth knowing
    doubts: tuple[str, ...] = ()  # for staff to look at


def read_file(name: str, content: bytes) -> PickedFile:
    """For a hand-in of one file."""
    try:
        return PickedFile(name, sha256(content), read_work(name, content))
    except Unreadable as error:
        return PickedFile(name, sha256(content), None, str(error))


def pick_file(submission: Submission, scheme: Scheme) -> PickedFile:
    """The file that is for this lab, has been worked on, and was uploaded last, in that order."""
    files = list(submission.files)
    if submission.person.platform == "blackboard":
        files = [file for file in files if not _is_receipt(file)]
    if not files:
        return PickedFile(submission.path, None, None, "no file was handed in")
    programs = [file for file in files if is_program_name(file.name)]
    others = [file for file in files if not is_program_name(file.name)]
    tried = [_read(file) for file in programs[:MAX_FILES_TRIED]]
    if not any(picked.work and _fit(picked.work, scheme)[0] for picked in tried):
        tried += [_read(file) for file in others[:MAX_FILES_TRIED]]
    fits = [(_fit(picked.work, scheme), picked) for picked in tried if picked.work]
    # Canvas numbers its uploads, so there a later script beats an earlier notebook.
    criteria = 2 if submission.person.platform == "canvas" else 3
    best_fit, best = max(fits, key=lambda pair: pair[0][:criteria], default=(None, tried[0]))

    notes, doubts = [], []
    if unused := [file.path for file in files if file.path != best.path]:
        notes.append(f"Other files, not graded: {_some(unused)}.")
    rivals = [
        picked.path
        for fit, picked in fits
        if best_fit and best.work and picked.work and picked.work.code != best.work.code
        if fit[:2] == best_fit[:2]
    ]
    if rivals:
        doubts.append(
            f"Several files could be the answer. Graded {best.path}, not {_some(rivals)}."
        )
    if best.work:
        doubts += [
            f"{picked.path} could not be read: {picked.problem}. Graded {best.path}."
            for picked in tried
            if picked.problem and (is_program_name(picked.path) or picked.path.endswith(".zip"))
        ]
    if len(programs) > MAX_FILES_TRIED:
        doubts.append(f"Only the latest {MAX_FILES_TRIED} of {len(programs)} programs were tried.")
    return replace(best, notes=tuple(notes), doubts=tuple(doubts))


def _read(file: File) -> PickedFile:
    try:
        return read_file(file.path, file.read())
    except Unreadable as error:
        return PickedFile(file.path, None, None, str(error))


def _fit(work: Work, scheme: Scheme) -> tuple[bool, bool, bool]:
    """Whether it is for this lab, differs from the starter, and is a notebook."""
    given, own = _lines(scheme.starter), _lines(work.code)
    for_this_lab = work.lab == scheme.lab if work.lab else 3 * len(given & own) >= len(given)
    if not given and scheme.written and not work.lab:
        for_this_lab = any(question.id in work.answers for question in scheme.written)
    return (for_this_lab, bool(own - given), work.is_notebook)


def _lines(code: str) -> set[str]:
    stripped = (line.strip() for line in code.splitlines())
    return {line for line in stripped if line and not line.startswith("#")}


def _is_receipt(file: File) -> bool:
    """Blackboard adds a text file to each attempt, with nothing after the time in its name."""
    return len(file.name.rpartition("_attempt_")[2]) == len("2031-03-04-21-05-09.txt")


def _some(paths: list[str]) -> str:
    more = f" and {len(paths) - 10} more" if len(paths) > 10 else ""
    return ", ".join(paths[:10]) + more
