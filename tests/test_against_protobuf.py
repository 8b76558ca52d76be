"""The view and every kind of edit, with protobuf itself as the oracle."""

import json

import pytest
from google.protobuf import json_format, text_format
from google.protobuf.message import DecodeError, Message
from hypothesis import assume, given
from hypothesis import strategies as st

from genc_studio.document import bulk, edits, scalars
from genc_studio.document.clippings import Clipping, paste
from genc_studio.document.node import ScalarNode, lineage, node_at
from genc_studio.document.nodes import EntryNode, ListNode, MapNode, MessageNode
from genc_studio.document.paths import parse_path, path_of, resolve
from genc_studio.document.text.print_json import print_json
from genc_studio.document.text.print_text import print_text
from genc_studio.document.walk import Report
from genc_studio.errors import StudioError
from genc_studio.wire import blocks, index, packed
from genc_studio.wire.buffer import Buffer
from genc_studio.wire.changes import Change
from tests.support import document_of
from tests.wire_strategies import encodings, values

TYPES = st.sampled_from(["test.Everything", "test.Everything", "test.Legacy"])


@pytest.fixture(params=["whole", "tiny blocks"])
def block_size(request, monkeypatch):
    """Tiny blocks put small inputs through the cache and the block boundaries of huge ones."""
    if request.param != "whole":
        for module in (blocks, index, packed):
            monkeypatch.setattr(module, "BLOCK_SIZE", 7)


def any_document(data, catalog, **options):
    name = data.draw(TYPES)
    return document_of(catalog, data.draw(encodings(catalog, catalog.find(name), **options)), name)


def parsed(document):
    return document.type.message_class.FromString(document.buffer.read())


def by_protobuf(held):
    if isinstance(held, Message):
        return {field.number: by_protobuf(value) for field, value in held.ListFields()}
    if hasattr(held, "items"):
        return {key: by_protobuf(value) for key, value in held.items()}
    return held if isinstance(held, int | float | str | bytes) else [by_protobuf(each) for each in held]


def by_nodes(node):
    if isinstance(node, MapNode):
        return {entry.key: by_nodes(entry.value_node) for entry in node if not entry.overridden}
    if isinstance(node, ListNode):
        return [by_nodes(element) for element in node]
    if not node.field.is_message:
        return node.value
    held = [child for child in in_force(node) if not getattr(child, "implied", False)]
    return {child.field.number: value for child in held if (value := by_nodes(child)) != []}


def in_force(node):
    return [child for child in node.children if child.field.descriptor and not child.overridden]


def all_nodes(root, children=lambda node: node.children):
    found = [root]
    for node in found:
        found += children(node)
    return found


def twin(message, node):
    """What protobuf's message holds at the node, without its last step."""
    held = message
    for step in lineage(node)[1:]:
        if isinstance(step, EntryNode):
            continue
        if isinstance(step.parent, EntryNode):
            held = held[step.parent.key]
        elif step.position is not None:
            held = held[step.position]
        else:
            held = (
                held.Extensions[step.field.descriptor]
                if step.field.name[0] == "("
                else getattr(held, step.field.name)
            )
    return held


def assign(holder, field, value):
    if field.descriptor.is_extension:
        holder.Extensions[field.descriptor] = value
    else:
        setattr(holder, field.name, value)


def set_a_value(data, node, message):
    assume(isinstance(node, ScalarNode))
    value = data.draw(values(node.field))
    parent = node.parent
    if isinstance(parent, EntryNode):
        entries = twin(message, parent.parent)
        if node.field.number == 2:
            entries[parent.key] = value
        elif value != parent.key:
            if value in entries:
                with pytest.raises(StudioError, match="already has the key"):
                    edits.set_value(node, value)
                return []
            if isinstance(entries[parent.key], Message):
                entries[value].CopyFrom(entries[parent.key])
            else:
                entries[value] = entries[parent.key]
            del entries[parent.key]
    elif node.position is not None:
        twin(message, parent)[node.position] = value
    else:
        assign(twin(message, parent), node.field, value)
    return edits.set_value(node, value)


def remove_it(_data, node, message):
    parent = node.parent
    assume(parent is not None and not isinstance(parent, EntryNode))
    if node.position is not None:
        del twin(message, parent)[node.key if isinstance(node, EntryNode) else node.position]
    elif node.field.descriptor.is_extension:
        twin(message, parent).ClearExtension(node.field.descriptor)
    else:
        twin(message, parent).ClearField(node.field.name)
    return edits.remove(node)


def remove_what_is_overridden(data, node, _message):
    hidden = [child for child in node.children if child.overridden]
    assume(hidden)
    return edits.remove(data.draw(st.sampled_from(hidden)))


def add_a_field(data, node, message):
    assume(isinstance(node, MessageNode) and not isinstance(node, EntryNode))
    absent = [field for field in node.type.fields if field.repeated or node.get(field.number) is None]
    assume(absent)
    field = data.draw(st.sampled_from([field for field in absent if field.oneof] * 4 + absent))
    body = edits.default_body(node, field)
    holder = twin(message, node)
    held = getattr(holder, field.name)
    if field.is_map:
        key = edits.key_of(node, field, body)
        assert key not in held
        held[key]
    elif field.is_message:
        held.add() if field.repeated else held.SetInParent()
    elif field.repeated:
        held.append(scalars.default(field))
    else:
        assign(holder, field, scalars.default(field))
    return edits.add(node, field, [body])


def rearrange(message, node, order):
    held = twin(message, node.parent)
    elements = [type(e).FromString(e.SerializeToString()) if isinstance(e, Message) else e for e in held]
    del held[:]
    held.extend(elements[position] for position in order)


def duplicate_it(data, node, message):
    assume(node.position is not None and not isinstance(node, EntryNode))
    rearrange(message, node, sorted([*range(len(node.parent)), node.position]))
    return (
        edits.duplicate(node)
        if data.draw(st.booleans())
        else paste(node, Clipping.unpack(Clipping.of(node).pack()))
    )


def move_it(data, node, message):
    assume(node.position is not None and not isinstance(node, EntryNode))
    order = list(range(len(node.parent)))
    to = data.draw(st.sampled_from(order))
    order.insert(to, order.pop(node.position))
    rearrange(message, node, order)
    return edits.move(node, to)


def replace_a_message(data, node, message):
    assume(isinstance(node, MessageNode) and not isinstance(node, EntryNode))
    body = data.draw(encodings(node.revision.catalog, node.type, depth=1))
    twin(message, node).ParseFromString(body)
    return edits.set_body(node, Buffer.of(body))


EDITS = {
    set_a_value: lambda node: isinstance(node, ScalarNode),
    remove_it: lambda node: node.parent is not None and not isinstance(node.parent, EntryNode),
    remove_what_is_overridden: lambda node: any(child.overridden for child in node.children),
    add_a_field: lambda node: isinstance(node, MessageNode),
    duplicate_it: lambda node: node.position is not None,
    move_it: lambda node: node.position is not None,
    replace_a_message: lambda node: isinstance(node, MessageNode),
}


@given(data=st.data())
def test_the_view_has_protobufs_values(catalog, block_size, data):
    document = any_document(data, catalog)
    assert by_nodes(document.root) == by_protobuf(parsed(document))
    assert [node.problem for node in all_nodes(document.root, in_force) if node.problem] == []


@given(data=st.data())
def test_edits_mean_what_they_do_in_protobuf_and_undo_restores_the_bytes(catalog, block_size, data):
    document = any_document(data, catalog)
    history = []
    for _ in range(data.draw(st.integers(1, 4))):
        nodes = all_nodes(document.root, in_force)
        edit = data.draw(st.sampled_from([edit for edit, suits in EDITS.items() if any(map(suits, nodes))]))
        node = data.draw(st.sampled_from(list(filter(EDITS[edit], nodes))))
        message, before = parsed(document), document.buffer.read()
        history.append((before, document.edit(edit(data, node, message))))
        assert by_protobuf(parsed(document)) == by_protobuf(message)
        assert by_nodes(document.root) == by_protobuf(message)
    for before, undo in reversed(history):
        document.splice(undo)
        assert document.buffer.read() == before
    assert not document.modified


@given(data=st.data())
def test_setting_a_value_keeps_every_byte_but_its_own_and_the_lengths_above(catalog, data):
    document = any_document(data, catalog)
    settable = [
        n
        for n in all_nodes(document.root)
        if isinstance(n, ScalarNode) and not isinstance(n.parent, EntryNode)
    ]
    assume(settable)
    node = data.draw(st.sampled_from(settable))
    span, before = node.spans[0], document.buffer
    may_change = set(range(span.body, span.body_end))
    while span:
        may_change.update(range(span.prefix, span.body))
        span = span.parent
    document.edit(edits.set_value(node, data.draw(values(node.field))))
    kept = [
        document.buffer.offset_of(before.address_of(n)) for n in range(before.size) if n not in may_change
    ]
    assert None not in kept
    assert kept == sorted(kept)


@given(data=st.data())
def test_after_any_byte_edit_the_view_is_that_of_a_fresh_open(catalog, block_size, data):
    document = any_document(data, catalog)
    for _ in range(3):
        all_nodes(document.root)
        start = data.draw(st.integers(0, document.buffer.size))
        end = min(start + data.draw(st.integers(0, 2)), document.buffer.size)
        document.edit([Change(None, start, end, Buffer.of(data.draw(st.binary(max_size=2))))])
        fresh = document_of(catalog, document.buffer.read(), document.type.name)
        outline = [[(path_of(n), n.extent, n.problem) for n in all_nodes(d.root)] for d in (document, fresh)]
        assert outline[0] == outline[1]
        try:
            parsed(document)
        except DecodeError:
            assert any(problem for _, _, problem in outline[0])


@given(data=st.data())
def test_paths_and_offsets_lead_back_to_their_nodes(catalog, data):
    root = any_document(data, catalog).root
    for node in all_nodes(root, in_force)[1:]:
        if not isinstance(node, EntryNode) and not (
            isinstance(node.parent, EntryNode) and node.field.number == 1
        ):
            assert [found.id for found in resolve(root, parse_path(path_of(node)))] == [node.id]
        if not isinstance(node, ListNode):
            assert node_at(root, node.spans[0].start).id == node.id


@pytest.fixture(params=["by protobuf", "by nodes"])
def printing(request, monkeypatch):
    if request.param == "by nodes":
        monkeypatch.setattr(bulk, "DeclaredType", type(None))


@given(data=st.data())
def test_text_format_reads_back_as_the_same_message(catalog, printing, data):
    document = any_document(data, catalog)
    text = "".join(print_text(document.root, Report()))
    again = text_format.Parse(
        text, document.type.message_class(), descriptor_pool=document.type.pool.descriptors
    )
    assert by_protobuf(again) == by_protobuf(parsed(document))


@given(data=st.data())
def test_json_is_protobufs_json(catalog, printing, data):
    document = any_document(data, catalog)
    ours = json.loads("".join(print_json(document.root, Report())))
    pool = document.type.pool.descriptors
    theirs = json_format.MessageToDict(parsed(document))
    assert ours.keys() == theirs.keys()
    # Protobuf prints the largest float in this way too, and then refuses to read it.
    assume("3.4028235e+38" not in str(ours))
    again = json_format.ParseDict(ours, document.type.message_class(), descriptor_pool=pool)
    assert by_protobuf(again) == by_protobuf(parsed(document))


@given(data=st.data())
def test_every_value_reads_back_from_its_text(catalog, data):
    field = data.draw(st.sampled_from(catalog.find("test.Everything").fields[:16]))
    value = data.draw(values(field))
    assert scalars.from_text(field, scalars.to_text(field, value)) == value
