"""`foldlab serve`, from the command to the page."""

import socket
from urllib.error import HTTPError
from urllib.request import Request, urlopen

import pytest
from playwright.sync_api import expect

from tests.course.commands import FOLDLAB, foldlab, serving
from tests.course.labs import SOLUTION, write_lab


@pytest.fixture(scope="module")
def preview(tmp_path_factory):
    lab = write_lab(tmp_path_factory.mktemp("course") / "पहला lab")
    with serving([*FOLDLAB, "serve", str(lab.parent), "--port=0"]) as (address, _):
        yield lab, address


def test_the_page_follows_each_save(preview, browser):
    lab, address = preview
    with browser.new_context() as context:
        page = context.new_page()
        page.goto(f"{address}{lab.name}/")

        def shows(words):
            expect(page.locator("body")).to_contain_text(words)

        write_lab(lab, lesson="# Sums\nFresh words.")
        shows("Fresh words.")

        write_lab(lab, lesson="# Sums\n## Hints\n- x {test_<b>}")
        shows("lab.md:3")
        shows("no check named test_<b>")

        write_lab(lab, {"solution.py": SOLUTION.replace("= secret_total", "= secret_totl")})
        shows("solution.py:4")
        assert "secret" not in page.content()

        write_lab(lab, lesson="# Sums\nMended.")
        shows("Mended.")
        page.get_by_role("button", name="Check", exact=True).click()
        expect(page.get_by_role("region", name="Results")).to_contain_text("0 / 1")


@pytest.mark.parametrize(
    ("path", "headers", "status"),
    [
        ("", {"Host": "example.org"}, 403),
        ("", {"Service-Worker": "script"}, 404),
        ("__foldlab/../pyodide-lock.json", {}, 404),
        ("solution.py", {}, 404),
    ],
)
def test_what_is_refused(preview, path, headers, status):
    with pytest.raises(HTTPError) as refusal:
        urlopen(Request(preview[1] + path, headers=headers))
    with refusal.value as answer:
        assert answer.status == status


def test_a_port_that_is_taken(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = foldlab("serve", write_lab(tmp_path), "--port", taken.getsockname()[1])
    assert done.returncode == 1 and "Choose another with --port" in done.stderr
