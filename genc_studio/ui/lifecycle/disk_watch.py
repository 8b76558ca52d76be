"""Notices when another program changes or deletes an open file."""

from __future__ import annotations

from functools import partial
from pathlib import Path
from weakref import WeakKeyDictionary

from PySide6.QtCore import QObject, QTimer
from PySide6.QtWidgets import QApplication

from genc_studio.document.document import Document
from genc_studio.ui.file_commands import FileCommands
from genc_studio.ui.page import Page
from genc_studio.ui.workspace import Workspace
from genc_studio.wire.buffer import Buffer
from genc_studio.wire.source import SourceChangedError, file_version, open_source

_TOPIC = "source"
# File system watchers lose a file that is replaced, and miss changes on network drives.
_INTERVAL_MS = 700
_Version = tuple[int, int] | None


def _version_of(path: Path) -> _Version:
    try:
        return file_version(path.stat())
    except OSError:
        return None


def _is_readable(document: Document) -> bool:
    try:
        for source in document.shared_sources():
            # Past the page that it may remember.
            source.read(0, 1 << 16)
    except SourceChangedError:
        return False
    return True


class DiskWatch(QObject):
    def __init__(self, workspace: Workspace, files: FileCommands) -> None:
        super().__init__(workspace)
        self._workspace, self._files = workspace, files
        self._announced: WeakKeyDictionary[Document, _Version] = WeakKeyDictionary()
        self._timer = QTimer(self, interval=_INTERVAL_MS)
        self._timer.timeout.connect(self._look)
        self._timer.start()

    def _look(self) -> None:
        page = self._workspace.page
        # Behind a dialog, Studio may itself be saving.
        if page is None or QApplication.activeModalWidget() or not self._workspace.isEnabled():
            return
        document = page.session.document
        if document.path is None or (document.path.exists() and not document.path.is_file()):
            return
        version = _version_of(document.path)
        if version == document.version_on_disk:
            if document in self._announced:
                del self._announced[document]
                page.banners.clear(_TOPIC)
        elif document not in self._announced or self._announced[document] != version:
            self._announced[document] = version
            self._announce(page, version)

    def _announce(self, page: Page, version: _Version) -> None:
        name, keep = page.session.name, partial(self._keep_mine, page, version)
        reload = partial(self._files.opener.reload, page)
        if version is None:
            text, choices = (
                f"{name} was deleted or moved.",
                {"Keep Mine": keep, "Close": partial(self._files.close, page)},
            )
        elif _is_readable(page.session.document):
            text = f"Another program changed {name}."
            choices = {"Reload": reload, "Keep Mine": keep, "Compare": partial(self._compare, page)}
        else:
            text, choices = (
                f"Another program rewrote {name}, which was too large to have been read whole.",
                {"Reload": reload},
            )
        page.banners.post(_TOPIC, text, "warning", choices)

    def _keep_mine(self, page: Page, version: _Version) -> None:
        """The next save replaces that version, and the tab counts as unsaved until then."""
        document = page.session.document
        document.version_on_disk, document.saved = version, Buffer()
        page.banners.clear(_TOPIC)
        page.session.secure_sources()
        page.session.status_changed.emit()

    def _compare(self, page: Page) -> None:
        document = page.session.document
        assert document.path is not None
        known = document.type if document.type_name else None
        theirs = Buffer.of(open_source(document.path))
        if other := self._files.opener.open(theirs, known, None, f"{page.session.name} on disk"):
            self._files.compare(other, page)
