"""The schema library: adding sources, and loading them again when they change."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QFileSystemWatcher, QObject, QTimer, Signal
from PySide6.QtWidgets import QApplication, QInputDialog

from genc_studio import settings, words
from genc_studio.schema.guess import Guess
from genc_studio.schema.types import MessageType
from genc_studio.ui import dialogs
from genc_studio.ui.actions import Action, Menu
from genc_studio.ui.busy import wait_for
from genc_studio.ui.workspace import Workspace

_MOST_WATCHED = 2000
_SCHEMA_FILES = f"Schemas (*.proto *_pb2.py *.binpb *.pb *.desc *.protoset *.fds *.bin);;{dialogs.ALL_FILES}"


class SchemaCommands(QObject):
    library_changed = Signal()

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._workspace = workspace
        self.catalog = workspace.catalog
        self._watcher: QFileSystemWatcher | None = None
        self._changed: set[str] = set()
        self._reload_soon = QTimer(self, singleShot=True, interval=300)
        self._reload_soon.timeout.connect(self._reload)
        workspace.page_added.connect(lambda _: QTimer.singleShot(200, self, self._watch))

    def menu(self) -> Menu:
        return [
            Action("schema.library", "&Browse Schemas…", lambda: self.ask_for_type("Schemas", None)),
            Action("schema.add_file", "Add Schema &File…", self.choose_files),
            Action("schema.add_folder", "Add Schema F&older…", self.choose_folder),
            Action("schema.add_server", "Add gRPC &Server…", self.choose_server),
        ]

    def choose_server(self) -> None:
        prompt = (
            "Address of a server with reflection, such as localhost:50051.\nFor TLS, start it with grpcs://"
        )
        address, accepted = QInputDialog.getText(self._workspace, "Add gRPC Server", prompt)
        if accepted and (address := address.strip()):
            self.add_source(address if "://" in address else f"grpc://{address}")

    def choose_files(self) -> None:
        near = self._workspace.session.document.path if self._workspace.session else None
        self.add_sources(dialogs.files_to_open(self._workspace, "Add Schema", near, _SCHEMA_FILES))

    def choose_folder(self) -> None:
        if folder := dialogs.folder(self._workspace, "Add Schema Folder"):
            self.add_sources([folder])

    def add_sources(self, paths: Sequence[Path]) -> None:
        for path in paths:
            self.add_source(str(path.absolute()))

    def add_source(self, location: str) -> None:
        name = source_name(location)
        source = wait_for(self._workspace, f"Loading {name}…", lambda _: self.catalog.add(location))
        count = len(list(source.types()))
        banners = self._workspace.banners
        lacks_import = any("not found" in problem for problem in source.problems)
        # A .proto file with an error is kept, and works once that is mended.
        if not source.pools and not lacks_import and not location.lower().endswith(".proto"):
            self.catalog.remove(location)
        self._library_was_changed()
        if source.problems:
            lead = (
                f"{name} gave {words.count(count, 'type')}, and has errors:"
                if count
                else f"{name} could not be loaded:"
            )
            locate = {"Locate the Import…": partial(self._locate_import, location)} if lacks_import else {}
            banners.post("schema", "\n".join([lead, *source.problems[:5]]), "error", locate)
        elif not self._workspace.page:
            banners.post("schema", f"Added {words.count(count, 'type')} from {name}.")
        else:
            banners.clear("schema")

    def _locate_import(self, location: str) -> None:
        if folder := dialogs.folder(self._workspace, "Folder That the Import's Path Starts From"):
            self.add_sources([folder])
            self.add_source(location)

    def remove_source(self, location: str) -> None:
        self.catalog.remove(location)
        self._library_was_changed()

    def _library_was_changed(self) -> None:
        with contextlib.suppress(OSError):
            settings.remember("schemas", self.catalog.library)
        self.library_changed.emit()
        self._watch()

    def _watch(self) -> None:
        """Editors save by replacing a file, which ends the watch on it, so this is done again after each change."""
        if self._watcher is None:
            self._watcher = QFileSystemWatcher(self)
            self._watcher.fileChanged.connect(self._note_change)
            self._watcher.directoryChanged.connect(self._note_change)
        read = {
            str(path)
            for source in self.catalog.loaded
            for path in source.read_from[:_MOST_WATCHED]
            if path.exists()
        }
        if new := read - {*self._watcher.files(), *self._watcher.directories()}:
            self._watcher.addPaths(list(new))

    def _note_change(self, path: str) -> None:
        self._changed |= {
            source.location for source in self.catalog.loaded if source.is_affected_by(Path(path))
        }
        self._reload_soon.start()

    def _reload(self) -> None:
        if QApplication.activeModalWidget():
            self._reload_soon.start()
            return
        changed, self._changed = self._changed, set()
        for location in changed & set(self.catalog.locations):
            self.add_source(location)

    def ask_for_type(
        self, title: str, verb: str | None, guess: Callable[[], Guess] | None = None
    ) -> MessageType | None:
        from genc_studio.ui.schema_browser import SchemaBrowser

        wait_for(self._workspace, "Loading schemas…", lambda _: list(self.catalog.types()))
        browser = SchemaBrowser(self._workspace, self, title, verb, guess)
        browser.exec()
        browser.deleteLater()
        return browser.chosen


def source_name(location: str) -> str:
    return location if "://" in location else Path(location).name
