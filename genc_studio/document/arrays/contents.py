"""Reading an array's numbers into numpy, and the changes that put other numbers in their place."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from google.protobuf.message import DecodeError

from genc_studio.document import edits, scalars
from genc_studio.document.arrays.array import Array, replace_field, replace_occurrences, set_shape
from genc_studio.document.arrays.elements import Numbers, from_units, to_units
from genc_studio.document.arrays.finding import LIST_DTYPES
from genc_studio.document.arrays.formats import XLLM
from genc_studio.document.arrays.steps import Steps, finish
from genc_studio.document.node import UnsetNode
from genc_studio.document.nodes import ListNode, MessageNode, holder_of
from genc_studio.errors import StudioError
from genc_studio.schema.types import Field
from genc_studio.wire.buffer import Buffer
from genc_studio.wire.changes import Change
from genc_studio.wire.span import Span, frame
from genc_studio.wire.uniform import list_class
from genc_studio.wire.varint import CONTINUATION_BYTES, VARINT, encode_field

# A few bytes of a file can ask for a constant of any size.
LARGEST_FILL = 100_000_000
_PIECE = 1 << 20
# Up to this many numbers of an import are changed one by one, which keeps padding and a text file's layout.
_FEW = 500


def _unit(array: Array) -> np.dtype[Any]:
    return np.dtype(np.uint8 if array.layout.in_bytes else LIST_DTYPES[array.field.kind])


def read(array: Array) -> Numbers:
    return finish(reading(array))


def reading(array: Array) -> Steps[Numbers]:
    """Pauses often, and returns the numbers in the array's shape."""
    layout, count = array.layout, math.prod(array.shape)
    if count > max(layout.stored, LARGEST_FILL):
        raise StudioError(
            f"This tensor repeats one value to fill {count:,} elements, and the limit is {LARGEST_FILL:,}."
        )
    units, done = np.empty(layout.units, _unit(array)), 0
    for piece in _pieces(array):
        units[done : done + len(piece)] = piece
        done += len(piece)
        yield None
    elements = from_units(layout, units)[:count]
    if len(elements) < count:
        stored, elements = elements, np.zeros(count, elements.dtype)
        elements[: len(stored)] = stored
        elements[len(stored) :] = stored[-1:] if len(stored) else 0
    return elements.reshape(array.shape)


def _pieces(array: Array) -> Iterator[Numbers]:
    data, field, unit = array.data, array.field, _unit(array)
    if data is None:
        return
    buffer = data.revision.buffer
    if not isinstance(data, ListNode):
        yield from (np.frombuffer(chunk, unit) for chunk in data.body.chunks())
        return
    spans = data.occurrences
    unpacked = not len(spans.narrowed(field.packed_tag))
    for positions, parsed in data.parsed_batches() if unpacked else [(range(len(spans)), None)]:
        if parsed is not None:
            yield np.array(parsed.ListFields()[0][1])
            continue
        for span in map(spans.__getitem__, positions):
            for run in _whole_runs(buffer, span, field, unit.itemsize):
                if field.wire_type == VARINT:
                    yield _parsed(field, encode_field(field.packed_tag, run))
                else:
                    yield np.frombuffer(run, unit)


def _whole_runs(buffer: Buffer, span: Span, field: Field, width: int) -> Iterator[bytes]:
    """The body in pieces that end where an element does. An unfinished last element is left out."""
    start = span.body
    while start < span.body_end:
        run = buffer.read(start, min(start + _PIECE, span.body_end))
        whole = (
            run.rstrip(CONTINUATION_BYTES) if field.wire_type == VARINT else run[: len(run) // width * width]
        )
        if not whole:
            if start + len(run) < span.body_end:
                raise _overlong(field)
            return
        yield whole
        start += len(whole)


def _overlong(field: Field) -> StudioError:
    return StudioError(f"{field.name} holds a number longer than ten bytes.")


def _parsed(field: Field, encoded: bytes) -> Numbers:
    try:
        message = list_class(field.number, field.kind).FromString(encoded)
    except DecodeError:
        raise _overlong(field) from None
    return np.asarray(message.elements)


def encoded_field(field: Field, units: Numbers) -> Buffer:
    """With its tag and length. A list is packed, which every parser accepts whatever the schema prefers."""
    if field.wire_type != VARINT:
        return frame(field.packed_tag, Buffer.of(units.tobytes()))
    message = list_class(field.number, field.kind)()
    # In pieces, since each call holds the interpreter's lock.
    for start in range(0, len(units), 1 << 16):
        message.elements.extend(units[start : start + (1 << 16)].tolist())
    return Buffer.of(message.SerializeToString())


def set_element(array: Array, numbers: Numbers, position: int, element: Numbers) -> list[Change]:
    """`numbers` is what the array holds now, and `position` counts through it in row-major order."""
    layout, flat = array.layout, numbers.reshape(-1)
    if flat[position : position + 1].tobytes() == element.astype(flat.dtype).tobytes():
        return []
    group, _ = layout.group
    start = position // group * group
    end = start + group
    if layout.fills and position + 1 >= layout.stored:
        # The old last value must stay last, or the new one would fill the rest.
        start, end = min(start, layout.stored), position + 2
    changed = flat[start:end].copy()
    changed[position - start] = element[0]
    return _write(array, layout.units_for(start), to_units(layout, changed, _unit(array)))


def _write(array: Array, start: int, units: Numbers) -> list[Change]:
    """Overwrites units from `start`, and appends those that reach past the end."""
    data, field = array.data, array.field
    if data is None:
        return _replace(array, units)
    if not isinstance(data, ListNode):
        (span,) = data.spans
        offset = span.body + start
        return [Change(span, offset, min(offset + len(units), span.body_end), Buffer.of(units.tobytes()))]
    kept, added = units[: len(data) - start], units[len(data) - start :]
    changes = [
        change
        for position in range(len(kept))
        for change in edits.set_value(data[start + position], kept[position].item())
    ]
    if len(added) > _FEW:
        last = data.spans[-1]
        changes.append(Change(last.parent, last.end, last.end, encoded_field(field, added)))
    elif len(added):
        bodies = [Buffer.of(scalars.encode(field.kind, value)) for value in added.tolist()]
        changes += edits.add(data.parent, field, bodies)
    return changes


def _replace(array: Array, units: Numbers) -> list[Change]:
    node, field = array.node, array.field
    if array.layout.in_bytes and (held := array.data or (None if array.format else node)):
        body = Buffer.of(units.tobytes())
        if isinstance(held, UnsetNode):
            return edits.set_body(held, body)
        # Not `set_body`, which would hold a field with no schema to its guessed kind.
        (span,) = held.spans
        return [Change(span, span.body, span.body_end, body)]
    if field.packed_tag not in field.tags:
        bodies = (scalars.encode(field.kind, value) for value in units.tolist())
        encoded = Buffer.of(b"".join(encode_field(field.tag, body) for body in bodies))
    else:
        encoded = encoded_field(field, units)
    if isinstance(node, MessageNode):
        return replace_field(node, array.layout.place, encoded)
    return replace_occurrences(holder_of(node), field, array.data, encoded)


def set_all(array: Array, new: Numbers) -> list[Change]:
    """`new` has the array's dtype. A tensor takes on its shape."""
    layout, node = array.layout, array.node
    if array.format is XLLM:
        if not new.size:
            raise StudioError("xLLM takes no tensor without elements.")
        new = np.atleast_1d(new)
    reshaped = []
    if array.format and isinstance(node, MessageNode) and new.shape != layout.shape:
        reshaped = set_shape(node, array.format, new.shape)
    units = to_units(layout, new, _unit(array))
    if len(units) == layout.units > 0:
        old = np.concatenate(list(_pieces(array)))
        # By their bits, so that NaN equals itself and -0.0 is not 0.0.
        differ = old.view(f"u{old.itemsize}") != units.view(f"u{old.itemsize}")
        if np.count_nonzero(differ) <= _FEW:
            places = np.flatnonzero(differ).tolist()
            return reshaped + [c for at in places for c in _write(array, at, units[at : at + 1])]
    return reshaped + _replace(array, units)
