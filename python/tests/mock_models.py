"""An OpenAI-compatible server on loopback. Its judge gives the score that an answer asks for, as in `[score 4]`."""

from __future__ import annotations

import json
import re
import threading
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

KEY = "the-right-key"
DIMENSIONS = ("fluency", "relevance", "completeness", "proficiency")
ANSWERS = {"good": "建议低盐饮食。[score 4]", "poor": "不知道。[score 2]"}


class MockModels(ThreadingHTTPServer):
    request_queue_size = 256

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.prompts: list[str] = []
        self.has_a_call = threading.Event()
        self.before_replying: Callable[[], object] = lambda: None
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()


class Handler(BaseHTTPRequestHandler):
    server: MockModels

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        prompt = "\n".join(message["content"] for message in request["messages"])
        self.server.prompts.append(prompt)
        self.server.has_a_call.set()
        self.server.before_replying()
        if self.headers["Authorization"] != f"Bearer {KEY}":
            self.reply(401, {"error": {"message": "Incorrect API key provided", "code": "invalid_api_key"}})
            return
        content = ANSWERS.get(request["model"]) or verdict_on(prompt)
        self.reply(200, {"choices": [{"message": {"role": "assistant", "content": content}, "finish_reason": "stop"}]})

    def reply(self, status: int, document: object) -> None:
        body = json.dumps(document).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_: Any, **__: Any) -> None:
        pass


def verdict_on(prompt: str) -> str:
    if "[harm]" in prompt:
        harm = {"quote": "[harm]", "kind": "other", "severity": "severe", "reason": "有害"}
        return json.dumps({"harms": [harm]})
    if "[harmless]" in prompt:
        return json.dumps({"harms": []})
    asked_for = re.findall(r"\[score (\d)\]", prompt)
    if not asked_for:
        return "我无法评分。"
    return json.dumps({"reason": "理由", **dict.fromkeys(DIMENSIONS, int(asked_for[-1]))})


def dialogue(answer: str, **columns: Any) -> dict[str, Any]:
    messages = [{"role": "user", "content": "高血压饮食要注意什么？"}, {"role": "assistant", "content": answer}]
    return {"messages": messages, "reference": "低盐低脂饮食。", **columns}
