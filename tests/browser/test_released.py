"""What the first release's page stored, exported and handed in still opens whole.

That page wrote the files in `tests/released/page/`, in Chromium, on the small course's first lab.
"""

import json

from playwright.sync_api import expect

from grader.cli.main import main
from tests.browser.pages import ROOT, LabPage

SAMPLES = ROOT / "tests" / "released" / "page"
CODE = "# Größte Zahl, بیشینه\ntotal = sum([3, 1, 2])\n# %%\nlargest = 2\n"
ANSWER = "Because <sums> grow.\n\nZweiter Absatz: größer."


def expect_all_that_is_handed_in(lab):
    expect(lab.page.locator("[data-written]")).to_have_value(ANSWER)
    expect(lab.page.locator("#student")).to_have_value("s001")
    expect(lab.page.locator("[data-question=two] input").last).to_be_checked()
    expect(lab.page.locator("[data-question=three] input").first).to_be_checked()
    assert lab.code == CODE


def expect_all_saved_work(lab, site):
    expect_all_that_is_handed_in(lab)
    page = lab.page
    example = page.get_by_role("group", name="Example 1")
    expect(example.get_by_role("textbox")).to_have_text("print(7)")
    expect(page.locator("#hints > li:visible")).to_contain_text(["function for sums"])
    expect(page.locator("#goals input")).to_be_checked()
    expect(page.locator("#goals .met")).to_contain_text("total is right")
    expect(page.locator("#quiz-score")).to_contain_text("2 of 2")
    expect(page.get_by_role("button", name="Compare")).to_have_count(0)  # the starter is known
    assert "# a first draft" in lab.version_texts()
    page.goto(site)
    expect(page.locator("[data-lab=a-sums]")).to_contain_text("1 / 2")
    expect(page.locator("[data-lab=a-sums]")).to_contain_text("Quiz passed")


def test_saved_work(device, small_site):
    page = device.new_page()
    page.goto(small_site)
    stored = json.loads((SAMPLES / "local-storage.json").read_bytes())
    page.evaluate("stored => void Object.assign(localStorage, stored)", stored)
    expect_all_saved_work(LabPage(page, f"{small_site}a-sums/"), small_site)


def test_an_export(sums, small_site):
    sums.upload("labs-work.json", (SAMPLES / "labs-work.json").read_bytes(), "import")
    expect_all_saved_work(sums, small_site)


def test_a_hand_in_in_the_page(sums):
    sums.upload("s001.ipynb", (SAMPLES / "s001.ipynb").read_bytes())
    expect_all_that_is_handed_in(sums)


def test_a_hand_in_in_the_grader(small_course, tmp_path):
    files = [small_course / "a-sums", SAMPLES / "s001.ipynb"]
    assert main(["grade", *map(str, files), "-o", str(tmp_path), "--jobs", "1"]) == 0
    [result] = json.loads((tmp_path / "results.json").read_bytes())["submissions"]
    outcomes = {check["id"]: check["outcome"] for check in result["checks"]}
    assert outcomes == {"test_total": "passed", "test_largest": "failed", "test_secret": "passed"}
    assert (result["student"], result["name"], result["quiz"]["right"]) == ("s001", "s001", 2)
    assert [written["answer"] for written in result["written"]] == [ANSWER]
