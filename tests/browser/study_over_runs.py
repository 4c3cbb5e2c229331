"""Plays a study over two runs. The arguments are the binary, and `phone` (in Chinese) or `keyboard` (in English)."""

import re
import sys
from pathlib import Path

from chromium import browser, watched
from playwright.sync_api import Browser, Locator, Page, expect
from serving import TOKEN, Served, look_at

IS_ON_A_PHONE = sys.argv[2] == "phone"
MOST_TAB_STOPS = 120

expect.set_options(timeout=30_000)


def words(english: str, chinese: str) -> str:
    return chinese if IS_ON_A_PHONE else english


def new_page(chromium: Browser) -> Page:
    phone = {"locale": "zh-CN", "has_touch": True, "viewport": {"width": 375, "height": 700}}
    page: Page = watched(chromium, **(phone if IS_ON_A_PHONE else {"locale": "en-GB"}))
    page.on("dialog", lambda dialog: dialog.accept())
    return page


def reach(control: Locator) -> None:
    """Moves the focus there with the Tab key alone."""
    expect(control).to_be_visible()
    for _ in range(MOST_TAB_STOPS):
        if control.evaluate("control => control === document.activeElement"):
            return
        control.page.keyboard.press("Tab")
    raise AssertionError(f"the keyboard does not reach {control}")


def use(control: Locator, key: str = "Enter") -> None:
    if IS_ON_A_PHONE:
        control.tap()
    else:
        reach(control)
        control.page.keyboard.press(key)


def enter(field: Locator, text: str) -> None:
    use(field, "Control+a")
    field.page.keyboard.insert_text(text)


def button(within: Page | Locator, english: str, chinese: str) -> Locator:
    return within.get_by_role("button", name=words(english, chinese), exact=True)


def start_a_run(page: Page, address: str, name: str, models: str) -> None:
    page.goto(address)
    enter(page.locator("#new-run [name=name]"), name)
    page.set_input_files("[name=data]", "cases.json")
    for model in models:
        use(page.locator(f"[name=models][value={model}]"), "Space")
    use(page.locator("[name=judges][value=judge]"), "Space")
    use(page.locator("#new-run [data-shows]"))
    use(page.locator("#start"))
    expect(page.locator("#progress .chip")).to_have_text(words("Done", "已完成"), timeout=60_000)


def plan_and_draw(page: Page) -> None:
    plan, draw = page.locator("#plan"), page.locator("#draw")
    enter(plan.locator("[name=raters]"), words("2", "２"))
    use(button(plan, "Plan", "估算"))
    refusal = words("“Minutes for each” must be from 1", "“每人可用的分钟数” 必须在 1")
    expect(plan.locator("[role=alert]")).to_contain_text(refusal)
    # An answer with its case is about 25 characters, so 6 minutes are 14 answers, of which 7 are shared.
    enter(plan.locator("[name=minutes]"), "6")
    use(button(plan, "Plan", "估算"))
    expect(plan.locator(".outcome")).to_contain_text(words("Draw 20 answers", "抽取 20 个回答"))
    expect(plan.locator(".outcome")).to_contain_text(words("There can be no verdict", "无法得出结论"))
    expect(draw.locator("[name=overlap]")).to_have_value("35")
    look_at(page, "plan")
    enter(draw.locator("[name=raters]"), words("Dr Li，Dr Wang", "李医生，王医生"))
    use(button(draw, "Draw the sample", "抽样"))
    expect(page.locator(".raters .count")).to_have_text(["0/14", "0/13"])


def copy_link(page: Page, rater: int) -> str:
    row = page.locator(f"#rater-{rater}")
    use(row.locator("[data-copies]"))
    expect(row.locator("[data-copies]")).to_have_text(words("Copied", "已复制"))
    link: str = page.evaluate("navigator.clipboard.readText()")
    assert link == row.locator("[data-link]").input_value()
    return link


def rate(page: Page, link: str, count: int) -> None:
    """Gives each answer the grade that it names, as the judge does."""
    page.goto(link + words("?lang=en", ""))
    use(page.locator("main .button"))
    for _ in range(count):
        grade = re.findall("([1-5])级", page.locator(".said").inner_text())[0]
        assert not re.search("cand-|六月|七月|June|July", page.content())
        expect(page.locator(".question.current")).to_be_attached()
        with page.expect_navigation():
            if IS_ON_A_PHONE:
                for question in page.locator(".question").all():
                    question.locator("label").nth(int(grade) - 1).tap()
                page.tap("#save")
            else:
                for key in [grade] * 4 + ["Enter"]:
                    page.keyboard.press(key)


def reissue(page: Page) -> None:
    row = page.locator("#rater-1")
    old_link = row.locator("[data-link]").input_value()
    use(row.locator("summary"))
    use(button(row, "Reissue the link", "重发链接"))
    expect(page.locator("#outcome")).to_contain_text(words("Dr Li has a new link", "已为 李医生 生成新链接"))
    expect(page.locator("#outcome")).to_be_in_viewport()
    expect(row.locator("[data-link]")).not_to_have_value(old_link)
    expect(row.locator(".count")).to_have_text("3/14")


def upload_a_workbook(page: Page) -> None:
    with page.expect_download() as download:
        use(page.locator("#rater-1 a.button"))
    name = download.value.suggested_filename
    assert name == words("1-Dr_Li.xlsx", "1-李医生.xlsx"), name
    download.value.save_as(name)
    form = page.locator("#read-back")
    Path("none.xlsx").touch()
    form.locator("[name=file]").set_input_files("none.xlsx")
    use(button(form, "Upload", "上传"))
    expect(form.locator("[role=alert]")).to_contain_text(words("none.xlsx is empty", "none.xlsx 是空文件"))
    # What the reissue said is no answer to the upload.
    expect(page.locator("#outcome")).to_be_empty()
    form.locator("[name=file]").set_input_files(name)
    use(button(form, "Upload", "上传"))
    expect(form.locator(".outcome")).to_contain_text(words("it rates 14 answers", "评了 14 个回答"))


def plan_an_addition(page: Page) -> None:
    use(page.locator("main > p > a").first)
    plan = page.locator("#plan")
    enter(plan.locator("[name=raters]"), "1")
    enter(plan.locator("[name=minutes]"), "60")
    use(button(plan, "Plan", "估算"))
    look_at(page, "addition")
    use(plan.locator(".outcome a"))
    # Each of the three models has 4 of its 14 answers left.
    expect(page.locator("#top-up [name=size]")).to_have_value("12")
    use(button(page.locator("#top-up"), "Add", "追加抽样"))
    expect(page.locator("#top-up .outcome")).to_contain_text("c × 4")
    expect(page.locator("#top-up [name=size]")).to_have_value("")


def play(chromium: Browser, address: str) -> None:
    organiser, doctor = new_page(chromium), new_page(chromium)
    organiser.context.grant_permissions(["clipboard-read", "clipboard-write"])
    organiser.goto(address)
    enter(organiser.locator("[name=token]"), TOKEN)
    use(button(organiser, "Log in", "登录"))
    expect(organiser.locator("#new-run")).to_be_visible()
    start_a_run(organiser, address, words("June", "六月"), "ab")
    plan_and_draw(organiser)
    look_at(organiser, "drawn")

    lost_link, second_link = copy_link(organiser, 1), copy_link(organiser, 2)
    rate(doctor, lost_link, 3)
    reissue(organiser)
    assert doctor.request.get(lost_link).status == 401
    first_link = copy_link(organiser, 1)
    rate(doctor, first_link, 11)
    rate(doctor, second_link, 13)
    upload_a_workbook(organiser)
    overall = organiser.locator("#agreement tbody tr").last
    expect(overall).to_contain_text(words("there are 20 from 10", "目前是 10 个病例的 20 个"))

    start_a_run(organiser, address, words("July", "七月"), "abc")
    look_at(organiser, "new-run")
    use(organiser.locator("#to-continue a"))
    hide_more = organiser.locator("#hide-more")
    enter(hide_more.locator("input"), "x")
    use(button(hide_more, "Hide", "隐去"))
    expect(hide_more.locator("[role=alert]")).to_contain_text("“x”")
    top_up = organiser.locator("#top-up")
    use(button(top_up, "Add", "追加抽样"))
    expect(top_up.locator(".outcome")).to_contain_text("c × 10")
    expect(hide_more.locator("[role=alert]")).to_be_hidden()
    expect(organiser.locator(".raters .count")).to_have_text(["14/21", "13/19"])
    for link, count in ((first_link, 7), (second_link, 6)):
        rate(doctor, link, count)
        expect(doctor.locator("#finished")).to_be_visible()

    # The page brings itself up to date.
    expect(overall).to_contain_text("n = 30")
    expect(overall.locator("td").first).to_contain_text("1.00")
    # Even perfect agreement on ten cases leaves the verdict open.
    reason = words("lies on both sides of the 0.60 needed", "跨过了要求的 0.60")
    expect(overall.locator("td").last).to_contain_text(reason)
    look_at(organiser, "topped-up")
    use(organiser.get_by_role("link", name=words("Open the report", "打开报告")))
    expect(organiser.locator("#summary")).to_contain_text(words("checked on 30 answers", "已在 30 个回答上"))
    organiser.go_back()
    plan_an_addition(organiser)
    use(button(organiser, "Archive the study", "归档此任务"))
    expect(organiser.locator("#archived")).to_be_visible()
    assert doctor.request.get(first_link).status == 401
    errors = vars(organiser)["errors"] + vars(doctor)["errors"]
    assert [error for error in errors if "status of 40" not in error] == []


server = Served()
try:
    with browser() as launched:
        play(launched, server.address)
finally:
    server.stop()
