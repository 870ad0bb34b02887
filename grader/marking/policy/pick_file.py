"""Which of a student's files is their answer to the lab."""

from dataclasses import dataclass

from grader.files import sha256
from grader.marking.intake.submissions import Submission, is_program_name
from grader.marking.intake.tree import File
from grader.marking.intake.work import Unreadable, Work, read_work
from grader.marking.policy.scheme import Scheme

MAX_FILES_TRIED = 20


@dataclass(frozen=True)
class Choice:
    path: str
    sha256: str | None
    work: Work | None
    problem: str = ""  # why there is no work
    notes: tuple[str, ...] = ()
    doubts: tuple[str, ...] = ()


def read_choice(name: str, content: bytes) -> Choice:
    """For a hand-in of one file."""
    try:
        return Choice(name, sha256(content), read_work(name, content))
    except Unreadable as error:
        return Choice(name, sha256(content), None, str(error))


def choose(submission: Submission, scheme: Scheme) -> Choice:
    """The file that is for this lab, has been worked on, and was uploaded last, in that order."""
    files = list(submission.files)
    if submission.person.platform == "blackboard":
        files = [file for file in files if not _is_receipt(file)]
    if not files:
        return Choice(submission.path, None, None, "no file was handed in")
    programs = [file for file in files if is_program_name(file.name)]
    others = [file for file in files if not is_program_name(file.name)]
    tried = [_read(file) for file in programs[:MAX_FILES_TRIED]]
    if not any(choice.work and _fit(choice.work, scheme)[0] for choice in tried):
        tried += [_read(file) for file in others[:MAX_FILES_TRIED]]
    fits = [(_fit(choice.work, scheme), choice) for choice in tried if choice.work]
    # Canvas numbers its uploads, so there a later script beats an earlier notebook.
    criteria = 2 if submission.person.platform == "canvas" else 3
    best_fit, best = max(fits, key=lambda pair: pair[0][:criteria], default=(None, tried[0]))

    notes, doubts = [], []
    if unused := [file.path for file in files if file.path != best.path]:
        notes.append(f"Other files, not graded: {_some(unused)}.")
    rivals = [
        choice.path
        for fit, choice in fits
        if best_fit and best.work and choice.work and choice.work.code != best.work.code
        if fit[:2] == best_fit[:2]
    ]
    if rivals:
        doubts.append(
            f"Several files could be the answer. Graded {best.path}, not {_some(rivals)}."
        )
    if best.work:
        doubts += [
            f"{choice.path} could not be read: {choice.problem}. Graded {best.path}."
            for choice in tried
            if choice.problem and (is_program_name(choice.path) or choice.path.endswith(".zip"))
        ]
    if len(programs) > MAX_FILES_TRIED:
        doubts.append(f"Only the latest {MAX_FILES_TRIED} of {len(programs)} programs were tried.")
    return Choice(best.path, best.sha256, best.work, best.problem, tuple(notes), tuple(doubts))


def _read(file: File) -> Choice:
    try:
        return read_choice(file.path, file.read())
    except Unreadable as error:
        return Choice(file.path, None, None, str(error))


def _fit(work: Work, scheme: Scheme) -> tuple[bool, bool, bool]:
    given, own = _lines(scheme.starter), _lines(work.code)
    for_this_lab = work.lab == scheme.lab if work.lab else 3 * len(given & own) >= len(given)
    if not given and scheme.written and not work.lab:
        for_this_lab = any(question.id in work.answers for question in scheme.written)
    return (for_this_lab, bool(own - given), work.is_notebook)


def _lines(code: str) -> set[str]:
    stripped = (line.strip() for line in code.splitlines())
    return {line for line in stripped if line and not line.startswith("#")}


def _is_receipt(file: File) -> bool:
    return len(file.name.rpartition("_attempt_")[2]) == len("2031-03-04-21-05-09.txt")


def _some(paths: list[str]) -> str:
    more = f" and {len(paths) - 10} more" if len(paths) > 10 else ""
    return ", ".join(paths[:10]) + more
