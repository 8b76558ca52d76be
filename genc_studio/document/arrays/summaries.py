"""Statistics, and arrays reduced to what a screen can show. Each works in pieces that fit the cache."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from genc_studio.document.arrays.elements import Numbers, element_text, is_whole, widened
from genc_studio.document.arrays.steps import Steps

_PIECE = 1 << 17
_BINS = 64


class Statistics(NamedTuple):
    """The last four are of the finite values, and None if there are none. Complex numbers count by magnitude."""

    elements: int
    nans: int
    infinities: int
    zeros: int
    low: np.generic | None = None
    high: np.generic | None = None
    mean: float | None = None
    deviation: float | None = None

    @property
    def figures(self) -> dict[str, str]:
        spread = {}
        if self.low is not None and self.high is not None:
            spread = {"min": element_text(self.low), "max": element_text(self.high)}
            spread |= {"mean": f"{self.mean:.6g}", "std": f"{self.deviation:.6g}"}
        counts = {"zeros": self.zeros, "NaN": self.nans, "infinite": self.infinities}
        return {"count": f"{self.elements:,}", **spread, **{name: f"{n:,}" for name, n in counts.items()}}


def real(numbers: Numbers) -> Numbers:
    """In a type that numpy computes with quickly."""
    if numbers.dtype.kind == "c":
        with np.errstate(all="ignore"):
            return np.abs(numbers)
    if numbers.dtype.kind == "b":
        return numbers.view(np.uint8)
    return numbers.astype(np.float32) if numbers.dtype == np.float16 else widened(numbers)


def _pieces(flat: Numbers) -> Iterator[Numbers]:
    return (real(flat[start : start + _PIECE]) for start in range(0, len(flat), _PIECE))


def _finite(piece: Numbers) -> Numbers:
    kept = np.isfinite(piece)
    return piece if kept.all() else piece[kept]


def statistics(flat: Numbers) -> Steps[Statistics]:
    nans = zeros = 0
    counts, lows, highs, means, deviations = [], [], [], [], []
    for piece in _pieces(flat):
        finite = _finite(piece)
        zeros += int(np.count_nonzero(piece == 0))
        nans += int(np.count_nonzero(np.isnan(piece))) if len(finite) < len(piece) else 0
        if len(finite):
            counts.append(len(finite))
            lows.append(finite.min())
            highs.append(finite.max())
            mean, deviation = _moments(finite, max(abs(float(lows[-1])), abs(float(highs[-1]))))
            means.append(mean)
            deviations.append(deviation)
        yield None
    found = Statistics(len(flat), nans, len(flat) - nans - sum(counts), zeros)
    if not counts:
        return found
    low, high = min(lows), max(highs)
    scale = _scale(max(abs(float(low)), abs(float(high))))
    centres, spreads = np.array(means) / scale, np.array(deviations) / scale
    centre = np.average(centres, weights=counts)
    variance = np.average(spreads**2 + (centres - centre) ** 2, weights=counts)
    if flat.dtype.kind not in "bc":
        low, high = flat.dtype.type(low), flat.dtype.type(high)
    return found._replace(
        low=low, high=high, mean=float(centre) * scale, deviation=math.sqrt(variance) * scale
    )


def _scale(largest: float) -> float:
    """What to divide by, so that squares and sums stay within the range of a double."""
    return largest if largest > 1e100 or 0 < largest < 1e-100 else 1.0


def _moments(finite: Numbers, largest: float) -> tuple[float, float]:
    scale = _scale(largest)
    values = finite.astype(np.float64) if scale == 1 else finite / scale
    values -= (mean := values.mean())
    return float(mean) * scale, math.sqrt(np.einsum("i,i", values, values) / len(values)) * scale


def histogram(flat: Numbers, known: Statistics) -> Steps[tuple[Numbers, Numbers]]:
    """The edges and counts of equal bins over the finite values. Whole numbers are not split unevenly."""
    if known.low is None or known.high is None:
        return np.zeros(1), np.zeros(0)
    # In halves, since the distance between two doubles may not be one.
    low, high = float(known.low.item()) / 2, float(known.high.item()) / 2
    bins, width = _BINS, (high - low) / _BINS
    if width <= max(abs(low) * 1e-15, 1e-300):
        # The values are all but equal, and get one bin around them.
        bins, width = 1, max(abs(low) / 1000, 0.5)
        low -= width / 2
    elif is_whole(flat.dtype):
        width = math.ceil((2 * (high - low) + 1) / _BINS) / 2
        low, bins = low - 0.25, int((high - low) / width) + 1
    counts = np.zeros(bins + 1, np.int64)
    for piece in _pieces(flat):
        places = np.multiply(
            _finite(piece) if known.nans or known.infinities else piece, 0.5, dtype=np.float64
        )
        places -= low
        places /= width
        counts += np.bincount(places.astype(np.intp), minlength=bins + 1)
        yield None
    counts[-2] += counts[-1]
    with np.errstate(over="ignore"):
        return (low + width * np.arange(bins + 1)) * 2, counts[:-1]


def envelope(flat: Numbers, step: int) -> Steps[Numbers]:
    """The lowest and highest finite value of every `step` elements, so that no spike is lost. NaN for none."""
    found = np.empty((-(-len(flat) // step), 2))
    at_once = max(_PIECE // step, 1)
    for first in range(0, len(found), at_once):
        piece = real(flat[first * step : (first + at_once) * step])
        if piece.dtype.kind == "f" and (infinite := np.isinf(piece)).any():
            piece = np.where(infinite, np.nan, piece)
        for column, extreme in enumerate((np.fmin, np.fmax)):
            found[first : first + at_once, column] = extreme.reduceat(piece, range(0, len(piece), step))
        yield None
    return found


def block_means(rows: Numbers, down: int, across: int) -> Steps[Numbers]:
    """The mean of each block of `down` by `across` elements. It is not finite if any of them is not."""
    starts = np.arange(0, rows.shape[1], across)
    widths = np.diff(starts, append=rows.shape[1])
    means = np.empty((-(-len(rows) // down), len(starts)))
    for number in range(len(means)):
        band = real(rows[number * down : (number + 1) * down])
        with np.errstate(all="ignore"):
            sums = band[0] if len(band) == 1 else band.sum(axis=0, dtype=np.float64)
            means[number] = np.add.reduceat(sums, starts, dtype=np.float64) / (widths * len(band))
        yield None
    return means
