"""Runs the program that the wheel carries, and listens to it. `src/cli/host.rs` is the other side."""

from __future__ import annotations

import functools
import json
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from importlib import metadata
from pathlib import Path
from typing import Any

from ._errors import Error, Refused, warn
from ._options import Table, plain, values_of

DONE = 0
REFUSED = 2
INCOMPLETE = 3
GATE_FAILED = 4

_FILE_NAME = "clinjudge.exe" if sys.platform == "win32" else "clinjudge"


@dataclass
class Outcome:
    """All that the program said."""

    exit_code: int = DONE
    document: dict[str, Any] = field(default_factory=dict)
    folder: Path | None = None
    warnings: list[str] = field(default_factory=list)
    closing_notes: list[str] = field(default_factory=list)
    """The notes after the document, which say how the work ended."""
    errors: list[str] = field(default_factory=list)

    def take_in(self, line: bytes) -> None:
        try:
            told = json.loads(line)
            topic, content = told["topic"], told["content"]
        except (ValueError, KeyError, TypeError):
            # A mistake in the flags, or a crash, is plain text.
            topic, content = "error", line.decode("utf-8", "replace").rstrip()

        if topic == "document":
            self.document = content
        elif topic == "folder":
            self.folder = Path(content).absolute()
        elif topic == "warning":
            self.warnings.append(content)
            warn(content)
        elif topic == "note":
            print(content, file=sys.stderr)
            if self.document:
                self.closing_notes.append(content)
        else:
            self.errors.append(content)


@functools.cache
def binary() -> Path:
    """The program that was installed with this package. PATH may lack it, or lead to another version."""
    # `pip install --target` puts it beside the package, and records a place where it is not.
    places = [Path(__file__).parent.parent / "bin" / _FILE_NAME]
    places += [Path(str(file.locate())) for file in metadata.files("clinjudge") or [] if file.name == _FILE_NAME]
    for place in places:
        if place.is_file():
            return place.resolve()
    raise Error("the clinjudge program is missing from this installation; install the wheel again")


def call(command: str, operands: Iterable[str | Table], options: Mapping[str, Any]) -> Outcome:
    """Raises an exception unless the program gave a document."""
    # The program knows this prefix, and leaves the folder out of its messages.
    with tempfile.TemporaryDirectory(prefix="clinjudge-rows-") as scratch:
        # With `=` and `--`, no value can be taken for a flag.
        words = [command, *_flags(options, scratch), "--", *(_word(operand, scratch) for operand in operands)]
        outcome = _listen_to(words)
    if outcome.document and outcome.exit_code in (DONE, INCOMPLETE, GATE_FAILED):
        return outcome

    message = "\n".join(outcome.errors).removeprefix("error: ")
    if outcome.exit_code == REFUSED:
        raise Refused(message)
    raise Error(message or f"clinjudge ended without a result, with the exit code {outcome.exit_code}")


def _flags(options: Mapping[str, Any], scratch: str) -> list[str]:
    flags = []
    for option, value in options.items():
        flag = "--" + option.replace("_", "-")
        if _is_a_switch(value):
            if value:
                flags.append(flag)
        elif value is not None:
            flags.extend(f"{flag}={_word(entry, scratch)}" for entry in values_of(option, value))
    return flags


def _is_a_switch(value: Any) -> bool:
    return not isinstance(value, Iterable) and isinstance(plain(value), bool)


def _word(value: str | Table, scratch: str) -> str:
    if isinstance(value, str):
        return value
    path = Path(scratch, value.file_name)
    path.write_bytes(value.content)
    return str(path)


def _listen_to(words: list[str]) -> Outcome:
    outcome = Outcome()
    with subprocess.Popen(
        [str(binary()), "--hosted", *words],
        # The program stops when this pipe closes, so it does not outlive a killed Python.
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        # Ctrl-C would otherwise reach it twice, and the second abandons the calls in flight.
        start_new_session=True,
    ) as process:
        assert process.stdout is not None
        try:
            for line in process.stdout:
                outcome.take_in(line)
            outcome.exit_code = process.wait()
        except BaseException:
            # The calls in flight are paid for, so they are saved first. A second interrupt does not wait for that.
            process.terminate()
            for line in process.stdout:
                outcome.take_in(line)
            raise
        finally:
            process.kill()
            process.wait()
    return outcome
