"""An imported lab in the page, where its tests and the program share one interpreter."""

from playwright.sync_api import expect

from tests.browser.pages import LabPage
from tests.importing.masters import Tried
from tests.importing.test_nbgrader import cells


def test_the_page_runs_and_checks_an_nbgrader_assignment(tmp_path, sandbox, publish, device):
    lab = Tried(tmp_path, cells(), sandbox).lab
    page = LabPage(device.new_page(), f"{publish(lab.folder, 'imported')}lab/")
    page.check()
    expect(page.total).to_contain_text("0 / 6")
    expect(page.run(f"{lab.solution}print('flock', flock)")).to_contain_text("flock 16")
    page.check()
    expect(page.total).to_contain_text("6 / 6")
    page.check(lab.solution.replace("math.sqrt(flock)", "5"))
    expect(page.total).to_contain_text("5.5 / 6")
