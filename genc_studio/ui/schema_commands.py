"""Adding schemas, and deciding which type a document is read as."""

from __future__ import annotations

import contextlib
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from genc_studio import settings, words
from genc_studio.document.document import Document
from genc_studio.schema.guess import Guess
from genc_studio.schema.types import MessageType
from genc_studio.ui import dialogs
from genc_studio.ui.actions import Action, Menu
from genc_studio.ui.busy import wait_for
from genc_studio.ui.page import Page
from genc_studio.ui.workspace import Workspace

_REMEMBERED_TYPES = 500
_SCHEMA_FILES = f"Schemas (*.proto *.binpb *.pb *.desc *.protoset *.fds *.bin);;{dialogs.ALL_FILES}"


class SchemaCommands(QObject):
    library_changed = Signal()

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._workspace = workspace
        self.catalog = workspace.catalog

    def menu(self) -> Menu:
        return [
            Action(
                "schema.type",
                "Read as &Type…",
                self.choose_type,
                "Ctrl+T",
                "schema",
                lambda: self._workspace.page,
            ),
            Action("schema.library", "&Browse Schemas…", lambda: self.ask_for_type("Schemas", None)),
            None,
            Action("schema.add_file", "Add Schema &File…", self.choose_files),
            Action("schema.add_folder", "Add Schema F&older…", self.choose_folder),
        ]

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
        name = Path(location).name
        known = location in self.catalog.locations
        source = wait_for(self._workspace, f"Loading {name}…", lambda _: self.catalog.add(location))
        count = len(list(source.types()))
        if not source.pools and not known:
            self.catalog.remove(location)
        self._library_was_changed()
        if source.problems:
            lead = (
                f"{name} gave {words.count(count, 'type')}, and has errors:"
                if count
                else f"{name} was not added:"
            )
            self._workspace.banners.post("schema", "\n".join([lead, *source.problems[:5]]), "error")
        elif not self._workspace.page:
            self._workspace.banners.post("schema", f"Added {words.count(count, 'type')} from {name}.")
        else:
            self._workspace.banners.clear("schema")

    def remove_source(self, location: str) -> None:
        self.catalog.remove(location)
        self._library_was_changed()

    def _library_was_changed(self) -> None:
        with contextlib.suppress(OSError):
            settings.remember("schemas", self.catalog.library)
        for page in self._workspace.pages:
            document = page.session.document
            if document.type.descriptor:
                page.session.read_as(self.catalog.find(document.type.name) or document.type)
            elif "type" in page.banners.shown or not self._remembered(document):
                guess = document.guess_type()
                page.session.read_as(guess.winner)
                self.offer_types(page, guess)
        self.library_changed.emit()

    def _remembered(self, document: Document) -> MessageType | None:
        name = settings.recall("types", {}).get(str(document.path))
        return (
            self.catalog.find(name)
            if name and isinstance(name, str)
            else MessageType()
            if name == ""
            else None
        )

    def detect_type(self, document: Document) -> Guess | None:
        """Reads the document as the type chosen for it before, or else as the best guess."""

        def detect(_progress: object) -> Guess | None:
            remembered = self._remembered(document)
            guess = None if remembered else document.guess_type()
            document.read_as(guess.winner if guess else remembered)
            return guess

        return wait_for(self._workspace, "Loading schemas…", detect)

    def remember_type(self, document: Document, *, chosen: bool = False) -> None:
        """That a file has no schema is remembered only if the user said so."""
        if document.path and (chosen or document.type.descriptor):
            types = settings.recall("types", {})
            types.pop(str(document.path), None)
            types[str(document.path)] = document.type.name
            with contextlib.suppress(OSError):
                settings.remember("types", dict(list(types.items())[-_REMEMBERED_TYPES:]))

    def offer_types(self, page: Page, guess: Guess | None) -> None:
        page.banners.clear("type")
        if guess is None or guess.winner:
            return
        likely = [candidate.type for candidate in guess.candidates[:2] if candidate.fit == 1]
        choices = {each.short_name: partial(self.read_as, page, each) for each in likely}
        doubt = "The type is not clear" if likely else "No known type fits"
        page.banners.post(
            "type",
            f"{doubt}, so fields are shown by number.",
            choices={**choices, "Choose Type…": self.choose_type, "Add Schema…": self.choose_files},
        )

    def choose_type(self) -> None:
        page = self._workspace.page
        assert page is not None
        if (chosen := self.ask_for_type("Read as Type", "Read", page.session.document)) is not None:
            self.read_as(page, chosen)

    def read_as(self, page: Page, message_type: MessageType) -> None:
        page.banners.clear("type")
        page.session.read_as(message_type)
        self.remember_type(page.session.document, chosen=True)

    def ask_for_type(
        self, title: str, verb: str | None, document: Document | None = None
    ) -> MessageType | None:
        from genc_studio.ui.schema_browser import SchemaBrowser

        wait_for(self._workspace, "Loading schemas…", lambda _: list(self.catalog.types()))
        browser = SchemaBrowser(self._workspace, self, title, verb, document)
        browser.exec()
        browser.deleteLater()
        return browser.chosen
