"""Reading a Value from a file in any form that Studio opens."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from genc_studio.errors import StudioError
from genc_studio.runtime.decode import decode
from genc_studio.runtime.value import Value


def read_value(
    origin: Path | bytes, *, traced: bool = False, container: str | None = None, schemas: Sequence[str] = ()
) -> Value:
    data = origin.read_bytes() if isinstance(origin, Path) else origin
    try:
        value = _decode_any_form(
            data, origin if isinstance(origin, Path) else None, traced, container, schemas
        )
    except StudioError as error:
        raise StudioError(f"{origin}: {error}" if isinstance(origin, Path) else str(error)) from None
    if value.extra and not value.kind:
        raise StudioError(f"{origin if isinstance(origin, Path) else 'This'} does not hold a genc.v0.Value.")
    return value


def _decode_any_form(
    data: bytes, near: Path | None, traced: bool, container: str | None, schemas: Sequence[str]
) -> Value:
    # Nearly every file is plain binary, and loading the schemas takes longer than most runs.
    try:
        value = decode(data, traced=traced)
        if value.kind and not value.extra and not container:
            return value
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
    return decode(document.buffer.read(), traced=traced)
