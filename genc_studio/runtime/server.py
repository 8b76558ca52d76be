"""Serving the executor over gRPC: where it listens, and who may call it."""

from __future__ import annotations

import hmac
import ipaddress
import socket
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import grpc
from grpc_reflection.v1alpha import reflection, reflection_pb2

from genc_studio.errors import StudioError
from genc_studio.runtime.executor_wire import LARGEST_MESSAGE, SERVICE, size_options
from genc_studio.runtime.failure import Failure
from genc_studio.runtime.host import Host
from genc_studio.runtime.service import MAX_STORED_BYTES, MAX_VALUES, ExecutorService, ValueTable
from genc_studio.runtime.setup import HostFactory
from genc_studio.schema.builtin import builtin_pool

_THREADS = 32
_REFLECTION = ("grpc.reflection.v1.ServerReflection", reflection.SERVICE_NAME)


class ServerOptions(NamedTuple):
    listen: str = "127.0.0.1:0"
    token: str = ""
    # The certificate chain, and its private key.
    tls: tuple[Path, Path] | None = None
    reflection: bool = True
    max_values: int = MAX_VALUES
    max_stored_bytes: int = MAX_STORED_BYTES
    max_message: int = LARGEST_MESSAGE


class _TokenCheck(grpc.ServerInterceptor):  # type: ignore[misc]
    def __init__(self, token: str) -> None:
        self._expected = f"Bearer {token}".encode()

    def intercept_service(self, continuation: Callable[[Any], Any], details: Any) -> Any:
        given = dict(details.invocation_metadata).get("authorization", "")
        if hmac.compare_digest(given.encode(), self._expected):
            return continuation(details)
        # As a streaming method, it answers without reading the request.
        return grpc.stream_unary_rpc_method_handler(
            lambda _, context: context.abort(
                grpc.StatusCode.UNAUTHENTICATED, "The bearer token is missing or wrong."
            )
        )


def start_server(
    options: ServerOptions, hosts: HostFactory, on_log: Callable[[bytes], None] | None = None
) -> tuple[Any, str]:
    """The running server, and the HOST:PORT that it listens on."""
    host, port = _checked_address(options)
    server = grpc.server(
        ThreadPoolExecutor(_THREADS),
        interceptors=[_TokenCheck(options.token)] if options.token else [],
        # Without the last, a second server would silently share the port.
        options=[*size_options(options.max_message), ("grpc.so_reuseport", 0)],
        maximum_concurrent_rpcs=16 * _THREADS,
    )
    service = ExecutorService(ValueTable(options.max_values, options.max_stored_bytes), options.max_message)

    def handle(method: Callable[[bytes, Host], bytes], request: bytes, context: Any) -> bytes:
        own = hosts.host(on_log)
        own.functions |= {
            uri: f for uri, f in service.cache_of(context.peer()).items() if uri not in hosts.functions
        }
        if not context.add_callback(own.stop.set):
            own.stop.set()
        try:
            return method(request, own)
        except (Failure, StudioError) as error:
            code, text = (
                (error.code, error.message)
                if isinstance(error, Failure)
                else ("INVALID_ARGUMENT", str(error))
            )
        # The details travel in a header, which clients limit to a few kB.
        return bytes(context.abort(grpc.StatusCode[code], own.trace.secrets.mask_text(text)[:600]))

    handlers = {
        name: grpc.unary_unary_rpc_method_handler(partial(handle, each))
        for name, each in service.methods.items()
    }
    server.add_generic_rpc_handlers([grpc.method_handlers_generic_handler(SERVICE, handlers)])
    if options.reflection:
        _add_reflection(server)
    try:
        if options.tls:
            chain, key = (path.read_bytes() for path in options.tls)
            port = server.add_secure_port(f"{host}:{port}", grpc.ssl_server_credentials([(key, chain)]))
        else:
            port = server.add_insecure_port(f"{host}:{port}")
    except RuntimeError:
        cause = (
            "the port is taken, or the certificate and key do not match"
            if options.tls
            else "the port may be taken"
        )
        raise StudioError(f"Could not listen on {host}:{port}: {cause}.") from None
    server.start()
    return server, f"{host}:{port}"


def _checked_address(options: ServerOptions) -> tuple[str, int]:
    host, _, port = options.listen.rpartition(":")
    host = host or "127.0.0.1"
    if not port.isdecimal() or int(port) > 65535:
        raise StudioError(f'"{options.listen}" should be HOST:PORT.')
    try:
        addresses = [entry[4][0] for entry in socket.getaddrinfo(host.strip("[]"), None)]
    except (OSError, UnicodeError):
        raise StudioError(f"{host} is not an address of this machine.") from None
    if not options.token and not all(ipaddress.ip_address(each).is_loopback for each in addresses):
        raise StudioError(f"Other machines could reach {host}, so a token is needed.")
    return host, int(port)


def _add_reflection(server: Any) -> None:
    servicer = reflection.ReflectionServicer([SERVICE], builtin_pool().descriptors)
    handler = grpc.stream_stream_rpc_method_handler(
        servicer.ServerReflectionInfo,
        reflection_pb2.ServerReflectionRequest.FromString,
        reflection_pb2.ServerReflectionResponse.SerializeToString,
    )
    for name in _REFLECTION:
        server.add_generic_rpc_handlers(
            [grpc.method_handlers_generic_handler(name, {"ServerReflectionInfo": handler})]
        )
