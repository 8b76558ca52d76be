"""Unsaved edits on disk, so that they outlive a crash.

Each document has a folder. Its file `edits` is a line of JSON and then the bytes that the JSON's pieces
point into. Large sources are copied beside it once, so that each further edit writes little.
"""

from __future__ import annotations

import hashlib
import json
import shutil
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from filelock import FileLock, Timeout

from genc_studio.atomic import write_atomically
from genc_studio.document.document import Document
from genc_studio.document.opening import open_bytes, open_file
from genc_studio.errors import StudioError
from genc_studio.locations import config_folder
from genc_studio.progress import Progress, unwatched
from genc_studio.schema.catalog import Catalog
from genc_studio.schema.types import MessageType
from genc_studio.wire.buffer import Buffer
from genc_studio.wire.containers import PLAIN, Container, parse_container
from genc_studio.wire.source import Source, file_version, open_source
from genc_studio.wire.wrappers import WRAPPERS

VERSION = 1
_LARGEST_INLINE = 1 << 20
_EDITS = "edits"


def recovery_folder() -> Path:
    # Not in the cache, which people and systems feel free to empty.
    return config_folder() / "recovery"


class _Folder:
    """Its lock is held for as long as a running Studio looks after it, and a crash lets go of that."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._lock = FileLock(path / "lock", timeout=0, thread_local=False)
        self._lock.acquire()

    def release(self) -> None:
        self._lock.release()

    def remove(self) -> None:
        (self.path / _EDITS).unlink(missing_ok=True)
        self.release()
        shutil.rmtree(self.path, ignore_errors=True)


class Keeper:
    """Keeps one document's edits. Use it from one thread."""

    def __init__(self) -> None:
        self._folder: _Folder | None = None
        # The hash of each source that has been copied, which is also its file's name.
        self._copied: dict[Source, str] = {}

    def keep(self, document: Document, name: str, progress: Progress = unwatched) -> None:
        if self._folder is None:
            recovery_folder().mkdir(parents=True, exist_ok=True, mode=0o700)
            self._folder = _Folder(Path(tempfile.mkdtemp(dir=recovery_folder())))
        content = Buffer.of(b"".join(document.content())) if document.text else document.buffer
        large = list({source: None for source, _, _ in content.pieces if source.size > _LARGEST_INLINE})
        on_disk = [s for s in large if document.path and document.saved.pieces == [(s, 0, s.size)]]
        # What the file itself still holds is copied last, so that the edits are safe without waiting for it.
        for source in (each for each in large if each not in on_disk):
            self._copy(source, progress)
        self._write(document, name, content, on_disk)
        if on_disk and on_disk[0] not in self._copied:
            self._copy(on_disk[0], progress)
            self._write(document, name, content, on_disk)
        self._copied = {source: self._copied[source] for source in large}
        for file in self._folder.path.glob("*.copy"):
            if file.stem not in self._copied.values():
                file.unlink()

    def discard(self) -> None:
        if self._folder:
            self._folder.remove()
        self._folder, self._copied = None, {}

    def _copy(self, source: Source, progress: Progress) -> None:
        assert self._folder is not None
        digest = hashlib.sha256()

        def chunks() -> Iterator[bytes]:
            for chunk in Buffer.of(source).chunks(progress):
                digest.update(chunk)
                yield chunk

        if source not in self._copied:
            _write_privately(draft := self._folder.path / "draft", chunks())
            draft.replace(draft.with_name(f"{digest.hexdigest()}.copy"))
            self._copied[source] = digest.hexdigest()

    def _write(self, document: Document, name: str, content: Buffer, on_disk: list[Source]) -> None:
        assert self._folder is not None
        pieces, inline, length = [], [], 0
        for source, start, end in content.pieces:
            if source.size > _LARGEST_INLINE:
                pieces.append(
                    {
                        "copy": self._copied.get(source),
                        "on_disk": source in on_disk,
                        "start": start,
                        "end": end,
                    }
                )
            else:
                inline.append(source.read(start, end))
                pieces.append({"start": length, "end": (length := length + end - start)})
        header = {
            "version": VERSION,
            "time": time.time(),
            "name": name,
            "path": document.path and str(document.path),
            "version_on_disk": document.version_on_disk,
            "container": document.container.name,
            "type": document.type_name,
            "is_text": document.text is not None,
            "pieces": pieces,
        }
        _write_privately(self._folder.path / _EDITS, iter([json.dumps(header).encode(), b"\n", *inline]))


def _write_privately(path: Path, chunks: Iterator[bytes]) -> None:
    path.touch(mode=0o600)
    write_atomically(path, chunks)


class Restored(NamedTuple):
    document: Document
    # To put in place of the document's content, as an edit. None if that is already so.
    content: Buffer | None


class Remains:
    """What a Studio that is no longer running left of one document."""

    def __init__(self, folder: _Folder) -> None:
        self.folder = folder
        with (folder.path / _EDITS).open("rb") as file:
            line = file.readline()
        self._start = len(line)
        try:
            self._header: dict[str, Any] = json.loads(line)
            self.name, self.time = str(self._header["name"]), float(self._header["time"])
        except (ValueError, LookupError, TypeError):
            self._header, self.name, self.time = {}, "a document", (folder.path / _EDITS).stat().st_mtime

    def restore(self, catalog: Catalog, progress: Progress = unwatched) -> Restored:
        if self._header.get("version") != VERSION:
            raise StudioError(f"The edits in {self.folder.path} are damaged, or need a newer Studio.")
        header = self._header
        path = Path(header["path"]) if header["path"] else None
        version = tuple(header["version_on_disk"]) if header["version_on_disk"] else None
        message_type = catalog.find(header["type"]) if header["type"] else None
        if path and not header["is_text"] and path.is_file() and file_version(path.stat()) == version:
            document = open_file(
                path, catalog, message_type or MessageType(), header["container"], progress
            ).document
            return Restored(document, self._content(document.buffer, progress))
        wrappers, form = parse_container(header["container"])
        container = Container([WRAPPERS[name]() for name in wrappers], form or PLAIN)
        content = self._content(None, progress)
        if header["is_text"]:
            whole = Buffer.of(b"".join(container.wrap(content.chunks())))
            document = open_bytes(whole, catalog, message_type, container.name, progress, path).document
            document.saved = Buffer()
        else:
            document = Document(Buffer(), catalog, message_type, container)
        document.path, document.version_on_disk = path, version
        return Restored(document, None if header["is_text"] else content)

    def _content(self, on_disk: Buffer | None, progress: Progress) -> Buffer:
        inline = Buffer.of((self.folder.path / _EDITS).read_bytes()[self._start :])
        copies: dict[str, Buffer] = {}
        parts = []
        for piece in self._header["pieces"]:
            if "copy" not in piece:
                whole = inline
            elif piece["on_disk"] and on_disk is not None:
                whole = on_disk
            else:
                whole = copies[piece["copy"]] = copies.get(piece["copy"]) or self._copy(
                    piece["copy"], progress
                )
            if piece["end"] > whole.size:
                raise StudioError(f"The edits in {self.folder.path} are cut short.")
            parts.append(whole.slice(piece["start"], piece["end"]))
        return Buffer.join(*parts)

    def _copy(self, digest: str | None, progress: Progress) -> Buffer:
        if digest is None:
            raise StudioError(
                f"{self.name} has changed since these edits were made, before Studio had a copy of it."
            )
        copy, found = Buffer.of(open_source(self.folder.path / f"{digest}.copy")), hashlib.sha256()
        for chunk in copy.chunks(progress):
            found.update(chunk)
        if found.hexdigest() != digest:
            raise StudioError(f"The copy of {self.name} in {self.folder.path} is damaged.")
        return copy


def find_remains() -> list[Remains]:
    """Each stays locked, so that only one window offers it."""
    found = []
    for path in (each for each in recovery_folder().glob("*") if each.is_dir()):
        try:
            folder = _Folder(path)
        except (Timeout, OSError):
            continue
        if (path / _EDITS).is_file() and (path / _EDITS).stat().st_size:
            found.append(Remains(folder))
        else:
            folder.remove()
    return sorted(found, key=lambda remains: remains.time)
