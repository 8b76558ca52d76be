"""The vectors of an EmbeddingResponse, and what can be seen in them."""

from __future__ import annotations

import contextlib
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from genc_studio.document.arrays.array import array_of
from genc_studio.document.arrays.contents import reading
from genc_studio.document.arrays.elements import Numbers
from genc_studio.document.arrays.steps import Steps
from genc_studio.document.arrays.summaries import block_means
from genc_studio.document.node import Node
from genc_studio.document.nodes import ListNode, MessageNode, RootNode
from genc_studio.document.paths import path_of
from genc_studio.document.visit import loading
from genc_studio.errors import StudioError
from genc_studio.inference.similarity import unit_length

_ROWS_AT_ONCE = 512
# A map's axes are the best two mixtures of a few directions, which are refined in rounds on a sample.
_DIRECTIONS, _ROUNDS, _SAMPLED = 12, 5, 2000


class Vector(NamedTuple):
    path: str
    # Empty if it cannot be read.
    numbers: Numbers


def vectors_in(root: RootNode) -> Steps[list[Vector]]:
    """Of a response, or a stream of them. A multimodal tensor gives the mean of its rows."""
    found: list[Vector] = []
    yield from loading(root)
    for response in root.records or [root]:
        yield from loading(response)
        if not isinstance(items := _child(response, "data"), ListNode):
            continue
        path = path_of(items)
        for positions, parsed in items.parsed_batches():
            batch = parsed.ListFields()[0][1] if parsed else ()
            if batch and not any(getattr(item, "mm_embeddings", ()) for item in batch):
                plain = (np.array(item.embedding, np.float32) for item in batch)
                found += (Vector(f"{path}[{n}]", each) for n, each in zip(positions, plain, strict=True))
            else:
                for node in (node for n in positions for node in _holders(items[n])):
                    found.append(Vector(path_of(node), (yield from _mean_row(_child(node, "embedding")))))
            yield None
    return found


def _child(node: Node, name: str) -> Node | None:
    return node.get(name) if isinstance(node, MessageNode) else None


def _holders(item: Node) -> Iterator[Node]:
    tensors = _child(item, "mm_embeddings")
    if tensors is None or _child(item, "embedding") is not None:
        yield item
    yield from tensors.children if tensors else ()


def _mean_row(node: Node | None) -> Steps[Numbers]:
    with contextlib.suppress(StudioError):
        if node is not None and not (array := array_of(node)).layout.contradiction:
            numbers = yield from reading(array)
            if numbers.size:
                rows = numbers.reshape(-1, numbers.shape[-1])
                return (yield from block_means(rows, len(rows), 1)).reshape(-1)
    return np.zeros(0)


def comparable(vectors: Sequence[Vector]) -> Steps[tuple[list[int], Numbers]]:
    """Which have the commonest length and a direction; and those, as rows of unit length."""
    lengths = Counter(len(each.numbers) for each in vectors if len(each.numbers))
    length = lengths.most_common(1)[0][0] if lengths else -1
    fitting = [number for number, each in enumerate(vectors) if len(each.numbers) == length]
    kept: list[int] = []
    units = np.empty((len(fitting), max(length, 0)), np.float32)
    for start in range(0, len(fitting), _ROWS_AT_ONCE):
        numbers = np.array(fitting[start : start + _ROWS_AT_ONCE])
        rows = unit_length([vectors[number].numbers for number in numbers])
        usable = rows.any(axis=1)
        units[len(kept) : len(kept) + usable.sum()] = rows[usable]
        kept += numbers[usable].tolist()
        yield None
    return kept, units[: len(kept)]


def similarities(units: Numbers, rows: slice, columns: slice, down: int, across: int) -> Steps[Numbers]:
    """The mean cosine in each block of the matrix. That is the product of two means, so it is never built whole."""
    left = yield from block_means(units[rows], down, 1)
    right = left if (rows, down) == (columns, across) else (yield from block_means(units[columns], across, 1))
    return np.asarray(left.astype(np.float32) @ right.astype(np.float32).T)


def nearest(units: Numbers, number: int, most: int) -> list[tuple[int, float]]:
    """Other rows and their cosines, the closest first."""
    cosines = np.clip(units @ units[number], -1, 1)
    order = np.argsort(-cosines, kind="stable")[: most + 1].tolist()
    return [(other, float(cosines[other])) for other in order if other != number][:most]


def flatten(units: Numbers) -> Steps[tuple[Numbers, float]]:
    """Each row's place along the first two principal components, and the share of the variance that they hold."""
    chance = np.random.default_rng(0)
    centre = units.mean(axis=0, dtype=np.float64).astype(np.float32)
    sample = units[chance.permutation(len(units))[:_SAMPLED]] - centre
    directions = chance.standard_normal((units.shape[1], _DIRECTIONS), np.float32)
    for _ in range(_ROUNDS):
        directions = np.linalg.qr(sample.T @ (sample @ directions)).Q
        yield None
    total, places = 0.0, []
    for start in range(0, len(units), _ROWS_AT_ONCE):
        rows = units[start : start + _ROWS_AT_ONCE] - centre
        total += float(np.einsum("ij,ij", rows, rows))
        places.append(rows @ directions)
        yield None
    left, spreads, _ = np.linalg.svd(np.concatenate(places), full_matrices=False)
    points = np.zeros((len(units), 2))
    points[:, : len(spreads)] = (left * spreads)[:, :2]
    return points, min(float((points**2).sum()) / total, 1) if total else 1
