"""The open documents. Panes listen here, and so always follow the current one."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from PySide6.QtCore import Signal, SignalInstance
from PySide6.QtWidgets import QTabBar, QTabWidget

from genc_studio.schema.catalog import Catalog
from genc_studio.ui.banners import Banners
from genc_studio.ui.page import Page
from genc_studio.ui.session import Session
from genc_studio.ui.widgets import IconButton, menu_text, tooltip

if TYPE_CHECKING:
    from genc_studio.ui.run.results import RunResults


class Workspace(QTabWidget):
    page_added = Signal(Page)
    page_closing = Signal(Page)
    # Another document became the current one, or its bytes, reading or saved state changed.
    changed = Signal()
    selection_changed = Signal()
    results_changed = Signal()
    # A run began or ended, in any document.
    run_state_changed = Signal()
    setup_changed = Signal()
    input_changed = Signal()
    save_wanted = Signal(Page)
    batch_began = Signal()
    problems_counted = Signal(int)

    def __init__(self, catalog: Catalog) -> None:
        super().__init__()
        self.catalog = catalog
        # For messages that belong to no one document. The window shows them above everything.
        self.banners = Banners()
        # Editors outside the tree. Each applies what was typed, and returns False if it cannot.
        self.committers: list[Callable[[], bool]] = []
        self.setDocumentMode(True)
        self.setMovable(True)
        self.currentChanged.connect(self._announce_all)
        self.setup_changed.connect(self._check_afresh)
        self.tabBarClicked.connect(lambda _: self.commit_edits())

    @property
    def page(self) -> Page | None:
        current = self.currentWidget()
        return current if isinstance(current, Page) else None

    @property
    def session(self) -> Session | None:
        return self.page.session if self.page else None

    @property
    def results(self) -> RunResults | None:
        return self.session.results if self.session else None

    @property
    def pages(self) -> list[Page]:
        return [page for number in range(self.count()) if isinstance(page := self.widget(number), Page)]

    def complain(self, text: str) -> None:
        self.banners.post("error", text, "error")

    def commit_edits(self) -> bool:
        """Makes the document what is on screen. False if an editor holds bad input."""
        return (self.page is None or self.page.commit_edits()) and all(commit() for commit in self.committers)

    def add(self, session: Session, *, in_front: bool = True) -> Page:
        self.commit_edits()
        self.banners.clear("error")
        page = Page(session)
        session.neighbours = lambda: [other.session for other in self.pages if other is not page]
        for source, signal in (
            (session.changed, self.changed),
            (session.status_changed, self.changed),
            (session.selection_changed, self.selection_changed),
            (session.results_changed, self.results_changed),
            (session.input_changed, self.input_changed),
        ):
            self._relay(page, source, signal)
        number = self.addTab(page, "")
        close = IconButton("close", "Close Tab", lambda: self.tabCloseRequested.emit(self.indexOf(page)))
        close.setFixedSize(18, 18)
        self.tabBar().setTabButton(number, QTabBar.ButtonPosition.RightSide, close)
        self._retitle(page)
        if in_front:
            self.setCurrentWidget(page)
            page.setFocus()
        self.page_added.emit(page)
        return page

    def remove(self, page: Page) -> None:
        self.page_closing.emit(page)
        self.removeTab(self.indexOf(page))
        page.deleteLater()

    def _relay(self, page: Page, source: SignalInstance, signal: SignalInstance) -> None:
        def relay() -> None:
            self._retitle(page)
            if page is self.page:
                signal.emit()

        source.connect(relay)

    def _retitle(self, page: Page) -> None:
        document = page.session.document
        title = menu_text(page.session.name) + "*" * document.modified
        if self.tabText(number := self.indexOf(page)) != title:
            self.setTabText(number, title)
            self.setTabToolTip(number, tooltip(str(document.path or "")))

    def _check_afresh(self) -> None:
        for page in self.pages:
            page.session.forget_checks()
        self._announce_all()

    def _announce_all(self) -> None:
        self.changed.emit()
        self.selection_changed.emit()
        self.results_changed.emit()
