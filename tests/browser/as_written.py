"""Prints the text that a phone shows of every answer, in runs/r/report.html and on a rater's pages.

The arguments are the rater's link and the number of answers.
"""

import json
import sys
from pathlib import Path

from chromium import browser, watched
from playwright.sync_api import expect

READ_ANSWER = """answer => {
    const said = answer.querySelector('.said');
    const items = [...said.querySelectorAll('li')];
    if (items.some(item => getComputedStyle(item).listStyleType != 'none')) throw Error('the browser draws a marker');
    for (const cell of said.querySelectorAll('td')) {
        const walker = document.createTreeWalker(cell, NodeFilter.SHOW_TEXT);
        while (walker.nextNode()) {
            for (const number of walker.currentNode.data.matchAll(/-?\\d+([.*~/^]\\d+)*/g)) {
                const range = new Range();
                range.setStart(walker.currentNode, number.index);
                range.setEnd(walker.currentNode, number.index + number[0].length);
                if (range.getClientRects().length > 1) throw Error(`${number[0]} is broken`);
            }
        }
    }
    if (document.documentElement.scrollWidth > innerWidth) throw Error('the page is wider than the phone');
    return {formatted: said.innerText, as_written: answer.querySelector('.as-written pre').textContent};
}"""
UNFOLD = "all => all.forEach(details => { details.open = true; })"


def in_the_report(page):
    page.goto(Path("runs/r/report.html").resolve().as_uri())
    shown = {}
    while True:
        cases = page.locator(".case").count()
        page.eval_on_selector_all(".case", UNFOLD)
        expect(page.locator(".as-written")).to_have_count(cases)
        page.eval_on_selector_all(".as-written", UNFOLD)
        expect(page.locator(".as-written pre")).to_have_count(cases)
        answers = page.eval_on_selector_all(".case", f"cases => cases.map({READ_ANSWER})")
        shown.update(zip(page.locator(".case > summary > b").all_inner_texts(), answers, strict=True))
        if page.is_disabled("#next"):
            return shown
        page.click("#next")


def on_the_rating_pages(page, link, count):
    shown = {}
    for place in range(1, count + 1):
        page.goto(f"{link}/{place}")
        number = page.inner_text(".rating p.text:not(.given)").strip("〔〕")
        shown[number] = page.eval_on_selector(".rating", READ_ANSWER)
    page.click(".as-written summary")
    expect(page.locator(".as-written pre")).to_be_visible()
    return shown


with browser() as chromium:
    phone = watched(chromium, viewport={"width": 375, "height": 700})
    seen = {"report": in_the_report(phone), "rating": on_the_rating_pages(phone, sys.argv[1], int(sys.argv[2]))}
    assert phone.errors == []
    print(json.dumps(seen))
