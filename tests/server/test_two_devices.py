"""The page's modules against a real server. `site/tests/two-devices.ts` has the model."""

import json
import tomllib

import pytest

from grader.marking.intake.person import Person
from grader.server import accounts
from grader.server.storage.database import Database
from tests.page.running import SITE, deno
from tests.server.running import Server, copy_of_lab
from tests.thorough import THOROUGH

STORIES = 400 if THOROUGH else 25


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """Its lab gives no code. Or else the model's programs, once graded, would be another lab's."""
    folder = tmp_path_factory.mktemp("server")
    solution = copy_of_lab(folder) / "solution.py"
    solution.write_text(
        "# BEGIN SOLUTION\nfrom statistics import mean, median\n# END SOLUTION\n"
        "# STARTER: import statistics\n"
    )
    with Server(solution.parent, folder / "data", "--jobs", 1) as started:
        yield started


def test_any_order_of_events_loses_no_work_and_counts_the_newest(server, staff):
    staff.set_rules(max_attempts="4")
    with Database.open(server.data) as database, database.writing() as session:
        tokens = accounts.enrol(session, [Person(f"two{number}") for number in range(STORIES)])
    locale = [tomllib.loads(path.read_text("utf-8")) for path in SITE.glob("locales/en/*.toml")]
    texts = {key: text for area in locale for key, text in area.get("interface", {}).items()}
    given = {"url": server.url, "tokens": list(tokens.values()), "seed": 1, "texts": texts}
    allowed = f"--allow-net=127.0.0.1:{server.port}"
    seen = json.loads(deno("run", allowed, "tests/two-devices.ts", stdin=json.dumps(given)))
    assert seen.keys() == {
        "conflict",
        "undo",
        "older import",
        "not offered",
        *(f"{kind} hand-in" for kind in ("older", "newer", "earlier rival", "later rival")),
    }
