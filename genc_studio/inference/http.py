"""HTTP for models and computations. Redirects are never followed, so a request reaches only the host it names."""

from __future__ import annotations

import contextlib
import email.utils
import json
import random
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from functools import cache
from typing import Any, NamedTuple

import httpx2 as httpx

from genc_studio import words
from genc_studio.errors import StudioError
from genc_studio.inference.interruption import interruptible
from genc_studio.inference.reply import TIMEOUT

LARGEST_RESPONSE = 64_000_000
# As in OpenAI's own client: these may pass, and a wait of over a minute is not worth it.
_RETRIED = (408, 409, 429)
_LONGEST_WAIT = 60
_creating = threading.Lock()


class StatusError(StudioError):
    """The server answered, with something other than 2xx."""


class TransportError(StudioError):
    pass


class TimedOutError(TransportError):
    pass


class Origin(NamedTuple):
    scheme: str
    host: str
    port: int

    @property
    def address(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"


def origin_of(url: str) -> Origin:
    """By the client's own parser, so that what is checked is what is contacted."""
    try:
        parsed = httpx.URL(url)
    except (httpx.InvalidURL, ValueError):
        parsed = httpx.URL()
    if not 0 <= (parsed.port or 0) <= 65535:
        raise StudioError(f"The address has the port {parsed.port}, and the highest is 65535.")
    if parsed.scheme not in ("http", "https") or not parsed.raw_host:
        raise StudioError("The address must start with http:// or https://, and name a host.")
    return Origin(
        parsed.scheme, parsed.raw_host.decode(), parsed.port or (443 if parsed.scheme == "https" else 80)
    )


@cache
def _client() -> httpx.Client:
    from http.cookiejar import CookieJar, DefaultCookiePolicy

    # Runs share connections, but no cookies.
    no_cookies = CookieJar(DefaultCookiePolicy(allowed_domains=[]))
    return httpx.Client(
        cookies=no_cookies, limits=httpx.Limits(max_connections=None, max_keepalive_connections=64)
    )


def may_pass(status: int, _text: str) -> bool:
    return status in _RETRIED or status >= 500


class Request(NamedTuple):
    url: str
    # None for a GET.
    body: bytes | None = None
    headers: Mapping[str, str] = {}
    timeout: float = TIMEOUT
    retries: int = 0
    # Given a failure's status and text, whether to try again.
    may_pass: Callable[[int, str], bool] = may_pass
    # Takes the headers of a successful answer.
    on_headers: Callable[[Mapping[str, str]], object] = lambda _: None

    def read(self, stopped: Callable[[], bool]) -> bytes:
        return b"".join(self.chunks(stopped))

    def events(self, stopped: Callable[[], bool]) -> Iterator[Any]:
        """The JSON of each server-sent event, or of the whole body if the server does not stream."""
        received = bytearray()
        streaming = False
        for chunk in self.chunks(stopped):
            received += chunk
            streaming = streaming or received.lstrip().startswith(
                (b"data:", b"event:", b"id:", b"retry:", b":")
            )
            if streaming and (end := received.rfind(b"\n", len(received) - len(chunk)) + 1):
                yield from _events_in(received[:end])
                del received[:end]
        if not stopped():
            yield from _events_in(received) if streaming else [parse_json(received)]

    def chunks(self, stopped: Callable[[], bool]) -> Iterator[bytes]:
        """Nothing is tried again once part of an answer has been passed on."""
        host = origin_of(self.url).address
        with _creating:
            client = _client()
        for attempt in range(self.retries + 1):
            deadline, size = time.monotonic() + self.timeout, 0
            wait = 0.4 * 2**attempt * random.uniform(0.75, 1)
            failure: StudioError
            try:
                method = "GET" if self.body is None else "POST"
                headers = {
                    **({} if self.body is None else {"Content-Type": "application/json"}),
                    **self.headers,
                }
                timeout = httpx.Timeout(self.timeout, connect=min(self.timeout, 10))
                watch = interruptible(stopped, deadline)
                with client.stream(
                    method, self.url, content=self.body, headers=headers, timeout=timeout, extensions=watch
                ) as response:
                    if response.is_success:
                        self.on_headers(response.headers)
                        for chunk in response.iter_bytes():
                            if (size := size + len(chunk)) > LARGEST_RESPONSE:
                                raise TransportError(f"{host} sent more than {words.size(LARGEST_RESPONSE)}.")
                            yield chunk
                            if stopped():
                                break
                        return
                    failure = _status_error(host, response)
                    wait = _retry_after(response.headers.get("Retry-After", "")) or wait
                    if not self.may_pass(response.status_code, str(failure)):
                        raise failure
            except httpx.TimeoutException:
                raise TimedOutError(f"{host} did not finish answering within {self.timeout:g} s.") from None
            except (httpx.LocalProtocolError, UnicodeError):
                # The library's own message would quote the header, which may hold a key.
                raise TransportError(
                    f"The key or address for {host} has characters that HTTP forbids."
                ) from None
            except httpx.HTTPError as error:
                failure = TransportError(
                    f"The connection to {host} failed: {str(error).rstrip('.') or type(error).__name__}."
                )
            if size or attempt == self.retries or wait > _LONGEST_WAIT or not _pause(wait, stopped):
                raise failure


def _status_error(host: str, response: httpx.Response) -> StatusError:
    body = b""
    for chunk in response.iter_bytes():
        if len(body := body + chunk) > 4000:
            # Cut at a space, so that half of an echoed key is not left unmasked.
            body = body[:4000].rpartition(b" ")[0] + b" ..."
            break
    redirect = " Redirects are not followed." if response.is_redirect else ""
    return StatusError(
        f"{host} answered {response.status_code}.{redirect} {body.decode(errors='replace')}".strip()
    )


def _retry_after(header: str) -> float | None:
    """Seconds, or a date."""
    try:
        return max(float(header), 0.001)
    except ValueError:
        with contextlib.suppress(ValueError, OverflowError):
            return max(email.utils.parsedate_to_datetime(header).timestamp() - time.time(), 0.001)
    return None


def _pause(seconds: float, stopped: Callable[[], bool]) -> bool:
    end = time.monotonic() + seconds
    while not stopped() and (left := end - time.monotonic()) > 0:
        time.sleep(min(left, 0.05))
    return not stopped()


DONE = object()


def _events_in(lines: bytearray) -> Iterator[Any]:
    for line in lines.splitlines():
        if line.startswith(b"data:") and (data := line[5:].strip()):
            yield DONE if data == b"[DONE]" else parse_json(data)


def parse_json(data: bytes | bytearray) -> Any:
    try:
        return json.loads(data)
    except (ValueError, RecursionError):
        raise StudioError("The server's answer is not JSON.") from None
