"""`foldlab new`"""

import argparse
import shlex
from pathlib import Path

from grader.course.scaffold import is_in_course, new_course, new_lab


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "folder",
        metavar="FOLDER",
        nargs="?",
        type=Path,
        default=Path("labs"),
        help="inside a course it becomes a lab, and elsewhere a course (default: labs)",
    )
    parser.add_argument("--lab", action="store_true", help="make a lab, wherever the folder is")
    parser.add_argument(
        "--plain", action="store_true", help="start from plain Python, with no model to grade"
    )


def run(args: argparse.Namespace) -> int:
    folder: Path = args.folder
    if args.lab or is_in_course(folder):
        lab = new_lab(folder, plain=args.plain)
        course = folder.parent if is_in_course(folder) else folder
    else:
        lab, course = new_course(folder, plain=args.plain), folder
    argument = "" if course == Path("labs") else f" {shlex.quote(str(course))}"
    print(f"Made {lab}. Edit its lab.md, solution.py and checks.py, and then run:")
    print(f"  foldlab serve{argument}")
    print(f"  foldlab verify{argument}")
    return 0
