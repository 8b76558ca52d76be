"""What a sample of some bytes looks like, before any type is assumed."""

from __future__ import annotations

import codecs
import re
from collections import deque
from collections.abc import Iterable
from itertools import islice

from genc_studio.wire.blocks import BLOCK_SIZE
from genc_studio.wire.buffer import Buffer
from genc_studio.wire.index import Index, Occurrences
from genc_studio.wire.span import Span
from genc_studio.wire.varint import LEN, START_GROUP

SAMPLE_BYTES = 256
_SAMPLES_PER_FIELD = 6
_MESSAGE_BUDGET = 600
_DEPTH = 12
_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f]")


def as_text(sample: bytes, *, whole: bool) -> str | None:
    """None unless it is UTF-8. A sample that is not `whole` may end within a character."""
    try:
        return codecs.utf_8_decode(sample, "strict", whole)[0]
    except UnicodeDecodeError:
        return None


def reads_as_text(buffer: Buffer, span: Span) -> bool:
    """Whether a person would call the body text, even if it also parses as a message."""
    sample = buffer.read(span.body, min(span.body + SAMPLE_BYTES, span.body_end))
    text = as_text(sample, whole=span.length <= SAMPLE_BYTES)
    if text is None or _CONTROL.search(text):
        return False
    # A newline is also the tag of field 1, which starts most messages.
    return not (text.startswith("\n") and message_index(buffer, span))


def message_index(buffer: Buffer, span: Span) -> Index | None:
    """The first fields of the body, if it reads as a message."""
    index = Index(buffer, span)
    index.advance(deadline=0)
    # In a field that is cut short, damage at the end says nothing about its kind.
    return index if index.intact or (span.missing and index.last()) else None


class Seen:
    """The sampled occurrences of one tag at one place."""

    def __init__(self, buffer: Buffer, spans: list[Span], *, repeats: bool) -> None:
        self.repeats = repeats
        self.spans = [span for span in spans if span.length]
        self.bodies = [buffer.read(s.body, min(s.body + SAMPLE_BYTES, s.body_end)) for s in self.spans]
        delimited = spans[0].tag & 7 == LEN
        self.utf8 = delimited and all(
            as_text(body, whole=span.length <= SAMPLE_BYTES and not span.missing) is not None
            for body, span in zip(self.bodies, self.spans, strict=True)
        )
        self.text = self.utf8 and all(reads_as_text(buffer, span) for span in self.spans)
        self.parses = True
        # None where the sample stopped, or the bodies are not messages.
        self.inner: Shape | None = None


class Shape:
    """The sampled messages at one place: at the top, or under one path of field numbers."""

    def __init__(self, buffer: Buffer, indexes: list[Index]) -> None:
        self.seen: dict[int, Seen] = {}
        tags_by_message = [{tag for _, block in index.blocks for tag in block.counts} for index in indexes]
        self.together = {frozenset(tags) for tags in tags_by_message}
        self.whole = all(index.complete and index.intact for index in indexes)
        for tag in islice(sorted(set().union(*tags_by_message)), 200):
            found = Occurrences(indexes, (tag,))
            count = len(found)
            # Spread out, and out of step with any pattern that each message repeats.
            picks = sorted(
                {
                    (count * step // _SAMPLES_PER_FIELD + 3 * step * (count > 20)) % count
                    for step in range(_SAMPLES_PER_FIELD)
                }
            )
            repeats = count > sum(tag in tags for tags in tags_by_message)
            self.seen[tag] = Seen(buffer, [found[pick] for pick in picks], repeats=repeats)


def sample_shape(buffer: Buffer, messages: Iterable[Span]) -> Shape:
    """Breadth first and within a budget, so the cost does not depend on the size of the file."""
    indexes = [Index(buffer, span) for span in messages]
    for index in indexes:
        # Several blocks, to get past large fields that come first, and to the end of a small file.
        for _ in range(8):
            if index.span.length <= 8 * BLOCK_SIZE or index.count < 100:
                index.advance(deadline=0)
    top = Shape(buffer, indexes)
    waiting = deque([(top, 0)])
    budget = _MESSAGE_BUDGET
    while waiting and budget > 0:
        shape, depth = waiting.popleft()
        for tag, seen in shape.seen.items():
            if tag & 7 in (LEN, START_GROUP) and seen.spans:
                budget -= len(seen.spans)
                inner = [found for span in seen.spans if (found := message_index(buffer, span))]
                seen.parses = len(inner) == len(seen.spans)
                if seen.parses and depth < _DEPTH:
                    seen.inner = Shape(buffer, inner)
                    waiting.append((seen.inner, depth + 1))
    return top
