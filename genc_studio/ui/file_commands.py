"""Opening, saving and closing documents."""

from __future__ import annotations

from functools import partial
from pathlib import Path

from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QMenu

from genc_studio.document.document import ChangedOnDiskError, Document
from genc_studio.errors import StudioError, explain
from genc_studio.examples import Example, examples
from genc_studio.runtime.trace_format import TRACE, is_trace
from genc_studio.schema.builtin import GENC_VALUE, builtin_type
from genc_studio.schema.types import MessageType
from genc_studio.ui import dialogs, file_choices
from genc_studio.ui.actions import Action, Keys, Menu
from genc_studio.ui.busy import wait_for
from genc_studio.ui.dialogs import Button
from genc_studio.ui.opening import Opener, note_recent, recent_files
from genc_studio.ui.page import Page
from genc_studio.ui.run.run_input import JSON, TEXT, RunInput
from genc_studio.ui.schema_commands import SchemaCommands
from genc_studio.ui.session import Session
from genc_studio.ui.widgets import menu_text
from genc_studio.ui.workspace import Workspace
from genc_studio.wire.buffer import Buffer
from genc_studio.wire.containers import PLAIN, TEXTUAL, container_by_ending
from genc_studio.wire.wrappers import WRAPPERS

_EXPORTS = {
    "&Binary…": ".binpb",
    "&Text Format…": ".txtpb",
    "&JSON…": ".json",
    "JSON &Lines…": ".jsonl",
    "Length-&Delimited…": ".delimited",
    "TF&Record…": ".tfrecord",
    "Base&64…": ".b64",
    "&Schema as .proto…": ".proto",
}


class FileCommands:
    def __init__(self, workspace: Workspace, opener: Opener, schemas: SchemaCommands) -> None:
        self._workspace = workspace
        self.opener = opener
        self._schemas = schemas
        workspace.save_wanted.connect(self.save)
        workspace.tabCloseRequested.connect(lambda number: self.close(workspace.pages[number]))

    def menu(self) -> Menu:
        def has_page() -> Page | None:
            return self._workspace.page

        return [
            Action("file.new", "&New Message…", self.new, Keys.New, "new"),
            Action("file.computation", "New Compu&tation", self.new_computation, "Ctrl+Shift+N"),
            Action("file.open", "&Open…", self.choose_and_open, Keys.Open, "open"),
            Action("file.clipboard", "Open from Clip&board", self.open_clipboard, "Ctrl+Shift+V"),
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
            Action("file.export", "E&xport As", fill=self._fill_exports, enabled=has_page),
            Action("file.compare", "Co&mpare With…", self._compare, enabled=has_page),
            Action(
                "file.reload", "Re&load", lambda: self.opener.reload(self._page), enabled=self._current_path
            ),
            Action(
                "file.close",
                "&Close",
                lambda: self.close(self._page),
                "Ctrl+W",
                enabled=has_page,
                always=True,
            ),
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

    def new_computation(self) -> None:
        self._workspace.add(Session(Document(Buffer(), self._workspace.catalog, builtin_type(GENC_VALUE))))

    def choose_and_open(self) -> None:
        near = self._current_path() or next(iter(recent_files()), None)
        for path in dialogs.files_to_open(self._workspace, "Open", near):
            self.open(path)

    def open(
        self, path: Path, message_type: MessageType | None = None, container: str | None = None
    ) -> Page | None:
        """A schema or a folder is added to the library instead."""
        path = path.absolute()
        if path.is_dir() or path.name.lower().endswith((".proto", "_pb2.py")):
            self._schemas.add_sources([path])
            return None
        for page in self._workspace.pages:
            if page.session.document.path and page.session.document.path.resolve() == path.resolve():
                self._workspace.setCurrentWidget(page)
                return page
        if message_type is None and container is None and is_trace(path):
            from genc_studio.ui.run.traces import open_trace

            return open_trace(self._workspace, path, lambda: self.open(path, builtin_type(TRACE)))
        return self.opener.open(path, message_type, container)

    def open_clipboard(self) -> None:
        if text := QGuiApplication.clipboard().text().strip():
            self.opener.open(Buffer.of(text.encode(errors="replace")))
        else:
            self._workspace.complain(
                "The clipboard holds no text. Copy base64, hex, text format or JSON first."
            )

    def _compare(self) -> None:
        page = self._page
        if (path := dialogs.file_to_open(page, "Compare With", self._current_path())) and (
            other := self.open(path)
        ):
            self.compare(other, page)

    def compare(self, old: Page, new: Page) -> None:
        self._workspace.setCurrentWidget(new)
        new.show_view("Compare").compare_with(None if old is new else old.session)

    def _fill_exports(self, menu: QMenu) -> None:
        from genc_studio.ui.exporting import export

        for title, ending in _EXPORTS.items():
            menu.addAction(title, partial(export, self._page, self._page.session, ending))

    def open_example(self, example: Example) -> Page:
        """As a new document, so that saving never writes into the installation."""
        document = Document(
            Buffer.of(example.path.read_bytes()), self._workspace.catalog, builtin_type(GENC_VALUE)
        )
        session = Session(document, example.path.name)
        session.run_input = RunInput(example.input, JSON if example.input_is_json else TEXT)
        session.run_input.enforce = example.enforce
        return self._workspace.add(session)

    def save(self, page: Page) -> bool:
        path = page.session.document.path
        return self._write(page, path) if path else self.save_as(page)

    def save_as(self, page: Page) -> bool:
        session = page.session
        path = dialogs.file_to_save(page, "Save As", session.document.path or Path(session.name))
        if path is None:
            return False
        wrappers, form = container_by_ending(path)
        own = session.document.container
        # The name asks for another form if it says text for binary or the reverse, or other wrappers.
        other_format = form is not None and form != own.format and (form != PLAIN or own.format in TEXTUAL)
        other_wrappers = (form or wrappers) and wrappers != [
            w.name for w in own.wrappers if w.name in WRAPPERS
        ]
        if path.name == session.name or not (other_format or other_wrappers):
            return self._write(page, path)
        from genc_studio.ui.exporting import export_to

        converted = export_to(page, session, path)
        if converted and self.opener.open(
            path, session.document.type if session.document.type_name else None
        ):
            self._workspace.remove(page)
        return converted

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
        note_recent(path)
        if document.type_name or document.revision.readings:
            file_choices.remember_reading(document)
        page.session.status_changed.emit()
        return True

    def may_discard(self, page: Page) -> bool:
        if not (self._workspace.commit_edits() if page is self._workspace.page else page.commit_edits()):
            self._workspace.setCurrentWidget(page)
            question = f"What you typed in {page.session.name} has an error, and is not applied."
            if (
                dialogs.ask(page, question, "Close without it?", Button.Cancel, Button.Discard)
                != Button.Discard
            ):
                return False
        if not page.session.document.modified:
            return True
        self._workspace.setCurrentWidget(page)
        question = f"Save the changes to {page.session.name}?"
        answer = dialogs.ask(page, question, "They are lost if you do not.", Button.Save, Button.Discard)
        return answer == Button.Discard or (answer == Button.Save and self.save(page))

    def close(self, page: Page) -> None:
        if self.may_discard(page) and page in self._workspace.pages:
            self._workspace.remove(page)

    def _fill_recent(self, menu: QMenu) -> None:
        for path in recent_files():
            menu.addAction(menu_text(str(path)), partial(self.open, path))

    def _fill_examples(self, menu: QMenu) -> None:
        for example in examples():
            menu.addAction(example.title, partial(self.open_example, example))
