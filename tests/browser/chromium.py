"""Headless Chromium for the browser tests, with every console error and request on record."""

import contextlib
import os
import shutil

from playwright.sync_api import sync_playwright

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


@contextlib.contextmanager
def browser():
    path = os.environ.get("CLINJUDGE_CHROMIUM") or shutil.which("chromium")
    assert path, "install chromium, or name it in CLINJUDGE_CHROMIUM"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=QUIET)


def watched(chromium, **options):
    """Opens a page in a profile of its own, which keeps the lists `errors` and `requests_made`."""
    page = chromium.new_context(**options).new_page()
    page.set_default_timeout(30_000)
    page.errors = []
    page.requests_made = []

    def keep_an_error(message):
        if message.type == "error":
            page.errors.append(message.text)

    page.on("console", keep_an_error)
    page.on("pageerror", lambda error: page.errors.append(str(error)))
    page.on("request", lambda request: page.requests_made.append(request.url))
    return page


def fits_a_phone(page):
    size = page.viewport_size
    page.set_viewport_size({"width": 375, "height": 700})
    width = page.evaluate("document.documentElement.scrollWidth")
    page.set_viewport_size(size)
    return width <= 375
