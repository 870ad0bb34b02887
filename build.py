"""`foldlab build` for this checkout."""

import sys

if __spec__ is not None:
    # `python -m build` finds this file before the packaging tool of that name.
    sys.exit("build.py builds the course site. To build the Python package, run `uv build`.")

try:
    from grader.cli.main import main

    sys.exit(main(["build", *sys.argv[1:]]))
except ModuleNotFoundError:
    import dev

    sys.exit(dev.main(["foldlab", "build", *sys.argv[1:]]))
