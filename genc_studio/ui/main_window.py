"""Assembles the window from its panes and commands."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QEvent, QPoint, QSize, Qt, QTimer, Signal
from PySide6.QtGui import QAction, QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QMainWindow, QMenu, QMessageBox, QSizePolicy, QStackedWidget, QWidget

from genc_studio import __version__
from genc_studio.schema.catalog import Catalog
from genc_studio.ui.actions import Action, Actions
from genc_studio.ui.authoring.commands import ProgramCommands
from genc_studio.ui.file_commands import FileCommands
from genc_studio.ui.opening import Opener
from genc_studio.ui.page import Page
from genc_studio.ui.panes import Panes
from genc_studio.ui.run.commands import RunCommands
from genc_studio.ui.run.debug_commands import DebugCommands
from genc_studio.ui.schema_commands import SchemaCommands
from genc_studio.ui.status_bar import StatusBar
from genc_studio.ui.transfer_commands import TransferCommands
from genc_studio.ui.type_commands import TypeCommands
from genc_studio.ui.welcome import Welcome
from genc_studio.ui.widgets import column, holding, menu_text
from genc_studio.ui.workspace import Workspace

_TOOLBAR = (
    "file.open",
    "file.save",
    "",
    "edit.undo",
    "edit.redo",
    "edit.add",
    "go.find",
    "",
    "run.start",
    "run.again",
    "run.stop",
    "debug.over",
    "debug.into",
    "debug.out",
)
_ICON_ONLY = ("edit.undo", "edit.redo", "debug.over", "debug.into", "debug.out")
_ON_A_NODE = (
    "debug.breakpoint",
    "debug.condition",
    "debug.to_here",
    "debug.alone",
    "debug.pin",
    "run.bind",
    "run.check",
)
_READINGS = ("schema.record", "schema.decode", "schema.retype")
_NOT_IN_CONTEXT_MENU = ("edit.undo", "edit.redo")


class MainWindow(QMainWindow):
    # The user has been asked about all that is unsaved.
    closed = Signal()

    def __init__(self, catalog: Catalog) -> None:
        super().__init__()
        self.workspace = workspace = Workspace(catalog)
        self.schemas = SchemaCommands(workspace)
        opener = Opener(workspace)
        self.types = TypeCommands(workspace, opener, self.schemas)
        self.files = FileCommands(workspace, opener, self.schemas)
        self.runs = RunCommands(workspace)
        self.panes = Panes(workspace, self.runs)
        self.welcome = Welcome(self.files, self.schemas)
        self._screens = QStackedWidget()
        self._screens.addWidget(self.welcome)
        self._screens.addWidget(self.panes)
        layout = column(workspace.banners, self._screens)
        layout.setSpacing(0)
        layout.setStretch(1, 1)
        self.setCentralWidget(holding(layout))
        self.setStatusBar(StatusBar(workspace))
        self.commands = Actions(self, workspace.commit_edits)
        self._add_menus()
        self._add_toolbar()
        self.commands["go.find"].setIconText("Find")
        self.commands.tint()
        self.setAcceptDrops(True)
        self.resize(QSize(1280, 800).boundedTo(self.screen().availableSize() * 0.94))
        workspace.page_added.connect(self._adopt)
        workspace.changed.connect(self._suit_document)
        workspace.selection_changed.connect(self.commands.refresh)
        workspace.run_state_changed.connect(self.commands.refresh)
        self._suit_document()

    def _add_menus(self) -> None:
        editing, transfer = ProgramCommands(self.workspace), TransferCommands(self.workspace)
        add = self.commands.add_menu
        add(
            "&File",
            [
                *self.files.menu(),
                None,
                Action("file.settings", "Settin&gs…", self.runs.show_settings, "Ctrl+,"),
                Action("file.quit", "&Quit", self.close, "Ctrl+Q", always=True),
            ],
        )
        add(
            "&Edit",
            [
                *editing.history(),
                None,
                *editing.structure(),
                *editing.program(),
                None,
                *transfer.clipboard(),
                None,
                *transfer.files(),
            ],
        )
        add("&View", self.panes.menu())
        jumps = [
            Action(
                "go.path",
                "&Go to Path…",
                lambda: self._open_palette(None),
                "Ctrl+G",
                enabled=lambda: self.workspace.page,
            ),
            Action(
                "go.palette",
                "&Command Palette…",
                lambda: self._open_palette(self.commands),
                "Ctrl+Shift+P; Ctrl+P",
            ),
        ]
        add("&Go", [*self.panes.search(), None, *jumps])
        add("&Schema", [*self.types.menu(), None, *self.schemas.menu()])
        add("&Run", [*self.runs.menu(), None, *self.panes.call_steps()])
        add("&Debug", DebugCommands(self.workspace, self.runs).menu())
        every_command = Action(
            "help.keys", "Commands and Their &Keys", lambda: self._open_palette(self.commands), "F1"
        )
        add("&Help", [every_command, Action("help.about", "&About GenC Studio", self._about)])

    def _add_toolbar(self) -> None:
        toolbar = self.addToolBar("Main")
        toolbar.setMovable(False)
        toolbar.setIconSize(QSize(16, 16))
        toolbar.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        toolbar.toggleViewAction().setVisible(False)
        for action_id in _TOOLBAR:
            if action_id:
                toolbar.addAction(self.commands[action_id])
                if action_id in _ICON_ONLY:
                    self.commands[action_id].setPriority(QAction.Priority.LowPriority)
            else:
                toolbar.addSeparator()
        gap = QWidget()
        gap.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        toolbar.addWidget(gap)
        toolbar.addAction(self.commands["schema.type"])

    def _open_palette(self, commands: Actions | None) -> None:
        from genc_studio.ui.palette import Palette

        Palette(self, commands, self.workspace.session)

    def _adopt(self, page: Page) -> None:
        page.tree.addActions(self.commands.for_tree)
        page.tree.customContextMenuRequested.connect(partial(self._pop_up_edits, page))

    def _pop_up_edits(self, page: Page, point: QPoint) -> None:
        menu = QMenu(page)
        menu.addActions([self.commands[each] for each in _ON_A_NODE if self.commands[each].isEnabled()])
        menu.addSeparator()
        edit_menu = self.commands.menus["&Edit"].actions()[len(_NOT_IN_CONTEXT_MENU) :]
        menu.addActions([action for action in edit_menu if action.isEnabled()])
        menu.addSeparator()
        menu.addActions([self.commands[each] for each in _READINGS if self.commands[each].isEnabled()])
        menu.aboutToHide.connect(menu.deleteLater)
        menu.popup(page.tree.viewport().mapToGlobal(point))

    def _suit_document(self) -> None:
        session = self.workspace.session
        self._screens.setCurrentWidget(self.panes if session else self.welcome)
        mark = "*" if session and session.document.modified else ""
        self.setWindowTitle(f"{session.name}{mark} – GenC Studio" if session else "GenC Studio")
        type_name = (session.document.type_name or "No schema") if session else "Type"
        self.commands["schema.type"].setIconText(menu_text(type_name))
        self.commands.refresh()

    def _about(self) -> None:
        text = f"GenC Studio {__version__}\n\nApache License 2.0. Built on Qt, under the LGPL."
        QMessageBox.about(self, "About GenC Studio", text)

    def bring_forward(self, paths: Sequence[Path]) -> None:
        for path in paths:
            self.files.open(path)
        self.setWindowState(self.windowState() & ~Qt.WindowState.WindowMinimized)
        self.raise_()
        self.activateWindow()

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.PaletteChange:
            self.commands.tint()
        super().changeEvent(event)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        event.acceptProposedAction()
        for url in event.mimeData().urls():
            if url.isLocalFile():
                # Later, so that the program that the file came from is not kept waiting.
                QTimer.singleShot(0, self, partial(self.files.open, Path(url.toLocalFile())))

    def closeEvent(self, event: QCloseEvent) -> None:
        if all(map(self.files.may_discard, self.workspace.pages)):
            self.runs.shut_down()
            self.closed.emit()
        else:
            event.ignore()
