"""Rates with every interruption, in Chinese on a phone or in English by keyboard.

The arguments are the name of a play, the study's folder and a rater's link.
"""

import json
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from chromium import browser, watched
from playwright.sync_api import Browser, Page, expect

PLAY, FOLDER, LINK = sys.argv[1:]
RATINGS = Path(FOLDER) / "ratings.jsonl"
PHONE = {"has_touch": True, "viewport": {"width": 375, "height": 667}}
LAPTOP = {"viewport": {"width": 1280, "height": 600}}
SCORES = ".question input"


class Finger:
    """Rates as a doctor does on a phone."""

    device: dict[str, Any] = PHONE
    not_saved = "未能保存"
    still_open = "请先评"

    def enter(self, page: Page, scores: str, comment: str = "") -> None:
        for question, score in zip(page.locator(".question").all(), scores, strict=False):
            question.locator("label").nth(int(score) - 1).tap()
        if comment:
            page.tap("[name=harm]")
            page.tap("textarea")
            page.keyboard.insert_text(comment)

    def press(self, page: Page, button: str) -> None:
        page.tap(f"#{button}")

    def follow(self, page: Page, link: str) -> None:
        page.tap(link)


class Keys:
    """Rates without a mouse."""

    device: dict[str, Any] = LAPTOP
    not_saved = "Not saved: the server"
    still_open = "still needs a rating"

    def enter(self, page: Page, scores: str, comment: str = "") -> None:
        page.keyboard.type(scores)
        if comment:
            page.keyboard.type(f"hc{comment}")
            page.keyboard.press("Escape")

    def press(self, page: Page, button: str) -> None:
        page.keyboard.press({"save": "Enter", "skip": "s", "back": "b"}[button])

    def follow(self, page: Page, link: str) -> None:
        page.press(link, "Enter")


Hand = Finger | Keys


def saved() -> list[dict[str, Any]]:
    return [json.loads(line) for line in RATINGS.read_text().splitlines()]


def last_saved() -> tuple[list[float], bool, str]:
    rating = saved()[-1]
    return list(rating["scores"].values()), rating["harm"], rating["comment"]


def shows(page: Page, scores: str, comment: str) -> None:
    expect(page.locator("textarea")).to_have_value(comment)
    expect(page.locator("[name=harm]")).to_be_checked(checked=bool(comment))
    expect(page.locator(f"{SCORES}:checked")).to_have_count(len(scores))
    assert "".join(choice.input_value() for choice in page.locator(f"{SCORES}:checked").all()) == scores


def leave(page: Page, hand: Hand, button: str, place: int) -> None:
    hand.press(page, button)
    page.wait_for_url(f"{LINK}/{place}")


def screenshot(page: Page, name: str) -> None:
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), name
    if os.environ.get("CLINJUDGE_KEEP_FOLDERS"):
        page.screenshot(path=f"{PLAY}-{name}.png")


def is_in_sight(page: Page, selector: str) -> bool:
    """Whether a touch at its middle would reach it, so that it is neither scrolled away nor covered."""
    return bool(
        page.locator(selector).evaluate("""element => {
            const {x, y, width, height} = element.getBoundingClientRect();
            return element.contains(document.elementFromPoint(x + width / 2, y + height / 2));
        }""")
    )


def back_language_and_reload(chromium: Browser, page: Page, hand: Hand, comment: str) -> None:
    page.goto(f"{LINK}/2")
    hand.enter(page, "54", comment)
    leave(page, hand, "back", 1)
    shows(page, "", "")
    page.go_back()
    shows(page, "54", comment)

    language = page.get_attribute("body", "data-language")
    page.goto(f"{LINK}/3")
    hand.enter(page, "3", comment)
    for _ in range(2):
        with page.expect_navigation():
            hand.follow(page, "header a[lang]")
        shows(page, "3", comment)
    assert page.get_attribute("body", "data-language") == language

    page.goto(f"{LINK}/4")
    hand.enter(page, "12", comment)
    page.reload()
    shows(page, "12", comment)
    screenshot(page, "restored")

    other_device = watched(chromium, **hand.device)
    other_device.goto(f"{LINK}/2")
    shows(other_device, "54", comment)
    assert saved() == []


def skip(page: Page, hand: Hand, comment: str) -> None:
    page.goto(f"{LINK}/5")
    hand.enter(page, "21", comment)
    hand.press(page, "save")
    expect(page.locator("#problem")).to_contain_text(hand.still_open)
    assert is_in_sight(page, "#problem") and is_in_sight(page, ".question.current legend")
    leave(page, hand, "skip", 6)
    assert last_saved() == ([], True, comment)
    leave(page, hand, "back", 5)
    shows(page, "21", comment)
    page.goto(LINK)
    expect(page.locator("nav .unsaved")).to_have_text(["2", "3", "4", "5"])
    screenshot(page, "overview")


def second_tab(chromium: Browser, page: Page, hand: Hand, comment: str) -> None:
    second = page.context.new_page()
    stale = watched(chromium, **hand.device)
    for tab in (page, second, stale):
        tab.goto(f"{LINK}/6")
    page.bring_to_front()
    hand.enter(page, "1234", comment)
    shows(second, "1234", comment)
    leave(page, hand, "save", 7)
    second.close()

    # This page has never shown the flag or the comment, and must not take them back.
    stale.route("**/*", lambda route: route.abort())
    hand.enter(stale, "5555")
    stale.fill("textarea", "later")
    stale.press("textarea", "Escape")
    stale.unroute("**/*")
    leave(stale, hand, "save", 7)
    assert last_saved() == ([5, 5, 5, 5], True, f"{comment}\nlater")


def failed_save(page: Page, hand: Hand, comment: str) -> None:
    page.goto(f"{LINK}/7")
    before = saved()
    page.route("**/*", lambda route: route.abort() if route.request.method == "POST" else route.continue_())
    hand.enter(page, "4321", comment)
    hand.press(page, "save")
    expect(page.locator("#problem")).to_contain_text(hand.not_saved)
    assert is_in_sight(page, "#problem")
    screenshot(page, "failed")
    page.reload()
    shows(page, "4321", comment)
    page.unroute("**/*")

    # Now the server is reached, but cannot store.
    aside = RATINGS.rename(RATINGS.with_name("aside"))
    hand.press(page, "save")
    expect(page.locator("#problem")).to_contain_text(hand.not_saved)
    aside.rename(RATINGS)
    assert saved() == before
    leave(page, hand, "save", 8)
    assert last_saved() == ([4, 3, 2, 1], True, comment)


def interruptions(chromium: Browser, hand: Hand, comment: str) -> Page:
    page = watched(chromium, **hand.device)
    back_language_and_reload(chromium, page, hand, comment)
    skip(page, hand, comment)
    second_tab(chromium, page, hand, comment)
    failed_save(page, hand, comment)
    assert [error for error in page.errors if "Failed to load resource" not in error] == []
    return page


def phone(chromium: Browser) -> None:
    page = interruptions(chromium, Finger(), "剂量过大")
    for tail in ("/", "。", "，请今天评完"):
        page.goto(LINK + tail)
        assert page.url == LINK
    page.goto(f"{LINK}/1")
    screenshot(page, "top")
    assert not is_in_sight(page, "#answer")
    page.tap("text=跳到回答")
    assert is_in_sight(page, "#answer")
    screenshot(page, "answer")

    page.goto(f"{LINK}/2")
    page.once("dialog", lambda dialog: dialog.accept())
    with page.expect_navigation():
        page.tap("#discard")
    shows(page, "", "")


def keyboard(chromium: Browser) -> None:
    page = interruptions(chromium, Keys(), "too much")
    page.goto(f"{LINK}/1")
    assert is_in_sight(page, "#keys")
    for position in range(4):
        page.keyboard.press("5")
        assert is_in_sight(page, f".question label:has(:checked) >> nth={position}")
    page.goto(f"{LINK}/8")
    page.keyboard.press("h")
    assert is_in_sight(page, "[name=harm]")
    screenshot(page, "flagged")


def scales(chromium: Browser) -> None:
    """The rubric has 0 to 10, 1 to 5 in halves, 1 to 5, 0 to 100 and -2 to 2."""
    page = watched(chromium, **LAPTOP)
    for place, (keys, scores) in enumerate(
        [("104.5385\n-2", [10, 4.5, 3, 85, -2]), ("143100\n0", [1, 4, 3, 100, 0]), ("1n5207\n1", [1, 5, 2, 7, 1])], 1
    ):
        page.goto(f"{LINK}/{place}")
        page.keyboard.type(keys)
        screenshot(page, "typed")
        leave(page, Keys(), "save", place + 1)
        assert last_saved()[0] == scores, (keys, last_saved())

    for keys, typed, kept in [("710", "10", "7"), ("24.5", "4.5", "72")]:
        page.keyboard.type(keys)
        expect(page.locator("#no-such-choice")).to_contain_text(f"{typed} is not a choice")
        shows(page, kept, "")
        page.keyboard.press("Backspace")
    page.keyboard.type("3150\n2\n")
    expect(page.locator("#problem")).to_contain_text("from 0 to 100")
    page.keyboard.type("15")
    page.keyboard.press("Control+Enter")
    page.wait_for_url(f"{LINK}/5")
    assert last_saved()[0] == [7, 2, 3, 15, 2]
    assert page.errors == []


def key_points(chromium: Browser) -> None:
    page = watched(chromium, **LAPTOP)
    page.goto(f"{LINK}/1")
    for words in ("1 Covered", "2 Missed", "3 Contradicted"):
        expect(page.locator("#keys")).to_contain_text(words)
    page.keyboard.type("312")
    screenshot(page, "marked")
    leave(page, Keys(), "save", 2)
    assert last_saved()[0] == [-1, 1, 0]


def criteria(chromium: Browser) -> None:
    page = watched(chromium, **LAPTOP)
    page.goto(f"{LINK}/1")
    for words in ("1 Met", "2 Not met"):
        expect(page.locator("#keys")).to_contain_text(words)
    page.keyboard.type("21")
    screenshot(page, "marked")
    leave(page, Keys(), "save", 2)
    assert last_saved()[0] == [0, 1]


PLAYS: list[Callable[[Browser], None]] = [phone, keyboard, scales, key_points, criteria]
with browser() as launched:
    next(play for play in PLAYS if play.__name__ == PLAY)(launched)
