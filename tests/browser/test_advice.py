"""Advice from the audit, in the page of a lab that declares no method."""

from playwright.sync_api import expect

from tests.audit.programs import CLEAN, LEAK_LINE, LEAKY, lab_with_no_method
from tests.browser.pages import LabPage


def test_a_leak_keeps_its_points_and_gets_advice(tmp_path, publish, device):
    site = publish(lab_with_no_method(tmp_path / "plants"), "advice")
    lab = LabPage(device.new_page(), f"{site}plants/")
    advice = lab.page.get_by_role("region", name="Advice on your method")

    assert lab.check(LEAKY) == {"test_accuracy": "passed"}
    expect(advice).to_contain_text("StandardScaler")
    expect(advice).to_contain_text("Without the leak")
    expect(advice.get_by_role("button")).to_have_text(f"Line {LEAK_LINE}")
    expect(lab.page.locator(".picture-steps .faulty")).to_have_count(1)
    expect(lab.total).to_contain_text("1 / 1")

    assert lab.check(CLEAN) == {"test_accuracy": "passed"}
    expect(lab.page.locator(".picture")).to_be_visible()
    expect(lab.page.locator(".picture-steps .faulty")).to_have_count(0)
    expect(advice).to_have_count(0)
