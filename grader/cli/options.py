"""The options that several commands share."""

import argparse
import os
from pathlib import Path
from urllib.parse import urlsplit


def add_course_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "course",
        metavar="COURSE",
        nargs="?",
        type=Path,
        default=Path("labs"),
        help="a folder of labs, or one lab (default: labs)",
    )


def add_data_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--data", type=Path, required=True, metavar="DIR", help="the server's data folder"
    )
    parser.add_argument(
        "--database",
        metavar="URL",
        default=os.environ.get("FOLDLAB_DATABASE"),
        help="postgresql://USER@HOST/NAME, which DIR then remembers (default: SQLite in DIR)",
    )


def add_worker_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("-j", "--jobs", type=positive, metavar="N", help="how many at once (default: all cores)")
    add("--scheduler", metavar="ADDRESS", help="run on this Dask cluster, and not on this machine")


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError("give a whole number, 1 or more")
    return int(text)


def web_address(text: str) -> str:
    """The address of a site or of the server."""
    parts = urlsplit(text)
    is_plain = not (parts.query or parts.fragment or parts.username or set(text) & set("*; "))
    if parts.scheme not in ("http", "https") or not parts.hostname or not is_plain:
        raise argparse.ArgumentTypeError("write it in full, such as https://labs.example.edu")
    return text if text.endswith(("/", ".html")) else f"{text}/"
