"""What every wrapper does."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from itertools import chain

from genc_studio import words
from genc_studio.errors import StudioError
from genc_studio.progress import Progress
from genc_studio.wire.buffer import Buffer
from genc_studio.wire.source import IN_MEMORY_LIMIT, FileSource, private_file

_LIMIT_VARIABLE = "GENC_STUDIO_MAX_UNPACKED"


class Wrapper:
    """An instance remembers the style of what it unwrapped, and wraps in that style again."""

    name: str
    endings: tuple[str, ...] = ()
    # Whether bytes that it recognises may still be something else, such as a message.
    doubtful = False
    # Set if unwrapping stopped early.
    damage: str | None = None

    @classmethod
    def recognises(cls, head: bytes, size: int) -> bool:
        raise NotImplementedError

    def unwrap(self, wrapped: Buffer, progress: Progress) -> Iterator[bytes]:
        raise NotImplementedError

    def wrap(self, chunks: Iterable[bytes]) -> Iterator[bytes]:
        raise NotImplementedError


def check_unpacked_size(size: int) -> None:
    setting = os.environ.get(_LIMIT_VARIABLE, "")
    limit = int(setting) if setting.isdecimal() else 4_000_000_000
    if size > limit:
        raise StudioError(
            f"The file unpacks to more than the limit of {words.size(limit)}. "
            f"To raise the limit, set {_LIMIT_VARIABLE} to a number of bytes."
        )


def collect(chunks: Iterable[bytes]) -> Buffer:
    """In memory while it is small, and then in a private file."""
    rest = iter(chunks)
    held: list[bytes] = []
    size = 0
    for chunk in rest:
        held.append(chunk)
        check_unpacked_size(size := size + len(chunk))
        if size > IN_MEMORY_LIMIT:
            break
    else:
        return Buffer.of(b"".join(held))
    file = private_file()
    try:
        for chunk in chain(held, rest):
            check_unpacked_size(file.tell() + len(chunk))
            # Zeros are left as holes, so a small file that unpacks to gigabytes of them costs no disk.
            if chunk == bytes(len(chunk)):
                file.seek(len(chunk), os.SEEK_CUR)
            else:
                file.write(chunk)
        file.truncate()
        file.flush()
    except BaseException:
        file.close()
        raise
    return Buffer.of(FileSource(file, "the unpacked content", private=True))
