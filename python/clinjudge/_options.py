"""Python's values as the program takes them: texts and files."""

from __future__ import annotations

import datetime
import decimal
import json
import math
import os
import sys
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Union

FilePath = Union[str, "os.PathLike[str]"]
Source = Union[FilePath, Iterable[Any]]
"""A path, a DataFrame, rows as dictionaries, or a list of several of these."""

FILE_OPTIONS = frozenset(
    ["data", "answers", "human", "judged", "key", "labels", "examples", "key_points", "identifiers"]
)


@dataclass(frozen=True)
class Table:
    """Rows that stand for a file. The program names answers and raters after their files, so the name matters."""

    file_name: str
    content: bytes


def values_of(option: str, value: Any) -> list[str | Table]:
    """An option's values, one for each time that it is given to the program."""
    if option in FILE_OPTIONS:
        return _files_of(option, value)
    if isinstance(value, Mapping):
        return [f"{name}={_text_of(option, entry)}" for name, entry in value.items()]
    return [_text_of(option, entry) for entry in as_list(value)]


def as_list(value: Any) -> list[Any]:
    is_several = isinstance(value, Iterable) and not isinstance(value, (str, bytes))
    return list(value) if is_several else [value]


def rows_of(name: str, table: Any) -> list[Any]:
    """The rows of a DataFrame of pandas or Polars, or else the entries of anything that has several."""
    if hasattr(table, "to_dicts"):
        return list(table.to_dicts())
    if _is_of_pandas(table):
        if any(level is not None and level not in table.columns for level in table.index.names):
            table = table.reset_index()
        if not table.columns.is_unique:
            raise ValueError(f"{name} has two columns of the same name; rename one")
        return list(table.to_dict("records"))
    if isinstance(table, (Mapping, str, bytes)) or not isinstance(table, Iterable):
        raise TypeError(f"{name} takes rows: a DataFrame or a list of dictionaries, not a {type(table).__name__}")
    return list(table)


def plain(value: Any) -> Any:
    """The value in JSON's own types. Whatever pandas counts as missing becomes None."""
    pandas = sys.modules.get("pandas")
    if pandas is not None and (value is pandas.NA or value is pandas.NaT):
        return None
    if isinstance(value, (datetime.date, datetime.time)):
        return value.isoformat()
    if isinstance(value, decimal.Decimal):
        value = float(value)
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, float) and math.isnan(value):
        return None
    if isinstance(value, Mapping):
        return {str(name): plain(entry) for name, entry in value.items()}
    if isinstance(value, (list, tuple)):
        return [plain(entry) for entry in value]
    return value


def to_json(value: Any) -> bytes:
    # Half of a surrogate pair goes as its escape, so that the program can say which row has it.
    return json.dumps(plain(value), ensure_ascii=False).encode("utf-8", "backslashreplace")


def to_json_lines(rows: Iterable[Any]) -> bytes:
    return b"".join(to_json(row) + b"\n" for row in rows)


def _files_of(option: str, source: Any) -> list[str | Table]:
    if _is_a_path(source):
        return [os.fspath(source)]
    entries = rows_of(option, source)
    if all(isinstance(entry, Mapping) for entry in entries):
        return [_table(option, entries)]
    files: list[str | Table] = []
    for number, entry in enumerate(entries, 1):
        files.append(os.fspath(entry) if _is_a_path(entry) else _table(f"{option}-{number}", rows_of(option, entry)))
    return files


def _table(name: str, rows: list[Any]) -> Table:
    return Table(f"{name}.jsonl", to_json_lines(rows))


def _text_of(option: str, value: Any) -> str:
    if _is_a_path(value):
        return str(os.fspath(value))
    scalar = plain(value)
    if not isinstance(scalar, (int, float)):
        raise TypeError(f"{option} takes texts, paths or numbers, not {value!r:.60}")
    return json.dumps(scalar)


def _is_a_path(value: Any) -> bool:
    return isinstance(value, (str, os.PathLike))


def _is_of_pandas(table: Any) -> bool:
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(table, pandas.DataFrame)
