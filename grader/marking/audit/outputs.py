"""Fill the output folder of `foldlab audit`."""

import json
from collections.abc import Sequence

from grader.core.protocol import Report
from grader.marking.audit.audit_class import AuditedProgram
from grader.marking.audit.results import Entry, make_entry, without_stand_ins
from grader.marking.intake.tree import Skipped
from grader.marking.intake.work import Work
from grader.marking.reports.audit_json import place_of
from grader.marking.reports.file_names import page_names
from grader.marking.reports.pages import code_lines, render
from grader.marking.running.output import OutputFolder

FORMAT = 1
RESULTS = "audit.json"
CLASS_PAGE = "audit.html"
PAGES = "programs"
REPLACED = (RESULTS, CLASS_PAGE, PAGES)


def write_outputs(
    audited: Sequence[AuditedProgram], skipped: list[Skipped], output: OutputFolder
) -> list[Entry]:
    with output.together():
        return _write(audited, skipped, output)


def _write(
    audited: Sequence[AuditedProgram], skipped: list[Skipped], output: OutputFolder
) -> list[Entry]:
    entries: list[Entry] = []
    paths: dict[str, None] = {}
    for each in audited:
        path = each.program.path
        while path in paths:  # a zip can hold one path twice
            path += "+"
        paths[path] = None
    pages = [f"{PAGES}/{name}" for name in page_names(paths).values()]
    for each, page in zip(audited, pages, strict=True):
        report = output.report(each.key) if each.key else None
        entries.append(make_entry(each, report, page))
        output.write(page, _program_page(entries[-1], each.program.work, report))
    output.remove_stale_pages(PAGES, pages)
    results = {"format": FORMAT, "programs": entries, "skipped": skipped}
    output.write(RESULTS, json.dumps(results, indent=1) + "\n")
    output.write(CLASS_PAGE, render("audit-class.html", entries=entries, skipped=skipped))
    return entries


def _program_page(entry: Entry, work: Work | None, report: Report | None) -> str:
    audit, _ = without_stand_ins(report)
    findings, not_run = audit["findings"], audit["not_run"]
    cells = work.cells if work else ()
    return render(
        "audit-program.html",
        entry=entry,
        findings=findings,
        not_run=not_run,
        place_of=lambda location: place_of(location, cells),
        picture=report["picture"] if report and entry["status"] == "audited" else None,
        lines=code_lines(work.code) if work and work.code else [],
        cells=cells,
        faults=[finding["location"] for finding in findings],
        output=report["output"] if report else [],
    )
