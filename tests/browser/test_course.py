"""Each lab of the course is solved in Chromium, and the grader agrees about the download."""

import json
import subprocess
import sys

import pytest
from playwright.sync_api import expect

from grader.course.load import load_lab
from tests.browser.pages import LabPage
from tests.labs.lessons import LABS, SLUGS


@pytest.fixture(scope="module")
def course_site(publish):
    return publish(LABS, "whole-course")


@pytest.mark.parametrize("slug", SLUGS)
def test_a_lab_is_solved_in_the_browser_and_in_the_grader(device, course_site, slug, tmp_path):
    lab = load_lab(LABS / slug)
    published = [check for check in lab.plan if check.level != "private"]
    points = sum(check.points for check in published)
    page = LabPage(device.new_page(), f"{course_site}{slug}/")
    in_browser = page.check(lab.solution)
    assert in_browser == {check.id: "passed" for check in published}
    expect(page.total).to_contain_text(f"{points:g} / {points:g}")

    script = page.download(lambda: page.menu("download-script"))
    command = ["-m", "grader", "grade", lab.folder, script, "-o", tmp_path / "out", "--jobs", "1"]
    subprocess.run([sys.executable, *command], check=True, timeout=900)
    (graded,) = json.loads((tmp_path / "out/results.json").read_text("utf-8"))["submissions"]
    in_grader = {check["id"]: check["outcome"] for check in graded["checks"]}
    assert in_grader == {check.id: "passed" for check in lab.plan} | in_browser
