"""Grades language models' clinical answers.

    result = clinjudge.run("cmb-clin", data="cases.json", model="qwen", judge="deepseek")
    pandas.DataFrame(result.rows)

The package carries the `clinjudge` program, which does all the work.
"""

from importlib import metadata as _metadata

from ._client import Client
from ._commands import agree, compare, grade, report, run
from ._errors import ClinjudgeWarning, Error, GateFailed, Incomplete, JudgeFailed, Refused, ServiceError
from ._result import Result
from ._reward import Reward

__version__ = _metadata.version("clinjudge")

__all__ = [
    "Client",
    "ClinjudgeWarning",
    "Error",
    "GateFailed",
    "Incomplete",
    "JudgeFailed",
    "Refused",
    "Result",
    "Reward",
    "ServiceError",
    "agree",
    "compare",
    "grade",
    "report",
    "run",
]
