"""The commands of the program as functions. A keyword is a flag, with `_` in place of `-`."""

from __future__ import annotations

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from . import _program, _result
from ._errors import GateFailed, Incomplete
from ._options import FilePath, Source, as_list, ensure_ids_are_kept
from ._program import Outcome
from ._result import Result, Row


def run(
    task: FilePath,
    *,
    model: str | Iterable[str],
    data: Source | None = None,
    judge: str | Iterable[str] | None = None,
    **options: Any,
) -> Result:
    """Asks models, and grades what they say. The same call resumes. `options` are the flags of `clinjudge run`."""
    ensure_ids_are_kept(data, options.get("column"))
    outcome = _program.call("run", _operands(task), {"model": model, "data": data, "judge": judge, **options})
    return _result_of_run(outcome)


def grade(
    task: FilePath,
    *,
    data: Source | None = None,
    answers: Source | None = None,
    judge: str | Iterable[str] | None = None,
    **options: Any,
) -> Result:
    """Grades answers that exist. `options` are the flags of `clinjudge grade`."""
    ensure_ids_are_kept(data, options.get("column"))
    outcome = _program.call("grade", _operands(task), {"data": data, "answers": answers, "judge": judge, **options})
    return _result_of_run(outcome)


def agree(
    *,
    human: Source | None = None,
    run: Result | FilePath | Iterable[Result | FilePath] | None = None,
    judged: Source | None = None,
    **options: Any,
) -> Result:
    """Measures a judge against human raters. `options` are the flags of `clinjudge agree`."""
    runs = None if run is None else _operands(*as_list(run))
    outcome = _program.call("agree", [], {"human": human, "run": runs, "judged": judged, **options})
    return _conclude(outcome, _result.rows_of_agreement(outcome.document), [], _saved_report(outcome))


def compare(*runs: Result | FilePath, **options: Any) -> Result:
    """Tests whether the differences between models are real. `options` are the flags of `clinjudge compare`."""
    outcome = _program.call("compare", _operands(*runs), options)
    return _conclude(outcome, _result.rows_of_comparison(outcome.document), [], None)


def report(*runs: Result | FilePath, **options: Any) -> Result:
    """Makes one report of runs, or exports their results. `options` are the flags of `clinjudge report`."""
    outcome = _program.call("report", _operands(*runs), options)
    written = Path(outcome.document["report"])
    if "pairs" in outcome.document:
        return _conclude(outcome, _result.rows_of_lines(written.read_bytes()), [], None)
    page = written if written.suffix.lower() in (".html", ".htm") else None
    return _conclude(outcome, _result.rows_of_report(outcome.document), [], page)


def _operands(*values: Result | FilePath) -> list[str]:
    operands = []
    for value in values:
        path = value.folder if isinstance(value, Result) else value
        if path is None:
            raise ValueError("this result has no folder on this machine; give that of a run")
        operands.append(os.fspath(path))
    return operands


def _result_of_run(outcome: Outcome) -> Result:
    items = _result.rows_of_items((outcome.folder / "items.jsonl").read_bytes()) if outcome.folder else []
    return _conclude(outcome, _result.rows_of_run(outcome.document), items, _saved_report(outcome))


def _saved_report(outcome: Outcome) -> Path | None:
    # Only in a run's folder is the report kept up to date.
    if outcome.folder and (outcome.folder / "manifest.json").exists():
        return outcome.folder / "report.html"
    return None


def _conclude(outcome: Outcome, rows: list[Row], items: list[Row], page: Path | None) -> Result:
    html = page.read_text("utf-8") if page and page.is_file() else None
    result = Result(rows, outcome.document, outcome.warnings, items, outcome.folder, html)
    # The last note says how the work ended, and belongs in a traceback's headline. Where the results could not be
    # saved, only a warning says so.
    ending = "\n".join(outcome.closing_notes[-1:] + outcome.closing_notes[:-1] or outcome.warnings[-1:])
    if outcome.exit_code == _program.INCOMPLETE:
        raise Incomplete(ending, result)
    if outcome.exit_code == _program.GATE_FAILED:
        raise GateFailed(ending, result)
    return result
