"""Retakes docs/page.png from a running service:  python docs/screenshot.py [URL]"""

import shutil
import sys
from pathlib import Path

from playwright.sync_api import sync_playwright

url = sys.argv[1] if len(sys.argv) > 1 else "http://127.0.0.1:8000/"
with sync_playwright() as playwright:
    # Playwright itself turns off the browser's background networking, updates and sync.
    browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-quic"])
    page = browser.new_page(viewport={"width": 1280, "height": 720})
    page.goto(url)
    for example in ("Books", "Business", "Biography"):
        page.get_by_role("link", name="New").click()
        page.get_by_role("button", name=example).click()
        page.locator(".fact-row").first.wait_for()
    page.get_by_role("cell", name="spouse").first.click()
    page.screenshot(path=Path(__file__).with_name("page.png"))
