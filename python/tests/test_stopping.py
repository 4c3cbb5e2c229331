"""A run ends with the Python that started it, and keeps the calls that were in flight."""

from __future__ import annotations

import json
import os
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

from mock_models import MockModels

SCRIPT = """
import clinjudge, signal
signal.signal(signal.SIGINT, signal.default_int_handler)
cases = [{"id": number, "question": f"问题{number}"} for number in range(500)]
clinjudge.run("cmb-clin", data=cases, model="good", judge="judge", out="run")
"""


def start_a_run(models: MockModels) -> subprocess.Popen[str]:
    command = [sys.executable, "-c", SCRIPT]
    environment = {**os.environ, "TMPDIR": os.getcwd()}
    python = subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=environment, start_new_session=True)
    assert models.has_a_call.wait(60)
    return python


def assert_stopped_with_every_call_saved(models: MockModels) -> None:
    assert "interrupted" in json.loads(Path("run/summary.json").read_text("utf-8"))["stopped"]
    assert len(Path("run/journal.jsonl").read_bytes().splitlines()) == len(models.prompts) < 1000


def test_an_interrupt_waits_for_the_calls_in_flight(models: MockModels) -> None:
    may_reply = threading.Event()
    models.before_replying = may_reply.wait
    with start_a_run(models) as python:
        # A terminal and Jupyter both signal the whole group.
        os.killpg(python.pid, signal.SIGINT)
        assert python.stderr
        assert any("Stopping" in line for line in python.stderr)
        may_reply.set()
        assert "KeyboardInterrupt" in python.stderr.read()
    assert_stopped_with_every_call_saved(models)


def test_a_killed_python_leaves_no_run_going(models: MockModels) -> None:
    models.before_replying = lambda: time.sleep(0.2)
    with start_a_run(models) as python:
        python.kill()
    deadline = time.monotonic() + 60
    while not Path("run/report.html").exists() and time.monotonic() < deadline:
        time.sleep(0.05)
    assert_stopped_with_every_call_saved(models)
