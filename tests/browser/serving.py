"""What the plays of an organiser share. Their first argument is the binary, and their second names the play."""

import os
import re
import subprocess
import sys

from chromium import fits_a_phone
from playwright.sync_api import Page

TOKEN = "a-long-secret-for-tests"
KEEPS_SCREENSHOTS = "CLINJUDGE_KEEP_FOLDERS" in os.environ


class Served:
    """The binary's server, on the same port after a restart."""

    def __init__(self) -> None:
        self.address = "http://127.0.0.1:0"
        self.start()

    def start(self) -> None:
        command = [sys.argv[1], "serve", "--listen", self.address.removeprefix("http://")]
        environment = {**os.environ, "CLINJUDGE_TOKEN": TOKEN}
        with open("log.jsonl", "a") as log:
            self.process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=log, text=True, env=environment)
        assert self.process.stdout
        self.address = self.process.stdout.readline().split()[-1]

    def stop(self) -> None:
        self.process.kill()
        self.process.wait()


def look_at(page: Page, name: str) -> None:
    assert fits_a_phone(page), name
    assert not re.search("--[a-z]", page.locator("main").inner_text()), name
    if KEEPS_SCREENSHOTS:
        page.screenshot(path=f"{sys.argv[2]}-{name}.png", full_page=True)
