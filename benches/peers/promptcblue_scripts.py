"""Runs a copy of PromptCBLUE's own scripts in the three steps that its README gives, and prints the mean score.

Usage: promptcblue_scripts.py SCRIPTS_FOLDER GOLD.jsonl ANSWERS.jsonl
"""

import json
import os
import subprocess
import sys
from pathlib import Path

OFFLINE = {"HF_HUB_OFFLINE": "1", "HF_HUB_DISABLE_TELEMETRY": "1", "PYTHONDONTWRITEBYTECODE": "1"}


def run(script: str, *arguments: str) -> None:
    command = [sys.executable, str(Path(sys.argv[1], script)), *arguments]
    subprocess.run(command, check=True, capture_output=True, env=os.environ | OFFLINE)


def main() -> None:
    run("post_generate_process.py", sys.argv[2], "standard.json")
    run("post_generate_process.py", sys.argv[3], "results.json")
    files = {"standardFilePath": "standard.json", "userFilePath": "results.json"}
    Path("parameters.json").write_text(json.dumps({"fileData": files}))
    run("evaluate.py", "parameters.json", "scores.json")
    print(json.loads(Path("scores.json").read_text())["score"] / 100)


if __name__ == "__main__":
    main()
