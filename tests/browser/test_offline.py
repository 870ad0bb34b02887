"""Loading on a bad connection or none, and inside another site's frame."""

import collections
import json
import re

import pytest
from playwright.sync_api import expect

from tests.browser.course import ANSWER, LESSON, write_course
from tests.browser.hosting import Host
from tests.browser.pages import PATIENCE_MS, LabPage

# One byte is changed in each stored WebAssembly file, and in the interpreter's unpacked copy.
DAMAGE_THE_INTERPRETER = """async () => {
    const [file] = await Array.fromAsync((await navigator.storage.getDirectory()).values());
    const shelf = await file.createWritable({keepExistingData: true});
    await shelf.write({type: "write", position: 32, data: "x"});
    await shelf.close();
    const cache = await caches.open((await caches.keys())[0]);
    for (const {url} of await cache.keys()) {
        if (!url.includes("/runtime/w")) continue;
        const bytes = new Uint8Array(await (await cache.match(url)).arrayBuffer());
        bytes[bytes.length >> 1] ^= 1;
        await cache.put(url, new Response(bytes));
    }
}"""


@pytest.fixture
def network(host):
    host.requests.clear()
    yield host
    host.drops = lambda path: False


@pytest.fixture
def profile(playwright, launch_options, tmp_path):
    """On disk: a private one has a tiny HTTP cache, and gives other sites' frames no storage."""
    folder = tmp_path / "profile"
    (folder / "Default").mkdir(parents=True)
    allow_third_parties = {"cookie_controls_mode": 0, "block_third_party_cookies": False}
    (folder / "Default" / "Preferences").write_text(json.dumps({"profile": allow_third_parties}))
    with playwright.chromium.launch_persistent_context(folder, **launch_options) as context:
        context.set_default_timeout(PATIENCE_MS)
        yield context


def wait_until_stored(page):
    expect(page.locator("#offline-state")).not_to_be_empty()


def wait_until_shelved(page):
    """The worker that fills the shelf ends when it has."""
    size = "async () => (await navigator.storage.estimate()).usageDetails.fileSystem > 1e6"
    for _ in range(PATIENCE_MS // 100):
        if page.evaluate(size) and len(page.workers) == 1:
            return
        page.wait_for_timeout(100)
    pytest.fail("nothing was shelved")


def test_one_visit_is_enough_and_an_update_arrives_on_the_next(profile, network, publish, tmp_path):
    course = write_course(tmp_path / "labs")
    site = publish(course, "offline")
    page = profile.new_page()
    session = profile.new_cdp_session(page)
    lab = LabPage(page, f"{site}a-sums/")
    expect(lab.run("print(1)")).to_have_text("1")
    wait_until_stored(page)
    counts = collections.Counter(path for path in network.requests if "/runtime/" in path)
    assert [path for path, count in counts.items() if count > 1 and ".bin" in path] == []

    wait_until_shelved(page)
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    page.reload()
    expect(lab.run("print(2)")).to_have_text("2")
    [manifest] = [url for url in set(asked) if re.search(r"/runtime/.*json", url)]
    assert page.request.get(manifest).json()["core"] not in " ".join(asked)

    network.drops = lambda path: True
    session.send("Network.clearBrowserCache")
    # No code has imported this module yet, so the worker has to fetch it.
    late = "import fractions\nprint(fractions.Fraction(2, 4))"
    expect(lab.run(late)).to_have_text("1/2")
    page.goto(site)
    page.get_by_role("link", name="Sums", exact=True).click()
    expect(lab.run("import wave\nprint(wave.__name__)")).to_have_text("wave")
    assert set(LabPage(page, f"{site}fa/a-sums/").check(ANSWER).values()) == {"passed"}

    network.drops = lambda path: False
    page.goto(site)
    page.evaluate(DAMAGE_THE_INTERPRETER)
    publish(write_course(course, lesson=LESSON.replace("things up", "them all")), "offline")
    LabPage(page, f"{site}a-sums/")
    expect(page.get_by_text("Add them all.")).to_be_visible()
    wait_until_stored(page)
    network.drops = lambda path: True
    page.reload()
    expect(page.get_by_text("Add them all.")).to_be_visible()
    assert lab.code == ANSWER
    expect(lab.run("print('mended')")).to_have_text("mended")


def test_under_data_saver_the_rest_is_offered_and_its_lack_jams_nothing(
    profile, network, small_site
):
    profile.add_init_script(
        "Object.defineProperty(navigator.connection, 'saveData', {value: true})"
    )
    page = profile.new_page()
    lab = LabPage(page, f"{small_site}a-sums/")
    expect(page.locator("#offline-label")).to_have_text("Partly offline")
    expect(page.locator("#offline-state")).to_be_empty()

    network.drops = lambda path: True
    profile.new_cdp_session(page).send("Network.clearBrowserCache")
    lab.run("kept = 1\n# %%\nimport sqlite3, xmlrpc.client, wave\n# %%\nprint(kept)")
    expect(lab.output).to_contain_text(["could not be downloaded", "1"])
    lab.line("import sqlite3").click()
    page.keyboard.press("Shift+Enter")
    lab.wait_until_idle()
    page.keyboard.insert_text("; kept + 1")
    page.keyboard.press("Control+Enter")
    expect(lab.output.last).to_contain_text("2")
    expect(lab.output.last).not_to_contain_text("NameError")
    expect(lab.page.locator("#output")).not_to_contain_text("could not be interrupted")
    page.goto(small_site)
    expect(page.locator("[data-offline]")).to_have_text(["Partly offline", "Needs a connection"])

    network.drops = lambda path: False
    page.get_by_role("link", name="Sums", exact=True).click()
    page.locator("#offline summary").click()
    page.get_by_role("button", name=re.compile(r"Store the rest \(\d+ MB\)")).click()
    wait_until_stored(page)
    page.goto(small_site)
    expect(page.locator("[data-offline]").first).to_have_text("Works offline")


def test_the_front_page_opens_in_the_language_that_was_chosen(device, small_site):
    page = device.new_page()
    page.goto(small_site)
    for name, code in (("Deutsch", "de"), ("English", "en")):
        page.locator("#languages summary").click()
        page.get_by_role("link", name=name).click()
        page.wait_for_url(re.compile("index.html"))
        page.goto(small_site, wait_until="commit")
        expect(page.locator("html")).to_have_attribute("lang", code)
        expect(page.locator("[data-offline]").first).to_be_visible()


@pytest.mark.parametrize("suffix", [".bin", ".dat"])
def test_a_dropped_download_is_retried_and_a_queued_run_follows(
    device, small_site, network, suffix
):
    network.drops = lambda path: path.endswith(suffix)
    lab = LabPage(device.new_page(), f"{small_site}a-sums/")
    lab.write("print('at last')")
    lab.button("Run").click()
    expect(lab.page.locator("#python-state")).to_contain_text("could not be loaded")
    network.drops = lambda path: False
    lab.button("Try again").click()
    expect(lab.output).to_have_text("at last")


def test_python_starts_loading_and_clicks_count_before_the_editor_arrives(device, small_site):
    held = []
    device.route("**/assets/lab-*.js", lambda route: held.append(route))
    page = device.new_page()
    with page.expect_request("**/runtime/*.bin"):
        page.goto(f"{small_site}a-sums/", wait_until="commit")
    page.get_by_role("button", name="Check").click()
    expect(page.get_by_role("textbox", name="Your code")).to_have_count(0)
    held[0].continue_()
    expect(page.locator("#total")).to_have_text("0 / 2")


@pytest.mark.parametrize("suffix", [".js", ".bin"])
def test_a_failure_from_before_the_editor_arrives_is_shown(device, small_site, network, suffix):
    network.drops = lambda path: "/runtime/" in path and path.endswith(suffix)
    held = []
    device.route("**/assets/lab-*.js", lambda route: held.append(route))
    page = device.new_page()
    page.goto(f"{small_site}a-sums/", wait_until="commit")
    page.wait_for_function("() => document.getElementById('launch')?.launcher?.ahead.missed.length")
    while not held:
        page.wait_for_timeout(50)
    held[0].continue_()
    expect(page.locator("#python-state")).to_contain_text("could not be loaded")
    network.drops = lambda path: False
    page.get_by_role("button", name="Try again").click()
    expect(page.locator("#python-state")).to_have_attribute("data-state", "ready")


def test_loading_shows_how_much_has_arrived(device, small_site):
    held = []
    device.route("**/*.bin", lambda route: held.append(route), times=1)
    lab = LabPage(device.new_page(), f"{small_site}a-sums/")
    lab.page.wait_for_function("() => document.querySelector('progress').value > 0")
    assert lab.page.get_by_role("progressbar").evaluate("bar => bar.value") < 1
    held[0].continue_()
    lab.wait_until_idle()
    expect(lab.page.get_by_role("progressbar")).to_be_hidden()


def test_the_policy_blocks_inline_scripts_and_other_origins(browser, small_site, tmp_path):
    with Host(tmp_path) as elsewhere, browser.new_context() as context:
        page = LabPage(context.new_page(), f"{small_site}a-sums/").page
        page.evaluate(
            """async (url) => {
                document.body.append(Object.assign(document.createElement('script'),
                    {textContent: 'window.ran = true'}));
                await fetch(url, {mode: 'no-cors'}).catch(() => {});
            }""",
            elsewhere.url,
        )
        assert page.evaluate("window.ran") is None
        assert elsewhere.requests == []


@pytest.fixture
def lms(small_site, tmp_path):
    """The address of another site, which shows a lab in a frame."""
    allowed = "allow-scripts allow-same-origin allow-downloads allow-popups"
    (tmp_path / "lms").mkdir()
    (tmp_path / "lms" / "index.html").write_text(
        f'<iframe src="{small_site}a-sums/" sandbox="{allowed}" width="900" height="600"></iframe>'
    )
    with Host(tmp_path / "lms") as host:
        yield host.url.replace("127.0.0.1", "localhost")


def test_the_page_works_in_another_sites_frame(profile, lms):
    page = profile.new_page()
    page.goto(lms)
    frame = page.frame_locator("iframe")
    frame.get_by_role("textbox", name="Your code").fill(ANSWER)
    assert frame.locator("#saved").inner_text() == "Saved"
    frame.get_by_role("button", name="Check").click()
    expect(frame.locator("#total")).to_have_text("2 / 2")
    page.reload()
    expect(frame.get_by_role("textbox", name="Your code")).to_contain_text("largest = 3")


def test_a_frame_that_is_denied_storage_offers_a_tab_that_has_it(device, lms):
    page = device.new_page()
    page.goto(lms)
    with device.expect_page() as opened:
        page.frame_locator("iframe").get_by_role("button", name="Open in a tab").click()
    opened.value.get_by_role("textbox", name="Your code").fill(ANSWER)
    expect(opened.value.locator("#saved")).to_have_text("Saved")
