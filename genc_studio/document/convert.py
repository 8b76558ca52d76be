"""Writing a document in another form, and refusing where that would lose data."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from pathlib import PurePath

from genc_studio import words
from genc_studio.document import table
from genc_studio.document.document import Document
from genc_studio.document.node import Node
from genc_studio.document.nodes import ListNode, MessageNode
from genc_studio.document.paths import path_of
from genc_studio.document.text.encode import encode_text
from genc_studio.document.text.print_json import print_json
from genc_studio.document.text.print_text import print_text
from genc_studio.document.walk import Report
from genc_studio.errors import StudioError
from genc_studio.progress import Progress, unwatched
from genc_studio.wire.buffer import Buffer
from genc_studio.wire.containers import (
    FORMATS,
    JSON,
    PLAIN,
    STREAMS,
    TEXT,
    TEXTUAL,
    Container,
    container_by_ending,
    parse_container,
)
from genc_studio.wire.records import RECORD
from genc_studio.wire.wrappers import WRAPPERS

CSV, PROTO = "csv", "proto"
TARGETS = (*FORMATS, CSV, PROTO)


class DataLossError(StudioError):
    """The conversion would leave out unknown fields. It can be asked to."""


def target_for(document: Document, path: PurePath, name: str | None = None) -> Container:
    """By `name`, or else by the ending. Where neither gives a format, binary content keeps its own."""
    wrappers, form = parse_container(name, TARGETS) if name else container_by_ending(path)
    if form is None and not name and path.suffix.lower()[1:] in (CSV, PROTO):
        form = path.suffix.lower()[1:]
    own = document.container.format
    return Container([WRAPPERS[each]() for each in wrappers], form or (own if own in STREAMS else PLAIN))


def convert(
    document: Document,
    target: Container,
    part: Node | None = None,
    positions: Sequence[int] | None = None,
    *,
    drop_unknown: bool = False,
    progress: Progress = unwatched,
) -> Iterable[bytes]:
    """Writes the document, or one message or list in it, or some `positions` of that list.

    Errors may come while the result is read, so write it atomically.
    """
    if damage := document.container.damage:
        raise StudioError(f"{damage} Converting it would hide that.")
    root, report = document.root, Report(progress)
    if part is None and target.format == document.container.format:
        return target.wrap(document.content(progress))
    if target.format == PROTO:
        from genc_studio.document.readings import to_proto

        return target.wrap([to_proto(root).encode()])
    if part is None and root.records is not None:
        report.check_stream(root)
    part = part or root.records or root
    if target.format in (*TEXTUAL, CSV):
        chunks: Iterable[bytes] = map(str.encode, _as_text(part, positions, target.format, report))
    else:
        chunks = _as_binary(document, target.format, part if isinstance(part, ListNode) else [part], report)
    return target.wrap(_checked(chunks, report, drop_unknown))


def _as_text(part: Node, positions: Sequence[int] | None, form: str, report: Report) -> Iterator[str]:
    has_schema = part.field.message.descriptor is not None
    if form == TEXT:
        # A JSON file with no schema may have keys that are not names.
        within = part.field.message.fields_within if part.field.message.inferred else ()
        if keys := [
            field.descriptor.json_name for field in within if field.descriptor.json_name != field.name
        ]:
            raise StudioError(f"Text format cannot name these keys: {words.listing(keys)}.")
        return print_text(part, report, editable=not has_schema)
    if form != CSV and not has_schema:
        raise StudioError(
            "JSON needs a schema, since it names its fields. Choose a type, or use text format."
        )
    if form == JSON:
        return print_json(part, report)
    if (
        form == CSV
        and len(part.children) == 1
        and isinstance(only := part.children[0], ListNode)
        and only.field.is_message
    ):
        part = only
    rows = part if isinstance(part, ListNode) else [part]
    positions = range(len(rows)) if positions is None else positions
    return (table.to_csv if form == CSV else table.to_json_lines)(rows, positions, report)


def _as_binary(document: Document, form: str, rows: Sequence[Node], report: Report) -> Iterator[bytes]:
    if document.type.descriptor and not document.type_name:
        raise StudioError(
            "Binary needs a schema, since the text gives no field numbers. Add one, and name the type."
        )
    if form == PLAIN and len(rows) != 1:
        raise StudioError(
            f"There are {words.count(len(rows), 'record')}, and a plain file holds one message. "
            f"Write them as one of {', '.join(STREAMS)}."
        )
    for done, row in enumerate(rows):
        report.progress(done / len(rows))
        if row.parent is not None:
            report.check(row)
        body = row.body
        if document.text and isinstance(row, MessageNode):
            # A text file's own binary form follows the text. Others expect it packed and in order.
            text = "".join(print_text(row, Report(), editable=True))
            body = Buffer.of(encode_text(text, TEXT, row.type, row.revision))
        yield from (body if form == PLAIN else STREAMS[form].frame(RECORD, body)).chunks()


def _checked(chunks: Iterable[bytes], report: Report, drop_unknown: bool) -> Iterator[bytes]:
    yield from chunks
    if report.problems:
        raise StudioError(f"The file is damaged, and converting it would hide that. {report.problems[0]}")
    if report.unresolved:
        raise StudioError(
            f"JSON cannot hold an Any whose type is not loaded: {words.listing(sorted(report.unresolved))}."
        )
    if report.unknown and not drop_unknown:
        names = words.listing(list(dict.fromkeys(map(path_of, report.unknown))))
        raise DataLossError(
            f"This form has no place for these fields, which the schema does not declare: {names}."
        )
