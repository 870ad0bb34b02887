"""`foldlab build`"""

import argparse
from pathlib import Path

from grader.cli.options import add_course_argument, web_address
from grader.publish.verify_solution import build_course
from grader.runtime.sandbox import Sandbox


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_course_argument(parser)
    parser.add_argument(
        "-o",
        "--output",
        metavar="DIR",
        type=Path,
        default=Path("_site"),
        help="where to put the site (default: _site)",
    )
    parser.add_argument(
        "--server",
        metavar="URL",
        type=web_address,
        help="a `foldlab server` to which the site's learners hand in",
    )


def run(args: argparse.Namespace) -> int:
    with Sandbox() as sandbox:
        count = len(build_course(args.course, args.output, sandbox, args.server).labs)
    print(f"Built {count} lab{'' if count == 1 else 's'} in {args.output}")
    return 0
