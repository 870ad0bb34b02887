from tests.browser.conftest import browser, device, host, launch_options, new_device, playwright

__all__ = ["browser", "device", "host", "launch_options", "new_device", "playwright"]
