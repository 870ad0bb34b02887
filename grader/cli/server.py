"""`foldlab server`"""

import argparse
import signal
from dataclasses import fields
from urllib.parse import urlsplit

from grader.cli.options import (
    add_course_argument,
    add_data_arguments,
    add_worker_arguments,
    web_address,
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_course_argument(parser)
    add_data_arguments(parser)
    add = parser.add_argument
    add("--port", type=int, default=8000, metavar="N", help="0 for any (default: 8000)")
    add("--host", default="127.0.0.1", help="the address to listen on (default: 127.0.0.1)")
    add_worker_arguments(parser)
    add(
        "--allow-origin",
        type=_origin,
        dest="origins",
        action="append",
        default=[],
        metavar="URL",
        help="a site hosted elsewhere that may hand in here; repeat it for more",
    )


def run(args: argparse.Namespace) -> int:
    from grader.server.service import ServerOptions, serve

    def announce(address: str, has_staff: bool) -> None:
        print(f"Dashboard: {address}staff/")
        if not has_staff:
            print(f"To sign in there: foldlab admin add-staff NAME --data {args.data}")
        print(f"Serving at {address} (Ctrl+C to stop)", flush=True)

    given = {field.name: getattr(args, field.name) for field in fields(ServerOptions)}
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        serve(ServerOptions(**given), announce)
    except KeyboardInterrupt:
        print("Stopped. Hand-ins that wait will be graded at the next start.")
    return 0


def _origin(text: str) -> str:
    """As a browser spells it, whatever page of the site was pasted."""
    parts = urlsplit(web_address(text))
    usual_port = ":443" if parts.scheme == "https" else ":80"
    return f"{parts.scheme}://{parts.netloc.lower().removesuffix(usual_port)}"
