"""An open file: its bytes now, its bytes as saved, and the type that they are read as."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from genc_studio.atomic import write_atomically
from genc_studio.document.nodes import RootNode
from genc_studio.document.revision import Revision
from genc_studio.errors import StudioError
from genc_studio.progress import Progress, unwatched
from genc_studio.schema.catalog import Catalog
from genc_studio.schema.guess import Guess, guess_type
from genc_studio.schema.shape import sample_shape
from genc_studio.schema.types import MessageType
from genc_studio.wire.buffer import Buffer, Splice
from genc_studio.wire.changes import Change, to_splices
from genc_studio.wire.source import FileSource, file_version, open_source


class ChangedOnDiskError(StudioError):
    """Saving would overwrite what another program wrote."""


class Document:
    def __init__(self, buffer: Buffer, catalog: Catalog, message_type: MessageType | None = None) -> None:
        self.path: Path | None = None
        self.saved = buffer
        self.root = RootNode(Revision(buffer, catalog), message_type or MessageType())
        self._version_on_disk: tuple[int, int] | None = None

    @classmethod
    def open(cls, path: Path, catalog: Catalog, message_type: MessageType | None = None) -> Document:
        version = file_version(path.stat())
        document = cls(Buffer.of(open_source(path)), catalog, message_type)
        document.path, document._version_on_disk = path, version
        return document

    @property
    def revision(self) -> Revision:
        return self.root.revision

    @property
    def buffer(self) -> Buffer:
        return self.revision.buffer

    @property
    def type(self) -> MessageType:
        return self.root.type

    @property
    def modified(self) -> bool:
        return self.buffer.pieces != self.saved.pieces

    def read_as(self, message_type: MessageType | None) -> None:
        self.root = RootNode(self.revision, message_type or MessageType())

    def guess_type(self) -> Guess:
        return guess_type(sample_shape(self.buffer, self.root.spans), self.revision.catalog)

    def edit(self, changes: Iterable[Change]) -> list[Splice]:
        """Returns the splices that undo it."""
        return self.splice(to_splices(self.buffer, changes))

    def splice(self, splices: Sequence[Splice]) -> list[Splice]:
        """Returns the splices that undo it."""
        old = self.revision
        self.root = RootNode(
            Revision(old.buffer.spliced(splices), old.catalog, old.cache.spliced(splices)), self.type
        )
        return old.buffer.inverse(splices)

    def shared_sources(self) -> set[FileSource]:
        """Files that unread bytes still come from, and that another program could change."""
        return {s for s, _, _ in self.buffer.pieces if isinstance(s, FileSource) and not s.private}

    def save(
        self, path: Path | None = None, *, overwrite: bool = False, progress: Progress = unwatched
    ) -> None:
        """May run in another thread: it writes the bytes as they were when it began."""
        path = path or self.path
        assert path is not None
        buffer = self.buffer
        if not overwrite and self._was_changed(path):
            raise ChangedOnDiskError(f"Another program changed {path.name} after it was opened.")
        write_atomically(path, buffer.chunks(progress))
        self.path, self.saved, self._version_on_disk = path, buffer, file_version(path.stat())

    def _was_changed(self, path: Path) -> bool:
        same_file = self.path is not None and os.path.realpath(path) == os.path.realpath(self.path)
        return same_file and path.is_file() and file_version(path.stat()) != self._version_on_disk
