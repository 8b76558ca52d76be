"""Arrays to and from numpy's .npy files."""

from __future__ import annotations

import io
from itertools import chain
from pathlib import Path
from tokenize import TokenError

import numpy as np

from genc_studio.atomic import write_atomically
from genc_studio.document.arrays.array import Array
from genc_studio.document.arrays.contents import read, set_all
from genc_studio.document.arrays.elements import Numbers, convert, widened
from genc_studio.document.arrays.formats import shape_text
from genc_studio.document.arrays.slicing import Part
from genc_studio.errors import StudioError
from genc_studio.wire.changes import Change


def export_npy(path: Path, numbers: Numbers) -> None:
    numbers = np.asarray(widened(numbers), order="C")
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(header, np.lib.format.header_data_from_array_1_0(numbers))
    body = numbers.reshape(-1).view(np.uint8)
    pieces = (body[start : start + (4 << 20)].tobytes() for start in range(0, len(body), 4 << 20))
    write_atomically(path, chain([header.getvalue()], pieces))


def load_npy(path: Path) -> Numbers:
    with path.open("rb") as stream:
        if not stream.peek(6).startswith(np.lib.format.MAGIC_PREFIX):
            raise StudioError(f"{path.name} is not a .npy file. numpy.save writes one.")
        try:
            # A pickle would run whatever code it holds.
            return np.lib.format.read_array(stream, allow_pickle=False)
        except (ValueError, MemoryError, OverflowError, TokenError) as error:
            raise StudioError(f"{path.name} cannot be read as numbers: {str(error).rstrip('.')}.") from None


def import_numbers(array: Array, given: Numbers, part: Part | None = None) -> list[Change]:
    """Replaces the part, which `given` must fit; or the whole array, whatever its shape."""
    new = convert(given, array.layout.dtype)
    if part is None or part.is_whole:
        return set_all(array, new)
    if array.layout.contradiction:
        raise StudioError(f"{array.layout.contradiction} Only the whole array can be replaced.")
    if new.squeeze().shape != tuple(size for size in part.shape if size != 1):
        raise StudioError(
            f"The file has the shape {shape_text(new.shape)}, and the slice {shape_text(part.shape)}."
        )
    whole = read(array)
    part.of(whole)[...] = new.reshape(part.shape)
    return set_all(array, whole)
