"""`foldlab grade`"""

import argparse
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path

from rich import box
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress
from rich.table import Column, Table
from rich.text import Text

from grader.course.load import load_lab
from grader.errors import UserError
from grader.marking.batch import run_batch
from grader.marking.intake.submissions import find_submissions
from grader.marking.intake.tree import Tree
from grader.marking.lms.gradebook import read_gradebook
from grader.marking.lms.roster import read_roster
from grader.marking.policy.grades import LatePolicy
from grader.marking.policy.scheme import Scheme, scheme_of, with_draw
from grader.marking.reports.marks_csv import MarksSheet
from grader.marking.reports.pages import visible
from grader.marking.reports.write_up import Extras, WriteUp, write_up
from grader.marking.running.cluster import open_workers
from grader.marking.running.output import CLASS_REPORT, GRADES, MARKS, UPLOAD, OutputFolder
from grader.marking.sheets import number_text

_TABLE_ROWS = 400


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("lab", type=Path, metavar="LAB", help="the lab's folder")
    add("submissions", type=Path, nargs="+", metavar="SUBMISSION", help="a file, folder or zip")
    add("-o", "--output", type=Path, required=True, metavar="DIR", help="where the results go")
    add_worker_arguments(parser)
    add("--roster", type=Path, metavar="CSV", help="who should hand in: columns student, name")
    add("--gradebook", type=Path, metavar="CSV", help=f"an LMS export, filled in as {UPLOAD}")
    add("--column", metavar="TITLE", help="the gradebook's column for this lab")
    add("--due", type=_due, metavar="TIME", help="such as 2031-03-04 or '2031-03-04 17:00'")
    add(
        "--late-penalty",
        type=_percent,
        default=0,
        metavar="PERCENT",
        help="of the lab's points, taken off for each day begun",
    )
    add("--draw", help="use this draw, from an earlier results.json, to reproduce a grade")


def add_worker_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("-j", "--jobs", type=_count, metavar="N", help="how many at once (default: all cores)")
    add(
        "--scheduler", metavar="ADDRESS", help="grade on this Dask cluster, and not on this machine"
    )


def run(args: argparse.Namespace) -> int:
    scheme = scheme_of(load_lab(args.lab, broken_checks_ok=True))
    extras = _read_extras(args, scheme)
    ignored = [path for path in (args.output, args.roster, args.gradebook) if path]
    if args.output.resolve() in {path.resolve() for path in args.submissions}:
        raise UserError("the output folder cannot be the folder of submissions itself")
    errors = Console(stderr=True, highlight=False)
    with OutputFolder(args.output) as output, Tree(output.scratch, ignored) as tree:
        submissions = find_submissions(args.submissions, tree)
        if not submissions:
            raise UserError(f"no submissions in {', '.join(map(str, args.submissions))}")
        _check_marks(output, scheme, [found.person.student for found in submissions])
        if args.late_penalty and not args.due and any(found.time for found in submissions):
            raise UserError("--late-penalty needs --due, since this download gives times")
        try:
            with open_workers(args.jobs, args.scheduler, wait=True) as workers:
                with errors.status("Trying the checks on the solution"):
                    scheme = with_draw(scheme, workers.sandboxes, args.draw)
                with _progress(errors, "Grading", len(submissions)) as advance:
                    batch = run_batch(scheme, submissions, workers, output, advance)
            with _progress(errors, "Writing feedback", len(submissions)) as advance:
                written = write_up(batch, extras, tree.skipped, advance)
        except KeyboardInterrupt:
            errors.print("Stopped. The same command carries on from here.")
            raise
    _print_table(written)
    for line in _summary(written, batch.ran, len(tree.skipped), args.output):
        print(visible(line))
    if scheme.problem:
        raise UserError(f"nobody was graded. {visible(scheme.problem)}")
    return int(any(standing.status == "grader_error" for standing in written.report.standings))


def _read_extras(args: argparse.Namespace, scheme: Scheme) -> Extras:
    roster = read_roster(str(args.roster), args.roster.read_bytes()) if args.roster else []
    gradebook = None
    if args.gradebook:
        if args.gradebook.resolve() in (args.output.resolve() / name for name in (UPLOAD, GRADES)):
            raise UserError(f"{args.gradebook} would be replaced. Give the sheet from the LMS.")
        content, titles = args.gradebook.read_bytes(), (scheme.title, scheme.lab)
        gradebook = read_gradebook(str(args.gradebook), content, args.column, titles)
    elif args.column:
        raise UserError("--column needs --gradebook")
    return Extras(roster, gradebook, LatePolicy(args.due, args.late_penalty))


def _check_marks(output: OutputFolder, scheme: Scheme, students: list[str]) -> None:
    """A slip in the sheet is better found before the grading than after it."""
    sheet = MarksSheet(output.path / MARKS, scheme, students)
    if sheet.is_filled and output.lab not in (None, scheme.lab):
        raise UserError(
            f"{output.path / MARKS} holds marks for the lab {output.lab}, not {scheme.lab}. "
            "Choose another output folder, and copy the sheet there if it does apply."
        )
    output.remember_lab(scheme.lab)


@contextmanager
def _progress(console: Console, title: str, total: int) -> Iterator[Callable[[int], None]]:
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=console, transient=True, refresh_per_second=2) as progress:
        task = progress.add_task(title, total=total)
        yield lambda count: progress.advance(task, count)


def _print_table(written: WriteUp) -> None:
    scheme, standings = written.report.scheme, written.report.standings
    with_grades = any(standing.points != standing.score for standing in standings)
    table = Table(
        Column("Student", overflow="fold"),
        Column("Status", no_wrap=True),
        Column("Checks", justify="right", no_wrap=True),
        *([Column("Grade", justify="right", no_wrap=True)] if with_grades else []),
        Column("Notes", overflow="fold"),
        box=box.SIMPLE_HEAD,
    )
    for standing in standings[:_TABLE_ROWS]:
        table.add_row(
            Text(visible(standing.student)),
            Text(standing.status, "" if standing.status == "graded" else "bold red"),
            _out_of(standing.score, scheme.max_score),
            *([_out_of(standing.points, scheme.max_points)] if with_grades else []),
            Text(visible(standing.remark if not scheme.problem else "")),
        )
    if len(standings) > _TABLE_ROWS:
        table.caption = f"and {len(standings) - _TABLE_ROWS:,} more in {GRADES}"
    console = Console(highlight=False)
    (console if console.is_terminal else Console(highlight=False, width=160)).print(table)


def _summary(written: WriteUp, ran: int, skipped: int, output: Path) -> Iterator[str]:
    report = written.report
    graded = sum(standing.status == "graded" for standing in report.standings)
    yield f"Graded {graded} of {len(report.standings)} submissions. Programs run: {ran}."
    if written.missing:
        names = ", ".join(person.student for person in written.missing[:20])
        yield f"Missing ({len(written.missing)}): {names}{', ...' * (len(written.missing) > 20)}"
    if report.flagged:
        yield f"Need a human: {len(report.flagged)}. The class report lists them."
    if skipped:
        yield f"Files set aside: {skipped}. The class report says why."
    if report.unmarked:
        yield f"Written answers to mark: {report.unmarked}. Fill in {output / MARKS} and run again."
    yield from written.notes
    if upload := written.upload:
        left_out = f", graded but left out: {len(upload.left_out)}" if upload.left_out else ""
        yield f"For {upload.platform.title()}: {output / UPLOAD} (grades: {upload.rows}{left_out})"
    yield f"Class report: {output / CLASS_REPORT}"


def _out_of(points: float | None, maximum: float) -> str:
    return "" if points is None else f"{number_text(points)} / {number_text(maximum)}"


def _count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError("give a whole number, 1 or more")
    return int(text)


def _percent(text: str) -> float:
    found = re.fullmatch(r"(\d+(?:[.,]\d+)?) *%?", text)
    if not found or (percent := float(found[1].replace(",", "."))) > 100:
        raise argparse.ArgumentTypeError("give a percentage from 0 to 100")
    return percent


def _due(text: str) -> datetime:
    """The last second of the day or the minute that is named is still on time."""
    try:
        due = datetime.fromisoformat(text)
    except ValueError:
        raise argparse.ArgumentTypeError("write it as 2031-03-04 or '2031-03-04 17:00'") from None
    if ":" not in text and len(text) <= len("2031-03-04"):
        due = due.replace(hour=23, minute=59)
    return due.replace(second=due.second or 59, microsecond=999_999)
