"""`foldlab pack`"""

import argparse
import re
import sys
from pathlib import Path

from grader.cli.options import add_course_argument
from grader.course.load import load_course
from grader.errors import UserError
from grader.files import write_whole
from grader.publish.kits.pack import pack


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_course_argument(parser)
    parser.add_argument(
        "-o", "--output", type=Path, metavar="FILE", help="default: COURSE-pack.pyz"
    )
    parser.add_argument(
        "--python",
        type=_version,
        default="{}.{}".format(*sys.version_info),
        metavar="3.N",
        help="the other machine's Python (default: %(default)s)",
    )


def run(args: argparse.Namespace) -> int:
    course = load_course(args.course, pin_wheels=True)
    output = args.output or Path(f"{course.folder.name}-pack.pyz")
    if output.suffix not in (".pyz", ".zip"):
        raise UserError(f"A pack's name ends in .pyz or .zip, and {output} does not.")
    content = pack(course, args.python)
    write_whole(output, content)
    print(f"Wrote {output} ({len(content) / 1e6:.0f} MB).")
    print("It holds the solutions and the private checks: keep it from learners.")
    print(f"On the other machine, run: python{args.python} {output.name}")
    return 0


def _version(text: str) -> str:
    if not re.fullmatch(r"3\.(1[1-9]|[2-9]\d)", text):
        raise argparse.ArgumentTypeError("give 3.11 or later, such as 3.12")
    return text
