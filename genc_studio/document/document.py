"""An open file: its content now, its content as saved, and how both are read."""

from __future__ import annotations

import copy
import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from genc_studio.atomic import write_atomically
from genc_studio.document.nodes import RootNode
from genc_studio.document.revision import Readings, Revision
from genc_studio.document.streams import StreamType
from genc_studio.errors import StudioError
from genc_studio.progress import Progress, unwatched
from genc_studio.schema.catalog import Catalog
from genc_studio.schema.types import MessageType
from genc_studio.wire.buffer import Buffer, Splice
from genc_studio.wire.changes import Change, to_splices
from genc_studio.wire.containers import STREAMS, Container
from genc_studio.wire.records import DELIMITED
from genc_studio.wire.source import FileSource, file_version

if TYPE_CHECKING:
    from genc_studio.document.text.text_file import TextFile

LARGEST_MESSAGE = (1 << 31) - 1


class ChangedOnDiskError(StudioError):
    """Saving would overwrite what another program wrote."""


class Document:
    """`buffer` is binary content with the wrappers taken off. See `opening` for how a file becomes one."""

    def __init__(
        self,
        buffer: Buffer,
        catalog: Catalog,
        message_type: MessageType | None = None,
        container: Container | None = None,
        text: TextFile | None = None,
    ) -> None:
        self.container = container or Container()
        self.text = text
        self.path: Path | None = None
        self.version_on_disk: tuple[int, int] | None = None
        # The file's own bytes, which are saved again as long as the content is as it was opened.
        self.original = buffer
        self._opened = self.saved = buffer
        self.layout = DELIMITED if text and text.is_stream else STREAMS.get(self.container.format)
        # Of the message, or of a stream's records apart from the `exceptions`.
        self.type = message_type or MessageType()
        self.exceptions: Mapping[int, MessageType] = {}
        self.root = self.root_of(Revision(buffer, catalog))

    def root_of(self, revision: Revision) -> RootNode:
        return RootNode(
            revision, StreamType(self.layout, self.type, self.exceptions) if self.layout else self.type
        )

    @property
    def revision(self) -> Revision:
        return self.root.revision

    @property
    def buffer(self) -> Buffer:
        return self.revision.buffer

    @property
    def type_name(self) -> str | None:
        """None unless a schema gives the type."""
        return self.type.name if self.type.descriptor and not self.type.inferred else None

    @property
    def modified(self) -> bool:
        return self.buffer.pieces != self.saved.pieces

    @property
    def size_note(self) -> str | None:
        if self.layout or self.buffer.size <= LARGEST_MESSAGE:
            return None
        return "This message is over protobuf's limit of 2 GiB. Studio can use it, but other tools will refuse it."

    @property
    def saved_root(self) -> RootNode:
        saved = Revision(self.saved, self.revision.catalog, readings=self.revision.readings)
        saved.mask = self.revision.mask
        return self.root_of(saved)

    def detached(self) -> Document:
        """A copy for another thread. Nodes fill their caches as they are read, so they cannot be shared."""
        twin = copy.copy(self)
        twin.root = self.root_of(
            Revision(self.buffer, self.revision.catalog, readings=self.revision.readings)
        )
        return twin

    def read_as(
        self, message_type: MessageType | None, exceptions: Mapping[int, MessageType] | None = None
    ) -> None:
        self.type = message_type or MessageType()
        self.exceptions = self.exceptions if exceptions is None else exceptions
        self.root = self.root_of(self.revision)

    def restart(self, buffer: Buffer, message_type: MessageType) -> None:
        """For an unedited text file, whose bytes depend on the type."""
        self._opened = self.saved = buffer
        self.type = message_type
        self.root = self.root_of(Revision(buffer, self.revision.catalog))

    def read_with(self, readings: Readings) -> None:
        old = self.revision
        self.root = self.root_of(Revision(old.buffer, old.catalog, old.cache, readings))

    def edit(self, changes: Iterable[Change]) -> list[Splice]:
        """Returns the splices that undo it."""
        return self.splice(to_splices(self.buffer, changes))

    def splice(self, splices: Sequence[Splice]) -> list[Splice]:
        """Returns the splices that undo it."""
        old = self.revision
        revision = Revision(
            old.buffer.spliced(splices), old.catalog, old.cache.spliced(splices), old.readings
        )
        self.root = RootNode(revision, self.root.type)
        return old.buffer.inverse(splices)

    def shared_sources(self) -> set[FileSource]:
        """Files that unread bytes still come from, and that another program could change."""
        pieces = (*self.buffer.pieces, *self.original.pieces)
        return {source for source, _, _ in pieces if isinstance(source, FileSource) and not source.private}

    def content(self, progress: Progress = unwatched) -> Iterable[bytes]:
        """What goes inside the wrappers."""
        return (
            [self.text.rewrite(self.detached().root, self.type)]
            if self.text
            else self.buffer.chunks(progress)
        )

    def file_chunks(self, progress: Progress = unwatched) -> Iterable[bytes]:
        if self.buffer.pieces == self._opened.pieces:
            return self.original.chunks(progress)
        return self.container.wrap(self.content(progress))

    def save(
        self, path: Path | None = None, *, overwrite: bool = False, progress: Progress = unwatched
    ) -> None:
        path = path or self.path
        assert path is not None
        buffer = self.buffer
        same_file = self.path is not None and os.path.realpath(path) == os.path.realpath(self.path)
        if same_file and self.container.damage and self.modified:
            raise StudioError(
                f"{self.container.damage} Saving over it would lose the rest, so choose another name."
            )
        if (
            same_file
            and not overwrite
            and path.is_file()
            and file_version(path.stat()) != self.version_on_disk
        ):
            raise ChangedOnDiskError(f"Another program changed {path.name} after it was opened.")
        write_atomically(path, self.file_chunks(progress))
        self.path, self.saved, self.version_on_disk = path, buffer, file_version(path.stat())
