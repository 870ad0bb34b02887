"""`foldlab verify`"""

import argparse
import textwrap

from grader.cli.options import add_course_argument
from grader.course.load import load_course
from grader.publish.verify import verify
from grader.runtime.sandbox import Sandbox


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_course_argument(parser)
    parser.add_argument(
        "--draws",
        metavar="N",
        type=_count,
        default=3,
        help="draws of the data to try, besides the site's own (default: 3)",
    )
    parser.add_argument(
        "--mutants",
        metavar="N",
        type=_count,
        default=30,
        help="the most mutants of each solution to try (default: 30)",
    )


def run(args: argparse.Namespace) -> int:
    course = load_course(args.course, pin_wheels=True)
    problems = notes = 0
    with Sandbox() as sandbox:
        for lab in course.labs:
            print(lab.slug, flush=True)
            for finding in verify(lab, sandbox, draws=args.draws, most_mutants=args.mutants):
                status = "FAIL" if finding.problems else "note" if finding.notes else "ok"
                print(f"  {status:4}  {finding.claim}", flush=True)
                for each in finding.problems + finding.notes:
                    print(textwrap.indent(str(each), " " * 8), flush=True)
                problems += len(finding.problems)
                notes += len(finding.notes)
    print(f"Problems to fix: {problems}. Notes to read: {notes}.")
    return 1 if problems else 0


def _count(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"{text} is not a whole number from 0 up")
    return int(text)
