"""A judge as a reward function, in the form that TRL and ms-swift call."""

from __future__ import annotations

import re
import time
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from . import _program
from ._client import Client
from ._errors import JudgeFailed, ServiceError, warn
from ._options import Table, plain, to_json_lines
from ._result import Row

# What a judge can be given beside the dialogue, and the dataset's columns in which it is looked for.
_USUAL_COLUMNS = {
    "reference": ("reference", "solution", "ground_truth", "参考答案"),
    "criteria": ("criteria", "rubrics"),
    "passages": ("passages",),
}
_RUBRIC_THAT_READS = {"criteria": "criteria", "passages": "faithfulness"}

_OPENED_THINKING = re.compile(r"(<think>|<thinking>)\s*\Z")
_LONGEST_OUTAGE_SECONDS = 600
_SECONDS_BETWEEN_PROBES = 1


class Reward:
    """Gives each completion its score, from 0 at the bad end of the rubric's scale to 1 at the good.

    An empty completion gets the worst score. One on which the judge gave no verdict gets None.

    `columns` says where the dataset has the `reference`, `criteria` or `passages`, as in `{"reference": "answer"}`.
    `prefix` is what the chat template writes before each completion, such as `<think>`.
    With a `client` the service grades, and otherwise this machine. `JudgeFailed` is raised after `patience` batches in
    a row without a verdict. `name` is for the trainer's logs. `options` are the flags of `clinjudge reward`, or with a
    client the fields of `POST /v1/grade`.
    """

    def __init__(
        self,
        judge: str | Iterable[str] | None = None,
        *,
        columns: Mapping[str, str] | None = None,
        prefix: str = "",
        client: Client | None = None,
        patience: int = 3,
        name: str = "clinjudge",
        **options: Any,
    ) -> None:
        if columns is not None and not columns.keys() <= _USUAL_COLUMNS.keys():
            raise ValueError(f"the keys of columns must be among {', '.join(_USUAL_COLUMNS)}")
        self.__name__ = name
        self._columns = None if columns is None else dict(columns)
        self._prefix = prefix
        self._client = client
        self._patience = patience
        self._options = {"judge": judge if judge is None or isinstance(judge, str) else list(judge), **options}
        self._has_had_grades = False
        self._has_had_a_verdict = False
        self._batches_without_a_verdict = 0
        # A mistake in the config shows now, and not after the model has been loaded.
        self._grade([])

    def __call__(
        self, completions: Sequence[Any], *, prompts: Sequence[Any] | None = None, **dataset: Any
    ) -> list[float | None]:
        """TRL gives `prompts`, and ms-swift `messages` that end with the completion."""
        if prompts is None:
            if "messages" not in dataset:
                raise TypeError("a reward needs the prompts or the messages beside the completions")
            prompts = [_without_the_completion(messages) for messages in dataset["messages"]]
        material = self._material_in(dataset)
        if any(len(column) != len(completions) for column in [prompts, *material.values()]):
            raise ValueError("the prompts and the dataset's columns must have one entry for each completion")
        self._warn_of_gaps_in(material)

        dialogues = []
        for position, completion in enumerate(completions):
            messages = _as_a_dialogue(prompts[position], completion, self._prefix)
            dialogues.append({"messages": messages, **{name: column[position] for name, column in material.items()}})
        grades = self._grade(dialogues)
        self._has_had_grades = True
        self._watch_for_failures(grades)
        return [grade["reward"] for grade in grades]

    def _material_in(self, dataset: Mapping[str, Any]) -> dict[str, list[Any]]:
        if self._columns is not None:
            for column in self._columns.values():
                if column not in dataset:
                    raise ValueError(f"the dataset has no column {column}; the trainer gave {', '.join(dataset)}")
            return {name: _first_filled(dataset, [column]) for name, column in self._columns.items()}

        material = {}
        for name, usual_columns in _USUAL_COLUMNS.items():
            found = [column for column in usual_columns if column in dataset]
            if found:
                material[name] = _first_filled(dataset, found)
        if not material:
            warn(
                "The dataset has no column `reference` or `solution`, so the judge sees no reference answer. "
                'Name it, as in columns={"reference": "answer"}, or say with columns={} that there is none.'
            )
        return material

    def _warn_of_gaps_in(self, material: Mapping[str, list[Any]]) -> None:
        if None in material.get("reference", []):
            warn("Some rows of the dataset have no reference answer, so their completions are judged without one.")
        if self._options.get("judge_profile") is not None:
            return
        for name, rubric in _RUBRIC_THAT_READS.items():
            if any(material.get(name, [])) and self._options.get("rubric") in (None, "cmb-clin"):
                warn(
                    f'The rubric cmb-clin does not use the dataset\'s {name}. To grade by them, give rubric="{rubric}".'
                )

    def _grade_on(self, client: Client, dialogues: list[Row]) -> list[Row]:
        """A service that has answered before is waited for, so that its restart does not end the training."""
        deadline = time.monotonic() + _LONGEST_OUTAGE_SECONDS
        while True:
            try:
                return client.grade(dialogues, **self._options)
            except ServiceError as error:
                is_down = error.status in (None, 502, 504)
                if not (is_down and self._has_had_grades) or time.monotonic() > deadline:
                    raise
                warn(f"Waiting for up to 10 minutes for the service to come back ({error}).")
            time.sleep(_SECONDS_BETWEEN_PROBES)

    def _grade(self, dialogues: list[Row]) -> list[Row]:
        if self._client is not None:
            return self._grade_on(self._client, dialogues)
        outcome = _program.call("reward", [Table("batch.jsonl", to_json_lines(dialogues))], self._options)
        grades: list[Row] = outcome.document["results"]
        for grade in grades:
            for warning in grade["warnings"]:
                warn(warning)
        return grades

    def _watch_for_failures(self, grades: list[Row]) -> None:
        verdicts = [grade for grade in grades if grade["status"] == "scored"]
        failures = [grade for grade in grades if grade["reward"] is None]
        # A verdict from the cache does not show that the judge is up.
        is_up = any(not grade["cached"] for grade in verdicts)
        if is_up:
            self._has_had_a_verdict = True
            self._batches_without_a_verdict = 0
        if not failures:
            return

        causes = _causes_of(failures)
        if not is_up and len(failures) > len(verdicts):
            self._batches_without_a_verdict += 1
            # One prompt can fill a batch and be filtered, but a first batch of failed calls means a wrong setting.
            if not self._has_had_a_verdict and all(grade["status"] == "call_failed" for grade in failures):
                raise JudgeFailed(f"no call to the judge has succeeded ({causes})")
            if self._batches_without_a_verdict >= self._patience:
                raise JudgeFailed(f"batches in a row without a verdict: {self._batches_without_a_verdict} ({causes})")
        warn(f"The reward is None for {len(failures)} of {len(grades)} completions ({causes}).")


def _causes_of(failures: list[Row]) -> str:
    """Each status with its count, and one of its errors."""
    errors = {grade["status"]: grade["error"] for grade in failures}
    counts = Counter(grade["status"] for grade in failures)
    return "; ".join(f"{count} {status}: {errors[status]}" for status, count in counts.most_common())


def _first_filled(dataset: Mapping[str, Any], columns: list[str]) -> list[Any]:
    """Datasets that were joined have blanks in each other's columns. A number, such as a dose, is taken as its text."""
    values = []
    for cells in zip(*(dataset[column] for column in columns)):
        filled = [cell for cell in map(plain, cells) if cell not in (None, "")]
        value = filled[0] if filled else None
        values.append(str(value) if isinstance(value, (int, float)) else value)
    return values


def _as_a_dialogue(prompt: Any, completion: Any, prefix: str) -> list[Row]:
    """Where the prompt opens the thinking, a completion that never closes it holds no answer."""
    if isinstance(prompt, str) and (opened := _OPENED_THINKING.search(prompt)):
        prompt, prefix = prompt[: opened.start()], opened[1]
    answer = _as_an_answer(completion)
    text = answer[-1]["content"]
    if isinstance(text, str) and not text.lstrip().startswith(prefix) and not answer[-1].get("reasoning_content"):
        answer[-1]["content"] = prefix + text
    return _as_messages(prompt, "user") + answer


def _without_the_completion(messages: Sequence[Row]) -> list[Row]:
    earlier = list(messages)
    if earlier and earlier[-1].get("role") == "assistant":
        earlier.pop()
    return earlier


def _as_messages(text_or_messages: Any, role: str) -> list[Row]:
    value = plain(text_or_messages)
    return value if isinstance(value, list) else [{"role": role, "content": value}]


def _as_an_answer(completion: Any) -> list[Row]:
    """A completion that only calls tools still ends in an answer, or an earlier one would be graded in its place."""
    messages = _as_messages(completion, "assistant")
    if not messages or messages[-1].get("role") != "assistant" or messages[-1].get("tool_calls"):
        messages.append({"role": "assistant", "content": ""})
    elif messages[-1].get("content") is None:
        # A reply that broke off in its thinking has no content.
        messages[-1]["content"] = ""
    return messages
