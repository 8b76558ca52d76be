"""GenC's errors, which are gRPC status codes."""

from __future__ import annotations

from collections.abc import Sequence
from enum import StrEnum
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from genc_studio.runtime.trace import Call


class Code(StrEnum):
    CANCELLED = "CANCELLED"
    UNKNOWN = "UNKNOWN"
    INVALID_ARGUMENT = "INVALID_ARGUMENT"
    DEADLINE_EXCEEDED = "DEADLINE_EXCEEDED"
    NOT_FOUND = "NOT_FOUND"
    ALREADY_EXISTS = "ALREADY_EXISTS"
    PERMISSION_DENIED = "PERMISSION_DENIED"
    RESOURCE_EXHAUSTED = "RESOURCE_EXHAUSTED"
    FAILED_PRECONDITION = "FAILED_PRECONDITION"
    ABORTED = "ABORTED"
    OUT_OF_RANGE = "OUT_OF_RANGE"
    UNIMPLEMENTED = "UNIMPLEMENTED"
    INTERNAL = "INTERNAL"
    UNAVAILABLE = "UNAVAILABLE"
    DATA_LOSS = "DATA_LOSS"
    UNAUTHENTICATED = "UNAUTHENTICATED"


class Failure(Exception):
    """Raised, it aborts evaluation. Returned, it is a failed value that does harm only if forced."""

    # For scripts: the path of the node that caused it.
    path = ""
    # The first call to end with a failure is the one that caused it.
    cause: Call | None = None
    # All the failures in the struct that this one was raised for, which share its fate.
    companions: Sequence[Failure] = ()

    def __init__(self, code: Code | str, message: str) -> None:
        super().__init__(code, message)
        self.code = Code(code)
        self.message = message

    def __str__(self) -> str:
        return f"{self.code}: {self.message}"


class Halt(Failure):
    """A stop or an exceeded limit, which `fallback` does not catch."""


def invalid(message: str) -> Failure:
    return Failure(Code.INVALID_ARGUMENT, message)
