"""How alike vectors are. Servers need not give unit length, so everything here normalises first."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike, NDArray

from genc_studio.errors import StudioError


def unit_length(vectors: ArrayLike) -> NDArray[np.float32]:
    """Along the last axis. A vector with no direction (all zeros, or not finite) becomes zeros."""
    given = np.asarray(vectors)
    with np.errstate(all="ignore"):
        # In doubles, where the square of any float is neither infinite nor zero.
        lengths = np.sqrt(np.einsum("...d,...d->...", given, given, dtype=np.float64))[..., None]
        usable = np.isfinite(lengths) & (lengths > 0)
        units = np.zeros(given.shape, np.float32)
        np.divide(given, lengths, out=units, where=usable, casting="same_kind")
    return units


def cosine(first: ArrayLike, second: ArrayLike) -> float:
    """From -1 to 1."""
    one, other = unit_length(first), unit_length(second)
    if one.shape != other.shape:
        raise StudioError(f"Vectors of {one.size:,} and {other.size:,} numbers cannot be compared.")
    if not (one.any() and other.any()):
        raise StudioError("A vector that is all zeros, or holds NaN or infinity, has no similarity.")
    return float(np.clip(one @ other, -1, 1))
