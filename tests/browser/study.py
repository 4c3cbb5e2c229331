"""Plays a rating study from a run to its report, with a restart in the middle. The argument is the binary."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

from chromium import browser, fits_a_phone, watched
from playwright.sync_api import expect

TOKEN = "a-long-secret-for-tests"
RATERS = ["王医生", "Dr Li", "<b>赵</b>"]
SCREENSHOTS = os.environ.get("CLINJUDGE_KEEP_FOLDERS")


def serve(address):
    with open("log.jsonl", "a") as log:
        environment = {**os.environ, "CLINJUDGE_TOKEN": TOKEN}
        command = [sys.argv[1], "serve", "--listen", address]
        process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=log, text=True, env=environment)
    return process, process.stdout.readline().split()[-1]


def looked_at(page, name):
    assert fits_a_phone(page), name
    if SCREENSHOTS:
        size = page.viewport_size
        for width in (1280, 375):
            page.set_viewport_size({"width": width, "height": 800})
            page.screenshot(path=f"{name}-{width}.png", full_page=True)
        page.set_viewport_size(size)


def organise(page, address):
    page.goto(address)
    looked_at(page, "login")
    page.fill("[name=token]", TOKEN)
    page.keyboard.press("Enter")
    page.set_input_files("[name=data]", "cases.json")
    for model in ("a", "b"):
        page.check(f"[name=models][value={model}]")
    page.click("text=Check and estimate")
    expect(page.locator(".card [role=alert]")).to_contain_text("needs a judge")
    page.check("[name=judges][value=judge]")
    page.click("text=Check and estimate")
    page.click("#start")
    expect(page.locator(".state")).to_have_text("Done", timeout=60_000)
    looked_at(page, "run")
    page.fill("#draw [name=raters]", "\n".join(RATERS))
    page.fill("#draw [name=size]", "8")
    page.fill("#draw [name=overlap]", "62")
    page.click("text=Draw the sample")
    expect(page.locator("[data-link]").last).to_have_value(re.compile("^http"))
    return [link.input_value() for link in page.locator("[data-link]").all()]


def rater(chromium, link, bodies, **options):
    page = watched(chromium, **options)

    def record(route):
        response = route.fetch(max_redirects=0)
        bodies.append(json.dumps(response.headers) + response.text())
        route.fulfill(response=response)

    page.route("**/*", record)
    page.goto(link)
    return page


def rate_by_keys(page, keys):
    expect(page.locator(".question.current")).to_be_visible()
    with page.expect_navigation():
        for key in keys:
            page.keyboard.press(key)


def rate_by_touch(page, score):
    for question in page.locator(".question").all():
        question.locator("label").nth(score - 1).tap()
    with page.expect_navigation():
        page.tap("#save")


def play(chromium, processes):
    process, address = serve("127.0.0.1:0")
    processes.append(process)
    organiser = watched(chromium)
    bodies = []
    links = organise(organiser, address)
    first = rater(chromium, links[0], bodies)
    looked_at(first, "desk")
    first.click("text=开始评分")
    rate_by_keys(first, [*"5432", "h", "c", *"mine", "Control+Enter"])
    rate_by_keys(first, "s")
    rate_by_keys(first, "b")
    rate_by_keys(first, "b")
    expect(first.locator("[name='score:relevance']:checked")).to_have_attribute("data-key", "4")
    looked_at(first, "rate")
    own_pages = len(bodies)

    process.kill()
    process.wait()
    restarted, _ = serve(address.removeprefix("http://"))
    processes.append(restarted)
    phone = rater(chromium, links[1] + "?lang=en", bodies, has_touch=True, viewport={"width": 375, "height": 700})
    phone.click("text=Begin")
    for place in range(6):
        rate_by_touch(phone, 1 + place % 5)
    expect(phone.locator("#finished")).to_contain_text("You have rated every answer")
    for trace_of_the_first in (" checked", ">mine<"):
        assert any(trace_of_the_first in body for body in bodies[:own_pages])
        assert not any(trace_of_the_first in body for body in bodies[own_pages:])
    assert len(bodies[own_pages:]) >= 6
    for link, count in ((links[0], 4), (links[2], 6)):
        page = rater(chromium, link, bodies)
        page.click("main .button")
        for place in range(count):
            score = str(1 + place % 4)
            rate_by_keys(page, [score] * 4 + ["Enter"])
        expect(page.locator("#finished")).to_be_visible()
        assert page.errors == []

    run = re.search(r"/runs/([^/]+)", organiser.url)[1]
    assert any("■■■" in body for body in bodies)
    for body in bodies:
        assert not re.search(f"cand-|通义|理由|病名|{run}|verdict", body), body
    token = links[0].rsplit("/", 1)[1]
    for path in ("/", f"/runs/{run}", f"/runs/{run}/studies/1", f"/v1/runs/{run}/report", "/v1/runs", "/metrics"):
        for headers in ({}, {"Authorization": f"Bearer {token}"}, {"Referer": links[0]}):
            assert first.request.get(address + path, headers=headers).status == 401
    assert first.request.get(f"{links[0]}/1/../../../v1/runs").status == 401

    organiser.reload()
    expect(organiser.locator(".raters li").first).to_contain_text("5/6")
    expect(organiser.locator("#agreement tbody tr")).to_have_count(5)
    organiser.on("dialog", lambda dialog: dialog.accept())
    organiser.click("#rater-3 summary")
    organiser.click("#rater-3 button:text-is('Revoke')")
    expect(organiser.locator(".raters li").last).to_contain_text("<b>赵</b>")
    expect(organiser.locator(".raters li").last).to_contain_text("Revoked")
    looked_at(organiser, "study")
    assert first.goto(links[2]).status == 401
    organiser.click("text=Open the report")
    expect(organiser.locator("#summary")).to_contain_text("(raters: 3)")
    expect(organiser.locator("#judge-1-1")).to_contain_text("mine")
    organiser.goto(f"{address}/?lang=zh")
    expect(organiser.locator("h1")).to_have_text("评测")
    looked_at(organiser, "runs")
    assert organiser.requests_made
    assert all(url.startswith(address) for url in organiser.requests_made)
    assert [error for error in organiser.errors if "status of 40" not in error] == []
    log = Path("log.jsonl").read_text()
    assert "/rate/" in log and token not in log


started = []
try:
    with browser() as launched:
        play(launched, started)
finally:
    for server in started:
        server.kill()
