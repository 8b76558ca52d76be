"""Running a computation on any genc.v0.Executor."""

from __future__ import annotations

import contextlib
import threading
from pathlib import Path
from typing import Any

from genc_studio.errors import StudioError
from genc_studio.inference.keys import key_for
from genc_studio.runtime.executor_wire import LARGEST_MESSAGE, SERVICE, size_options, value_in, with_value
from genc_studio.runtime.failure import Code, Failure
from genc_studio.runtime.host import Host
from genc_studio.runtime.pending import Lane
from genc_studio.runtime.permissions import Permissions
from genc_studio.runtime.secrets import Secrets
from genc_studio.schema.builtin import builtin_type


class RemoteExecutor:
    def __init__(self, location: str, token: str = "", authority: Path | None = None) -> None:
        """`location` is HOST:PORT, or grpcs://HOST:PORT for TLS. `authority` holds the certificates to trust."""
        scheme, _, self.address = location.strip().rstrip("/").rpartition("://")
        host, _, port = self.address.rpartition(":")
        if scheme not in ("", "grpc", "grpcs") or not host or not port.isdecimal() or int(port) > 65535:
            raise StudioError(f'"{location}" should be HOST:PORT, or grpcs://HOST:PORT for TLS.')
        self.secure = scheme == "grpcs" or authority is not None
        self.lane = Lane(self.address, 8)
        self._token = token
        self._authority = authority

    def needs_consent(self, payload: bytes, secrets: Secrets, permissions: Permissions) -> bool:
        """Whether keys would travel without TLS to a host that the user has not allowed."""
        return not self.secure and secrets.mask(payload) != payload and not permissions.allows(self.address)

    def run(
        self,
        computation: bytes,
        argument: bytes | None,
        host: Host,
        *,
        call: bool,
        timeout: float | None = None,
    ) -> bytes:
        import grpc

        secrets = host.trace.secrets
        if self.needs_consent(computation + (argument or b""), secrets, host.permissions):
            reason = f"The computation holds keys, and sending them to {self.address} without TLS has not been allowed."
            raise Failure(Code.PERMISSION_DENIED, reason)
        token = self._token or key_for(self.address)
        secrets.add([token])
        options = [*size_options(LARGEST_MESSAGE), ("grpc.use_local_subchannel_pool", 1)]
        if self.secure:
            trusted = self._authority.read_bytes() if self._authority else None
            channel = grpc.secure_channel(self.address, grpc.ssl_channel_credentials(trusted), options)
        else:
            channel = grpc.insecure_channel(self.address, options)
        with channel:
            session = _Session(channel, token, host.stop, timeout)
            try:
                return session.run(computation, argument, call)
            except grpc.RpcError as error:
                raise Failure(Code(error.code().name), f"{self.address}: {error.details()}") from None
            finally:
                with contextlib.suppress(grpc.RpcError):
                    session.dispose()


class _Session:
    def __init__(self, channel: Any, token: str, stop: threading.Event, timeout: float | None) -> None:
        self._channel = channel
        self._metadata = [("authorization", f"Bearer {token}")] if token else []
        self._stop = stop
        self._timeout = timeout
        self._created: list[Any] = []

    def run(self, computation: bytes, argument: bytes | None, call: bool) -> bytes:
        result = self._create("CreateValue", with_value(computation))
        if call:
            given = None if argument is None else self._create("CreateValue", with_value(argument))
            result = self._create(
                "CreateCall", _request("CreateCall", function_ref=result, argument_ref=given)
            )
        return value_in(self._call("Materialize", _request("Materialize", value_ref=result)))

    def dispose(self) -> None:
        if self._created:
            request = _request("Dispose", value_ref=self._created)
            self._channel.unary_unary(f"/{SERVICE}/Dispose")(request, metadata=self._metadata, timeout=2)

    def _create(self, method: str, request: bytes) -> Any:
        response = builtin_type(f"genc.v0.{method}Response").message_class.FromString(
            self._call(method, request)
        )
        self._created.append(getattr(response, response.DESCRIPTOR.fields[0].name))
        return self._created[-1]

    def _call(self, method: str, request: bytes) -> bytes:
        import grpc

        future = self._channel.unary_unary(f"/{SERVICE}/{method}").future(
            request, self._timeout, self._metadata
        )
        try:
            while not self._stop.is_set():
                with contextlib.suppress(grpc.FutureTimeoutError):
                    return bytes(future.result(timeout=0.05))
        finally:
            future.cancel()
        raise Failure(Code.CANCELLED, "The run was stopped.")


def _request(method: str, **fields: object) -> bytes:
    return builtin_type(f"genc.v0.{method}Request").message_class(**fields).SerializeToString()
