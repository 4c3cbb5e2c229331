"""A judge as a reward function, in the form that TRL and ms-swift call."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from . import _program
from ._client import Client
from ._errors import JudgeFailed, warn
from ._options import Table, plain, to_json_lines
from ._result import Row

# What a judge can be given beside the dialogue, and the dataset's columns in which it is looked for.
_USUAL_COLUMNS = {
    "reference": ("reference", "solution"),
    "criteria": ("criteria", "rubrics"),
    "passages": ("passages",),
}


class Reward:
    """Gives each completion its score, from 0 at the bad end of the rubric's scale to 1 at the good.

    An empty completion gets the worst score. One on which the judge gave no verdict gets None.

    `columns` says where the dataset has the `reference`, `criteria` or `passages`, as in `{"reference": "answer"}`.
    With a `client` the service grades, and otherwise this machine. `JudgeFailed` is raised after `patience` batches in
    a row without a verdict. `name` is for the trainer's logs. `options` are the flags of `clinjudge reward`, or with a
    client the fields of `POST /v1/grade`.
    """

    def __init__(
        self,
        judge: str | Iterable[str] | None = None,
        *,
        columns: Mapping[str, str] | None = None,
        client: Client | None = None,
        patience: int = 3,
        name: str = "clinjudge",
        **options: Any,
    ) -> None:
        if columns is not None and not columns.keys() <= _USUAL_COLUMNS.keys():
            raise ValueError(f"the keys of columns must be among {', '.join(_USUAL_COLUMNS)}")
        self.__name__ = name
        self._columns = None if columns is None else dict(columns)
        self._client = client
        self._patience = patience
        self._options = {"judge": judge if judge is None or isinstance(judge, str) else list(judge), **options}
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

        dialogues = []
        for position, completion in enumerate(completions):
            messages = _as_messages(prompts[position], "user") + _as_an_answer(completion)
            dialogues.append({"messages": messages, **{name: column[position] for name, column in material.items()}})
        grades = self._grade(dialogues)
        self._watch_for_failures(grades)
        return [grade["reward"] for grade in grades]

    def _material_in(self, dataset: Mapping[str, Any]) -> dict[str, list[Any]]:
        if self._columns is not None:
            for column in self._columns.values():
                if column not in dataset:
                    raise ValueError(f"the dataset has no column {column}; the trainer gave {', '.join(dataset)}")
            return {name: list(dataset[column]) for name, column in self._columns.items()}

        material = {}
        for name, usual_columns in _USUAL_COLUMNS.items():
            found = [column for column in usual_columns if column in dataset]
            if found:
                material[name] = list(dataset[found[0]])
        if not material:
            warn(
                "The dataset has no column `reference` or `solution`, so the judge sees no reference answer. "
                'Name it, as in columns={"reference": "answer"}, or say with columns={} that there is none.'
            )
        return material

    def _grade(self, dialogues: list[Row]) -> list[Row]:
        if self._client is not None:
            return self._client.grade(dialogues, **self._options)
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
        if any(not grade["cached"] for grade in verdicts):
            self._has_had_a_verdict = True
            self._batches_without_a_verdict = 0
        if not failures:
            return

        cause = f"{failures[0]['status']}: {failures[0]['error']}"
        if not verdicts:
            self._batches_without_a_verdict += 1
            # One prompt can fill a batch and be filtered, but a first batch of failed calls means a wrong setting.
            if not self._has_had_a_verdict and all(grade["status"] == "call_failed" for grade in failures):
                raise JudgeFailed(f"no call to the judge has succeeded ({cause})")
            if self._batches_without_a_verdict >= self._patience:
                raise JudgeFailed(f"batches in a row without a verdict: {self._batches_without_a_verdict} ({cause})")
        warn(f"The reward is None for {len(failures)} of {len(grades)} completions ({cause}).")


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
