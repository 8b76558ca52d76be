"""Intrinsics that reach a host which the computation names."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from urllib.parse import urlencode

from genc_studio.runtime.failure import Code, Failure, invalid
from genc_studio.runtime.host import Host, Operation
from genc_studio.runtime.intrinsics.kinds import Static, failing
from genc_studio.runtime.pending import Lane
from genc_studio.runtime.permissions import address_of
from genc_studio.runtime.trace import Call
from genc_studio.runtime.value import STR, STRUCT, Value, text_value

WOLFRAM = "https://api.wolframalpha.com/v2/query"
_WEB = Lane("web", 8)


def fetch(host: Host, url: str, body: bytes | None, headers: Mapping[str, str], retries: int = 0) -> bytes:
    from genc_studio.inference.http import Request, StatusError, TransportError

    host.permissions.require(address_of(url))
    try:
        return Request(url, body, headers, host.timeout, retries).read(host.stop.is_set)
    except (StatusError, TransportError) as error:
        # Masked at once, because a server keeps the failure for whoever asks later.
        code = Code.UNAVAILABLE if isinstance(error, StatusError) else Code.INTERNAL
        raise Failure(code, host.trace.secrets.mask_text(str(error))) from None


def _asking(host: Host, url: str, ask: Callable[[Value], bytes]) -> Operation:
    def run(argument: Value, call: Call) -> Value:
        def answer() -> Value:
            return text_value(ask(argument).decode(errors="replace"))

        if host.answers is None:
            return answer()
        return host.answers.through(
            call, argument, "" if host.permissions.allows(address_of(url)) else None, answer
        )

    return Operation(run, _WEB)


def rest_call(static: Value, host: Host) -> Operation:
    method, url, key, *_ = (*(element.text for element in static.elements), "")

    def ask(argument: Value) -> bytes:
        if method not in ("GET", "POST"):
            raise invalid(f'The method must be GET or POST, and is "{method}".')
        # Never tried twice: the server may have acted on the first.
        headers = {"Authorization": f"Bearer {key}"} if key and method == "POST" else {}
        return fetch(host, url, argument.text.encode() if method == "POST" else None, headers)

    return _asking(host, url, ask)


def rest_address(static: Value, _host: Host) -> str:
    return address_of(static.elements[1].text)


def wolfram_alpha(static: Value, host: Host) -> Operation:
    def ask(argument: Value) -> bytes:
        query = {"appid": static.text, "output": "json", "includepodid": "Result", "input": argument.text}
        return fetch(host, f"{WOLFRAM}?{urlencode(query)}", None, {})

    return _asking(host, WOLFRAM, ask)


def wolfram_address(_static: Value, _host: Host) -> str:
    return address_of(WOLFRAM)


def _is_confidential(static: Value | None) -> bool:
    if static is None or len(static.elements) != 2 or static.elements[1].kind != STRUCT:
        return False
    return all(
        e.kind == STR and e.data and e.label in ("server_address", "image_digest")
        for e in static.elements[1].elements
    )


COMPUTATION_AND_SERVER = Static(
    "a struct <computation, <server_address, image_digest>>", _is_confidential, ("computation", "server")
)


def confidential_computation(static: Value, _host: Host) -> Operation:
    if all(setting.label != "server_address" for setting in static.elements[1].elements):
        return failing(Code.INVALID_ARGUMENT, "The config has no server_address.")
    return failing(Code.UNIMPLEMENTED, "Studio cannot verify a confidential server, so it sends it nothing.")
