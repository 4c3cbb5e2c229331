"""Drives the tests' Batch server with OpenAI's own client, which checks every reply against its types."""

import json
import sys
from typing import Any

from openai import DefaultHttpxClient, NotFoundError, OpenAI
from openai.types import Batch
from openai.types.chat import ChatCompletion

ROUTE = "/v1/chat/completions"
LAST_STATES = {"completed", "failed", "expired", "cancelled"}
MOST_POLLS = 10


def submit(client: OpenAI, lines: list[tuple[str, str]]) -> Batch:
    """Each line is its id and its prompt."""
    content = ""
    for custom_id, prompt in lines:
        body = {"model": "m", "messages": [{"role": "user", "content": prompt}]}
        content += json.dumps({"custom_id": custom_id, "method": "POST", "url": ROUTE, "body": body}) + "\n"
    file = client.files.create(file=("input.jsonl", content.encode()), purpose="batch")
    assert (file.filename, file.bytes) == ("input.jsonl", len(content))
    assert client.files.wait_for_processing(file.id).status == "processed"
    return client.batches.create(
        input_file_id=file.id, endpoint="/v1/chat/completions", completion_window="24h", metadata={"by": "python"}
    )


def wait(client: OpenAI, batch: Batch) -> Batch:
    for _ in range(MOST_POLLS):
        batch = client.batches.retrieve(batch.id)
        if batch.status in LAST_STATES:
            return batch
    raise AssertionError(f"still {batch.status}")


def lines_of(client: OpenAI, file_id: str | None) -> dict[str, Any]:
    assert file_id
    rows = [json.loads(line) for line in client.files.content(file_id).text.splitlines()]
    return {row["custom_id"]: row for row in rows}


def results(client: OpenAI) -> None:
    prompts = [f"case{number}" for number in range(9)]
    mixed = wait(client, submit(client, [(prompt, prompt) for prompt in [*prompts, "fail", "expire", "vanish"]]))
    assert (mixed.status, mixed.metadata) == ("expired", {"by": "python"})
    assert mixed.request_counts and mixed.request_counts.model_dump() == {"completed": 9, "failed": 2, "total": 12}

    output = lines_of(client, mixed.output_file_id)
    assert sorted(output) == prompts and list(output) != prompts, "the lines are not shuffled"
    for prompt, line in output.items():
        assert ChatCompletion.model_validate(line["response"]["body"]).choices[0].message.content == prompt.upper()
    errors = lines_of(client, mixed.error_file_id)
    assert errors["fail"]["response"]["status_code"] == 500
    assert (errors["expire"]["response"], errors["expire"]["error"]["code"]) == (None, "batch_expired")

    rejected = wait(client, submit(client, [("twin", "a"), ("twin", "b")]))
    assert rejected.errors and rejected.errors.data and rejected.errors.data[0].code == "duplicate_custom_id"
    clean = wait(client, submit(client, [("only", "a")]))
    assert (clean.status, clean.error_file_id) == ("completed", None)
    assert {batch.id for batch in client.batches.list(limit=2)} == {mixed.id, rejected.id, clean.id}


def cancelling(client: OpenAI) -> None:
    batch = submit(client, [(prompt, prompt) for prompt in "abcd"])
    assert client.batches.retrieve(batch.id).status == "in_progress"
    assert client.batches.cancel(batch.id).status == "cancelling"
    batch = wait(client, batch)
    assert batch.status == "cancelled" and len(lines_of(client, batch.output_file_id)) == 2

    for file in list(client.files.list()):
        assert client.files.delete(file.id).deleted
    try:
        client.files.retrieve(batch.input_file_id)
    except NotFoundError:
        return
    raise AssertionError("the file is still there")


def main() -> None:
    base_url, scene = sys.argv[1:]
    client = OpenAI(
        base_url=base_url,
        api_key="none",
        max_retries=0,
        http_client=DefaultHttpxClient(trust_env=False),
        _strict_response_validation=True,
    )
    {"results": results, "cancelling": cancelling}[scene](client)


if __name__ == "__main__":
    main()
