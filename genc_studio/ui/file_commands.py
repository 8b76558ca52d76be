"""Opening, saving and closing documents."""

from __future__ import annotations

import contextlib
from functools import partial
from pathlib import Path

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QMenu

from genc_studio import settings
from genc_studio.document.document import ChangedOnDiskError, Document
from genc_studio.errors import StudioError, explain
from genc_studio.examples import Example, examples
from genc_studio.schema.builtin import GENC_VALUE, builtin_type
from genc_studio.schema.types import MessageType
from genc_studio.ui import dialogs
from genc_studio.ui.actions import Action, Keys, Menu
from genc_studio.ui.busy import wait_for
from genc_studio.ui.dialogs import Button
from genc_studio.ui.page import Page
from genc_studio.ui.run.run_input import JSON, TEXT, RunInput
from genc_studio.ui.schema_commands import SchemaCommands
from genc_studio.ui.session import Session
from genc_studio.ui.widgets import menu_text
from genc_studio.ui.workspace import Workspace
from genc_studio.wire.buffer import Buffer

_RECENT = 12


def recent_files() -> list[Path]:
    return [Path(str(name)) for name in settings.recall("recent", [])]


class FileCommands:
    def __init__(self, workspace: Workspace, schemas: SchemaCommands) -> None:
        self._workspace = workspace
        self._schemas = schemas
        workspace.tabCloseRequested.connect(lambda number: self.close(workspace.pages[number]))

    def menu(self) -> Menu:
        def has_page() -> Page | None:
            return self._workspace.page

        return [
            Action("file.new", "&New Message…", self.new, Keys.New, "new"),
            Action("file.open", "&Open…", self.choose_and_open, Keys.Open, "open"),
            Action("file.recent", "Open &Recent", fill=self._fill_recent, enabled=recent_files),
            Action("file.examples", "Open &Example", fill=self._fill_examples),
            None,
            Action("file.save", "&Save", lambda: self.save(self._page), Keys.Save, "save", has_page),
            Action(
                "file.save_as",
                "Save &As…",
                lambda: self.save_as(self._page),
                "Ctrl+Shift+S",
                enabled=has_page,
            ),
            Action("file.reload", "Re&load", lambda: self.reload(self._page), enabled=self._current_path),
            Action("file.close", "&Close", lambda: self.close(self._page), "Ctrl+W", enabled=has_page),
        ]

    @property
    def _page(self) -> Page:
        assert self._workspace.page is not None
        return self._workspace.page

    def _current_path(self) -> Path | None:
        return self._workspace.session.document.path if self._workspace.session else None

    def new(self) -> None:
        if (message_type := self._schemas.ask_for_type("New Message", "Create")) is not None:
            self._workspace.add(Session(Document(Buffer(), self._workspace.catalog, message_type)))

    def choose_and_open(self) -> None:
        near = self._current_path() or next(iter(recent_files()), None)
        for path in dialogs.files_to_open(self._workspace, "Open", near):
            self.open(path)

    def open(self, path: Path, message_type: MessageType | None = None) -> Page | None:
        """A .proto file or a folder is added as a schema instead."""
        path = path.absolute()
        if path.is_dir() or path.suffix.lower() == ".proto":
            self._schemas.add_sources([path])
            return None
        for page in self._workspace.pages:
            if page.session.document.path and page.session.document.path.resolve() == path.resolve():
                self._workspace.setCurrentWidget(page)
                return page
        try:
            document = Document.open(path, self._workspace.catalog, message_type)
            guess = None if message_type else self._schemas.detect_type(document)
        except (StudioError, OSError) as error:
            self._workspace.complain(explain(error))
            return None
        # Writing the settings waits for the disk, which the first rows should not.
        QTimer.singleShot(200, self._workspace, partial(self._note_recent, path))
        page = self._workspace.add(Session(document))
        self._schemas.offer_types(page, guess)
        page.tree.rows.source_changed.connect(partial(self._offer_reload, page))
        return page

    def open_example(self, example: Example) -> Page:
        """As a new document, so that saving never writes into the installation."""
        document = Document(
            Buffer.of(example.path.read_bytes()), self._workspace.catalog, builtin_type(GENC_VALUE)
        )
        session = Session(document, example.path.name)
        session.run_input = RunInput(example.input, JSON if example.input_is_json else TEXT)
        return self._workspace.add(session)

    def save(self, page: Page) -> bool:
        path = page.session.document.path
        return self._write(page, path) if path else self.save_as(page)

    def save_as(self, page: Page) -> bool:
        session = page.session
        path = dialogs.file_to_save(page, "Save As", session.document.path or Path(session.name))
        return path is not None and self._write(page, path)

    def _write(self, page: Page, path: Path, *, overwrite: bool = False) -> bool:
        document = page.session.document
        try:
            wait_for(
                page,
                f"Saving {path.name}…",
                lambda done: document.save(path, overwrite=overwrite, progress=done),
            )
        except ChangedOnDiskError as error:
            answer = dialogs.ask(
                page, str(error), "Saving now replaces those changes.", Button.Cancel, Button.Save
            )
            return answer == Button.Save and self._write(page, path, overwrite=True)
        except (StudioError, OSError) as error:
            text = f"The file was not saved. {explain(error)} Your edits are still here."
            page.banners.post("save", text, "error", {"Save As…": lambda: self.save_as(page)})
            return False
        page.banners.clear("save")
        self._note_recent(path)
        self._schemas.remember_type(document)
        page.session.status_changed.emit()
        return True

    def may_discard(self, page: Page) -> bool:
        if not page.session.document.modified:
            return True
        self._workspace.setCurrentWidget(page)
        question = f"Save the changes to {page.session.name}?"
        answer = dialogs.ask(page, question, "They are lost if you do not.", Button.Save, Button.Discard)
        return answer == Button.Discard or (answer == Button.Save and self.save(page))

    def close(self, page: Page) -> None:
        if self._workspace.commit_edits() and self.may_discard(page):
            self._workspace.remove(page)

    def reload(self, page: Page) -> None:
        document = page.session.document
        question = f"Read {page.session.name} again from the disk?"
        if (
            not document.modified
            or dialogs.ask(page, question, "Your edits are lost.", Button.Cancel, Button.Discard)
            == Button.Discard
        ):
            # The old tab goes only once the file has opened.
            path, document.path = document.path, None
            assert path is not None
            if self.open(path, document.type if document.type.descriptor else None):
                self._workspace.remove(page)
            document.path = path

    def _offer_reload(self, page: Page, reason: str) -> None:
        if "source" not in page.banners.shown:
            page.banners.post("source", reason, "error", {"Reload": lambda: self.reload(page)})

    def _note_recent(self, path: Path) -> None:
        others = [str(other) for other in recent_files() if other != path]
        with contextlib.suppress(OSError):
            settings.remember("recent", [str(path), *others][:_RECENT])

    def _fill_recent(self, menu: QMenu) -> None:
        for path in recent_files():
            menu.addAction(menu_text(str(path)), partial(self.open, path))

    def _fill_examples(self, menu: QMenu) -> None:
        for example in examples():
            menu.addAction(example.title, partial(self.open_example, example))
