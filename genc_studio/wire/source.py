"""Runs of bytes that never change: in memory, or in a file too large to read whole."""

import itertools
import os
import sys
import threading
import weakref
from pathlib import Path
from typing import IO

from genc_studio.errors import StudioError
from genc_studio.locations import cache_folder
from genc_studio.progress import read_head

IN_MEMORY_LIMIT = 16 << 20
CHUNK = 4 << 20
_LARGEST_READ = 1 << 30
_PAGE, _KEPT_PAGES = 4096, 1000

_serials = itertools.count(1)


class SourceChangedError(StudioError):
    """Another program rewrote the file that unread bytes were to come from."""


class Source:
    """Every byte of every source has its own address. Nodes take their identity from these."""

    __slots__ = ("address", "data", "size")

    def __init__(self, data: bytes) -> None:
        self.address = next(_serials) << 48
        self.data = data
        self.size = len(data)

    def read(self, start: int, end: int) -> bytes:
        return self.data[start:end]


class FileSource(Source):
    """Reads on demand. A mapping would crash the process if another program truncated the file."""

    def __init__(self, stream: IO[bytes], name: str, *, private: bool = False) -> None:
        super().__init__(b"")
        self.name = name
        self.private = private
        self._lock = threading.Lock()
        self._pages: dict[int, bytes] = {}
        self._adopt(stream)
        # Until it has freed one large block, glibc maps and unmaps every read, which doubles a scan's time.
        bytes(2 * CHUNK)

    def _adopt(self, stream: IO[bytes]) -> None:
        self._stream = stream
        self._close = weakref.finalize(self, stream.close)
        self._version = file_version(os.fstat(stream.fileno()))
        self.size = self._version[0]

    def read(self, start: int, end: int) -> bytes:
        """Nodes read a few bytes at a time, mostly close together, so such reads are served from pages."""
        first = start - start % _PAGE
        if end > first + _PAGE:
            return self._read(start, end)
        if (page := self._pages.get(first)) is None:
            if len(self._pages) > _KEPT_PAGES:
                self._pages = {}
            page = self._pages[first] = self._read(first, first + _PAGE)
        return page[start - first : end - first]

    def _read(self, start: int, end: int) -> bytes:
        with self._lock:
            # Forked processes share the file's position, so on Linux, where `show` forks, none is used.
            if sys.platform == "linux":
                steps = range(start, end, _LARGEST_READ)
                data = b"".join(
                    [os.pread(self._stream.fileno(), min(end - at, _LARGEST_READ), at) for at in steps]
                )
            else:
                self._stream.seek(start)
                data = self._stream.read(end - start)
            # Checked after reading, so that no caller ever sees bytes of a second version.
            if file_version(os.fstat(self._stream.fileno())) != self._version:
                raise SourceChangedError(f"Another program changed {self.name} while it was open.")
        if threading.current_thread() is threading.main_thread():
            read_head.share = start / max(self.size, 1)
        return data

    def make_private(self) -> None:
        """Moves to a copy that no other program can change. Safe to call from another thread."""
        copy = private_file()
        try:
            for start in range(0, self.size, CHUNK):
                copy.write(self.read(start, min(start + CHUNK, self.size)))
            copy.flush()
        except BaseException:
            copy.close()
            raise
        with self._lock:
            self._close()
            self._adopt(copy)
            self.private = True


def private_file() -> IO[bytes]:
    """A nameless file of mode 0600. It is not in the temporary folder, which is often memory."""
    import tempfile

    cache_folder().mkdir(parents=True, exist_ok=True, mode=0o700)
    return tempfile.TemporaryFile(dir=cache_folder())


def file_version(status: os.stat_result) -> tuple[int, int]:
    return status.st_size, status.st_mtime_ns


def open_source(path: Path) -> Source:
    if path.stat().st_size <= IN_MEMORY_LIMIT:
        return Source(path.read_bytes())
    return FileSource(path.open("rb"), path.name)
