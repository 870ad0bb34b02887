"""Tests, in the grader's own sandbox, that a lab grades as its author means."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from grader.core.protocol import Report, RunRequest
from grader.core.protocol.program import line_of, single_file
from grader.course.files.problems import Problem
from grader.course.model import Answer, Example, Lab, encode_files
from grader.course.mutants import Mutant, mutants, other_tie_breaks
from grader.publish.verify_solution import explain_failure, solution_problems
from grader.publish.verify_translations import translation_problems
from grader.runtime.draws import PUBLIC, pick_draw
from grader.runtime.sandbox import Sandbox


@dataclass(frozen=True)
class Finding:
    """One claim about a lab. It holds unless there are problems. Notes need judgement."""

    claim: str
    problems: list[Problem] = field(default_factory=list)
    notes: list[Problem] = field(default_factory=list)


def verify(lab: Lab, sandbox: Sandbox, *, draws: int, most_mutants: int) -> Iterator[Finding]:
    if len(lab.lessons) > 1:
        yield Finding("the translations match", translation_problems(lab))
    if problems := solution_problems(lab, sandbox):
        yield Finding("the solution earns full marks", problems)
        return
    trial = _Trial(lab, sandbox)
    yield trial.solution(draws)
    yield trial.repeat()
    yield trial.ties()
    yield trial.starter()
    yield from filter(None, [trial.mistakes(), trial.examples(), trial.mutants(most_mutants)])


def _full_marks(report: Report) -> bool:
    outcomes = {check["outcome"] for check in report["checks"]}
    return report["status"] == "graded" and outcomes == {"passed"}


class _Trial:
    def __init__(self, lab: Lab, sandbox: Sandbox) -> None:
        self.lab = lab
        self.sandbox = sandbox
        request = lab.check_request(lab.solution, private=True)
        self.draw = pick_draw(sandbox, lab.environment, request, PUBLIC)
        self.reference = self._check(lab.solution)

    def solution(self, draws: int) -> Finding:
        reports = [self._check(self.lab.solution, f"verify-{number}") for number in range(draws)]
        # The builder and the grader pass over a draw that the checks call unsuitable.
        fair = [self.reference, *(report for report in reports if not report["draw_problem"])]
        failed = [report for report in fair if not _full_marks(report)]
        share = f" This happened on {len(failed)} of {len(fair)} draws."
        problems = [
            replace(problem, problem=problem.problem + share)
            for report in failed[:1]
            for problem in explain_failure(self.lab, report)
        ]
        claim = f"the solution earns full marks on {len(fair)} draws"
        if passed_over := draws + 1 - len(fair):
            claim += f" ({passed_over} more were passed over as unsuitable)"
        return Finding(claim, problems)

    def repeat(self) -> Finding:
        again = self._check(self.lab.solution)
        finding = Finding("a second run gives the same result")
        fix = "Keep the clock, and anything else that varies, out of the solution and the checks."
        if again["checks"] != self.reference["checks"]:
            finding.problems.append(self._at(None, "Two runs were graded differently.", fix))
        elif again["output"] != self.reference["output"]:
            finding.notes.append(self._at(None, "Two runs printed different things.", fix))
        return finding

    def ties(self) -> Finding:
        problem = "Values tie here, and taking another of them loses marks."
        fix = "Make the checks accept any of the tied answers, or change the data."
        return Finding(
            "no answer rests on a tie",
            [
                self._at(variant.line, problem, fix)
                for variant in other_tie_breaks(self.lab.solution)
                if not _full_marks(self._check(variant.code))
            ],
        )

    def starter(self) -> Finding:
        report = self._check(self.lab.starter)
        if report["status"] != "graded":
            return Finding("the starter can be graded", explain_failure(self.lab, report))
        finding = Finding(f"the starter earns {report['score']:g} of {report['max_score']:g}")
        if _full_marks(report):
            fix = "Put the answers inside solution regions, and check them."
            finding.problems.append(self._at(None, "The starter earns full marks.", fix))
        if error := report["error"]:
            line = line_of(error["location"])
            problem = f"The starter stops on its line {line}, with {error['kind']}."
            fix = "Give each missing name a first value, as in `# STARTER: best_k = None`."
            finding.notes.append(self._at(None, problem, fix))
        return finding

    def mistakes(self) -> Finding | None:
        if not (mistakes := self.lab.mistakes):
            return None
        problems = [problem for mistake in mistakes for problem in self._uncaught(mistake)]
        return Finding(f"each file in mistakes/ is caught ({len(mistakes)})", problems)

    def examples(self) -> Finding | None:
        examples = [
            (section, block)
            for section in self.lab.lesson.sections
            for block in section.blocks
            if isinstance(block, Example)
        ]
        finding = Finding(f"the lesson's examples were run ({len(examples)})")
        lesson_file = self.lab.folder / ("lab.ipynb" if self.lab.solution_origins else "lab.md")
        files = encode_files(self.lab.data)
        for section, example in examples:
            program = single_file(example.code)
            request = RunRequest(kind="run", program=program, files=files, seed=0, inputs=[])
            if error := self.sandbox.run(self.lab.environment, request)[0]["error"]:
                problem = f'An example under "{section.title}" stops with an error.'
                fix = "Correct it, unless it is there to show this error."
                detail = f"line {line_of(error['location'])}: {error['kind']}: {error['text']}"
                finding.notes.append(Problem(lesson_file, None, problem, fix, detail=detail))
        return finding if examples else None

    def mutants(self, most: int) -> Finding | None:
        possible = mutants(self.lab.solution)
        count = min(most, len(possible))
        if not count:
            return None
        tried = [possible[number * len(possible) // count] for number in range(count)]
        reports = [(mutant, self._check(mutant.code)) for mutant in tried]
        survivors = [mutant for mutant, report in reports if _full_marks(report)]
        # A wrong answer that breaks the checks would leave a learner with no grade.
        breakers = [(mutant, report) for mutant, report in reports if report["status"] != "graded"]
        claim = f"{count - len(survivors) - len(breakers)} of {count} mutants lose marks"
        if count < len(possible):
            claim += f" (--mutants {len(possible)} tries them all)"
        unsure = "If the change makes the answer wrong, add a check that sees it."
        broken = "Make the check fail with advice on such an answer."
        return Finding(
            claim,
            self._mutant_problems(
                "The checks break", broken, [(m, r["detail"]) for m, r in breakers]
            ),
            self._mutant_problems("Full marks", unsure, [(mutant, "") for mutant in survivors]),
        )

    def _mutant_problems(
        self, what: str, fix: str, found: list[tuple[Mutant, str]]
    ) -> list[Problem]:
        return [
            self._at(
                mutant.line,
                f"{what} after this change:",
                fix,
                f"- {mutant.before}\n+ {mutant.after}\n{more}",
            )
            for mutant, more in found
        ]

    def _uncaught(self, mistake: Answer) -> Iterator[Problem]:
        report = self._check(mistake.code)
        file = self.lab.folder / mistake.name
        if report["status"] != "graded":
            problem = "The checks break on this answer."
            yield Problem(file, 1, problem, "Correct the checks.", detail=report["detail"])
            return
        failing = [c["id"] for c in report["checks"] if c["outcome"] in ("failed", "timed_out")]
        for check in report["checks"]:
            if check["id"] in mistake.fails and check["id"] not in failing:
                problem = (
                    f"{check['id']} should fail this answer, but its outcome is {check['outcome']}."
                )
                others = f", or name one that does: {', '.join(failing)}" if failing else ""
                yield Problem(file, 1, problem, f"Make the check catch it{others}.")

    def _check(self, code: str, draw: str | None = None) -> Report:
        request = self.lab.check_request(code, draw=draw or self.draw, private=True)
        return self.sandbox.check(self.lab.environment, request)

    def _at(self, line: int | None, problem: str, fix: str, detail: str = "") -> Problem:
        file, cell, line = self.lab.locate(line)
        return Problem(file, line, problem, fix, cell, detail)
