"""Finding the type of a text file, whose fields have names but no numbers."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from google.protobuf.descriptor_pb2 import DescriptorProto, FileDescriptorProto

from genc_studio.document.document import Document
from genc_studio.document.nodes import ANY
from genc_studio.document.revision import Revision
from genc_studio.document.text.encode import field_by_text_name, name_of
from genc_studio.document.text.print_json import SPECIAL_TYPES
from genc_studio.document.text.syntax import Item
from genc_studio.document.text.text_file import TextFile
from genc_studio.schema.builtin import GENC_VALUE, builtin_pool
from genc_studio.schema.catalog import Catalog
from genc_studio.schema.guess import Guess, Ranked
from genc_studio.schema.pool import TypePool
from genc_studio.schema.types import INFERRED, DeclaredType, MessageType

_SAMPLED_ITEMS = 300


def type_from_header(text: str, near: Path | None, catalog: Catalog) -> DeclaredType | None:
    """Follows `# proto-file:` and `# proto-message:`. The file is looked for from the text's folder upwards."""
    headers = dict(re.findall(r"#\s*proto-(file|message):\s*(\S+)", text[:4000]))
    if "file" in headers and near and headers["file"].endswith(".proto"):
        places = (folder / headers["file"].lstrip("/") for folder in near.absolute().parents)
        if found := next((place for place in places if place.is_file()), None):
            catalog.borrow(str(found))
            # Another source may have a type of the same name.
            name = f".{headers.get('message', '').lstrip('.')}"
            if own := [each for each in catalog.types([str(found)]) if f".{each.name}".endswith(name)]:
                return min(own, key=lambda each: len(each.name))
    return catalog.find_by_ending(headers["message"]) if "message" in headers else None


def guess_by_names(messages: Sequence[Item], revision: Revision) -> Guess:
    """A type that nearly fits is taken too, so that a misspelled name is an error and not a new field."""
    ranked = [Ranked(each, share, 10 * share) for share, each in _rank(messages, revision) if share >= 0.5]
    given = list(revision.catalog.types(revision.catalog.given))
    clear = bool(ranked) and (len(ranked) == 1 or ranked[0].fit > ranked[1].fit)
    if clear and (ranked[0].type in given or _is_convincing(messages, ranked[0])):
        return Guess(ranked[0].type, ranked[:10])
    return Guess(given[0] if len(given) == 1 else None, ranked[:10])


def _rank(messages: Sequence[Item], revision: Revision) -> list[tuple[float, DeclaredType]]:
    """The types that know the names, each with the share that it knows, best first."""
    top = {name_of(item) for message in messages[:20] for item in message.items or ()}
    catalog = revision.catalog
    for types in (catalog.types(catalog.given), catalog.types()):
        known = [t for t in types if any(f.name in top or f.json_name in top for f in t.descriptor.fields)]
        ranked = sorted(((_share_known(messages, t, revision), t) for t in known), key=_order)
        if ranked and ranked[0][0] >= 0.5:
            break
    return ranked


def _is_convincing(messages: Sequence[Item], best: Ranked) -> bool:
    """A few common names, such as `name` and `id`, are in many types by chance."""
    waiting = list(messages[:20])
    for item in waiting:
        if len(waiting) < _SAMPLED_ITEMS:
            waiting += item.items or ()
    names = {item.name for item in waiting if item.name}
    likely = best.type.name == GENC_VALUE or (best.fit == 1 and best.type.pool is not builtin_pool())
    return len(names) * best.fit >= (2 if likely else 5) and best.fit >= 0.6


def _order(entry: tuple[float, DeclaredType]) -> tuple[float, bool, int]:
    return -entry[0], entry[1].name != GENC_VALUE, len(entry[1].fields)


def _share_known(messages: Sequence[Item], message_type: MessageType, revision: Revision) -> float:
    waiting = [(item, message_type) for message in messages[:20] for item in message.items or ()]
    known = 0
    for item, holder in waiting:
        field = field_by_text_name(revision, holder).get(name_of(item))
        elements = (item.items or [])[:3] if item.opener == "[" else [item]
        opaque = field is not None and field.is_message and field.message.name in (*SPECIAL_TYPES, ANY)
        if field is None or not (opaque or all((e.items is not None) == field.is_message for e in elements)):
            continue
        known += 1
        json_map = field.is_map and item.name.startswith('"')
        if field.is_message and not opaque and not json_map and len(waiting) < _SAMPLED_ITEMS:
            waiting += ((inner, field.message) for element in elements for inner in element.items or ())
    return known / len(waiting)


def infer_type(files: Sequence[TextFile]) -> DeclaredType:
    """A type made up from the names and values, good for reading and editing the text but not for binary."""
    file = FileDescriptorProto(name="inferred.proto", package=INFERRED, syntax="proto2")
    waiting = [
        (file.message_type.add(name="Message"), [(each, item) for each in files for item in each.messages])
    ]
    bare = []
    for declared, holders in waiting:
        values: dict[str, list[tuple[TextFile, Item]]] = defaultdict(list)
        repeated = set()
        for source, holder in holders:
            seen = set()
            for item in holder.items or ():
                name = name_of(item)
                if name in seen or item.opener == "[":
                    repeated.add(name)
                seen.add(name)
                values[name] += (
                    (source, each) for each in (item.items or [] if item.opener == "[" else [item])
                )
        for number, (name, found) in enumerate(values.items(), 1):
            usable = name.isascii() and name.isidentifier()
            field = declared.field.add(
                name=name if usable else f"field_{number}", number=number, json_name=name
            )
            field.label = field.LABEL_REPEATED if name in repeated else field.LABEL_OPTIONAL
            if any(item.items is not None for _, item in found):
                inner = file.message_type.add(name=f"Message{len(waiting)}")
                field.type, field.type_name = field.TYPE_MESSAGE, f".{INFERRED}.{inner.name}"
                waiting.append((inner, found))
            else:
                tokens = [source.text[item.value_start : item.end] for source, item in found]
                if _infer_scalar(declared, [token for token in tokens if token != "null"]):
                    bare.append((declared.name, number))
    pool = TypePool()
    pool.add(file.name, {file.name: file})
    types = {each.short_name: each for each in pool.types([file.name])}
    for name, number in bare:
        types[name].by_number[number].bare = True
    return types["Message"]


def share_inferred_type(model: Document, other: Document) -> None:
    """Reads both texts under the model's type or, if that was made up too, under one made from both."""
    assert model.text and other.text
    shared = model.type
    if not model.type_name:
        shared = infer_type([model.text, other.text])
    for document in (model, other):
        assert document.text
        document.restart(document.text.encode(shared, document.revision), shared)


def _infer_scalar(declared: DescriptorProto, tokens: list[str]) -> bool:
    """Gives the last field its type. True if its values are bare words."""
    field = declared.field[-1]
    if all(token[0] in "\"'" for token in tokens):
        field.type = field.TYPE_STRING
    elif set(tokens) <= {"true", "false"}:
        field.type = field.TYPE_BOOL
    elif all(re.fullmatch(r"-?(0x[0-9a-fA-F]{1,16}|\d{1,20})", token) for token in tokens):
        largest = max(abs(int(token, 16 if "x" in token else 10)) for token in tokens)
        field.type = (
            field.TYPE_UINT64 if largest >> 63 else field.TYPE_INT64 if largest >> 31 else field.TYPE_INT32
        )
    elif all(token.isidentifier() and token.lower() not in ("inf", "nan") for token in tokens):
        # The other values of the enum are not known, so any word must do.
        field.type = field.TYPE_STRING
        return True
    else:
        field.type = field.TYPE_DOUBLE
    return False
