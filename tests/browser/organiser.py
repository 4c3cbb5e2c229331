"""Plays an organiser from an empty server on. The arguments are the binary, and `phone`, `keyboard` or `tabs`."""

import json
import os
import re
import sys
from datetime import datetime, timedelta, timezone
from pathlib import Path

from chromium import browser, watched
from playwright.sync_api import Browser, Locator, Page, expect
from serving import TOKEN, Served, look_at

CASES = "编号,病情,问题,参考答案,备注\n" + "".join(f"{n},第{n}例病情。,如何处理？,先补液。,无\n" for n in range(24))
EXAM = "题号,题目,A,B,C,D,答案\n1,首选药物？,甲,乙,丙,丁,B\n"
MOST_TAB_STOPS = 80
# A browser opens at most six connections to one server.
MORE_TABS_THAN_CONNECTIONS = 7

expect.set_options(timeout=30_000)


def button(page: Page, name: str) -> Locator:
    return page.get_by_role("button", name=name, exact=True)


def status(page: Page) -> Locator:
    return page.locator("#progress .state .chip")


def refusal(page: Page) -> Locator:
    return page.locator("#new-run [role=alert]")


def on_a_phone(chromium: Browser, server: Served) -> Page:
    screen = {"width": 375, "height": 700}
    page: Page = watched(chromium, locale="zh-CN", timezone_id="Asia/Shanghai", has_touch=True, viewport=screen)
    page.goto(server.address)
    page.fill("[name=token]", TOKEN)
    button(page, "登录").tap()
    expect(page.locator("main")).to_contain_text("还没有评测")
    look_at(page, "empty")
    meet_refusals(page)
    start_with_too_small_a_budget(page)

    page.get_by_label("预算").fill("1")
    button(page, "追加预算并继续").tap()
    expect(page.locator("[action$=budget] [role=alert]")).to_contain_text("“预算” 必须高于目前的 4")
    page.get_by_label("预算").fill("500")
    button(page, "追加预算并继续").tap()
    expect(status(page)).to_have_text("已完成")
    expect(page.locator("#failures")).to_contain_text("返回的内容为空")
    look_at(page, "failed-call")
    Path("mended").touch()
    button(page, "继续评测").tap()
    expect(page.locator("#failures")).to_be_hidden()
    expect(status(page)).to_have_text("已完成")

    page.get_by_role("link", name="打开报告").tap()
    page.get_by_role("link", name="返回评测页面").tap()
    page.locator("#upkeep summary").tap()
    button(page, "归档此评测").tap()
    expect(page.locator("#progress")).to_contain_text("已归档")
    page.get_by_role("link", name="全部评测").tap()
    expect(page.get_by_role("link", name="六月初测")).to_be_hidden()
    page.locator("#archived summary").tap()
    expect(page.locator("#archived li")).to_contain_text(re.compile("六月初测.*病例.csv.*评审 judge", re.DOTALL))
    look_at(page, "archive")
    return page


def meet_refusals(page: Page) -> None:
    def is_refused(words: str) -> None:
        button(page, "检查并预估").tap()
        expect(refusal(page)).to_contain_text(words)
        expect(refusal(page)).to_be_in_viewport()

    is_refused("请为 “病例” 上传一个文件")
    Path("空.csv").touch()
    page.set_input_files("[name=data]", "空.csv")
    is_refused("空.csv 是空文件")
    Path("病例.csv").write_text(EXAM, encoding="gb18030")
    page.set_input_files("[name=data]", "病例.csv")
    page.check("[name=models][value=c]")
    is_refused("需要评审")
    page.check("[name=judges][value=judge]")
    is_refused("请把 “任务” 改为 “exam”")
    look_at(page, "refusal")

    Path("病例.csv").write_text(CASES, encoding="gb18030")
    os.utime("病例.csv", (0, 1000))
    is_refused("请重新选择： 病例.csv")
    page.set_input_files("[name=data]", "病例.csv")
    page.fill("[name=budget]", "4元")
    is_refused("“预算” 不符合要求")


def start_with_too_small_a_budget(page: Page) -> None:
    page.fill("[name=budget]", "4")
    button(page, "检查并预估").tap()
    expect(button(page, "开始")).to_be_visible()
    page.fill("[name=name]", "六月初测")
    expect(button(page, "开始")).to_be_hidden()
    button(page, "检查并预估").tap()
    as_read = ("病情 → 病情描述", "未使用的列：备注", "第0例病情。")
    for words in (*as_read, "待发送 48 次", "费用：约", "耗时：约", "低于预估费用"):
        expect(page.locator("#preview")).to_contain_text(words)
    look_at(page, "preview")

    button(page, "开始").tap()
    expect(page.locator("h1")).to_have_text("六月初测")
    expect(page.locator("#message")).to_contain_text("请提高 “预算”")
    manifest = json.loads(next(Path("runs").glob("*/manifest.json")).read_text())
    in_shanghai = datetime.fromtimestamp(manifest["starts"][0]["at"], timezone(timedelta(hours=8)))
    expect(page.locator("time")).to_have_text(f"{in_shanghai:%Y-%m-%d %H:%M}")
    look_at(page, "budget")


def tab_to(page: Page, target: Locator) -> None:
    expect(target).to_be_visible()
    for _ in range(MOST_TAB_STOPS):
        if target.evaluate("element => element === document.activeElement"):
            return
        page.keyboard.press("Tab")
    raise AssertionError(f"Tab does not reach {target}")


def press(page: Page, target: Locator, key: str = "Enter") -> None:
    tab_to(page, target)
    page.keyboard.press(key)


def type_token(page: Page, token: str) -> None:
    tab_to(page, page.locator("[name=token]"))
    page.keyboard.type(token)
    with page.expect_navigation():
        page.keyboard.press("Enter")


def by_keyboard(chromium: Browser, server: Served) -> Page:
    page: Page = watched(chromium, locale="en-GB")
    page.goto(server.address)
    type_token(page, TOKEN)
    Path("exam.csv").write_text(EXAM)
    tab_to(page, page.locator("[name=task]"))
    page.keyboard.type("exam")
    tab_to(page, page.locator("[name=data]"))
    with page.expect_file_chooser() as chooser:
        page.keyboard.press("Space")
    chooser.value.set_files("exam.csv")
    press(page, page.locator("[name=models][value=a]"), "Space")
    press(page, page.locator("[name=budget]"))
    expect(page.locator("#preview")).to_be_focused()
    for words in ("B → Option B", "B. 乙", "Calls: 1 to send"):
        expect(page.locator("#preview")).to_contain_text(words)
    look_at(page, "preview")
    press(page, button(page, "Start"))
    expect(status(page)).to_have_text("Done")
    expect(page.locator("h1")).to_have_text("exam.csv")
    expect(page.locator("#warnings")).to_contain_text("only 1 case;")

    press(page, page.locator("#upkeep summary"))
    tab_to(page, page.locator("[name=name]"))
    page.keyboard.type("<June>\n")
    expect(page.locator("h1")).to_have_text("<June>")
    press(page, button(page, "Archive the run"))
    press(page, button(page, "Take out of the archive"))
    expect(button(page, "Archive the run")).to_be_visible()
    look_at(page, "run")

    report = page.url.replace("/runs/", "/v1/runs/") + "/report?lang=en#cases"
    [login] = [cookie for cookie in page.context.cookies() if cookie["name"] == "clinjudge_login"]
    press(page, button(page, "Log out"))
    expect(button(page, "Log in")).to_be_visible()
    page.context.add_cookies([{"name": login["name"], "value": login["value"], "url": server.address}])
    page.goto(report)
    type_token(page, "wrong")
    expect(page.get_by_role("alert")).to_have_text("That is not the server's token.")
    type_token(page, TOKEN)
    expect(page).to_have_url(report)
    press(page, page.get_by_role("link", name="Back to the run"))
    expect(page.locator("h1")).to_have_text("<June>")
    return page


def in_many_tabs(chromium: Browser, server: Served) -> Page:
    page: Page = watched(chromium, locale="en-GB")
    page.goto(server.address)
    type_token(page, TOKEN)
    runs = []
    for limit in (1, 2, 3):
        submission = {"task": "cmb-clin", "data": CASES, "models": "b", "judges": "judge", "limit": limit}
        runs.append(page.request.post(f"{server.address}/v1/runs", data=submission).json()["id"])
    page.reload()
    expect(page.locator("[data-going]")).to_have_count(3)
    for number in range(MORE_TABS_THAN_CONNECTIONS):
        tab = page.context.new_page()
        tab.goto(f"{server.address}/runs/{runs[number % 3]}")
        expect(status(tab)).to_have_text("Running")

    page.fill("[name=name]", "half typed")
    first_row = page.locator(f"#run-{runs[0]}")
    button(tab, "Cancel the run").click()
    expect(status(tab)).to_have_text("Stopping")
    look_at(tab, "stopping")
    expect(first_row.locator(".chip")).to_have_text("Stopping")
    expect(page.locator("[name=name]")).to_be_focused()
    expect(page.locator("[name=name]")).to_have_value("half typed")
    look_at(page, "list")

    first_row.locator("a").select_text()
    server.stop()
    expect(page.locator("#not-current")).to_be_visible()
    server.start()
    expect(first_row.locator(".chip")).to_have_text("Cancelled")
    expect(page.locator("#not-current")).to_be_hidden()
    assert page.evaluate("String(getSelection())") == runs[0]

    button(tab, "Log out").click()
    expect(page.locator("#logged-out")).to_be_visible()
    return page


def main() -> None:
    play = {"phone": on_a_phone, "keyboard": by_keyboard, "tabs": in_many_tabs}[sys.argv[2]]
    server = Served()
    try:
        with browser() as chromium:
            errors = vars(play(chromium, server))["errors"]
            # Each refusal and each lost connection is such a line.
            assert [error for error in errors if not error.startswith("Failed to load resource")] == []
    finally:
        server.stop()


main()
