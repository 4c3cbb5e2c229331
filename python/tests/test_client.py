"""The client, against the real service."""

from __future__ import annotations

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas
import pytest
from mock_models import MockModels, dialogue

import clinjudge


def test_any_number_of_dialogues_is_graded_in_order_and_past_a_proxy(
    service: str, models: MockModels, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.setenv("http_proxy", models.url)
    monkeypatch.setenv("no_proxy", "")
    scores = [number % 5 + 1 for number in range(105)]
    frame = pandas.DataFrame([dialogue(f"[score {score}]") for score in [*scores, "none"]])
    frame.loc[0, "reference"] = None
    grades = clinjudge.Client(service).grade(frame, judge="judge")
    assert [grade.get("fluency") for grade in grades] == [*scores, None]
    assert (grades[-1]["status"], grades[-1]["overall"]) == ("judge_failed", None)


def test_errors_have_the_services_status_field_and_words(service: str) -> None:
    with pytest.raises(clinjudge.ServiceError) as refused:
        clinjudge.Client(service, token="wrong").request("GET", "/v1/runs")
    assert refused.value.status == 401

    dialogues = [dialogue("[score 3]")] * 50 + [dialogue("好", judge="nobody")]
    with pytest.raises(clinjudge.ServiceError, match=r"^items\[50\]\.judge: .*[一-龥]") as refused:
        clinjudge.Client(service, lang="zh").grade(dialogues, judge="judge")
    assert (refused.value.status, refused.value.field) == (400, "items[50].judge")


def test_another_server_is_told_from_the_service(models: MockModels) -> None:
    with pytest.raises(clinjudge.ServiceError, match="answered 501"):
        clinjudge.Client(models.url).request("GET", "/v1/runs")


def test_a_busy_service_is_asked_again_when_it_says(
    service: str, models: MockModels, monkeypatch: pytest.MonkeyPatch
) -> None:
    may_reply = threading.Event()
    models.before_replying = may_reply.wait
    filling = [dialogue(f"{number} [score 1]") for number in range(40)]
    waits = []
    with ThreadPoolExecutor() as pool:
        filled = pool.submit(clinjudge.Client(service).grade, filling, judge="judge")

        def let_the_queue_empty(seconds: float) -> None:
            waits.append(seconds)
            may_reply.set()
            filled.result()

        try:
            assert models.has_a_call.wait(60)
            with pytest.raises(clinjudge.ServiceError) as busy:
                clinjudge.Client(service, timeout=4).grade([dialogue("[score 5]")], judge="judge")
            monkeypatch.setattr(time, "sleep", let_the_queue_empty)
            [grade] = clinjudge.Client(service).grade([dialogue("[score 5]")], judge="judge")
        finally:
            may_reply.set()
    assert (busy.value.status, waits, grade["overall"]) == (429, [5], 5)


def test_a_run_is_submitted_as_files_and_rows(service: str) -> None:
    Path("病例.csv").write_text("id,question,reference\n1,头痛怎么办？,休息\n2,发热怎么办？,退热\n", "gbk")
    client = clinjudge.Client(service, lang="en")
    answers = [{"id": 1, "answer": "[score 5]"}, {"id": 2, "answer": "[score 2]"}]
    result = client.wait(client.submit("cmb-clin", data="病例.csv", answers=answers, judges="judge", safety=False))
    assert [item["fluency"] for item in result.items] == [5, 2]
    assert {row["value"] for row in result.rows} == {3.5}
    assert '<html lang="en' in str(result.html)

    answers[1]["answer"] = "无法评"
    with pytest.raises(clinjudge.Incomplete) as incomplete:
        client.wait(client.submit("cmb-clin", data="病例.csv", answers=answers, judges="judge"))
    assert [item["status"] for item in incomplete.value.result.items] == ["scored", "judge_failed"]
