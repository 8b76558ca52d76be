"""Protobuf's rules for which occurrences of a message's fields are in force."""

from __future__ import annotations

from collections.abc import Sequence

from genc_studio.document import scalars
from genc_studio.document.revision import Revision
from genc_studio.schema.types import Field, MessageType
from genc_studio.wire.index import Index, Occurrences

_GUESS_SAMPLES = 8


class Member:
    """One field and all its occurrences. `live` and `overridden` are positions in `spans`."""

    __slots__ = ("field", "live", "overridden", "spans")

    def __init__(self, field: Field, spans: Occurrences) -> None:
        self.field = field
        self.spans = spans
        self.live: Sequence[int] = range(len(spans))
        self.overridden: Sequence[int] = ()

    def keep_from(self, first: int, end: int) -> None:
        self.live = range(first, end)
        self.overridden = (
            range(first) if end == len(self.spans) else [*range(first), *range(end, len(self.spans))]
        )


def sort_members(revision: Revision, holder: MessageType, indexes: Sequence[Index]) -> list[Member]:
    """In order of first occurrence."""
    members: dict[int, Member] = {}
    oneofs: dict[str, list[Member]] = {}
    for tag in {tag: None for index in indexes for _, block in index.blocks for tag in block.counts}:
        field = revision.field_for(holder, tag)
        if field is None:
            spans = Occurrences(indexes, (tag,))
            samples = [spans[position] for position in range(min(len(spans), _GUESS_SAMPLES))]
            members[tag] = Member(revision.guess_field(holder, samples, repeated=len(spans) > 1), spans)
        elif field.tag not in members:
            member = members[field.tag] = Member(field, Occurrences(indexes, field.tags))
            if not field.repeated and not field.is_message:
                _keep_last_scalar(revision, member)
            if field.oneof and member.live:
                oneofs.setdefault(field.oneof, []).append(member)
    for rivals in oneofs.values():
        if len(rivals) > 1:
            _keep_last_member(rivals)
    return list(members.values())


def _keep_last_scalar(revision: Revision, member: Member) -> None:
    end = len(member.spans)
    enum = member.field.enum
    # A number that a closed enum lacks is set aside as an unknown field, and overrides nothing.
    while end and enum and enum.is_closed:
        span = member.spans[end - 1]
        if scalars.decode("enum", revision.buffer.read(span.body, span.body_end)) in enum.values_by_number:
            break
        end -= 1
    member.keep_from(max(end - 1, 0), end)


def _keep_last_member(rivals: list[Member]) -> None:
    *losers, winner = sorted(rivals, key=lambda member: member.spans[member.live[-1]].start)
    if winner.field.is_message:
        # Only occurrences since the last rival merge.
        interrupted = losers[-1].spans[losers[-1].live[-1]].start
        winner.keep_from(winner.spans.count_before(interrupted), len(winner.spans))
    for loser in losers:
        loser.keep_from(len(loser.spans), len(loser.spans))
