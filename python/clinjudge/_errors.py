"""What the package raises, and how it warns."""

from __future__ import annotations

import inspect
import warnings

from ._result import Result


class Error(Exception):
    """The base of this package's exceptions. By itself it is an unexpected failure, which is exit code 1."""


class Refused(Error):
    """The options, the config or the input are wrong, and the message says how. This is exit code 2."""


class _ErrorWithResult(Error):
    def __init__(self, message: str, result: Result) -> None:
        super().__init__(message)
        self.result = result

    def __reduce__(self) -> tuple[type, tuple[str, Result]]:
        return type(self), (str(self), self.result)


class Incomplete(_ErrorWithResult):
    """The work stopped early or left too much unscored, which is exit code 3. `result` has what was done."""


class GateFailed(_ErrorWithResult):
    """A model failed a gate such as `fail_under`, which is exit code 4. `result` has the results."""


class JudgeFailed(Error):
    """A reward function gets no verdicts, so that training would go on without a signal."""


class ServiceError(Error):
    """The service answered with an error, or not at all.

    `status` is the HTTP status, if there was one. `field` is the part of the request that is at fault, if any.
    """

    def __init__(self, message: str, status: int | None = None, field: str | None = None) -> None:
        super().__init__(message)
        self.status = status
        self.field = field


class ClinjudgeWarning(UserWarning):
    """Something to bear in mind about the input or the results."""


def warn(message: str) -> None:
    """Lays the warning at the line that called the package. Python shows it once for each such line."""
    level = 1
    frame = inspect.currentframe()
    while frame is not None and frame.f_globals.get("__package__") == __package__:
        level += 1
        frame = frame.f_back
    warnings.warn(message, ClinjudgeWarning, stacklevel=level)
