"""A client for `clinjudge serve`."""

from __future__ import annotations

import re
import time
import urllib.parse
from collections.abc import Iterable
from http import HTTPStatus
from pathlib import Path
from typing import Any

from . import _result
from ._errors import GateFailed, Incomplete, ServiceError, warn
from ._http import Connection, multipart_form
from ._options import FILE_OPTIONS, Source, Table, ensure_ids_are_kept, plain, rows_of, to_json, values_of
from ._result import Result, Row

_LARGEST_BATCH = 100
_POLL_SECONDS = 0.5


class Client:
    """The service at `url`.

    `token` is the variable CLINJUDGE_TOKEN unless it is given. `lang` is the language of errors and reports, `en` or
    `zh`. `timeout` is how many seconds a request waits for its answer, and for a busy service.
    """

    def __init__(
        self,
        url: str = "http://127.0.0.1:8750",
        *,
        token: str | None = None,
        lang: str | None = None,
        timeout: float = 900,
    ) -> None:
        if urllib.parse.urlsplit(url).scheme not in ("http", "https"):
            raise ValueError("the service's address must begin with http:// or https://")
        self._connection = Connection(url.rstrip("/"), token, lang, timeout)

    def __repr__(self) -> str:
        return f"clinjudge.Client({self._connection.url!r})"

    def grade(self, dialogues: Iterable[Any], **fields: Any) -> list[Row]:
        """Grades the last answer of each dialogue, and returns a row for each.

        A dialogue has `messages`, and any other field of `POST /v1/grade`. `fields`, such as `judge`, hold for all that
        do not have their own. `judge_profile` is a path here.
        """
        shared = {name: value for name, value in fields.items() if value is not None}
        if "judge_profile" in shared:
            shared["judge_profile"] = Path(shared["judge_profile"]).read_text("utf-8-sig")
        items = []
        for dialogue in rows_of("dialogues", dialogues):
            own = {name: value for name, value in plain(dict(dialogue)).items() if value is not None}
            items.append({**shared, **own})

        grades: list[Row] = []
        while len(grades) < len(items):
            grades += self._grade_batch(items[len(grades) : len(grades) + _LARGEST_BATCH], len(grades))
        for grade in grades:
            for warning in grade["warnings"]:
                warn(warning)
        return [_result.with_scores_as_columns(grade) for grade in grades]

    def submit(self, task: str, *, data: Source, **fields: Any) -> str:
        """Starts a run on the service, and returns its id. `fields` are those of `POST /v1/runs`."""
        ensure_ids_are_kept(data, fields.get("columns"))
        parts: list[tuple[str, str | Table]] = []
        for name, given in {"task": task, "data": data, **fields}.items():
            if given is None:
                continue
            is_a_file = name in FILE_OPTIONS or name == "judge_profile"
            for value in values_of(name, given):
                if is_a_file and isinstance(value, str):
                    parts.append((name, Table(Path(value).name, Path(value).read_bytes())))
                else:
                    parts.append((name, value))
        accepted = self._connection.parse(self._connection.send("POST", "/v1/runs", *multipart_form(parts)))
        return str(accepted["id"])

    def wait(self, run_id: str) -> Result:
        """Returns the run's results once it has ended. An interrupt ends the wait, and not the run."""
        path = "/v1/runs/" + urllib.parse.quote(run_id, safe="")
        while (state := self.request("GET", path))["status"] in ("queued", "running"):
            time.sleep(_POLL_SECONDS)
        ending = state["message"] or state["status"]
        if state["status"] == "failed":
            raise ServiceError(ending)

        summary = state.get("summary") or self.request("GET", f"{path}/results")
        items = _result.rows_of_items(self._connection.send("GET", f"{path}/items"))
        language = self._connection.language
        query = "?" + urllib.parse.urlencode({"lang": language}) if language else ""
        html = self._connection.send("GET", f"{path}/report{query}").decode()
        result = Result(_result.rows_of_run(summary), summary, summary["warnings"], items, html=html)
        for warning in result.warnings:
            warn(warning)
        gates = state.get("gates", {})
        if gates.get("failures"):
            raise GateFailed("\n".join(gates["failures"]), result)
        if state["status"] != "done":
            raise Incomplete(ending, result)
        if gates.get("untested"):
            raise Incomplete("not tested: " + "\n".join(gates["untested"]), result)
        for weak_pass in gates.get("weak_passes", []):
            warn(weak_pass)
        return result

    def request(self, method: str, path: str, body: Any = None) -> Any:
        """Calls any route that takes and gives JSON, such as `POST /v1/runs/ID/cancel`."""
        path = "/" + urllib.parse.quote(path.lstrip("/"), safe="/?&=%")
        content = None if body is None else to_json(body)
        answer = self._connection.send(method, path, content, "application/json" if content else None)
        return self._connection.parse(answer) if answer else None

    def _grade_batch(self, items: list[Row], first_position: int) -> list[Row]:
        """The grades of the first items, as many as the service takes at once."""
        try:
            return list(self.request("POST", "/v1/grade/batch", {"items": items})["results"])
        except ServiceError as error:
            is_too_large = error.status == HTTPStatus.REQUEST_ENTITY_TOO_LARGE or error.field == "items"
            if not is_too_large or len(items) == 1:
                raise _counted_from(first_position, error) from None
        return self._grade_batch(items[: len(items) // 2], first_position)


def _counted_from(first_position: int, error: ServiceError) -> ServiceError:
    """The service counts the items of one batch, and the caller all that were given."""
    in_batch = re.match(r"items\[(\d+)\]", error.field or "")
    if error.field is None or in_batch is None:
        return error
    field = f"items[{first_position + int(in_batch[1])}]{error.field[in_batch.end() :]}"
    return ServiceError(field + str(error).removeprefix(error.field), error.status, field)
