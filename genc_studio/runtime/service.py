"""The six methods of genc.v0.Executor, over one table of values that all clients share."""

from __future__ import annotations

import gc
import itertools
import threading
from collections import OrderedDict
from collections.abc import Callable, Generator
from typing import Any

from genc_studio import words
from genc_studio.runtime.decode import decode
from genc_studio.runtime.encode import encode, encoded_size
from genc_studio.runtime.evaluator import Evaluator
from genc_studio.runtime.executor_wire import value_in, with_value
from genc_studio.runtime.failure import Code, Failure, invalid
from genc_studio.runtime.host import Host
from genc_studio.runtime.operands import EMPTY_SCOPE, Operand, Tuple, flatten
from genc_studio.runtime.run import complete
from genc_studio.runtime.stock_functions import Function, local_cache
from genc_studio.runtime.value import Value
from genc_studio.schema.builtin import builtin_type
from genc_studio.wire.varint import encode_field

MAX_VALUES, MAX_STORED_BYTES = 100_000, 256_000_000
_REMEMBERED_CONNECTIONS = 256
_SWEEP_BYTES = 32_000_000
_ID = 0x0A


class ValueTable:
    def __init__(self, most_values: int, most_bytes: int) -> None:
        self._most_values, self._most_bytes = most_values, most_bytes
        self._entries: dict[int, tuple[Operand, int]] = {}
        self._bytes = self._removed_bytes = 0
        self._ids = itertools.count()
        self._lock = threading.Lock()

    def add(self, operand: Operand, made_from: int) -> str:
        """A function may hold on to all that it was `made_from`, so that counts where its size cannot be told."""
        flat = flatten(operand)
        is_data = isinstance(flat, Value) and not any(
            each.head or each.argument for each in (flat, *flat.elements)
        )
        size = max(encoded_size(flat) if isinstance(flat, Value) else 0, 0 if is_data else made_from)
        with self._lock:
            if len(self._entries) >= self._most_values or self._bytes + size > self._most_bytes:
                limits = f"{self._most_values:,} values and {words.size(self._most_bytes)}"
                raise Failure(
                    Code.RESOURCE_EXHAUSTED, f"The server stores at most {limits}. Dispose of some."
                )
            self._entries[number := next(self._ids)] = operand, size
            self._bytes += size
        return str(number)

    def get(self, value_id: str) -> tuple[Operand, int]:
        if (number := _number(value_id)) is None:
            raise invalid(f'"{value_id[:40]}" is not a value id.')
        if (entry := self._entries.get(number)) is None:
            raise Failure(Code.NOT_FOUND, f"There is no value {value_id}.")
        return entry

    def remove(self, value_id: str) -> bool:
        with self._lock:
            entry = self._entries.pop(-1 if (number := _number(value_id)) is None else number, None)
            self._bytes -= entry[1] if entry else 0
            self._removed_bytes += entry[1] if entry else 0
            if sweep := self._removed_bytes > _SWEEP_BYTES:
                self._removed_bytes = 0
        if sweep:
            # Finished evaluators hold values in cycles, and Python collects by count, not by size.
            gc.collect()
        return entry is not None


def _number(value_id: str) -> int | None:
    return int(value_id) if value_id.isascii() and value_id.isdecimal() and len(value_id) <= 20 else None


class ExecutorService:
    """Each method takes the request's bytes and the host of that one call, and gives the response's bytes."""

    def __init__(self, table: ValueTable, largest_message: int) -> None:
        self._table = table
        self._largest_message = largest_message
        self._caches: OrderedDict[str, dict[str, Function]] = OrderedDict()
        self._lock = threading.Lock()
        self.methods: dict[str, Callable[[bytes, Host], bytes]] = {
            "CreateValue": self._create_value,
            "CreateCall": self._create_call,
            "CreateStruct": self._create_struct,
            "CreateSelection": self._create_selection,
            "Materialize": self._materialize,
            "Dispose": self._dispose,
        }

    def cache_of(self, connection: str) -> dict[str, Function]:
        with self._lock:
            self._caches[connection] = cache = self._caches.pop(connection, None) or local_cache()
            if len(self._caches) > _REMEMBERED_CONNECTIONS:
                self._caches.popitem(last=False)
        return cache

    def _create(self, host: Host, made_from: int, step: Callable[[Evaluator], Any]) -> bytes:
        """The work is done before the answer, so that a client that goes away takes it along."""
        evaluator = Evaluator(host)

        def steps() -> Generator[Any, Any, Any]:
            return (yield step(evaluator))

        value_id = self._table.add(complete(evaluator, steps()), made_from)
        return with_value(encode_field(_ID, value_id.encode()))

    def _create_value(self, data: bytes, host: Host) -> bytes:
        value = decode(value_in(data))
        return self._create(host, len(data), lambda run: run.evaluate_whole(value, EMPTY_SCOPE))

    def _create_call(self, data: bytes, host: Host) -> bytes:
        request = _parse("CreateCall", data)
        function, size = self._table.get(request.function_ref.id)
        argument, more = (
            self._table.get(request.argument_ref.id) if request.HasField("argument_ref") else (None, 0)
        )
        return self._create(host, size + more, lambda run: run.apply(function, argument))

    def _create_struct(self, data: bytes, host: Host) -> bytes:
        entries = [self._table.get(each.id) for each in _parse("CreateStruct", data).element_ref]
        elements = [operand for operand, _ in entries]
        return self._create(
            host, sum(size for _, size in entries), lambda run: Tuple(elements, run.scheduler)
        )

    def _create_selection(self, data: bytes, host: Host) -> bytes:
        request = _parse("CreateSelection", data)
        source, size = self._table.get(request.source_ref.id)
        return self._create(host, size, lambda run: run.select(source, request.index))

    def _materialize(self, data: bytes, host: Host) -> bytes:
        operand, _ = self._table.get(_parse("Materialize", data).value_ref.id)
        evaluator = Evaluator(host)
        value = complete(evaluator, evaluator.force(operand))
        if encoded_size(value) > self._largest_message:
            raise Failure(
                Code.RESOURCE_EXHAUSTED,
                f"The value is over the limit of {words.size(self._largest_message)}.",
            )
        return with_value(encode(value))

    def _dispose(self, data: bytes, _host: Host) -> bytes:
        if unknown := [
            each.id[:40] for each in _parse("Dispose", data).value_ref if not self._table.remove(each.id)
        ]:
            raise Failure(Code.INTERNAL, f"These are not stored values: {words.listing(unknown)}.")
        return b""


def _parse(method: str, data: bytes) -> Any:
    from google.protobuf.message import DecodeError

    try:
        return builtin_type(f"genc.v0.{method}Request").message_class.FromString(data)
    except DecodeError:
        raise invalid(f"The request is not a {method}Request.") from None
