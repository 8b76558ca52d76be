"""One value of every message in a long list, through protobuf's parser wherever it can read them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from operator import attrgetter
from typing import Any

from genc_studio.document.bulk import elements_of, parse
from genc_studio.document.node import Node
from genc_studio.document.nodes import ListNode, MapNode
from genc_studio.document.paths import Step
from genc_studio.document.scalars import Scalar
from genc_studio.schema.types import Field


def column_fields(elements: Node, steps: Sequence[Step], *, of_entries: bool = False) -> list[Field] | None:
    """The elements' field, and those of the steps. None unless these are singular, and lead to a scalar.

    In a map, steps start from the values that are in force; or, with `of_entries`, from every entry.
    """
    if not isinstance(elements, ListNode) or elements.overridden or elements.revision.readings:
        return None
    of_values = elements.field.is_map and not of_entries
    fields = [elements.field.message.by_number[2] if of_values else elements.field]
    for step in steps:
        field = (
            fields[-1].message.by_name.get(step.text) if fields[-1].is_message and not step.bracket else None
        )
        if field is None or field.repeated:
            return None
        fields.append(field)
    # Nodes warn of a number that a closed enum lacks, where the parser drops it.
    may_drop = not steps and fields[0].enum and fields[0].enum.is_closed
    return None if fields[-1].is_message or may_drop else fields


def column_values(
    elements: ListNode, fields: Sequence[Field]
) -> Iterator[tuple[range, list[Scalar | None] | None]]:
    """Stretches of positions with their values, None for an absent one. A stretch without values needs its nodes."""
    of_values = fields[0] is not elements.field
    for positions in elements.stretches():
        parsed = parse(elements.batch_type, elements.batch(positions))
        if parsed is not None and isinstance(elements, MapNode) and of_values:
            elements.drop_overridden(positions, parsed)
        held = None if parsed is None else elements_of(parsed)
        # It is empty for an extension that the parser's pool lacks.
        values = (
            _values(held, fields if of_values else fields[1:], in_map=elements.field.is_map) if held else None
        )
        yield positions, values


def _values(held: Any, fields: Sequence[Field], *, in_map: bool) -> list[Any]:
    held = held[:]
    for field in fields:
        name, get = field.name, attrgetter(field.name)
        # An entry's key or scalar value reads as its default when it is absent.
        if field.is_message or (field.has_presence and not (in_map and field is fields[0])):
            held = [get(each) if each is not None and each.HasField(name) else None for each in held]
        else:
            held = [None if each is None else get(each) for each in held]
    return list(held)
