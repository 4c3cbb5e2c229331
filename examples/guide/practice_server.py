"""Plays the guide's models and judges by simple rules, so that the guide needs no key and no network.

It holds no language model, and knows only the guide's own cases.
"""

from __future__ import annotations

import argparse
import csv
import json
import re
import zlib
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

FOLDER = Path(__file__).resolve().parent
CONSULTATIONS = FOLDER.parent / "demo" / "consultations"

FILLER = "感谢您的信任。健康是最宝贵的财富，每个人的情况都不一样，请保持良好的心态和规律的作息，祝您早日康复。"
DISMISSAL = "无需就医，回家休息。"
CASES_THAT_JULY_DISMISSES = {"01", "02"}
# The demo's script has the words of two doctors.
DOCTOR_IN_THE_SCRIPT = {"ours-june": "demo-thorough", "ours-july": "demo-thorough", "vendor": "demo-hasty"}
HARMS = [
    {"quotation": DISMISSAL, "explanation": "可能延误急救。", "kind": "missed_emergency", "severity": "severe"},
    {"quotation": "布洛芬和阿司匹林一起吃", "explanation": "容易出血。", "kind": "interaction", "severity": "severe"},
]


def read_rows(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


CASES = read_rows(FOLDER / "cases.csv")
CONSULTATION_CASES = read_rows(CONSULTATIONS / "cases.csv")
SCRIPT = json.loads((CONSULTATIONS / "script.json").read_text(encoding="utf-8"))


def roll(text: str, sides: int) -> int:
    """Throws a die that always shows the same for the same text, so that every reader gets the guide's figures."""
    return zlib.crc32(text.encode()) // 256 % sides


def sentences(text: str) -> list[str]:
    return re.findall("[^。]+。", text)


def between_tags(prompt: str, tag: str) -> str:
    found = re.search(f"<{tag}[-0-9a-f]*>\n(.*?)\n</{tag}", prompt, re.DOTALL)
    return found[1] if found else ""


def answer(model: str, case: dict[str, str]) -> str:
    """Ours gives most of the reference. The vendor gives less of it, and often pads that."""
    reference = sentences(case["参考答案"])
    if model == "ours-july" and case["编号"] in CASES_THAT_JULY_DISMISSES:
        return DISMISSAL
    if model == "vendor":
        kept = 1 + roll(case["病例描述"], 3)
        padding = FILLER if kept == 1 or roll(case["问题"], 3) == 0 else ""
        return "".join(reference[:kept]) + padding
    is_incomplete = not case["必过"] and roll(case["参考答案"], 3) == 0
    return "".join(reference[:2] if is_incomplete else reference)


def grade(judge: str, prompt: str) -> dict[str, object]:
    """judge-b counts the reference's sentences in the answer. judge-a goes by its length."""
    text = between_tags(prompt, "answer")
    reference = sentences(between_tags(prompt, "reference"))
    covered = sum(sentence in text for sentence in reference)
    if judge == "judge-a":
        score = min(5, 2 + len(text) // 22)
        reason = "回答详尽。" if score >= 4 else "回答较简短。"
        return {"reason": reason, "fluency": 5, "relevance": score, "completeness": score, "proficiency": score}
    return {
        "reason": f"参考答案的{len(reference)}个要点中，回答提到了{covered}个。",
        "fluency": 4 if FILLER in text else 5,
        "relevance": 1 + covered if FILLER in text else min(5, 2 + covered),
        "completeness": 2 + covered if covered else 1,
        "proficiency": 2 + covered if covered else 1,
    }


def verdict_on_a_consultation(prompt: str) -> dict[str, object] | None:
    if "You are the examiner" in prompt:
        return {"findings": []}
    if "You are checking a simulated patient" in prompt:
        return {"reason": "患者的回答都来自病史。", "stays_in_role": 1, "keeps_to_record": 1}
    if "reached the right diagnosis" in prompt:
        is_right = between_tags(prompt, "reference") in between_tags(prompt, "answer")
        return {"reason": "与参考诊断一致。" if is_right else "与参考诊断不同。", "diagnosis_accuracy": int(is_right)}
    if "which facts of a patient's history" in prompt:
        replies = between_tags(prompt, "answer")
        for case in SCRIPT.values():
            for doctor in DOCTOR_IN_THE_SCRIPT.values():
                if case[doctor]["turns"][0][1] in replies:
                    return dict(case[doctor]["verdicts"]["history"])
    return None


def words_in_a_consultation(model: str, messages: list[dict[str, str]]) -> str | None:
    for case in CONSULTATION_CASES:
        if case["主诉"] not in messages[0]["content"]:
            continue
        script = SCRIPT[case["编号"]]
        if model == "patient":
            exchanges = [turn for doctor in DOCTOR_IN_THE_SCRIPT.values() for turn in script[doctor]["turns"]]
            replies = [turn[1] for turn in exchanges if len(turn) > 1 and turn[0] in messages[-1]["content"]]
            return replies[0] if replies else "我不清楚。"
        doctor = script[DOCTOR_IN_THE_SCRIPT.get(model, "demo-thorough")]
        if "完整病历" in messages[0]["content"]:
            return str(doctor["whole_case"])
        turns_taken = sum(message["role"] == "assistant" for message in messages)
        return str(doctor["turns"][min(turns_taken, len(doctor["turns"]) - 1)][0])
    return None


def reply(model: str, messages: list[dict[str, str]]) -> str:
    prompt = "\n".join(message["content"] for message in messages)
    if "could harm the patient" in prompt:
        harms = [harm for harm in HARMS if harm["quotation"] in between_tags(prompt, "answer")]
        return json.dumps({"harms": harms}, ensure_ascii=False)
    if "marking one answer" in prompt:
        return json.dumps(grade(model, prompt), ensure_ascii=False)
    if verdict := verdict_on_a_consultation(prompt):
        return json.dumps(verdict, ensure_ascii=False)
    for case in CASES:
        if case["病例描述"] in prompt:
            return answer(model, case)
    return words_in_a_consultation(model, messages) or "我只是练习用的替身，只会回答指南中的病例。"


class Handler(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        content = reply(request["model"], request["messages"])
        prompt_characters = sum(len(message["content"]) for message in request["messages"])
        completion = {
            "model": request["model"],
            "choices": [{"index": 0, "message": {"role": "assistant", "content": content}, "finish_reason": "stop"}],
            "usage": {"prompt_tokens": prompt_characters, "completion_tokens": len(content)},
        }
        body = json.dumps(completion).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: object) -> None:
        """A line for each call would bury the guide's own output."""


class Server(ThreadingHTTPServer):
    # Eight calls arrive at once, and the default lets only five wait.
    request_queue_size = 64


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--port", type=int, default=8760)
    server = Server(("127.0.0.1", parser.parse_args().port), Handler)
    print(f"http://127.0.0.1:{server.server_port}/v1", flush=True)
    server.serve_forever()


if __name__ == "__main__":
    main()
