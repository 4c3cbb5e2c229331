"""A command's results, and the program's JSON laid out as flat rows."""

from __future__ import annotations

import json
from dataclasses import dataclass, field
from html import escape
from pathlib import Path
from typing import Any

Row = dict[str, Any]

# Without this, a link to a section of the report would load the notebook's own address into the frame.
_LINKS_STAY_IN_THE_FRAME = '<base href="about:srcdoc">'


@dataclass(frozen=True, repr=False)
class Result:
    """What a command found. A notebook shows its report."""

    rows: list[Row]
    """One row for each figure, as `pandas.DataFrame` takes them."""
    document: dict[str, Any]
    """All that the command prints under `--json`."""
    warnings: list[str]
    items: list[Row] = field(default_factory=list)
    """One row for each answer of a run."""
    folder: Path | None = None
    """Where the results are saved, if that is on this machine."""
    html: str | None = None
    """The report, if the command makes one."""

    def __repr__(self) -> str:
        place = f" in {self.folder}" if self.folder else ""
        counts = f"rows: {len(self.rows)}, items: {len(self.items)}, warnings: {len(self.warnings)}"
        return f"<clinjudge.Result{place}; {counts}>"

    def _repr_html_(self) -> str | None:
        if self.html is None:
            return None
        # The report holds models' answers, so the sandbox keeps it away from the notebook and its kernel.
        return (
            '<iframe title="clinjudge" sandbox="allow-scripts" style="width: 100%; height: 720px; border: 0" '
            f'srcdoc="{escape(_LINKS_STAY_IN_THE_FRAME + self.html)}"></iframe>'
        )


def rows_of_run(document: Row) -> list[Row]:
    if document.get("dry_run"):
        return list(document["models"])
    rows = []
    for result in document["results"]:
        for metric, figure in result["metrics"].items():
            names = {"task": result["task"], "model": result["model"], "metric": metric}
            rows.append({**names, **_cells(figure), "scored": figure["scored"], "total": figure["total"]})
    return rows


def rows_of_agreement(document: Row) -> list[Row]:
    rows = []
    for result in document["results"]:
        for metric, figure in result["item"].items():
            names = {"judge": result["judge"], "dimension": result["dimension"], "metric": metric}
            counts = {"n": result["n"], "cases": result["cases"]}
            verdict = {use: result["verdict"][use] for use in ("single_answers", "rank_models")}
            rows.append({**names, **_cells(figure), **counts, **verdict})
    return rows


def rows_of_comparison(document: Row) -> list[Row]:
    rows = []
    for pair in document["pairs"]:
        row = {**pair, **_cells(pair["difference"])}
        del row["difference"]
        rows.append(row)
    return rows


def rows_of_report(document: Row) -> list[Row]:
    names = ("question", "task", "answer", "models")
    return [{name: conclusion.get(name) for name in names} for conclusion in document["conclusions"]]


def rows_of_items(json_lines: bytes) -> list[Row]:
    return [with_scores_as_columns(item) for item in rows_of_lines(json_lines)]


def rows_of_lines(json_lines: bytes) -> list[Row]:
    # Text would also be split at the separators that Unicode has and JSON leaves unescaped.
    return [json.loads(line) for line in json_lines.splitlines()]


def with_scores_as_columns(item: Row) -> Row:
    row = {name: value for name, value in item.items() if name != "scores"}
    for dimension, score in (item.get("scores") or {}).items():
        is_taken = dimension in row and row[dimension] != score
        row[f"scores.{dimension}" if is_taken else dimension] = score
    return row


def _cells(figure: Row) -> Row:
    low, high = figure.get("ci") or (None, None)
    return {"value": figure["value"], "ci_low": low, "ci_high": high}
