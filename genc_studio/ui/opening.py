"""Opening files as tabs, and opening one again with another container or type."""

from __future__ import annotations

import contextlib
from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, QTimer, Signal

from genc_studio import settings
from genc_studio.document.opening import Opened, open_bytes, open_file
from genc_studio.errors import StudioError, explain
from genc_studio.progress import Progress
from genc_studio.schema.types import MessageType
from genc_studio.ui import dialogs, file_choices
from genc_studio.ui.busy import wait_for
from genc_studio.ui.dialogs import Button
from genc_studio.ui.page import Page
from genc_studio.ui.session import Session
from genc_studio.ui.workspace import Workspace
from genc_studio.wire.buffer import Buffer
from genc_studio.wire.containers import PLAIN
from genc_studio.wire.detect import NotProtobufError

_RECENT = 12
_Origin = Path | Buffer


def recent_files() -> list[Path]:
    return [Path(str(name)) for name in settings.recall("recent", [])]


def note_recent(path: Path) -> None:
    others = [str(other) for other in recent_files() if other != path]
    with contextlib.suppress(OSError):
        settings.remember("recent", [str(path), *others][:_RECENT])


class Opener(QObject):
    # With the Guess, or None if the type was given.
    opened = Signal(Page, object)

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._workspace = workspace

    def open(
        self,
        origin: _Origin,
        message_type: MessageType | None = None,
        container: str | None = None,
        name: str = "Pasted",
    ) -> Page | None:
        opened = self._read(origin, message_type, container, name)
        if opened is None:
            return None
        page = self.show(Session(opened.document, name))
        if isinstance(origin, Path):
            # Writing the settings waits for the disk, which the first rows should not.
            QTimer.singleShot(200, self._workspace, partial(note_recent, origin))
        if opened.rivals:
            choices = {
                f"Read as {rival}": partial(self.read_container_as, page, rival) for rival in opened.rivals
            }
            page.banners.post(
                "container",
                f"Read as {opened.document.container.name}, but the bytes allow another reading.",
                choices=choices,
            )
        self.opened.emit(page, opened.guess)
        return page

    def show(self, session: Session) -> Page:
        page = self._workspace.add(session)
        page.tree.rows.source_changed.connect(partial(self._offer_reload, page))
        return page

    def _read(
        self, origin: _Origin, message_type: MessageType | None, container: str | None, name: str
    ) -> Opened | None:
        catalog = self._workspace.catalog

        def read(progress: Progress) -> Opened:
            if isinstance(origin, Buffer):
                return open_bytes(origin, catalog, message_type, container, progress)
            chosen = message_type or file_choices.chosen_type(origin, catalog)
            opened = open_file(
                origin, catalog, chosen, container or file_choices.recall(origin).get("container"), progress
            )
            file_choices.restore(opened.document)
            return opened

        name = origin.name if isinstance(origin, Path) else name
        try:
            return wait_for(self._workspace, f"Opening {name}…", read)
        except (StudioError, OSError) as error:
            again: dict[str, Callable[[], object]] = {}
            if isinstance(error, NotProtobufError):
                again = {"Open as Protobuf Anyway": partial(self.open, origin, message_type, PLAIN, name)}
            elif hasattr(error, "position") and (message_type is None or message_type.descriptor):
                again = {"Open Without a Schema": partial(self.open, origin, MessageType(), container, name)}
            text = explain(error) if isinstance(error, OSError) else f"{name}: {error}"
            self._workspace.banners.post("error", text, "error", again)
            return None

    def reopen(
        self, page: Page, message_type: MessageType | None = None, container: str | None = None
    ) -> Page | None:
        """The old tab goes only once the new one has opened."""
        session = page.session
        question = f"Read {session.name} again?"
        if (
            session.document.modified
            and dialogs.ask(page, question, "Your edits are lost.", Button.Cancel, Button.Discard)
            != Button.Discard
        ):
            return None
        new = self.open(
            session.document.path or session.document.original, message_type, container, session.name
        )
        if new is not None:
            new.session.run_input = session.run_input
            self._workspace.tabBar().moveTab(self._workspace.indexOf(new), self._workspace.indexOf(page))
            self._workspace.remove(page)
        return new

    def reload(self, page: Page) -> None:
        document = page.session.document
        self.reopen(page, document.type if document.type_name else None)

    def read_container_as(self, page: Page, name: str | None) -> None:
        """None is to detect it again."""
        document = page.session.document
        if name is None:
            file_choices.remember(document.path, container=None)
        if self.reopen(page, document.type if document.type_name else None, name):
            file_choices.remember(document.path, container=name)

    def _offer_reload(self, page: Page, reason: str) -> None:
        if "source" not in page.banners.shown:
            page.banners.post("source", reason, "error", {"Reload": partial(self.reload, page)})
