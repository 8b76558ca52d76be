"""Encoded values, errors and verdicts as text."""

from __future__ import annotations

import json
from typing import Any

from genc_studio.runtime.decode import decode
from genc_studio.runtime.encode import encode
from genc_studio.runtime.records import Error, Safety
from genc_studio.runtime.value import STR, Value

_STR_TAG = b"\x1a"


def value_text(encoded: bytes) -> str:
    """A string bare, and anything else in text format."""
    if encoded.startswith(_STR_TAG):
        return decode(encoded).text
    return value_source(encoded)


def value_source(encoded: bytes) -> str:
    """In text format."""
    from genc_studio.document.bulk import parse_exactly
    from genc_studio.schema.builtin import GENC_VALUE, builtin_type

    # As the general printer would begin, without loading the rest of it.
    parsed = parse_exactly(builtin_type(GENC_VALUE), encoded)
    return _printed(encoded, as_json=False) if parsed is None else str(parsed).removesuffix("\n")


def value_json(encoded: bytes | None) -> str:
    """ProtoJSON on one line."""
    if encoded is None:
        return "null"
    if encoded.startswith(_STR_TAG) and not (
        (value := decode(encoded)).label or value.mimetype or value.extra
    ):
        return json.dumps({STR: value.text}, ensure_ascii=False)
    return _printed(encoded, as_json=True)


def error_json(error: Error | None) -> dict[str, str] | None:
    return error and {"code": error.code, "message": error.message, "path": error.path}


def safety_json(safety: Safety) -> dict[str, Any]:
    from genc_studio.safety.explanations import report_of

    return report_of(safety.findings, safety.verdict)


def value_outline(value: Value, longest: int) -> str:
    """For reading: a struct as a list with its texts bare, and anything else in text format."""
    lines: list[str] = []
    length = 0
    waiting = [(value, "", "")]
    while waiting and length <= longest:
        current, margin, name = waiting.pop()
        if current.elements:
            lines += [margin + name.rstrip()] if name else []
            inner = margin + "    " * bool(name)
            named = [
                (e, inner, f"{e.label}: " if e.label else f"[{n}] ") for n, e in enumerate(current.elements)
            ]
            waiting += reversed(named)
        else:
            lines.append(
                margin + name + value_text(encode(current)).replace("\n", "\n    " + margin if name else "\n")
            )
        length += len(lines[-1]) if lines else 0
    return "\n".join(lines)


def _printed(encoded: bytes, *, as_json: bool) -> str:
    """The schemas load only here, since most results are plain text."""
    from genc_studio.document.document import Document
    from genc_studio.document.text.print_json import json_line
    from genc_studio.document.text.print_text import print_text
    from genc_studio.document.walk import Report
    from genc_studio.schema.builtin import GENC_VALUE, builtin_type
    from genc_studio.schema.catalog import Catalog
    from genc_studio.wire.buffer import Buffer

    root = Document(Buffer.of(encoded), Catalog(), builtin_type(GENC_VALUE)).root
    return json_line(root, Report()) if as_json else "".join(print_text(root, Report())).removesuffix("\n")
