"""`run`, `grade`, `agree`, `compare` and `report`, as a notebook calls them."""

from __future__ import annotations

import os
import pickle
from html.parser import HTMLParser
from pathlib import Path
from typing import Any

import numpy
import pandas
import pytest
from mock_models import DIMENSIONS, MockModels, dialogue

import clinjudge


def graded(scores: list[int | str], **options: Any) -> clinjudge.Result:
    rows = [dialogue(f"回答{number} [score {score}]", id=f"病例{number}") for number, score in enumerate(scores)]
    return clinjudge.grade("dialogue", data=rows, judge="judge", **options)


def overall(result: clinjudge.Result) -> dict[str, float]:
    return {row["model"]: row["value"] for row in result.rows if row["metric"] == "overall"}


def test_cmb_clin_runs_and_resumes_without_a_call(models: MockModels) -> None:
    cases = Path(os.environ["CLINJUDGE_SHARED"], "data/cmb-clin/cases.json")
    result = clinjudge.run("cmb-clin", data=cases, model=["good", "poor"], judge="judge")

    # The publisher's 74 cases have 208 questions.
    figures = pandas.DataFrame(result.rows).query("metric == 'overall'")
    assert figures[["model", "value", "scored"]].to_numpy().tolist() == [["good", 4, 208], ["poor", 2, 208]]
    items = pandas.DataFrame(result.items)
    assert items["case"].nunique() == 74
    assert items.groupby("model")[["fluency", "overall"]].sum().to_numpy().tolist() == [[832, 832], [416, 416]]

    models.prompts.clear()
    again = clinjudge.run("cmb-clin", data=cases, model=["good", "poor"], judge="judge")
    assert (again.folder, again.rows, models.prompts) == (result.folder, result.rows, [])

    with pytest.raises(clinjudge.GateFailed) as failed:
        clinjudge.compare(result, baseline="good")
    assert {abs(row["value"]) for row in failed.value.result.rows} == {2}
    best = clinjudge.report(result).rows[0]
    assert best == {"question": "best", "task": "cmb-clin", "answer": "lead", "models": ["good"]}


def test_data_frames_are_read_with_their_gaps_numpy_types_and_index(models: MockModels) -> None:
    cases = pandas.DataFrame(
        {
            "id": numpy.array([1, 2, 3]),
            "question": ["头痛怎么办？", "发热怎么办？", "咳嗽怎么办？"],
            "reference": pandas.array(["休息\u2028观察", pandas.NA, "止咳"], dtype="string"),
            "seen": pandas.to_datetime(["2026-01-02", "", "2026-01-03"]),
        }
    ).set_index("id")
    answers = pandas.DataFrame(
        {"id": [1.0, 2.0, 3.0], "answer": ["多休息\u2028[score 5]", "退热 [score 2]", numpy.nan]}
    )
    options: dict[str, Any] = {"judge": "judge", "model": "我的模型", "max_unscored": numpy.float32(0.5), "seed": 0}
    result = clinjudge.grade("cmb-clin", data=cases, answers=answers, **options)

    assert [(item["case"], item.get("overall")) for item in result.items] == [("1", 5), ("2", 2), ("3", None)]
    assert result.items[0]["answer"] == "多休息\u2028[score 5]"
    assert overall(result) == {"我的模型": 3.5}
    assert not any("nan" in prompt.lower().split() or "<NA>" in prompt for prompt in models.prompts)
    again = clinjudge.grade("cmb-clin", data=cases, answers=answers, **options)
    assert (again.folder, again.document["warnings"]) == (result.folder, result.document["warnings"])
    assert any(warning.startswith("data.jsonl: ") for warning in again.warnings)


def test_a_value_that_looks_like_a_flag_stays_a_value() -> None:
    result = graded([3], model="--dry-run", out="--help")
    assert overall(result) == {"--dry-run": 3}
    assert clinjudge.report("--help", out="-r.md").document["report"] == "-r.md"
    with pytest.raises(clinjudge.Refused, match="--version"):
        clinjudge.grade("--version", data=[dialogue("好")], judge="judge")


def test_a_refusal_has_the_programs_message() -> None:
    with pytest.raises(clinjudge.Refused, match="(?s)--limt.*--limit"):
        graded([3], limt=1)
    with pytest.raises(clinjudge.Refused, match=r"^data\.jsonl.*第 2 行"):
        clinjudge.grade("dialogue", data=[dialogue("好"), {"messages": [{"role": "猫"}]}], judge="judge", lang="zh")
    with pytest.raises(clinjudge.Refused, match=r"data\.jsonl"):
        clinjudge.run("cmb-exam", data=[], model="good")
    with pytest.raises(TypeError, match="data takes rows"):
        clinjudge.grade("dialogue", data={"messages": []}, judge="judge")


def test_an_incomplete_run_and_a_failed_gate_keep_their_results() -> None:
    with pytest.raises(clinjudge.Incomplete, match="--max-unscored") as incomplete:
        graded([4, "none"], model="m")
    assert [item["status"] for item in incomplete.value.result.items] == ["scored", "judge_failed"]
    assert overall(incomplete.value.result) == {"m": 4}

    with pytest.raises(clinjudge.GateFailed, match="Gate failed") as failed:
        graded([4, 1], model="m", fail_under={"overall": 3})
    assert overall(pickle.loads(pickle.dumps(failed.value)).result) == {"m": 2.5}


def test_warnings_are_laid_at_the_callers_line() -> None:
    with pytest.warns(clinjudge.ClinjudgeWarning) as caught:
        result = clinjudge.grade("dialogue", data=[dialogue("低盐")], judge="lexical", lang="zh")
    assert [str(warning.message) for warning in caught] == result.warnings
    assert any("不懂医学" in warning for warning in result.warnings)
    assert {warning.filename for warning in caught} == {__file__}


def test_a_dry_run_calls_nothing(models: MockModels) -> None:
    result = graded([1, 2], dry_run=numpy.True_)
    assert [(row["model"], row["calls"]) for row in result.rows] == [("judge", 2)]
    assert (models.prompts, result.folder, result.html) == ([], None, None)


def test_agree_takes_a_result_and_a_frame_for_each_rater() -> None:
    result = graded([1, 2, 3, 4, 5])
    frames = [
        pandas.DataFrame({"case": [f"病例{number}" for number in range(5)], "rater": rater, "fluency": [2, 1, 3, 4, 5]})
        for rater in ("甲", "乙")
    ]
    agreement = clinjudge.agree(run=result, human=frames, resamples=100)
    figures = pandas.DataFrame(agreement.rows).set_index(["dimension", "metric"])
    # Two ranks differ by one: 1 - 6 * 2 / (5 * 24).
    assert figures["value"][DIMENSIONS[0], "spearman"] == pytest.approx(0.9)
    assert agreement.document["humans"][0]["raters"] == 2
    assert agreement.folder == result.folder
    assert agreement.html not in (None, result.html)


def test_the_report_is_shown_in_a_sandbox() -> None:
    result = clinjudge.grade("dialogue", data=[dialogue('"></iframe><b>&amp; [score 3]')], judge="judge")
    tags: list[tuple[str, dict[str, str | None]]] = []

    class Parser(HTMLParser):
        def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
            tags.append((tag, dict(attrs)))

    Parser().feed(result._repr_html_() or "")
    [(tag, attributes)] = tags
    assert (tag, attributes["sandbox"]) == ("iframe", "allow-scripts")
    assert result.folder
    assert str(attributes["srcdoc"]).endswith((result.folder / "report.html").read_text("utf-8"))


def test_preference_pairs_are_exported() -> None:
    result = clinjudge.run("cmb-clin", data=[{"id": 1, "question": "头痛？"}], model=["good", "poor"], judge="judge")
    [pair] = clinjudge.report(result, format="pairs").rows
    assert "[score 4]" in str(pair["chosen"])
    assert "[score 2]" in str(pair["rejected"])


def test_a_shuffled_frame_without_ids_is_not_numbered_anew_in_silence(models: MockModels) -> None:
    cases = pandas.DataFrame({"question": ["头痛怎么办？", "发热怎么办？"]}).iloc[::-1]
    answers = pandas.DataFrame({"id": [0, 1], "answer": ["止痛 [score 5]", "退热 [score 2]"]})
    with pytest.raises(ValueError, match="rename_axis"):
        clinjudge.grade("cmb-clin", data=cases, answers=answers, judge="judge")
    with pytest.raises(TypeError, match="to_frame"):
        clinjudge.grade("cmb-clin", data=cases.rename_axis("id"), answers=answers["answer"], judge="judge")

    clinjudge.grade("cmb-clin", data=cases.rename_axis("id"), answers=answers, judge="judge")
    assert [("头痛" in prompt) == ("止痛" in prompt) for prompt in models.prompts] == [True, True]
