"""Places the boxes of one flow from left to right. The library chooses layers and order, and knows no sizes."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from fast_sugiyama import from_edges

Point = tuple[float, float]
Edge = tuple[int, int]
_ROW_GAP = 16
# Routing an arrow around boxes takes a point in each layer that it crosses, which grows with the square.
_MOST_ROUTED = 200


class Placement(NamedTuple):
    centres: dict[int, Point]
    # The points that an arrow passes through, between its ends.
    routes: dict[Edge, list[Point]]
    width: float
    height: float


def place(sizes: Sequence[Point], gaps: Mapping[Edge, float]) -> Placement:
    """Boxes are numbered from 0. `gaps` has each edge, with the room that it needs."""
    routed = len(gaps) <= _MOST_ROUTED
    parts: list[Any] = (
        list(from_edges(gaps, dummy_vertices=routed, transpose=routed, check_layout=False)) if gaps else []
    )
    joined = {box for edge in gaps for box in edge}
    parts += (([(box, (0, 0))], 0, 0, None) for box in range(len(sizes)) if box not in joined)
    room: dict[int, float] = defaultdict(float)
    for (source, _), gap in gaps.items():
        room[source] = max(room[source], gap)
    centres: dict[int, Point] = {}
    routes: dict[Edge, list[Point]] = {}
    width = top = 0.0
    for positions, _, _, pieces in sorted(parts, key=lambda part: min(box for box, _ in part[0])):
        layers = _layers(positions)
        across, height = _across(layers, sizes)
        spans, length = _along(layers, sizes, room)
        centres |= {box: (sum(spans[box]) / 2, top + across[box]) for box in across if box < len(sizes)}
        onward = {source: target for source, target in pieces or () if source >= len(sizes)}
        for source, bend in (piece for piece in pieces or () if piece[0] < len(sizes) <= piece[1]):
            points = []
            while bend in onward:
                points += [(x, top + across[bend]) for x in spans[bend]]
                bend = onward[bend]
            routes[source, bend] = points
        width, top = max(width, length), top + height + _ROW_GAP
    return Placement(centres, routes, width, max(top - _ROW_GAP, 0))


def _layers(positions: Sequence[tuple[int, Point]]) -> list[list[tuple[float, int]]]:
    """Each with its boxes and their places across it. The library lays out from the top down."""
    by_depth = defaultdict(list)
    for box, (x, y) in positions:
        by_depth[-y].append((round(x, 1), box))
    layers = [sorted(by_depth[depth]) for depth in sorted(by_depth)]
    # Branches should read downwards in the order in which they were written.
    forked = next((layer for layer in layers if len(layer) > 1), layers[0])
    if forked[0][1] <= forked[-1][1]:
        return layers
    return [[(-x, box) for x, box in reversed(layer)] for layer in layers]


def _across(
    layers: Sequence[Sequence[tuple[float, int]]], sizes: Sequence[Point]
) -> tuple[dict[int, float], float]:
    """Boxes that the library lined up stay in line, and neighbours are moved apart until they fit."""

    def half(box: int) -> float:
        return sizes[box][1] / 2 if box < len(sizes) else 0

    needs: dict[float, list[tuple[float, float]]] = defaultdict(list)
    mirrored: dict[float, list[tuple[float, float]]] = defaultdict(list)
    for layer in layers:
        for (upper, first), (lower, second) in pairwise(layer):
            room = half(first) + _ROW_GAP + half(second)
            needs[lower].append((upper, room))
            mirrored[upper].append((lower, room))
    lines = sorted({line for layer in layers for line, _ in layer})
    # Packed from the top and from the bottom, and then averaged, a junction lies between its branches.
    down, up = _packed(lines, needs), _packed(lines[::-1], mirrored)
    centres = {box: (down[line] - up[line]) / 2 for layer in layers for line, box in layer}
    top = min(centre - half(box) for box, centre in centres.items())
    bottom = max(centre + half(box) for box, centre in centres.items())
    return {box: centre - top for box, centre in centres.items()}, bottom - top


def _packed(
    lines: Sequence[float], needs: Mapping[float, Sequence[tuple[float, float]]]
) -> dict[float, float]:
    at: dict[float, float] = {}
    latest = 0.0
    for line in lines:
        at[line] = latest = max(
            [latest, *(at.get(other, latest) + room for other, room in needs.get(line, ()))]
        )
    return at


def _along(
    layers: Sequence[Sequence[tuple[float, int]]], sizes: Sequence[Point], room: Mapping[int, float]
) -> tuple[dict[int, Point], float]:
    """Where each box's layer begins and ends."""
    spans: dict[int, Point] = {}
    start = end = 0.0
    for layer in layers:
        end = start + max((sizes[box][0] for _, box in layer if box < len(sizes)), default=0)
        spans |= {box: (start, end) for _, box in layer}
        start = end + max(room.get(box, 0) for _, box in layer)
    return spans, end
