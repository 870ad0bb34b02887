"""`foldlab serve`"""

import argparse
import signal
import sys
import time

from grader.cli.options import add_course_argument
from grader.publish.preview import Preview

DEFAULT_PORT = 8000


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_course_argument(parser)
    parser.add_argument(
        "--port",
        metavar="N",
        type=int,
        help=f"the port on 127.0.0.1; 0 for any (default: {DEFAULT_PORT} if it is free)",
    )


def run(args: argparse.Namespace) -> int:
    # Treat SIGTERM as Ctrl+C, so that the preview's folder is removed.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    ports = (DEFAULT_PORT, 0) if args.port is None else (args.port,)
    with Preview(args.course, ports) as preview:
        print("Building. The first build of a course fetches its Python packages.", flush=True)
        for number, _ in enumerate(preview.changes()):
            started = time.monotonic()
            if error := preview.rebuild():
                print(f"foldlab: {error}", file=sys.stderr, flush=True)
            else:
                print(f"Built in {time.monotonic() - started:.1f} s.", flush=True)
            if number == 0:
                print(f"Serving at {preview.address} (Ctrl+C to stop)", flush=True)
    return 0
