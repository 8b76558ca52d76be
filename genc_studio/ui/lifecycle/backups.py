"""Keeps unsaved edits on disk, and offers those that a crash left behind."""

from __future__ import annotations

import copy
import time
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial

from PySide6.QtCore import QObject, QTimer, Signal

from genc_studio.document.document import Document
from genc_studio.document.recovery import Keeper, Remains, find_remains
from genc_studio.errors import StudioError, explain
from genc_studio.ui import dialogs, file_choices
from genc_studio.ui.busy import CancelledError, wait_for
from genc_studio.ui.dialogs import Button
from genc_studio.ui.opening import Opener
from genc_studio.ui.page import Page
from genc_studio.ui.previews import one_line
from genc_studio.ui.session import Session
from genc_studio.ui.workspace import Workspace
from genc_studio.wire.changes import Change

_DELAY_MS = 250


class Backups(QObject):
    _failed = Signal(str)

    def __init__(self, workspace: Workspace, opener: Opener) -> None:
        super().__init__(workspace)
        self._workspace, self._opener = workspace, opener
        self._writer = ThreadPoolExecutor(1, "backups")
        self._keepers: dict[Page, Keeper] = {}
        # What was last given to each keeper.
        self._kept: dict[Page, object] = {}
        self._latest: Future[None] | None = None
        self._soon = QTimer(self, singleShot=True, interval=_DELAY_MS)
        self._soon.timeout.connect(self._keep_all)
        self._failed.connect(lambda reason: workspace.banners.post("backup", reason, "warning"))
        workspace.page_added.connect(self._adopt)
        workspace.page_closing.connect(self._forget)
        for page in workspace.pages:
            self._adopt(page)
        self._offered = find_remains()
        for remains in self._offered:
            self._offer(remains)

    @property
    def settled(self) -> bool:
        return not self._soon.isActive() and (self._latest is None or self._latest.done())

    def shut_down(self) -> None:
        """The user has been asked about every unsaved edit."""
        self._soon.stop()
        for page in list(self._keepers):
            self._forget(page)
        self._writer.shutdown()
        for remains in self._offered:
            remains.folder.release()

    def _adopt(self, page: Page) -> None:
        self._keepers[page] = Keeper()
        page.session.status_changed.connect(self._schedule)
        self._schedule()

    def _schedule(self) -> None:
        if not self._soon.isActive():
            self._soon.start()

    def _forget(self, page: Page) -> None:
        self._kept.pop(page, None)
        if keeper := self._keepers.pop(page, None):
            self._latest = self._writer.submit(keeper.discard)

    def _keep_all(self) -> None:
        if self._latest and not self._latest.done():
            self._soon.start()
        else:
            for page in self._keepers:
                self._keep(page)

    def _keep(self, page: Page) -> None:
        document = page.session.document
        state = (document.buffer, document.path, document.version_on_disk) if document.modified else None
        if state != self._kept.get(page):
            self._kept[page], keeper = state, self._keepers[page]
            work = partial(self._write, page, keeper, copy.copy(document), page.session.name)
            self._latest = self._writer.submit(work if state else keeper.discard)

    def _write(self, page: Page, keeper: Keeper, document: Document, name: str) -> None:
        def progress(_done: float) -> None:
            if page not in self._keepers:
                raise CancelledError

        try:
            keeper.keep(document, name, progress)
        except CancelledError:
            raise
        except (StudioError, OSError) as error:
            self._failed.emit(
                f"The edits to {name} would not survive a crash, so save them soon. {explain(error)}"
            )
            raise

    def _offer(self, remains: Remains, trouble: str = "") -> None:
        when = time.strftime("%d %b %Y at %H:%M", time.localtime(remains.time))
        self._workspace.banners.post(
            str(remains.folder.path),
            trouble or f"Studio ended with unsaved edits to {one_line(remains.name)}, the last on {when}.",
            "error" if trouble else "warning",
            {"Restore": partial(self._restore, remains), "Discard…": partial(self._discard, remains)},
        )

    def _restore(self, remains: Remains) -> None:
        workspace = self._workspace
        try:
            document, content = wait_for(
                workspace, "Restoring the edits…", partial(remains.restore, workspace.catalog)
            )
        except (StudioError, OSError) as error:
            self._offer(remains, f"The edits to {one_line(remains.name)} were not restored. {explain(error)}")
            return
        file_choices.restore(document)
        twins = [p for p in workspace.pages if document.path and p.session.document.path == document.path]
        page = self._opener.show(Session(document, remains.name))
        for twin in (each for each in twins if not each.session.document.modified):
            workspace.remove(twin)
        if content is not None:
            page.session.edit("Restore", [Change(None, 0, document.buffer.size, content)])
        self._keep(page)
        workspace.banners.clear(str(remains.folder.path))
        # The old record goes only once there is a new one.
        written = self._latest
        self._latest = self._writer.submit(
            lambda: None if written and written.exception() else remains.folder.remove()
        )

    def _discard(self, remains: Remains) -> None:
        question = f"Discard the unsaved edits to {remains.name}?"
        if (
            dialogs.ask(self._workspace, question, "There is no other copy.", Button.Cancel, Button.Discard)
            == Button.Discard
        ):
            remains.folder.remove()
            self._workspace.banners.clear(str(remains.folder.path))
