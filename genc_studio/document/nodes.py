"""The nodes that hold others: messages, lists and maps."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Hashable, Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from time import perf_counter

from google.protobuf.message import Message

from genc_studio.document import scalars
from genc_studio.document.bulk import BULK_LIMIT, elements_of, parse, parse_exactly
from genc_studio.document.map_keys import MapKeys
from genc_studio.document.members import Member, sort_members
from genc_studio.document.node import FaultNode, Node, ScalarNode, UnsetNode, node_at
from genc_studio.document.revision import Revision
from genc_studio.document.scalars import Scalar
from genc_studio.document.streams import StreamType
from genc_studio.schema.shape import message_index
from genc_studio.schema.types import Field, MessageType
from genc_studio.wire.blocks import BLOCK_SIZE, FIELDS, Layout
from genc_studio.wire.index import NO_DEADLINE, Index, Occurrences
from genc_studio.wire.packed import PackedRun
from genc_studio.wire.span import MAX_NESTING, Span
from genc_studio.wire.varint import encode_field

ANY = "google.protobuf.Any"
_KEYED_AT_ONCE = 2000


class MessageNode(Node):
    """Several spans are occurrences that protobuf merges into one message."""

    def __init__(
        self, revision: Revision, parent: Node | None, field: Field, spans: Sequence[Span], type: MessageType
    ) -> None:
        super().__init__(revision, parent, field, spans)
        self.type = type
        self.too_deep = spans[0].depth > MAX_NESTING
        self._children: list[Node] | None = None

    @property
    def layout(self) -> Layout:
        return self.type.layout if isinstance(self.type, StreamType) else FIELDS

    @cached_property
    def indexes(self) -> list[Index]:
        spans = () if self.too_deep else self.spans
        return [Index(self.revision.buffer, span, self.revision.cache, self.layout) for span in spans]

    @property
    def size(self) -> int:
        return sum(span.length for span in self.spans)

    def _scan(self, deadline: float = NO_DEADLINE) -> bool:
        return all(index.advance(deadline) for index in self.indexes)

    def load(self, deadline: float = NO_DEADLINE) -> bool:
        if not self._scan(deadline):
            return False
        long = self.children if self.size > BLOCK_SIZE else ()
        return all(child.count_packed(deadline) for child in long if isinstance(child, ListNode))

    @property
    def members(self) -> list[Member]:
        self._scan()
        return self._members

    @cached_property
    def _members(self) -> list[Member]:
        return sort_members(self.revision, self.type, self.indexes)

    @property
    def children(self) -> Sequence[Node]:
        if self._children is None:
            self._children = self._make_children(self.members)
        return self._children

    def children_so_far(self) -> Sequence[Node]:
        """Provisional until `load` is done: a later occurrence may yet override or extend them."""
        if self.load(deadline=0):
            return self.children
        children = self._make_children(sort_members(self.revision, self.type, self.indexes))
        for child in children:
            if isinstance(child, ListNode):
                child.provisional = True
                child.count_packed(deadline=0)
        return children

    def _make_children(self, members: list[Member]) -> list[Node]:
        found: list[Node] = []
        for member in members:
            field, spans = member.field, member.spans
            if field.repeated:
                found.append((MapNode if field.is_map else ListNode)(self, field, spans))
                continue
            if len(member.overridden) > 10:
                found.append(OverriddenList(self, field, spans, member.overridden))
            else:
                found += (make_node(self, field, [spans[n]], overridden=True) for n in member.overridden)
            if member.live:
                found.append(make_node(self, field, [spans[n] for n in member.live]))
        if len(found) > len(members):
            found.sort(key=lambda node: node.extent or (0, 0))
        for index in self.indexes:
            if index.damage:
                rest = Span.bare(index.damage.offset, index.span.body_end, index.span)
                found.append(FaultNode(self, rest, str(index.damage)))
        if self.type.name == ANY:
            _open_any(self, found)
        return found

    @property
    def damage(self) -> str | None:
        """Why the message's own fields cannot be read to the end."""
        self._scan()
        for index in self.indexes:
            if not index.intact:
                last = index.last()
                return str(index.damage) if index.damage or not last else node_at(self, last.start).problem
        return None

    def get(self, key: int | str) -> Node | None:
        """The child in force for a declared field's number or name."""
        for child in self.children:
            field = child.field
            if key in (field.number, field.name) and field.declared and not child.overridden:
                return child
        return None

    def get_or_unset(self, field: Field) -> Node:
        return self.get(field.number) or UnsetNode(self, field)

    def child_at(self, offset: int) -> Node | None:
        for child in self.children:
            if isinstance(child, ListNode):
                if child.holds(offset):
                    return child
            elif any(span.start <= offset < span.end for span in child.spans):
                return child
        return None

    @property
    def problem(self) -> str | None:
        if self.too_deep:
            return f"The message at offset {self.spans[0].start} is nested deeper than the limit of {MAX_NESTING:,}."
        return super().problem


class RootNode(MessageNode):
    def __init__(self, revision: Revision, type: MessageType) -> None:
        field = Field(0, "message", name=type.short_name, message=type)
        super().__init__(revision, None, field, [Span.bare(0, revision.buffer.size)], type)

    @cached_property
    def id(self) -> Hashable:
        return 0

    @property
    def records(self) -> ListNode | None:
        """None unless this is a stream."""
        if not isinstance(self.type, StreamType):
            return None
        found = self.get(self.type.records.number)
        return (
            found if isinstance(found, ListNode) else ListNode(self, self.type.records, Occurrences((), ()))
        )


class EntryNode(MessageNode):
    parent: MapNode
    position: int

    @property
    def key_node(self) -> Node:
        return self.get_or_unset(self.type.by_number[1])

    @property
    def value_node(self) -> Node:
        return self.get_or_unset(self.type.by_number[2])

    @property
    def key(self) -> Scalar:
        node = self.key_node
        assert isinstance(node, ScalarNode | UnsetNode)
        return node.value

    @property
    def overridden(self) -> bool:
        repeats = self.parent.keys.repeats(self.key)
        return bool(repeats) and repeats[-1] != self.position


class ListNode(Node, Sequence[Node]):
    """All the elements of a repeated field, packed or not, wherever they lie in the message."""

    parent: MessageNode
    # Whether it comes from `children_so_far`, and so may lack elements.
    provisional = False

    def __init__(self, parent: MessageNode, field: Field, occurrences: Occurrences) -> None:
        super().__init__(parent.revision, parent, field, occurrences)
        self.occurrences = occurrences

    @cached_property
    def id(self) -> Hashable:
        return self.parent.id, self.field.tag, "list"

    @property
    def children(self) -> Sequence[Node]:
        return self

    @cached_property
    def _packed(self) -> list[PackedRun]:
        field, revision = self.field, self.revision
        spans = self.occurrences.narrowed(field.packed_tag) if len(field.tags) > 1 else ()
        return [PackedRun(revision.buffer, span, field.wire_type, revision.cache) for span in spans]

    def count_packed(self, deadline: float) -> bool:
        return all(run.load(deadline) for run in self._packed)

    @cached_property
    def _runs(self) -> tuple[list[int], list[PackedRun | int]] | None:
        """Where each run of elements starts, and its packed field or first occurrence."""
        if not self._packed:
            return None
        if not self.provisional:
            self.count_packed(NO_DEADLINE)
        starts, runs = [0], list[PackedRun | int]()
        passed = 0
        for run in self._packed:
            place = self.occurrences.count_before(run.span.start)
            runs += passed, run
            starts += starts[-1] + place - passed, starts[-1] + place - passed + len(run)
            passed = place + 1
        return [*starts, starts[-1] + len(self.occurrences) - passed], [*runs, passed]

    def __len__(self) -> int:
        return self._runs[0][-1] if self._runs else len(self.occurrences)

    def __bool__(self) -> bool:
        return True

    def __getitem__(self, position: int) -> Node:  # type: ignore[override]
        if not -len(self) <= position < len(self):
            raise IndexError(position)
        position %= len(self)
        span = self.span_of(position)
        if isinstance(stream := self.parent.type, StreamType) and self.field is stream.records:
            node = make_node(self, stream.field_at(position), [span])
        else:
            node = self._element(span)
        node.position = position
        return node

    def __iter__(self) -> Iterator[Node]:
        return (self[position] for position in range(len(self)))

    def span_of(self, position: int) -> Span:
        holder, within = self._holder_of(position)
        return holder[within]

    def _holder_of(self, position: int) -> tuple[PackedRun | Occurrences, int]:
        if not self._runs:
            return self.occurrences, position
        starts, runs = self._runs
        number = bisect_right(starts, position) - 1
        run, within = runs[number], position - starts[number]
        return (self.occurrences, run + within) if isinstance(run, int) else (run, within)

    def count_before(self, offset: int) -> int:
        """How many elements begin before `offset`."""
        before = self.occurrences.count_before(offset)
        if not self._runs:
            return before
        number = bisect_left(self._packed, offset, key=lambda run: run.span.start)
        starts, runs = self._runs
        first_unpacked = runs[2 * number]
        assert isinstance(first_unpacked, int)
        if before > first_unpacked or not number:
            return starts[2 * number] + before - first_unpacked
        return starts[2 * number - 1] + self._packed[number - 1].count_before(offset)

    def _element(self, span: Span) -> Node:
        field = self.field
        if field.guessed:
            # The guess was made from a few elements, and may not suit this one.
            own = self.revision.guess_field(self.parent.type, [span], repeated=True)
            suits = field.kind == "message" and message_index(self.revision.buffer, span)
            field = field if suits or field.kind == own.kind else own
        return make_node(self, field, [span])

    @cached_property
    def batch_type(self) -> MessageType:
        """What a `batch` is a message of."""
        holder, field = self.parent.type, self.field
        if isinstance(holder, StreamType):
            pool = field.message.pool if field.is_message else None
            return pool.plain_list(field) if pool else MessageType()
        # A batch would seem to lack the fields that its holder requires.
        incomplete = (
            field in holder.fields and field.kind != "group" and any(f.required for f in holder.fields)
        )
        return holder.pool.plain_list(field) if holder.pool and (field.is_map or incomplete) else holder

    def stretches(self) -> Iterator[range]:
        """All positions, in stretches that suit bulk work."""
        if not self._runs:
            yield from self.occurrences.stretches()
            return
        starts, runs = self._runs
        for (first, end), run in zip(pairwise(starts), runs, strict=True):
            if isinstance(run, PackedRun):
                yield from (range(first + own.start, first + own.stop) for own in run.stretches())
            else:
                yield from (range(position, position + 1) for position in range(first, end))

    def batch(self, positions: range) -> bytes | None:
        """Part or all of a stretch, as a message that holds nothing else. None if only its nodes will do."""
        holder, first = self._holder_of(positions.start)
        if isinstance(stream := self.parent.type, StreamType) and (
            self.field is not stream.records or any(own in positions for own in stream.exceptions)
        ):
            return None
        data = holder.read(range(first, first + len(positions)), BULK_LIMIT)
        if data is None or holder is self.occurrences:
            return data
        return encode_field(self.field.packed_tag, data) if self.field.descriptor else None

    def parsed_batches(self) -> Iterator[tuple[range, Message | None]]:
        """Each stretch, with a message of its elements that are in force if protobuf can make it."""
        field = self.field
        # Nothing unknown can hide in the plain values of a type's own field.
        plain = field in self.parent.type.fields and not (field.is_message or field.enum)
        read = parse if plain else parse_exactly
        for positions in self.stretches():
            yield positions, read(self.batch_type, self.batch(positions))

    def fingerprints(self, positions: range) -> list[Hashable]:
        """Of the first few of these. Elements with equal fingerprints have equal bytes."""
        if self._runs:
            return [self.revision.buffer.read(s.body, s.body_end) for s in map(self.span_of, positions[:500])]
        return [*map(hash, self.occurrences.items(positions, BULK_LIMIT))] or [object()]

    def holds(self, offset: int) -> bool:
        before = self.occurrences.count_before(offset + 1)
        return before > 0 and offset < self.occurrences[before - 1].end

    def child_at(self, offset: int) -> Node | None:
        position = self.count_before(offset + 1) - 1
        return self[position] if position >= 0 and offset < self.span_of(position).end else None

    @property
    def leftovers(self) -> list[Span]:
        """The ends of packed runs that are not a whole element."""
        return [
            Span.bare(r.span.end - r.leftover, r.span.end, r.span)
            for r in self._packed
            if r.leftover and not r.span.missing
        ]

    @property
    def problem(self) -> str | None:
        for rest in self.leftovers:
            return f"{self.field.name} has an unfinished element at offset {rest.start}."
        return super().problem if self._packed else None


class OverriddenList(ListNode):
    """Many overridden occurrences of a singular field, as in messages written one after another."""

    _overridden = True

    def __init__(self, parent: MessageNode, field: Field, spans: Occurrences, places: Sequence[int]) -> None:
        super().__init__(parent, field, spans)
        self._places = places

    def __len__(self) -> int:
        return len(self._places)

    @property
    def extent(self) -> tuple[int, int]:
        return self.span_of(0).start, self.span_of(-1).end

    def span_of(self, position: int) -> Span:
        return self.occurrences[self._places[position]]

    def count_before(self, offset: int) -> int:
        return bisect_left(self._places, self.occurrences.count_before(offset))

    def stretches(self) -> Iterator[range]:
        yield range(len(self))

    def batch(self, positions: range) -> None:
        return None

    def _element(self, span: Span) -> Node:
        return make_node(self, self.field, [span], overridden=True)

    def holds(self, offset: int) -> bool:
        return self.child_at(offset) is not None


class MapNode(ListNode):
    def _element(self, span: Span) -> Node:
        return EntryNode(self.revision, self, self.field, [span], self.field.message)

    def entry(self, position: int) -> EntryNode:
        found = self[position]
        assert isinstance(found, EntryNode)
        return found

    @cached_property
    def keys(self) -> MapKeys:
        return MapKeys(self._key_batches)

    def _key_batches(self, wanted: Scalar | None) -> Iterator[tuple[range, list[Scalar]]]:
        kind = self.field.message.by_number[1].kind
        # A default key need not be written at all, and any number but 0 is true.
        traces = scalars.traces(kind, wanted) if wanted and kind != "bool" else {b""}
        for positions in self.stretches():
            data = self.batch(positions)
            possible = data is None or any(trace in data for trace in traces)
            yield positions, self._keys_in(positions, data) if possible else []

    def keys_from(self, positions: range) -> list[Scalar]:
        """Of the first few of these."""
        items = self.occurrences.items(positions, BULK_LIMIT)
        return self._keys_in(positions[: len(items) or 1], b"".join(items) or None)

    def _keys_in(self, positions: range, batch: bytes | None) -> list[Scalar]:
        if (parsed := parse(self.batch_type, batch)) is None:
            return [self.entry(position).key for position in positions]
        return [entry.key for entry in elements_of(parsed)]

    def load(self, deadline: float = NO_DEADLINE) -> bool:
        if len(self) <= _KEYED_AT_ONCE:
            deadline = NO_DEADLINE
        return not any(perf_counter() > deadline for _ in self.keys.work)

    @property
    def keyed(self) -> bool:
        return self.keys.complete

    def positions_of(self, key: Scalar) -> list[int]:
        """Of every entry with this key. The last is in force."""
        return self.keys.positions_of(key)

    def parsed_batches(self) -> Iterator[tuple[range, Message | None]]:
        for positions, parsed in super().parsed_batches():
            if parsed is not None:
                self.drop_overridden(positions, parsed)
            yield positions, parsed

    def drop_overridden(self, positions: range, batch: Message) -> None:
        hidden, entries = self.keys.overridden, elements_of(batch)
        first, end = bisect_left(hidden, positions.start), bisect_left(hidden, positions.stop)
        for position in reversed(hidden[first:end]):
            del entries[position - positions.start]


def make_node(parent: Node, field: Field, spans: Sequence[Span], *, overridden: bool = False) -> Node:
    node: Node
    if field.is_message:
        node = MessageNode(parent.revision, parent, field, spans, field.message)
    elif parent.revision.readings and (held := _decoded_as(parent, field)):
        node = MessageNode(parent.revision, parent, field, spans, held)
    else:
        node = ScalarNode(parent.revision, parent, field, spans)
    node._overridden = overridden
    return node


def holder_of(node: Node) -> MessageNode:
    """The message whose field the node is, or is an element of."""
    holder = node.parent.parent if isinstance(node.parent, ListNode) else node.parent
    assert isinstance(holder, MessageNode)
    return holder


def _decoded_as(parent: Node, field: Field) -> MessageType | None:
    holder = parent.parent if isinstance(parent, ListNode) else parent
    if field.kind != "bytes" or not field.descriptor or not isinstance(holder, MessageNode):
        return None
    chosen = parent.revision.chosen_field(holder.type, field.tag)
    return chosen.message if chosen else None


def _open_any(holder: MessageNode, children: list[Node]) -> None:
    """Turns the `value` of an Any from bytes into the message that it holds."""
    live = {c.field.name: c for c in children if isinstance(c, ScalarNode) and not c.overridden}
    if (payload := live.get("value")) is None:
        return
    url = live["type_url"].value if "type_url" in live else ""
    revision = holder.revision
    known = revision.catalog.find(url.rpartition("/")[2], holder.type.pool) if isinstance(url, str) else None
    if known or message_index(revision.buffer, payload.spans[0]):
        held = known or MessageType(f"{ANY}/{url!s}")
        children[children.index(payload)] = MessageNode(revision, holder, payload.field, payload.spans, held)
