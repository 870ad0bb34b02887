"""Choose the fresh draw: one on which the lab's own solution is right, and clearly so."""

import hmac

from grader.core.protocol import CheckRequest, Report
from grader.core.protocol.environment import Environment
from grader.core.protocol.program import line_of
from grader.errors import UserError
from grader.runtime import store
from grader.runtime.image import prepare
from grader.runtime.sandbox import Sandbox

PUBLIC = "public"
"""The secret of the draw that the site publishes."""

_MOST_DRAWS = 60
# A solution may be unlucky on a draw. One that is wrong this often is just wrong.
_MOST_FAILURES = 3


class SolutionFails(UserError):
    def __init__(self, cause: str, report: Report) -> None:
        super().__init__(cause)
        self.report = report


def pick_draw(
    sandbox: Sandbox, environment: Environment, solution: CheckRequest, secret: str
) -> str:
    def search() -> str:
        failures = 0
        for attempt in range(_MOST_DRAWS):
            draw = hmac.new(secret.encode(), str(attempt).encode(), "sha256").hexdigest()[:32]
            report = sandbox.check(environment, {**solution, "draw": draw})
            if report["draw_problem"] is not None:
                continue
            if report["score"] == report["max_score"]:
                return draw
            failures += 1
            if failures == _MOST_FAILURES or report["status"] != "graded":
                break
        raise SolutionFails(_cause(report), report)

    inputs = [prepare(environment).digest, {**solution, "draw": ""}, secret]
    return store.remember("draws", inputs, search)


def _cause(report: Report) -> str:
    if report["status"] != "graded":
        return f"The lab's checks are broken: {report['detail']}"
    if report["draw_problem"] is not None:
        return f"No draw of the data suits the lab's solution: {report['draw_problem']}"
    if error := report["error"]:
        line = line_of(error["location"])
        return f"The lab's solution fails at line {line}: {error['kind']}: {error['text']}"
    failed = [check for check in report["checks"] if check["outcome"] != "passed"]
    causes = "; ".join(f"{check['id']} ({check['outcome']}) {check['message']}" for check in failed)
    return f"The lab's solution does not earn full marks: {causes}"
