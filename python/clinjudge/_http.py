"""One request to the service: the token, proxies, errors, and waiting while it is busy."""

from __future__ import annotations

import http.client
import ipaddress
import json
import os
import time
import urllib.error
import urllib.parse
import urllib.request
import uuid
from dataclasses import dataclass, field
from http import HTTPStatus
from typing import Any

from ._errors import ServiceError
from ._options import Table

_BUSY = (HTTPStatus.TOO_MANY_REQUESTS, HTTPStatus.SERVICE_UNAVAILABLE)
_USUAL_WAIT_SECONDS = 5


@dataclass(frozen=True)
class Connection:
    url: str
    token: str | None = field(repr=False)
    language: str | None
    timeout: float

    def send(self, method: str, path: str, body: bytes | None = None, content_type: str | None = None) -> bytes:
        """Asks again while the service is busy, for `timeout` seconds in all. A busy service has accepted nothing."""
        request = urllib.request.Request(self.url + path, body, self._headers(content_type), method=method)
        deadline = time.monotonic() + self.timeout
        while True:
            try:
                with self._opener().open(request, timeout=self.timeout) as response:
                    return bytes(response.read())
            except urllib.error.HTTPError as answer:
                with answer:
                    wait = _seconds_to_wait(answer.headers.get("Retry-After", ""))
                    if answer.code not in _BUSY or time.monotonic() + wait > deadline:
                        raise _error_in(answer) from None
            except (OSError, http.client.HTTPException) as cause:
                reason = getattr(cause, "reason", cause)
                raise ServiceError(f"no answer from {self.url}: {reason}. Is `clinjudge serve` running?") from None
            time.sleep(wait)

    def parse(self, body: bytes) -> Any:
        try:
            return json.loads(body)
        except ValueError:
            raise ServiceError(f"the answer from {self.url} is not JSON. Is this the service's address?") from None

    def _headers(self, content_type: str | None) -> dict[str, str]:
        headers = {}
        # The variable is read only now, so that a pickled client does not hold it.
        token = (self.token or os.environ.get("CLINJUDGE_TOKEN", "")).strip()
        if not (token.isascii() and token.isprintable()):
            raise ValueError("the token has a character that a header cannot carry; use printable ASCII")
        if token:
            headers["Authorization"] = f"Bearer {token}"
        if self.language:
            headers["Accept-Language"] = self.language
        if content_type:
            headers["Content-Type"] = content_type
        return headers

    def _opener(self) -> urllib.request.OpenerDirector:
        host = urllib.parse.urlsplit(self.url).hostname or ""
        proxies = {} if _is_loopback(host) else urllib.request.getproxies()
        return urllib.request.build_opener(urllib.request.ProxyHandler(proxies), _NoRedirects)


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    """A redirect would carry the token to another address."""

    def redirect_request(self, *_: Any, **__: Any) -> None:
        return None


def multipart_form(parts: list[tuple[str, str | Table]]) -> tuple[bytes, str]:
    """The body, and its content type."""
    boundary = uuid.uuid4().hex
    chunks = []
    for name, value in parts:
        disposition = f"form-data; name={_quoted(name)}"
        if isinstance(value, Table):
            disposition += f"; filename={_quoted(value.file_name)}"
        content = value.content if isinstance(value, Table) else value.encode()
        chunks += [f"--{boundary}\r\nContent-Disposition: {disposition}\r\n\r\n".encode(), content, b"\r\n"]
    chunks.append(f"--{boundary}--\r\n".encode())
    return b"".join(chunks), f"multipart/form-data; boundary={boundary}"


def _quoted(name: str) -> str:
    """As a browser writes it."""
    return '"' + name.replace('"', "%22").replace("\r", "%0D").replace("\n", "%0A") + '"'


def _is_loopback(host: str) -> bool:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host == "localhost" or host.endswith(".localhost")
    # A server that listens on 0.0.0.0 prints that as its address.
    return address.is_loopback or address.is_unspecified


def _seconds_to_wait(retry_after: str) -> int:
    return max(int(retry_after), 1) if retry_after.isdecimal() else _USUAL_WAIT_SECONDS


def _error_in(answer: urllib.error.HTTPError) -> ServiceError:
    try:
        error = json.loads(answer.read())["error"]
        message, faulty_field = error["message"], error["field"]
    except (OSError, http.client.HTTPException, ValueError, KeyError, TypeError):
        # This is not the service's own answer, but that of a proxy or of another server.
        return ServiceError(f"{answer.url} answered {answer.code} {answer.reason}", answer.code)
    return ServiceError(f"{faulty_field}: {message}" if faulty_field else message, answer.code, faulty_field)
