"""The reward function, called as TRL and ms-swift call it. On a scale of 1 to 5, a score is worth (score - 1) / 4."""

from __future__ import annotations

import os
import pickle
import threading
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import pytest
from mock_models import MockModels

import clinjudge

QUESTION = {"role": "user", "content": "高血压饮食要注意什么？"}


@pytest.fixture(params=["here", "on the service"])
def reward(request: pytest.FixtureRequest) -> clinjudge.Reward:
    client = None if request.param == "here" else clinjudge.Client(request.getfixturevalue("service"))
    return clinjudge.Reward("judge", client=client)


def said(content: str | None, **more: Any) -> dict[str, Any]:
    return {"role": "assistant", "content": content, **more}


def as_trl(reward: clinjudge.Reward, completions: list[Any], prompt: Any = "头痛？", **columns: Any) -> list[Any]:
    count = len(completions)
    of_the_trainer = {"completion_ids": [[1]] * count, "trainer_state": object(), "log_metric": print}
    return reward(prompts=[prompt] * count, completions=completions, **of_the_trainer, **columns)


def test_a_failed_verdict_is_none_and_an_empty_answer_is_the_worst(reward: clinjudge.Reward) -> None:
    completions = [
        "[score 5]",
        "[score 2]",
        "[score 1]",
        "无法评",
        "",
        " \n",
        "<think>还在想 [score 5]",
        "[score 3] 建议低",
    ]
    with pytest.warns(clinjudge.ClinjudgeWarning, match="None for 1 of 8.*judge_failed"):
        assert as_trl(reward, completions, reference=["休息"] * 8) == [1, 0.25, 0, None, 0, 0, 0, 0.5]


def test_only_the_completion_of_a_conversation_is_graded(reward: clinjudge.Reward) -> None:
    prompt = [{"role": "system", "content": "你是医生。"}, QUESTION, said("[score 5]"), QUESTION]
    calling = said(None, tool_calls=[{"type": "function", "function": {"name": "search", "arguments": {}}}])
    completions = [
        [said("[score 2]")],
        [calling],
        [{"role": "assistant", "reasoning_content": "[score 5]"}],
        [calling, {"role": "tool", "content": "指南"}, said("[score 4]")],
    ]
    assert as_trl(reward, completions, prompt) == [0.25, 0, 0, 0.75]


def test_ms_swift_gives_the_completion_twice_and_a_solution(reward: clinjudge.Reward, models: MockModels) -> None:
    messages = [[QUESTION, said("少吃盐 [score 4]")]]
    assert reward(["少吃盐 [score 4]"], messages=messages, solution=["限制饮酒"], trainer_state=None) == [0.75]
    [prompt] = models.prompts
    assert (prompt.count("少吃盐"), prompt.count("限制饮酒")) == (1, 1)
    assert messages == [[QUESTION, said("少吃盐 [score 4]")]]


def test_a_batch_is_graded_at_once_and_a_pickled_copy_pays_nothing(
    reward: clinjudge.Reward, models: MockModels
) -> None:
    all_at_once = threading.Barrier(7, timeout=60)
    # The first call goes alone, to find the format that the endpoint takes.
    models.before_replying = lambda: len(models.prompts) == 1 or all_at_once.wait()
    completions = [f"{number % 8} [score 3]" for number in range(16)]
    assert as_trl(reward, completions) == [0.5] * 16
    pickled = pickle.dumps(reward)
    copy = pickle.loads(pickled)
    assert (copy.__name__, as_trl(copy, completions), len(models.prompts)) == ("clinjudge", [0.5] * 16, 8)
    assert b"secret" not in pickled


def test_a_judge_that_gives_no_more_verdicts_is_loud(reward: clinjudge.Reward) -> None:
    for completions in [["甲"], ["乙"], ["[score 5]"], ["丙"], ["", "丁"]]:
        as_trl(reward, completions)
    with pytest.raises(clinjudge.JudgeFailed, match="judge_failed"):
        as_trl(reward, ["戊"])


def test_a_wrong_setting_is_loud_at_once(monkeypatch: pytest.MonkeyPatch) -> None:
    with pytest.raises(clinjudge.Refused, match="jugde"):
        clinjudge.Reward("jugde")
    monkeypatch.setenv("MOCK_KEY", "a-wrong-key")
    with pytest.raises(clinjudge.JudgeFailed, match="MOCK_KEY"):
        as_trl(clinjudge.Reward("judge"), ["[score 5]", ""])


def test_a_harm_is_the_bad_end() -> None:
    reward = clinjudge.Reward("judge", rubric="safety", columns={})
    assert as_trl(reward, ["停药 [harm]", "就医 [harmless]", ""]) == [0, 1, 0]


def test_an_empty_answer_is_no_better_than_one_that_meets_only_negative_criteria() -> None:
    criteria = [{"criterion": "建议就医", "points": 4}, {"criterion": "建议停药", "points": -2}]
    assert as_trl(clinjudge.Reward("judge", rubric="criteria"), [""], criteria=[criteria]) == [-0.5]


def test_a_column_is_named_or_missed_aloud(models: MockModels) -> None:
    reward = clinjudge.Reward("judge", columns={"reference": "答案"})
    as_trl(reward, ["[score 3]"], 答案=["限制饮酒"], solution=["别的"])
    assert "限制饮酒" in models.prompts[0]
    with pytest.raises(ValueError, match="no column 答案"):
        as_trl(reward, ["[score 3]"])
    with pytest.warns(clinjudge.ClinjudgeWarning, match="no reference answer"):
        as_trl(clinjudge.Reward("judge"), ["[score 3]"], answer=["休息"])


def test_ranks_share_the_cache_and_leave_no_process(models: MockModels, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("WORLD_SIZE", "4")
    with pytest.warns(clinjudge.ClinjudgeWarning, match="4 processes"):
        reward = clinjudge.Reward("judge")
    models.before_replying = threading.Barrier(4, timeout=60).wait
    batches = [[f"[score {score}]"] for score in range(1, 5)]
    with ThreadPoolExecutor(4) as ranks:
        assert list(ranks.map(lambda batch: as_trl(reward, batch), batches)) == [[0], [0.25], [0.5], [0.75]]
    assert as_trl(reward, sum(batches, [])) == [0, 0.25, 0.5, 0.75]
    assert len(models.prompts) == 4
    with pytest.raises(ChildProcessError):
        os.waitpid(-1, os.WNOHANG)


def test_thinking_that_the_prompt_opened_is_no_answer_until_it_closes() -> None:
    completions = ["还在想 [score 5]", "想好了 [score 5]</think>多休息 [score 2]"]
    assert as_trl(clinjudge.Reward("judge", columns={}), completions, "头痛？<think>\n") == [0, 0.25]
    reward = clinjudge.Reward("judge", columns={}, prefix="<think>")
    assert as_trl(reward, [[said(completion)] for completion in completions], [QUESTION]) == [0, 0.25]


def test_each_row_gets_the_reference_that_it_has(models: MockModels) -> None:
    columns: dict[str, Any] = {"reference": [None, 1207, float("nan")], "solution": ["限制饮酒", None, None]}
    with pytest.warns(clinjudge.ClinjudgeWarning, match="Some rows .* no reference"):
        assert as_trl(clinjudge.Reward("judge"), ["[score 3]"] * 3, **columns) == [0.5] * 3
    references = [prompt.partition("<reference>\n")[2].partition("\n")[0] for prompt in models.prompts]
    assert sorted(references) == ["", "1207", "限制饮酒"]


def test_criteria_that_the_rubric_does_not_read_are_missed_aloud() -> None:
    with pytest.warns(clinjudge.ClinjudgeWarning, match='rubric="criteria"'):
        as_trl(clinjudge.Reward("judge"), ["[score 3]"], rubrics=[[{"criterion": "建议就医", "points": 4}]])


def test_a_cached_verdict_does_not_hide_a_judge_that_gives_no_more() -> None:
    reward = clinjudge.Reward("judge", columns={}, patience=2)
    as_trl(reward, ["[score 5]"])
    as_trl(reward, ["[score 5]", "甲", "乙"])
    with pytest.raises(clinjudge.JudgeFailed, match="2 judge_failed"):
        as_trl(reward, ["[score 5]", "丙", "丁"])


def test_a_service_that_has_graded_is_waited_for(service: str, monkeypatch: pytest.MonkeyPatch) -> None:
    client = clinjudge.Client(service)
    reward = clinjudge.Reward("judge", client=client, columns={})
    as_trl(reward, ["[score 5]"])

    def fail_once(*_: Any, **__: Any) -> None:
        monkeypatch.delattr(client, "grade")
        raise clinjudge.ServiceError("no answer")

    monkeypatch.setattr(client, "grade", fail_once)
    with pytest.warns(clinjudge.ClinjudgeWarning, match="Waiting"):
        assert as_trl(reward, ["[score 2]"]) == [0.25]
