"""From a file's bytes to a document: its wrappers, its form and its type, each detected unless given."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from genc_studio.document.document import Document
from genc_studio.document.revision import Revision
from genc_studio.errors import StudioError
from genc_studio.progress import Progress, unwatched
from genc_studio.schema.catalog import Catalog
from genc_studio.schema.guess import Candidate, Guess, guess_type
from genc_studio.schema.shape import Shape, sample_shape
from genc_studio.schema.types import DeclaredType, MessageType
from genc_studio.wire.buffer import Buffer
from genc_studio.wire.containers import JSON, JSON_LINES, TEXTUAL, Container, container_by_ending
from genc_studio.wire.detect import Unwrapped, unwrap
from genc_studio.wire.index import Index
from genc_studio.wire.records import RECORD
from genc_studio.wire.source import file_version, open_source
from genc_studio.wire.span import Span

if TYPE_CHECKING:
    from genc_studio.document.text.text_file import TextFile

_SAMPLED_RECORDS = 12


class Opened(NamedTuple):
    document: Document
    # None if the type was given.
    guess: Guess | None
    # The names of containers that suit the bytes just as well.
    rivals: Sequence[str] = ()


def open_file(
    path: Path,
    catalog: Catalog,
    message_type: MessageType | None = None,
    container: str | None = None,
    progress: Progress = unwatched,
) -> Opened:
    version = file_version(path.stat())
    opened = open_bytes(Buffer.of(open_source(path)), catalog, message_type, container, progress, path)
    opened.document.path, opened.document.version_on_disk = path, version
    return opened


def open_bytes(
    raw: Buffer,
    catalog: Catalog,
    message_type: MessageType | None = None,
    container: str | None = None,
    progress: Progress = unwatched,
    near: Path | None = None,
) -> Opened:
    """For no schema, pass a plain `MessageType()`."""
    named = container_by_ending(near)[1] if near else None
    readings = unwrap(raw, container or (named if named in TEXTUAL and not raw.size else None), progress)
    first, *binary = readings
    if (
        first.container.format == JSON
        and named == JSON_LINES
        and not container
        and b"[" not in first.content.read(0, 64).partition(b"{")[0]
    ):
        first = first._replace(container=first.container._replace(format=JSON_LINES))
    if first.container.format not in TEXTUAL:
        binary.insert(0, first)
    elif text := _parse_text(first, may_be_binary=bool(binary)):
        opened, binary = _open_text(text, first.container, catalog, message_type, near), []
    if binary:
        opened = _open_binary(
            [Document(b.content, catalog, message_type, b.container) for b in binary], message_type
        )
    opened.document.original = raw
    return opened


def _open_binary(documents: list[Document], message_type: MessageType | None) -> Opened:
    guesses = [None if message_type else guess_for(document) for document in documents]

    def fits(number: int) -> bool:
        if isinstance(message_type, DeclaredType):
            return Candidate(message_type, _shape(documents[number], _sample(documents[number]))).fit >= 0.9
        guess = guesses[number]
        return guess is not None and guess.winner is not None

    # A type that fits only one reading of the bytes settles which is meant.
    everything = range(len(documents))
    best, *others = (len(documents) > 1 and list(filter(fits, everything))) or everything
    document, guess = documents[best], guesses[best]
    if guess and guess.winner:
        document.read_as(guess.winner, _header_exception(document, guess.winner))
    return Opened(document, guess, [documents[number].container.name for number in others])


def _sample(document: Document) -> list[Span]:
    whole = Span.bare(0, document.buffer.size)
    if document.layout is None:
        return [whole]
    index = Index(document.buffer, whole, layout=document.layout)
    for _ in range(_SAMPLED_RECORDS):
        if index.count < _SAMPLED_RECORDS:
            index.advance(deadline=0)
    return list(islice((span for span in index if span.tag == RECORD), _SAMPLED_RECORDS))


def _shape(document: Document, spans: list[Span]) -> Shape:
    return sample_shape(document.buffer, spans)


def guess_for(document: Document) -> Guess:
    if document.text:
        from genc_studio.document.text.text_types import guess_by_names

        return guess_by_names(document.text.messages, document.revision)
    spans, catalog = _sample(document), document.revision.catalog
    guess = guess_type(_shape(document, spans), catalog)
    if guess.winner is None and len(spans) > 1:
        # The first record is often a header of another type.
        without_first = guess_type(_shape(document, spans[1:]), catalog)
        return without_first if without_first.winner else guess
    return guess


def _header_exception(document: Document, winner: DeclaredType) -> dict[int, MessageType]:
    spans = _sample(document)
    first = _shape(document, spans[:1])
    if len(spans) < 2 or not first.seen or Candidate(winner, first).fit >= 0.5:
        return {}
    return {0: guess_type(first, document.revision.catalog).winner or MessageType("header")}


def _parse_text(reading: Unwrapped, *, may_be_binary: bool) -> TextFile | None:
    """A message of printable bytes can start like text format. If it does not go on like it, it is none."""
    from genc_studio.document.text.text_file import TextFile

    try:
        text = TextFile(reading.content, reading.container.format)
    except StudioError:
        if may_be_binary:
            return None
        raise
    return None if may_be_binary and not any(message.items for message in text.messages) else text


def _open_text(
    text: TextFile,
    container: Container,
    catalog: Catalog,
    message_type: MessageType | None,
    near: Path | None,
) -> Opened:
    from genc_studio.document.text import text_types

    revision = Revision(Buffer(), catalog)
    guess = None
    if message_type is None:
        message_type = text_types.type_from_header(text.text, near, catalog)
    if message_type is None:
        guess = text_types.guess_by_names(text.messages, revision)
        message_type = guess.winner
    if not isinstance(message_type, DeclaredType):
        names = [item.name for message in text.messages for item in message.items or ()]
        numbered = all(map(str.isdecimal, names))
        message_type = MessageType() if numbered else text_types.infer_type([text])
    document = Document(text.encode(message_type, revision), catalog, message_type, container, text)
    return Opened(document, guess)
