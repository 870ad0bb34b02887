"""The snapshot in other engines, and the plain start where it cannot be restored."""

import gzip
import json
import time

import pytest
from playwright.sync_api import expect

from tests.browser.firefox import firefox_at
from tests.browser.pages import LabPage
from tests.marking.samples import LAB, RIGHT

IPHONE = "Mozilla/5.0 (iPhone; CPU iPhone OS 18_4 like Mac OS X) Version/18.4 Mobile Safari/604.1"
HOW_STARTED = """
import sys
print("restored" if "grader.runtime.guest.warm_up" in sys.modules else "plain")
"""

DRIVER = """
window.until = async (test) => {
  while (!test()) await new Promise((resolve) => setTimeout(resolve, 100));
  return test();
};
window.press = async (button, code, shown) => {
  const editor = await until(() => document.querySelector("#editor [role=textbox]"));
  editor.focus();
  editor.dispatchEvent(new KeyboardEvent("keydown", {key: "a", ctrlKey: true}));
  const paste = new ClipboardEvent("paste", {dataType: "text/plain", data: code});
  editor.dispatchEvent(paste);
  document.getElementById(button).click();
  await until(() => document.getElementById("python-state").dataset.state === "ready");
  return document.getElementById(shown).textContent;
};
"""


def test_firefox_restores_the_snapshot(knn_site, knn, tmp_path):
    code = json.dumps(knn.solution + HOW_STARTED)
    with firefox_at(f"{knn_site}knn-cv/", tmp_path) as evaluate:
        evaluate(DRIVER)
        assert evaluate(f"press('run', {code}, 'output')").split()[-2:] == ["0.9737", "restored"]
        assert "10 / 10" in evaluate(f"press('check', {code}, 'total')")


def test_an_iphone_restores_the_snapshot(new_device, knn_site, knn):
    lab = LabPage(new_device(user_agent=IPHONE).new_page(), f"{knn_site}knn-cv/")
    expect(lab.run(knn.solution + HOW_STARTED)).to_contain_text("0.9737\nrestored")
    lab.check()
    expect(lab.total).to_contain_text("10 / 10")


@pytest.mark.parametrize("part", ["state", "stubs"])
def test_a_failed_restore_costs_only_time(device, publish, host, part):
    site = publish(LAB, f"unrestorable-{part}")
    runtime = host.folder / f"unrestorable-{part}" / "runtime"
    [manifest] = runtime.glob("*.json")
    blob = json.loads(manifest.read_bytes())["snapshot"][part]
    device.route(f"**/{blob}.bin", lambda route: route.fulfill(body=gzip.compress(b"{}")))

    lab = LabPage(device.new_page(), f"{site}averages/")
    expect(lab.run(RIGHT + HOW_STARTED)).to_have_text("plain")
    assert set(lab.check().values()) == {"passed"}
    expect(lab.page.locator("#retry")).to_be_hidden()


def test_a_slow_download_does_not_use_up_the_time_limit(device, publish, host):
    lab = LabPage(device.new_page(), f"{publish(LAB, 'slow-line')}averages/")
    lab.wait_until_idle()
    delays = [6]  # past both the soft and the hard limit
    host.drops = lambda path: bool(delays and path.endswith(".bin") and time.sleep(delays.pop()))
    try:
        assert set(lab.check(f"import wave\n{RIGHT}").values()) == {"passed"}
    finally:
        host.drops = lambda path: False
    assert not delays
