"""Ranking the known types by how well some bytes fit them."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from genc_studio.schema.builtin import GENC_VALUE, builtin_pool
from genc_studio.schema.catalog import Catalog
from genc_studio.schema.shape import SAMPLE_BYTES, Seen, Shape
from genc_studio.schema.types import DeclaredType, Field, MessageType
from genc_studio.wire.varint import FIXED_WIDTH, LEN, VARINT, read_varint

# A newer writer adds fields, which is a small doubt. No writer changes a wire type.
_DOUBT, _CONFLICT = 1.0, 4.0
# Points that a type from the library needs, since a few fields fit many types by chance.
_ENOUGH = 7.0
_ENOUGH_FOR_GENC = 3.0
_CANDIDATES = 10


class Candidate:
    """One type's account of the sample: points for each field it explains, and against for the rest."""

    def __init__(self, message_type: DeclaredType, shape: Shape) -> None:
        self.type = message_type
        self.points = 0.0
        self.against = 0.0
        self.reading: list[tuple[int, str, str]] = []
        self._weigh_message(message_type, shape)
        # Of two types that explain much, the one with no field left unused is the likelier.
        if self.points >= 5 and all(field.tag in shape.seen for field in message_type.fields):
            self.points += 1.5

    @property
    def fit(self) -> float:
        return self.points / (self.points + self.against) if self.points else 0.0

    @property
    def score(self) -> float:
        return self.points - self.against

    def _weigh_message(self, message_type: MessageType, shape: Shape) -> None:
        # Recursion is bounded by the depth of the sample.
        for tag, seen in shape.seen.items():
            field = message_type.by_tag.get(tag)
            if field is None:
                if tag >> 3 in message_type.by_number:
                    self.against += _CONFLICT
                elif not message_type.extends_to(tag >> 3):
                    self.against += _DOUBT
                continue
            self.reading.append((tag, field.name, field.kind))
            if seen.repeats and not field.repeated:
                self.against += _DOUBT
            points = self._weigh_values(field, tag, seen)
            # Every type has low numbers, so a high one that fits says more.
            self.points += points * (2 if field.number > 8 else 1)
        for tags in shape.together:
            oneofs = [f.oneof for tag in tags if (f := message_type.by_tag.get(tag)) and f.oneof]
            lacks = shape.whole and any(f.required and f.tag not in tags for f in message_type.fields)
            if lacks or len(oneofs) > len(set(oneofs)):
                self.against += _DOUBT
                break

    def _weigh_values(self, field: Field, tag: int, seen: Seen) -> float:
        if not seen.bodies or field.kind == "bytes":
            return 0.3
        if field.is_message:
            if not seen.parses:
                return self._object(_CONFLICT)
            if seen.inner:
                self._weigh_message(field.message, seen.inner)
            return 1
        if field.kind == "string":
            if not seen.utf8:
                return self._object(_CONFLICT)
            return 1 if seen.text else self._object(_DOUBT if seen.inner else 0)
        if tag & 7 == LEN:
            if not _could_be_packed(field, seen):
                return self._object(_CONFLICT)
            return 0.1 if seen.text else 0.7
        if tag & 7 == VARINT:
            return self._weigh_numbers(field, [read_varint(body)[0] for body in seen.bodies])
        return 1.5

    def _weigh_numbers(self, field: Field, numbers: list[int]) -> float:
        signed = [number - (1 << 64) if number >> 63 else number for number in numbers]
        if field.kind == "bool":
            return 1.2 if max(numbers) <= 1 else self._object(_DOUBT)
        if field.enum:
            known = all(abs(n) < 1 << 31 and n in field.enum.values_by_number for n in signed)
            return 1.2 if known else self._object(_DOUBT)
        if field.kind.endswith("32") and max(map(abs, signed)) >> 32:
            return self._object(_DOUBT)
        return 1

    def _object(self, weight: float) -> float:
        self.against += weight
        return 0


def _could_be_packed(field: Field, seen: Seen) -> bool:
    spans = [(span, body) for span, body in zip(seen.spans, seen.bodies, strict=True) if not span.missing]
    if width := FIXED_WIDTH.get(field.wire_type):
        return all(span.length % width == 0 for span, _ in spans)
    return all(span.length > SAMPLE_BYTES or body[-1] < 0x80 for span, body in spans)


class Ranked(NamedTuple):
    type: DeclaredType
    # The share of the evidence that is in its favour, and how much there is on balance.
    fit: float
    score: float


class Guess(NamedTuple):
    winner: DeclaredType | None
    candidates: list[Ranked]


def guess_type(shape: Shape, catalog: Catalog) -> Guess:
    given = list(catalog.types(catalog.given))
    ranked = _rank(given, shape)
    # Someone who names a schema means one of its types, so it need only fit better than the others.
    named = ranked[0] if ranked and ranked[0].fit >= 0.6 and _stands_out(ranked) else None
    if ranked and ranked[0].fit >= 0.9:
        return Guess(named.type if named else None, _listed(ranked))
    if len(given) == 1 and not shape.seen:
        return Guess(given[0], [])
    everything = _rank(catalog.types(), shape)
    if everything and _is_convincing(everything) and _stands_out(everything):
        return Guess(everything[0].type, _listed(everything))
    return Guess(named.type, _listed(ranked)) if named else Guess(None, _listed(everything))


def _listed(ranked: list[Candidate]) -> list[Ranked]:
    return [Ranked(candidate.type, candidate.fit, candidate.score) for candidate in ranked[:_CANDIDATES]]


def _rank(types: Iterable[DeclaredType], shape: Shape) -> list[Candidate]:
    numbers = {tag >> 3 for tag in shape.seen}
    candidates = [
        Candidate(each, shape)
        for each in types
        # Most types are ruled out by their field numbers alone, before any work is spent on them.
        if 2 * len(numbers.intersection(each.descriptor.fields_by_number)) >= len(numbers)
    ]
    # Studio's own files always have many fields, so their types are no rivals for a tiny message.
    fitting = [
        c
        for c in candidates
        if c.fit >= 0.5 and (c.points >= _ENOUGH or not c.type.name.startswith("genc_studio."))
    ]
    return sorted(fitting, key=lambda c: (-round(c.score, 3), c.type.name != GENC_VALUE, len(c.type.fields)))


def _is_convincing(ranked: list[Candidate]) -> bool:
    best = ranked[0]
    if best.type.name == GENC_VALUE and not best.against:
        return best.points >= _ENOUGH_FOR_GENC
    # Less will do for one of the user's own types, if no other comes close.
    alone = best.type.pool is not builtin_pool() and best.points >= 4 and _lead(ranked) >= best.points / 2
    return (best.points >= _ENOUGH or alone) and best.fit >= (0.9 if best.points >= 2 * _ENOUGH else 1)


def _stands_out(ranked: list[Candidate]) -> bool:
    return _lead(ranked) >= min(1.0, ranked[0].score / 4)


def _lead(ranked: list[Candidate]) -> float:
    """A type that reads every field under the same name and kind is no rival."""
    best = ranked[0]
    return best.score - next((other.score for other in ranked[1:] if other.reading != best.reading), 0)
