"""A lab's page, driven as a learner would drive it."""

import contextlib
from pathlib import Path

from playwright.sync_api import expect

ROOT = Path(__file__).parent.parent.parent
PATIENCE_MS = 120_000


@contextlib.contextmanager
def watched(browser, **options):
    """A new profile, in which no error may go uncaught and nothing may break the page's policy."""
    faults = []
    # The offline copy is large, so only tests that allow service workers make one.
    with browser.new_context(**{"service_workers": "block", **options}) as context:
        context.set_default_timeout(PATIENCE_MS)
        context.on("weberror", lambda error: faults.append(str(error.error)))
        context.on("console", lambda line: "Security Policy" in line.text and faults.append(line))
        yield context
    assert faults == [], faults


class LabPage:
    def __init__(self, page, url):
        self.page = page
        self.editor = page.locator("#editor .cm-content")
        self.cells = page.locator(".cell")
        self.output = page.locator("#output").get_by_role("log")
        self.results = page.locator("#results")
        self.total = page.locator("#total")
        self.notices = page.locator("#notices")
        page.goto(url)
        self.editor.wait_for()

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def line(self, text):
        return self.editor.locator(".cm-line", has_text=text)

    def write(self, code):
        self.editor.focus()
        self.page.keyboard.press("ControlOrMeta+A")
        self.page.keyboard.insert_text(code)

    @property
    def code(self):
        """From a download, since the editor draws only the lines in view."""
        script = self.download(lambda: self.menu("download-script")).read_text("utf-8")
        return script.rpartition("\n# foldlab lab: ")[0]

    def wait_until_idle(self):
        expect(self.page.locator("#python-state")).to_have_attribute("data-state", "ready")

    def press(self, button_id, code=None):
        if code is not None:
            self.write(code)
        self.page.locator(f"#{button_id}").click()
        self.wait_until_idle()

    def run(self, code=None):
        """Returns the last output."""
        self.press("run", code)
        return self.output.last

    def check(self, code=None):
        """Returns each check's outcome, by id."""
        self.press("check", code)
        rows = self.results.locator("[data-check]")
        return dict(rows.evaluate_all("all => all.map(x => [x.dataset.check, x.dataset.outcome])"))

    def ask_tutor(self):
        self.page.locator("#ask-tutor").click()
        return self.page.locator("#tutor-answer")

    def menu(self, item_id):
        self.page.locator("#file-menu summary").click()
        self.page.locator(f"#{item_id}").click()

    def version_texts(self):
        self.menu("show-versions")
        dialog = self.page.get_by_role("dialog")
        dialog.wait_for()
        for entry in dialog.locator("summary").all():
            entry.click()
        expect(dialog.get_by_role("button", name="Restore")).to_have_count(
            dialog.locator("summary").count()
        )
        text = dialog.inner_text()
        self.page.keyboard.press("Escape")
        return text

    def download(self, action):
        return download(self.page, action)

    def upload(self, name, content, item_id="upload"):
        choose_file(self.page, lambda: self.menu(item_id), name, content)


def download(page, action):
    with page.expect_download() as started:
        action()
    folder = started.value.path().with_suffix(".saved")
    started.value.save_as(folder / started.value.suggested_filename)
    return folder / started.value.suggested_filename


def choose_file(page, action, name, content):
    with page.expect_file_chooser() as chooser:
        action()
    chooser.value.set_files({"name": name, "mimeType": "text/plain", "buffer": content})


def accessibility_faults(page):
    """All that axe-core finds, against WCAG 2.2 AA and its own best practices."""
    page.evaluate((ROOT / "site/node_modules/axe-core/axe.min.js").read_text("utf-8"))
    # From the top, since axe calls a control too small while it scrolls under the masthead.
    found = page.evaluate("""async () => {
        const top = scrollY;
        scrollTo({top: 0, behavior: "instant"});
        const found = await axe.run({rules: {"target-size": {enabled: true}}, preload: false});
        scrollTo({top, behavior: "instant"});
        return found;
    }""")
    return [
        f"{rule['id']}: {node['target']}: {node['failureSummary']}"
        for rule in found["violations"]
        for node in rule["nodes"]
    ]
