"""Fill the output folder of `foldlab audit`."""

import json
from collections.abc import Sequence

from grader.marking.audit.audit_class import AuditedProgram
from grader.marking.audit.results import Entry, make_entry
from grader.marking.intake.tree import Skipped
from grader.marking.running.output import OutputFolder

FORMAT = 1
RESULTS = "audit.json"
REPLACED = (RESULTS,)


def write_outputs(
    audited: Sequence[AuditedProgram], skipped: list[Skipped], output: OutputFolder
) -> list[Entry]:
    entries = []
    for each in audited:
        report = output.report(each.key) if each.key else None
        entries.append(make_entry(each.program, report, each.data, each.notes, ""))
    results = {"format": FORMAT, "programs": entries, "skipped": skipped}
    output.write(RESULTS, json.dumps(results, indent=1) + "\n")
    return entries
