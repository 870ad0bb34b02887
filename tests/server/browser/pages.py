"""The service's part of a lab's page, and the dashboard."""

from playwright.sync_api import expect

from tests.browser.pages import LabPage


class ServicePage(LabPage):
    def __init__(self, device, url, learner=None):
        super().__init__(device.new_page(), url + (f"#token={learner.token}" if learner else ""))
        self.panel = self.page.locator("#service")
        self.attempts = self.page.locator("[data-attempt]")
        if learner:
            self.wait_until_synced()

    def sign_in(self, token):
        self.panel.get_by_label("Your token or link").fill(token)
        self.button("Sign in").click()

    def hand_in(self):
        self.page.locator("#send-hand-in").click()

    def wait_until_synced(self):
        expect(self.page.locator("#sync-state")).to_have_attribute("data-synced", "true")

    def save(self, code):
        self.write(code)
        self.come_back()
        self.wait_until_synced()

    def come_back(self):
        self.page.evaluate("dispatchEvent(new Event('focus'))")


def open_dashboard(device, server, staff):
    page = device.new_page()
    page.goto(f"{server.url}staff")
    page.get_by_label("Staff token").fill(staff.token)
    page.get_by_role("button", name="Sign in").click()
    expect(page.get_by_role("heading", name="Labs")).to_be_visible()
    return page
