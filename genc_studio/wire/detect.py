"""Finding out from its content how a file is wrapped."""

from __future__ import annotations

import codecs
import re
from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

from genc_studio.errors import StudioError
from genc_studio.progress import Progress, unwatched
from genc_studio.wire.blocks import FIELDS, Layout
from genc_studio.wire.buffer import Buffer
from genc_studio.wire.containers import JSON, PLAIN, STREAMS, TEXT, TEXTUAL, Container, parse_container
from genc_studio.wire.index import Index
from genc_studio.wire.records import DELIMITED, GRPC, GRPC_COMPRESSED, RECORD, TFRECORD
from genc_studio.wire.span import Span
from genc_studio.wire.wrappers import WRAPPERS
from genc_studio.wire.wrappers.base import Wrapper, collect
from genc_studio.wire.wrappers.text_forms import MANGLED, Utf16

_HEAD = 64 << 10
_MOST_WRAPPERS = 8
_SAMPLED_RECORDS = 12
_FOREIGN = {
    b"\x89PNG\r\n": "a PNG picture",
    b"\xff\xd8\xff": "a JPEG picture",
    b"GIF8": "a GIF picture",
    b"PK\x03\x04": "a zip archive. If it holds a protobuf file, unpack that first",
    b"%PDF-": "a PDF document",
    b"\x7fELF": "a program",
    b"SQLite format 3": "an SQLite database",
    b"\x89HDF": "an HDF5 file",
    b"\x93NUMPY": "a NumPy array",
    b"\xfd7zXZ": "xz-compressed. Unpack it first",
    b"BZh9": "bzip2-compressed. Unpack it first",
    b"version https://git-lfs": "a Git LFS pointer. Run `git lfs pull` to fetch the real file",
    b"<!DOCTYPE": "a web page",
    b"<!doctype": "a web page",
    b"<html": "a web page",
    b"<?xml": "XML",
    b"```": "in a Markdown code fence. Remove the ``` lines",
    b"//": "text that starts with a // comment, which neither JSON nor text format has",
}
_CONTROL = re.compile(rb"[\x00-\x08\x0b\x0e-\x1f]")
_JSON = re.compile(rb'\s*(?:\{\s*["}]|\[\s*[{\]])')
_TEXT_FORMAT = re.compile(rb"(?:\s|#[^\r\n]*+)*+(?:(?:\w++|\[[\w./]++\])\s*+[:{<]|(?<=.)\Z)", re.DOTALL)


class NotProtobufError(StudioError):
    pass


class Unwrapped(NamedTuple):
    container: Container
    content: Buffer
    # Whether the content, as far as it was sampled, is free of damage.
    sound: bool = True


def unwrap(raw: Buffer, name: str | None = None, progress: Progress = unwatched) -> list[Unwrapped]:
    """The likeliest reading first, then any others that are as sound. `name` overrules detection."""
    wrapper_names, format_name = parse_container(name) if name else ([], None)
    wrappers = [WRAPPERS[each]() for each in wrapper_names]
    for wrapper in wrappers:
        raw = collect(wrapper.unwrap(raw, progress))
    if format_name == PLAIN:
        return [Unwrapped(Container(wrappers), raw)]
    return _detect(raw, wrappers, format_name, progress)


def _detect(
    content: Buffer, outer: Sequence[Wrapper], format_name: str | None, progress: Progress
) -> list[Unwrapped]:
    head = content.read(0, _HEAD)
    readings: list[Unwrapped] = []
    for kind in WRAPPERS.values():
        if readings or (kind.doubtful and format_name in TEXTUAL) or not kind.recognises(head, content.size):
            continue
        if len(outer) == _MOST_WRAPPERS:
            raise StudioError(f"The file is wrapped more often than the limit of {_MOST_WRAPPERS}.")
        wrapper = kind()
        if not kind.doubtful:
            return _detect(
                collect(wrapper.unwrap(content, progress)), [*outer, wrapper], format_name, progress
            )
        try:
            inner = _detect(
                collect(wrapper.unwrap(content, progress)), [*outer, wrapper], format_name, progress
            )
        except StudioError:
            continue
        readings = [each for each in inner if each.sound or _starts_well(each)]
    if format_name:
        return readings or [_as_format(content, outer, format_name)]
    own = _own_readings(content, head, outer, quiet=bool(readings))
    # Nobody pastes with a newline first, but that is how most messages start.
    if readings and own and own[0].sound and (not readings[0].sound or head.startswith(b"\n")):
        return own
    return [*readings, *(each for each in own if each.sound)] if readings else own


def _starts_well(reading: Unwrapped) -> bool:
    """Pasted text is often cut off, but chance decodings of ordinary words are damaged anywhere."""
    index = _sample(reading.content, STREAMS.get(reading.container.format, FIELDS))
    last = index.last()
    return last is not None and last.missing > 0 and index.damage is None and last.missing < 1 << 24


def _own_readings(content: Buffer, head: bytes, outer: Sequence[Wrapper], *, quiet: bool) -> list[Unwrapped]:
    """Those that take the content as it is. `quiet` says that it has another reading, so none is an error."""
    text = head.removeprefix(codecs.BOM_UTF8)
    is_text = bool(text.strip()) and not _CONTROL.search(text)
    as_fields = _sample(content, FIELDS)
    whole_message = as_fields.intact and as_fields.complete
    form = JSON if _JSON.match(text) else TEXT if _TEXT_FORMAT.match(text) else None
    # A message whose one string starts like text format has only its tag and length in front.
    if is_text and form and not (whole_message and _is_one_text_field(as_fields)):
        binary = [Unwrapped(Container(outer), content)] if whole_message else []
        return binary if quiet else [Unwrapped(Container(outer, form), content), *binary]
    if outer and isinstance(outer[-1], Utf16):
        return [] if quiet else _refuse(MANGLED)
    for magic, what in _FOREIGN.items():
        if text.startswith(magic) and not quiet and (is_text or not whole_message):
            _refuse(f"This is not protobuf: it is {what}.")
    if TFRECORD.is_header(head[:12]):
        return [_as_format(content, outer, "tfrecord")]
    if head[:1] in (b"\0", b"\1", b"\x80") and _good_records(content, GRPC)[0]:
        return [_as_format(content, outer, "grpc")]
    plain = Unwrapped(Container(outer), content, as_fields.intact)
    if is_text and not plain.sound and not head.startswith((b"\n", b"\r", b"\t", b'"')):
        return (
            []
            if quiet
            else _refuse("This is not protobuf: it is text, but not text format, JSON, base64 or hex.")
        )
    count, whole = _good_records(content, DELIMITED) if any(head) else (0, False)
    delimited = Unwrapped(Container(outer, "delimited"), content, whole)
    if plain.sound and (as_fields.complete or count < _SAMPLED_RECORDS):
        return [plain, delimited] if whole and count else [plain]
    return [delimited] if count >= (1 if whole else 2) or (count and as_fields.position == 0) else [plain]


def _is_one_text_field(index: Index) -> bool:
    first = next(iter(index))
    return first.tag == 0x0A and first.end == index.span.body_end and first.length > 0x20


def _refuse(reason: str) -> list[Unwrapped]:
    raise NotProtobufError(reason)


def _sample(content: Buffer, layout: Layout, span: Span | None = None) -> Index:
    index = Index(content, span or Span.bare(0, content.size), layout=layout)
    for _ in range(2):
        index.advance(deadline=0)
    return index


def _good_records(content: Buffer, layout: Layout) -> tuple[int, bool]:
    """How many of the first records are messages, and whether nothing was found wrong."""
    index = _sample(content, layout)
    records = list(islice(index, _SAMPLED_RECORDS))

    def is_good(span: Span) -> bool:
        if layout is GRPC and (
            span.tag != RECORD or content.read(span.start, span.start + 1)[0] & GRPC_COMPRESSED
        ):
            return not span.missing
        inner = _sample(content, FIELDS, span)
        return (layout is GRPC and inner.last() is not None) if span.missing else inner.intact

    good = [span for span in records if is_good(span)]
    whole = index.intact and len(good) == len(records)
    # One damaged record among many is a damaged stream. Mostly damaged ones are no stream at all.
    believable = bool(good) and (good[0] is records[0] or len(good) > 3) and 2 * len(good) >= len(records)
    counted = good if layout is GRPC or whole else [span for span in good if span.length]
    return len(counted) if believable else 0, whole


def _as_format(content: Buffer, outer: Sequence[Wrapper], name: str) -> Unwrapped:
    if name == "grpc":
        from genc_studio.wire.wrappers.grpc_compression import GrpcCompression, has_compressed_frames

        if has_compressed_frames(content):
            outer = [*outer, GrpcCompression()]
            content = collect(outer[-1].unwrap(content, unwatched))
    return Unwrapped(
        Container(outer, name), content, name in TEXTUAL or _sample(content, STREAMS[name]).intact
    )
