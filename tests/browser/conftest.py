import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from grader.course.load import load_course
from grader.publish.site import build_site
from tests.browser.hosting import Host
from tests.browser.pages import PATIENCE_MS, ROOT, LabPage

QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]

expect.set_options(timeout=PATIENCE_MS)


# Playwright's event loop must not outlive these tests: it would break `asyncio.run` in others.
@pytest.fixture(scope="module")
def playwright():
    with sync_playwright() as started:
        yield started


@pytest.fixture(scope="module")
def launch_options():
    found = filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"]))
    return {"executable_path": next(found, None), "args": QUIET}


@pytest.fixture(scope="module")
def browser(playwright, launch_options):
    with playwright.chromium.launch(**launch_options) as launched:
        yield launched


def watch(context, faults):
    """Note uncaught errors, and whatever the Content-Security-Policy had to block."""
    context.set_default_timeout(PATIENCE_MS)
    context.on("weberror", lambda error: faults.append(str(error.error)))
    context.on("console", lambda line: "Security Policy" in line.text and faults.append(line.text))
    return context


@pytest.fixture
def new_device(browser):
    """Makes browser profiles with nothing stored. Takes the options of `new_context`."""
    contexts, faults = [], []

    def make(**options):
        # The offline copy is large, so only tests that allow service workers make one.
        contexts.append(browser.new_context(**{"service_workers": "block", **options}))
        return watch(contexts[-1], faults)

    yield make
    for context in contexts:
        context.close()
    assert faults == []


@pytest.fixture
def device(new_device):
    return new_device()


@pytest.fixture(scope="session")
def host(tmp_path_factory):
    with Host(tmp_path_factory.mktemp("www")) as started:
        yield started


@pytest.fixture(scope="session")
def publish(host, sandbox):
    """Builds a course into a sub-path of the host, and returns the site's URL."""

    def build(folder, path, **options):
        build_site(load_course(folder), host.folder / path, sandbox, **options)
        return f"{host.url}{path}/"

    return build


@pytest.fixture(scope="session")
def knn_site(publish):
    return publish(ROOT / "labs" / "knn-cv", "courses/ml")


@pytest.fixture(scope="module")
def knn_page(browser, knn_site):
    """One open page for a module's tests, so that Python loads once."""
    faults = []
    with watch(browser.new_context(service_workers="block"), faults) as context:
        yield LabPage(context.new_page(), f"{knn_site}knn-cv/")
    assert faults == []
