"""Reading a Value from a file in any form that Studio opens."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from genc_studio.errors import StudioError
from genc_studio.runtime.decode import decode
from genc_studio.runtime.trace_format import is_trace
from genc_studio.runtime.value import Value


def read_value(origin: Path | bytes, *, traced: bool = False) -> Value:
    return read_computation(origin, traced=traced)[1]


def read_computation(
    origin: Path | bytes, container: str | None = None, schemas: Sequence[str] = (), *, traced: bool = True
) -> tuple[bytes, Value]:
    """Also gives the binary form, in which the offsets count."""
    data = origin.read_bytes() if isinstance(origin, Path) else origin
    try:
        data, value = _decode_any_form(
            data, origin if isinstance(origin, Path) else None, traced, container, schemas
        )
    except StudioError as error:
        raise StudioError(f"{origin}: {error}" if isinstance(origin, Path) else str(error)) from None
    if value.extra and not value.kind:
        raise StudioError(f"{origin if isinstance(origin, Path) else 'This'} does not hold a genc.v0.Value.")
    return data, value


def _decode_any_form(
    data: bytes, near: Path | None, traced: bool, container: str | None, schemas: Sequence[str]
) -> tuple[bytes, Value]:
    if near and is_trace(near):
        from genc_studio.runtime.recording import load_trace

        data = load_trace(near).computation
    # Nearly every file is plain binary, and loading the schemas takes longer than most runs.
    try:
        value = decode(data, traced=traced)
        if value.kind and not value.extra and not container:
            return data, value
    except StudioError:
        pass
    from genc_studio.document.opening import open_bytes
    from genc_studio.schema.builtin import GENC_VALUE, builtin_type
    from genc_studio.schema.catalog import Catalog
    from genc_studio.wire.buffer import Buffer

    document = open_bytes(
        Buffer.of(data), Catalog.with_library(schemas), builtin_type(GENC_VALUE), container, near=near
    ).document
    if document.layout:
        raise StudioError("This is a stream of records, and not one value.")
    data = document.buffer.read()
    return data, decode(data, traced=traced)
