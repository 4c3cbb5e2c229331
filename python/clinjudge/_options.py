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

# These are the names in `ID` of `src/input/columns.rs`.
_ID_COLUMNS = frozenset(
    ["id", "case", "case_id", "idx", "sample_id", "prompt_id", "question_id", "index"]
    + ["病例", "病例编号", "病例号", "病例id", "编号", "题号"]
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


def ensure_ids_are_kept(data: Any, columns: Any) -> None:
    """Rows without ids are numbered from 0. Answers or ratings that go by another index would meet the wrong cases."""
    if not _is_of_pandas(data) or any(name is not None for name in data.index.names):
        return
    has_an_id_column = any(str(column).strip().lower() in _ID_COLUMNS for column in data.columns)
    names_one = any(str(mapping).startswith("data.id") for mapping in as_list(columns))
    if not has_an_id_column and not names_one and list(data.index) != list(range(len(data))):
        raise ValueError(
            "data has no column `id`, and its index is not 0, 1, 2…, as after sampling or filtering. To use the index "
            'as the ids, give data.rename_axis("id"). To number the rows anew, give data.reset_index(drop=True).'
        )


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
    if hasattr(table, "to_frame"):
        raise TypeError(f'{name} takes rows, not one column; give a DataFrame, as from .to_frame("answer")')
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
