"""`foldlab import`"""

import argparse
import shlex
import textwrap
from pathlib import Path

from grader.core.protocol.program import line_of
from grader.course.files.folders import entries
from grader.course.importers.lab import ImportedLab, import_notebook
from grader.course.scaffold import require_empty
from grader.errors import SandboxError, UserError
from grader.publish.import_trial import write_and_try
from grader.runtime.sandbox import Sandbox


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "source",
        type=Path,
        metavar="SOURCE",
        help="an nbgrader source notebook or an Otter master, or a folder of them",
    )
    add("-o", "--output", type=Path, required=True, metavar="LAB", help="the new lab's folder")


def run(args: argparse.Namespace) -> int:
    notebooks = [args.source]
    if args.source.is_dir():
        notebooks = [path for path in entries(args.source) if path.suffix.lower() == ".ipynb"]
    if not notebooks or not args.source.exists():
        raise UserError(f"There is no notebook at {args.source}.")
    require_empty(args.output)
    labs = {
        args.output / path.stem if len(notebooks) > 1 else args.output: import_notebook(path)
        for path in notebooks
    }
    with Sandbox() as sandbox:
        ready = [_make(imported, folder, sandbox) for folder, imported in labs.items()]
    return 0 if all(ready) else 1


def _make(imported: ImportedLab, folder: Path, sandbox: Sandbox) -> bool:
    notes, faults = list(imported.notes), []
    try:
        trial = write_and_try(imported, folder, sandbox)
    except (UserError, SandboxError) as failure:
        print(f"Made {folder}, but could not try it on the solution.")
        faults.append(str(failure))
    else:
        print(f"Made {folder}. Tests: {len(imported.assignment.tests)}. Points: {trial.points:g}.")
        faults += [f"The solution fails {name}:\n{why}" for name, why in trial.failures.items()]
        if error := trial.error:
            line = line_of(error["location"])
            notes.append(f"solution.py:{line} raises {error['kind']}: {error['text']}")
        if trial.beside:
            notes.append(
                "These tests must run beside the learner's code, which could tamper with them: "
                f"{', '.join(trial.beside)}."
            )
    for heading, items in (("To know", notes), ("To fix before it can grade", faults)):
        if items:
            print(f"\n{heading}:", *(_bullet(item) for item in items), sep="\n")
    print(f"\nRead the starter that learners will get: foldlab serve {shlex.quote(str(folder))}")
    return not faults


def _bullet(text: str) -> str:
    return f"- {textwrap.indent(text, '  ').strip()}"
