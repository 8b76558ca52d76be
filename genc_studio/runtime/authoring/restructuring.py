"""Edits that treat a document as a program: inserting, wrapping and renaming."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from itertools import count
from typing import NamedTuple

from genc_studio.document import edits
from genc_studio.document.node import Node, ScalarNode, node_at
from genc_studio.document.nodes import ListNode, MessageNode
from genc_studio.errors import StudioError
from genc_studio.runtime.authoring.analysis import Analysis, Binder
from genc_studio.runtime.decode import ROOT_OFFSET, decode
from genc_studio.runtime.value import BLOCK, CALL, INTRINSIC, LAMBDA, NOTHING, REFERENCE, STRUCT, Local, Value
from genc_studio.wire.buffer import Buffer
from genc_studio.wire.changes import Change, to_splices
from genc_studio.wire.span import frame
from genc_studio.wire.varint import encode_field

_FIRST, _SECOND, _STRUCT, _INTRINSIC = 0x0A, 0x12, 0x32, 0x62
_THREE_TIMES = encode_field(_SECOND, b"\x70\x03")
_EMPTY_ELEMENT = encode_field(_SECOND, b"")
_OPEN_ENDED = ("serial_chain", "breakable_chain", "repeated_conditional_chain", "fallback")
# The static parameter's elements before and after the wrapped node. None if it is that node alone.
WRAPPERS: dict[str, tuple[bytes, bytes] | None] = {
    "serial_chain": (b"", b""),
    "fallback": (b"", _EMPTY_ELEMENT),
    "parallel_map": None,
    "repeat": (_THREE_TIMES, b""),
    "while": (_EMPTY_ELEMENT, b""),
}


class Place(NamedTuple):
    """Where a new node would go."""

    description: str
    # Takes the new Value's bytes.
    changes: Callable[[Buffer], list[Change]]


def node_of(root: Node, value: Value) -> Node:
    return root if value.offset in (ROOT_OFFSET, None) else node_at(root, value.offset or 0)


def field_of(message: Node, *names: str) -> Node:
    for name in names:
        assert isinstance(message, MessageNode)
        message = message.get_or_unset(message.type.by_name[name])
    return message


def place_for(root: Node, node: Node, value: Value | None) -> Place:
    """`value` is what the row's `node` holds, or None if that is not set."""
    if value is None or value.kind == NOTHING:
        return replacing(node, "Fills this empty place")
    if value.kind == BLOCK:
        return Place("Adds a local to this block", _adding_local(node, value, None))
    if holder := _list_within(value):
        return Place(f"Goes at the end of this {value.title}", _adding(node_of(root, holder), None))
    above = value.parent
    if above is not None and above.kind == BLOCK and above.head is not value and node.parent is not None:
        after = (node.parent.position or 0) + 1
        return Place("Adds a local after this one", _adding_local(node_of(root, above), above, after))
    is_static = above is not None and above.parent is not None and above.parent.kind == INTRINSIC
    if above is not None and above.kind == STRUCT and (not is_static or _list_within(above.parent) is above):
        return Place(
            f"Goes after this {value.title}", _adding(node_of(root, above), (node.position or 0) + 1)
        )
    if value.kind == CALL and value.head is not None and _is_function(value.head):
        return place_for(root, node_of(root, value.head), value.head)
    if _is_function(value):
        return Place(
            f"Goes after this {value.title}, in a new serial_chain",
            lambda new: _wrapped(node, "serial_chain", frame(_SECOND, new)),
        )
    return replacing(node, f"Replaces this {value.title}")


def replacing(node: Node, description: str) -> Place:
    return Place(description, partial(_in_place_of, node))


def wrap(root: Node, value: Value, uri: str) -> list[Change]:
    """Of a call, the function is wrapped."""
    function = value.head if value.kind == CALL and value.head else value
    if not (_is_function(function) or function.kind == REFERENCE):
        raise StudioError(f"Only a function can be wrapped in a {uri}, and this is a {function.title}.")
    return _wrapped(node_of(root, function), uri, Buffer())


def _is_function(value: Value) -> bool:
    return value.kind in (LAMBDA, INTRINSIC) and value.name != "conditional"


def _list_within(value: Value | None) -> Value | None:
    """The struct that takes any number of elements."""
    if value is not None and value.kind == INTRINSIC and value.name in _OPEN_ENDED:
        return value.argument if value.argument and value.argument.kind == STRUCT else None
    return value if value is not None and value.kind == STRUCT else None


def _adding(struct: Node, at: int | None) -> Callable[[Buffer], list[Change]]:
    message = field_of(struct, "struct")
    assert isinstance(message, MessageNode)
    return lambda new: edits.add(message, message.type.by_name["element"], [new], at)


def _adding_local(node: Node, block: Value, at: int | None) -> Callable[[Buffer], list[Change]]:
    message = field_of(node, "block")
    assert isinstance(message, MessageNode)
    taken = {each.name for each in block.descendants()} | {local.name for local in block.locals}
    name = next(name for number in count(len(block.locals)) if (name := f"v_{number}") not in taken)

    def add(new: Buffer) -> list[Change]:
        local = Buffer.join(encode_field(_FIRST, name.encode()), frame(_SECOND, new))
        return edits.add(message, message.type.by_name["local"], [local], at)

    return add


def _wrapped(node: Node, uri: str, further: Buffer) -> list[Change]:
    (span, *merged), buffer = node.spans, node.revision.buffer
    # Where its tag can stay, the very same bytes move, so the node keeps its id, results and breakpoint.
    moves = span.tag == _SECOND and not merged
    inner = buffer.slice(span.start, span.end) if moves else frame(_SECOND, node.body)
    if around := WRAPPERS[uri]:
        inner = frame(_SECOND, frame(_STRUCT, Buffer.join(around[0], inner, around[1], further)))
    wrapper = frame(_INTRINSIC, Buffer.join(encode_field(_FIRST, uri.encode()), inner))
    return _in_place_of(node, wrapper)


def _in_place_of(node: Node, new: Buffer) -> list[Change]:
    """With a tag of its own, so that it does not take over the old node's id."""
    if node.parent is None or len(node.spans) != 1:
        return edits.set_body(node, new)
    (span,) = node.spans
    return [Change(span.parent, span.start, span.end, span.sibling(new))]


def binder_at(analysis: Analysis, value: Value, *, of_local: bool) -> Binder | None:
    """What a row's name belongs to. A local's row has two: the local's, and that of its value."""
    if of_local and value.parent is not None:
        return next((local for local in value.parent.locals if local.value is value), None)
    return value if value.kind == LAMBDA else analysis.binders.get(value)


def rename(root: Node, analysis: Analysis, binder: Binder, name: str) -> list[Change]:
    """With every reference to it. Refused if any reference would then mean something else."""
    if isinstance(binder, Local):
        if binder.value is None:
            raise StudioError("Give the local a value first.")
        local = node_of(root, binder.value).parent
        assert local is not None and isinstance(local.parent, ListNode)
        names = [field_of(local, "name")]
    else:
        names = [field_of(node_of(root, binder), "lambda", "parameter_name")]
    users = (reference for reference, bound in analysis.binders.items() if bound is binder)
    names += (field_of(node_of(root, reference), "reference", "name") for reference in users)
    changes = [change for node in names for change in edits.set_value(node, name)]
    buffer = root.revision.buffer
    renamed = Analysis(decode(buffer.spliced(to_splices(buffer, changes)).read(), traced=True))
    if _wiring(renamed) != _wiring(analysis):
        raise StudioError(f'"{name}" is already in use there, so a reference would change its meaning.')
    return changes


def corrected(root: Node, value: Value, name: str) -> list[Change]:
    """Gives a reference another name, or an intrinsic another URI."""
    field = field_of(
        node_of(root, value), *(("intrinsic", "uri") if value.kind == INTRINSIC else ("reference", "name"))
    )
    return edits.set_value(field, name) if isinstance(field, ScalarNode) else []


def _wiring(analysis: Analysis) -> list[int]:
    """Which references share a binder, and which binder that is, in a form that does not depend on names."""
    places: dict[Binder | None, int] = {None: 0}
    for node in analysis.computation.descendants():
        binders: list[Binder] = [node, *node.locals]
        places |= {binder: number for number, binder in enumerate(binders, len(places))}
    return [places[binder] for binder in analysis.binders.values()]
