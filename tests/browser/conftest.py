import contextlib

import pytest
from playwright.sync_api import expect, sync_playwright

from grader.course.load import load_course
from grader.publish.site.build import build_site
from tests.browser.course import write_course
from tests.browser.hosting import Host
from tests.browser.pages import PATIENCE_MS, ROOT, LabPage, watched
from tools.programs import find_program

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
    return {"executable_path": find_program("chromium"), "args": QUIET}


@pytest.fixture(scope="module")
def browser(playwright, launch_options):
    with playwright.chromium.launch(**launch_options) as launched:
        yield launched


@pytest.fixture
def new_device(browser):
    """Makes browser profiles with nothing stored. Takes the options of `new_context`."""
    with contextlib.ExitStack() as stack:
        yield lambda **options: stack.enter_context(watched(browser, **options))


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
    with watched(browser) as context:
        yield LabPage(context.new_page(), f"{knn_site}knn-cv/")


@pytest.fixture(scope="session")
def small_course(tmp_path_factory):
    return write_course(tmp_path_factory.mktemp("small") / "labs")


@pytest.fixture(scope="session")
def small_site(publish, small_course):
    return publish(small_course, "small")


@pytest.fixture
def sums(device, small_site):
    """The small course's first lab, on a new device."""
    return LabPage(device.new_page(), f"{small_site}a-sums/")
