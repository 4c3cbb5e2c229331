"""Prints the overviews in the current folder, and opens them and trend.html on a phone."""

import re
from pathlib import Path

from chromium import browser, fits_a_phone, watched
from playwright.sync_api import Page, expect

OVERVIEWS = ["plain-en.html", "plain-zh.html", "named-en.html", "named-zh.html"]
A4_WIDTH_IN_POINTS = 595


def pages_printed(page: Page) -> int:
    pdf = page.pdf(prefer_css_page_size=True)
    widths = re.findall(rb"/MediaBox \[0 0 ([\d.]+)", pdf)
    assert widths and all(abs(float(width) - A4_WIDTH_IN_POINTS) < 2 for width in widths), widths
    return len(re.findall(rb"/Type /Page\b", pdf))


def every_cell_is_on_paper(page: Page) -> None:
    page.emulate_media(media="print")
    expect(page.locator("#overview td.score:visible")).to_have_count(16)
    expect(page.locator("#overview table:visible")).to_have_count(2)
    expect(page.locator(".of-details:visible")).to_have_count(0)
    expect(page.locator(".banner.on-paper:visible")).to_have_count(1)
    page.emulate_media(media="null")


def main() -> None:
    with browser() as chromium:
        page = watched(chromium)
        for name in OVERVIEWS:
            page.goto(Path(name).resolve().as_uri())
            assert fits_a_phone(page), name
            every_cell_is_on_paper(page)
            assert pages_printed(page) == 1, name
        page.check("#print-all")
        assert pages_printed(page) > 4

        page.goto(Path("trend.html").resolve().as_uri())
        expect(page.locator("#trend-1 .plot")).to_be_visible()
        assert fits_a_phone(page)
        assert page.errors == []


main()
