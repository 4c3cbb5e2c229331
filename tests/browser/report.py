"""Uses en.html and zh.html of the current folder as a reader would. The argument names the kind of run."""

import json
import re
import sys
from pathlib import Path

from chromium import browser, fits_a_phone, watched
from playwright.sync_api import expect

A4_BETWEEN_MARGINS = 695
ITEMS = [json.loads(line) for line in Path("run/items.jsonl").read_text().splitlines()]
FILES = {str(path): json.loads(path.read_text()) for path in Path("run").glob("*.json")}


def stated_difference(task, metric, a, b):
    """The difference of a from b and its interval, whichever way round the comparison has them."""
    for pair in json.loads(Path("compare.json").read_text())["pairs"]:
        if pair["task"] == task and pair["metric"] == metric and {pair["a"], pair["b"]} == {a, b}:
            value = pair["difference"]["value"]
            low, high = pair["difference"]["ci"]
            return [value, low, high] if pair["a"] == a else [-value, -high, -low]
    raise AssertionError(f"{a} and {b} were not compared in {metric} on {task}")


def stated_at(source):
    """The numbers that the JSON has at a cell's data-source."""
    file, pointer = source.split("#", 1)
    if file == "compare":
        return stated_difference(*json.loads(pointer))
    node = FILES[file]
    for step in pointer.split("/")[1:]:
        node = node[int(step)] if isinstance(node, list) else node[step.replace("~1", "/").replace("~0", "~")]
    if not isinstance(node, dict):
        return [node]
    if "value" not in node:
        return [node["scored"], node["total"], *node["unscored"].values()]
    return [node["value"], *(node.get("ci") or []), node.get("at_lowest")]


def every_number_equals_the_json(page, differences_in_percent):
    cells = page.eval_on_selector_all(
        "[data-source]",
        """cells => cells.map(cell => [cell.dataset.source, [...cell.childNodes]
            .filter(part => !(cell.matches('.heat') && part.tagName == 'SMALL'))
            .map(part => part.textContent).join(' ')])""",
    )
    assert len(cells) >= 10
    for source, text in cells:
        text = text.partition("\nn = ")[0]
        shown = re.findall(r"-?\d+(?:\.\d+)?", text.replace("−", "-").replace(",", ""))
        stated = [number for number in stated_at(source) if number is not None]
        factor = 100 if "%" in text or (source.startswith("compare") and differences_in_percent) else 1
        assert len(shown) <= len(stated) and bool(shown) == bool(stated), (source, text)
        for written, number in zip(shown, stated, strict=False):
            last_digit = 10 ** -len(written.partition(".")[2])
            assert abs(float(written) - factor * number) <= last_digit / 2 + 1e-9, (source, text, stated)
    assert not re.search(r"NaN|undefined|\bnull\b|\{\w+\}", page.inner_text("#summary"))


def answers_found(page):
    return int(re.findall(r"\d+", page.inner_text("#count"))[1])


def narrowed(page, **filters):
    page.click("#filters [type=reset]")
    expect(page.locator("[name=search]")).to_have_value("")
    for name, value in filters.items():
        field = page.locator(f"#filters [name={name}]")
        if name in ("search", "from", "to"):
            field.fill(value)
        else:
            field.select_option(value)
    return answers_found(page)


def rows(page):
    return page.locator(".case > summary > b").all_inner_texts()


def the_worst_come_first(page):
    lowest = {}
    for item in ITEMS:
        if item["scores"]:
            lowest[item["case"]] = min(lowest.get(item["case"], 5), sum(item["scores"].values()) / 4)
    narrowed(page)
    assert [lowest[case] for case in rows(page)] == sorted(lowest.values())[:20]
    for row in page.locator(".case:not([open]) > summary").all():
        assert row.locator(".chip.model").count() == 3
        first_figure = row.locator(".chip.model b").first.inner_text()
        assert float(first_figure.split("/")[0]) == lowest[row.locator("b").first.inner_text()]


def back_returns_to_the_list(page):
    found = narrowed(page, model="c", to="3")
    assert "only_model=c" in page.url and "to=3" in page.url
    listed, third = rows(page), page.locator(".case").nth(2)
    third.locator("summary").first.click()
    expect(third.locator(".others")).to_be_visible()
    assert set(third.locator(".reply h5 a").all_inner_texts()) == {"c"}
    third.locator(".others button").click()
    assert set(third.locator(".reply h5 a").all_inner_texts()) == {"a", "b", "c"}
    third.locator(".reply h5 a").first.click()
    expect(third.locator(".reply.target")).to_be_in_viewport()
    assert rows(page) == listed

    page.click("section[id^=judge] td a")
    expect(page.locator("[name=model]")).to_have_value("")
    page.go_back()
    expect(page.locator("[name=model]")).to_have_value("c")
    page.go_back()
    expect(page.locator(".reply.target")).to_have_count(0)
    expect(third.locator(".reply h5 a", has_text="a").first).to_be_visible()
    assert (rows(page), answers_found(page)) == (listed, found)

    address = page.url
    page.go_back()
    expect(page.locator("[name=to]")).to_have_value("")
    page.goto("about:blank")
    page.goto(address)
    assert (rows(page), answers_found(page)) == (listed, found)


def no_figure_is_lost(page, media, width):
    """A phone can scroll to every figure and says so, and paper has every figure within its margins."""
    size = page.viewport_size
    page.emulate_media(media=media)
    page.set_viewport_size({"width": width, "height": 700})
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    lost = page.evaluate(
        """paper => {
            const cells = [...document.querySelectorAll('[data-source]')];
            const right = element => element.getBoundingClientRect().right;
            const fits = cell => right(cell) <= right(cell.closest('.panel')) + 1;
            const isSeen = cell => cell.checkVisibility() && (!paper || fits(cell));
            const seen = new Set(cells.filter(isSeen).map(cell => cell.dataset.source));
            return cells.map(cell => cell.dataset.source).filter(source => !seen.has(source));
        }""",
        media == "print",
    )
    assert lost == [], (media, lost[:5])
    if media == "screen":
        too_wide = page.eval_on_selector_all(
            ".scroll", "frames => frames.filter(frame => frame.scrollWidth > frame.clientWidth + 1).length"
        )
        expect(page.locator(".scroll-hint:visible")).to_have_count(too_wide)
    page.evaluate("dispatchEvent(new Event('afterprint'))")
    page.emulate_media(media="screen")
    page.set_viewport_size(size)


def clinical(page):
    assert answers_found(page) == len(ITEMS) == 624
    assert narrowed(page, model="b") == 208
    failed = [item for item in ITEMS if item["status"] == "judge_failed"]
    assert narrowed(page, status="judge_failed") == len(failed) > 0
    at_most_3 = [item for item in ITEMS if item["scores"] and sum(item["scores"].values()) <= 4 * 3]
    assert narrowed(page, to="3") == len(at_most_3) > 0
    assert 0 < narrowed(page, disagreement="humans_differ") < 125

    item = ITEMS[-1]
    heading = item["answer"].splitlines()[0].removeprefix("### ")
    assert narrowed(page, search=heading.upper()) == 1
    expect(page.locator(".reply h6 mark.hit")).to_have_text(heading)
    assert page.locator(".reply li b").count() == 8
    page.focus(".reply .raw summary")
    page.keyboard.press("Enter")
    records = [json.loads(line) for line in Path("calls.jsonl").read_text().splitlines()]
    own = [record for record in records if all(record["call"][key] == item[key] for key in ("case", "model", "turn"))]
    expect(page.locator(".raw .message").first).to_be_visible()
    assert page.locator(".raw .message").all_text_contents() == [
        message["content"] for record in own for message in record["request"]["messages"]
    ]

    link = page.get_attribute(".reply h5 a", "href")
    address = page.url.split("#")[0]
    page.goto("about:blank")
    page.goto(address + link)
    expect(page.locator(".reply.target")).to_contain_text(heading)
    expect(page.locator(".reply.target")).to_be_in_viewport()
    assert page.locator(".turn:has(.target) .reply").count() == 3
    assert narrowed(page, order="data") == 624
    page.click("#next")
    expect(page.locator("#page")).to_have_text("2 / 4")
    the_worst_come_first(page)
    back_returns_to_the_list(page)
    page.click("section[id^=judge] td a")
    expect(page.locator(".reply.target")).to_be_in_viewport()


def hostile(page):
    summaries = page.locator(".raw summary").all()
    assert summaries
    for summary in summaries:
        summary.click()
    page.click(".reply h5 a")
    assert page.evaluate("window.hacked") is None
    assert page.locator("main img, main script, main [onload], main a:not([href^='#'])").count() == 0
    assert "<script>window.hacked=1</script>" in page.inner_text(".reply .said")


def ratings(page):
    assert answers_found(page) == 340
    assert page.locator(".leaders tbody tr").count() == 20
    assert page.locator("section[id^=judge]").count() == 2


def exam(page):
    expect(page.locator("#left-out")).to_contain_text("56,000")
    assert narrowed(page, status="unreadable", search="需要更多") > 0
    expect(page.locator(".reply").first).to_contain_text("这道题需要更多信息")
    assert narrowed(page, status="official_differs", search="而非CT") > 0
    assert narrowed(page, status="wrong", model="model-5") > 0


def many_models(page):
    assert page.locator(".bands table").count() > 1
    expect(page.locator(".case > summary .chips small").first).to_contain_text("24")


def suite(page):
    page.click("#leaderboard a:text-is('cmeee-v2')")
    expect(page.locator(".folded-section[open] .kinds")).to_be_visible()
    task = page.locator("[name=task] option", has_text="cmeee-v2").get_attribute("value")
    assert narrowed(page, task=task, status="wrong") > 0
    for summary in page.locator(".case:not([open]) > summary").element_handles():
        summary.click()
    for kind in ("missed", "found"):
        expect(page.locator(f".reply .given > mark.{kind}").first).to_be_visible()


def key_points(page):
    expect(page.locator("#harms")).to_contain_text("可以饮酒")
    page.click("#harms a")
    expect(page.locator(".reply.target .said mark.harmful")).to_have_text("可以饮酒")
    expect(page.locator(".reply.target .said mark.covered")).to_have_text("肺炎")
    assert narrowed(page, status="harmful") == 6


def audit(page):
    assert page.locator(".audit tbody tr").count() == 8
    page.click(".prose td a")
    expect(page.locator(".reply.target")).to_be_in_viewport()


def main(kind):
    with browser() as chromium:
        for language, heading in (("en", "Can the judge be trusted?"), ("zh", "评审可信吗？")):
            address = Path(f"{language}.html").resolve().as_uri()
            page = watched(chromium)
            page.goto(address)
            if kind != "hostile":
                in_percent = kind in ("exam", "many_models", "suite", "key_points")
                every_number_equals_the_json(page, differences_in_percent=in_percent)
            assert fits_a_phone(page)
            no_figure_is_lost(page, "screen", 375)
            no_figure_is_lost(page, "print", A4_BETWEEN_MARGINS)
            globals()[kind](page)
            assert page.errors == []
            assert {url.split("#")[0] for url in page.requests_made} == {address}

            plain = watched(chromium, java_script_enabled=False)
            plain.goto(address)
            expect(plain.get_by_text(heading)).to_be_in_viewport()
            expect(plain.locator("main svg").first).to_be_visible()


main(sys.argv[1])
