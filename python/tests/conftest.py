"""The tests are of the installed wheel. Each runs in an empty folder, with a config for the mock."""

from __future__ import annotations

import json
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import pytest
from mock_models import KEY, MockModels

CONFIG = """
[endpoints.mock]
base_url = "{url}/v1"
api_key_env = "MOCK_KEY"
concurrency = 8

[models]
good = {{ endpoint = "mock", model = "good" }}
poor = {{ endpoint = "mock", model = "poor" }}
judge = {{ endpoint = "mock", model = "judge" }}
"""


@pytest.fixture(autouse=True)
def models(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Iterator[MockModels]:
    with MockModels() as server:
        (tmp_path / "clinjudge.toml").write_text(CONFIG.format(url=server.url))
        monkeypatch.chdir(tmp_path)
        monkeypatch.setenv("MOCK_KEY", KEY)
        # A notebook's kernel does not have its environment on PATH.
        monkeypatch.setenv("PATH", "")
        yield server
        server.shutdown()


@pytest.fixture
def service(models: MockModels, monkeypatch: pytest.MonkeyPatch) -> Iterator[str]:
    """The address of a service that takes 40 dialogues at a time."""
    monkeypatch.setenv("CLINJUDGE_TOKEN", "a-long-secret-for-tests")
    command = [sys.executable, "-m", "clinjudge", "serve", "--listen=127.0.0.1:0", "--max-pending=40", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        assert process.stdout
        yield json.loads(process.stdout.readline())["listening"]
        process.kill()
