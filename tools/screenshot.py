"""Make the README's picture: the KNN lab in Chromium, checking an answer that leaks.

Run it as `python dev.py screenshot`.
"""

import io
import tempfile
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

from bench.link import serving
from grader.course.load import load_course
from grader.publish.site.build import build_site
from grader.runtime.sandbox import Sandbox
from tools.programs import find_program

ROOT = Path(__file__).parent.parent
LAB = ROOT / "labs" / "knn-cv"
PICTURE = ROOT / "docs" / "caught-leak.png"


def photograph(address: str, code: str) -> bytes:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=find_program("chromium"))
        page = browser.new_page(viewport={"width": 1280, "height": 860}, service_workers="block")
        page.set_default_timeout(180_000)
        page.goto(address)
        page.get_by_role("textbox", name="Your code").click()
        page.keyboard.press("ControlOrMeta+A")
        page.keyboard.insert_text(code)
        page.keyboard.press("ControlOrMeta+Home")
        page.get_by_role("button", name="Check", exact=True).click()
        page.locator("[data-check=test_no_leak][data-outcome=failed]").scroll_into_view_if_needed()
        return page.screenshot(animations="disabled")


def main() -> None:
    mistake = (LAB / "mistakes" / "scaled_before_the_split.py").read_text("utf-8")
    _fails_comment, code = mistake.split("\n", 1)
    with tempfile.TemporaryDirectory() as folder:
        site = Path(folder, "site")
        with Sandbox() as sandbox:
            build_site(load_course(LAB), site, sandbox)
        with serving(site) as link:
            picture = photograph(f"{link.url}/{LAB.name}/", code)
    palette = Image.open(io.BytesIO(picture)).quantize(method=Image.Quantize.FASTOCTREE)
    palette.save(PICTURE, optimize=True)
    print(f"Wrote {PICTURE.relative_to(ROOT)} ({PICTURE.stat().st_size // 1000} kB)")


if __name__ == "__main__":
    main()
