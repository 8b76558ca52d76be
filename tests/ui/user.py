"""Drives the window with keys and mouse, and reads what is on screen."""

import contextlib

from PySide6.QtCore import QMimeData, QPointF, Qt, QTimer, QUrl
from PySide6.QtGui import QDropEvent, QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLineEdit, QMessageBox

from genc_studio.document.paths import parse_path, resolve
from genc_studio.ui.tree.cells import COLUMNS


class User:
    def __init__(self, qtbot, window):
        self.qtbot = qtbot
        self.window = window
        self.panes = window.panes.bottom
        self.inspector = window.panes.inspector

    @property
    def run_panel(self):
        return self.panes.run_panel.content

    @property
    def page(self):
        return self.window.workspace.page

    @property
    def tree(self):
        return self.page.tree

    @property
    def session(self):
        return self.page.session

    @property
    def hex(self):
        return self.session.document.buffer.read().hex(" ")

    def _focus(self):
        QApplication.processEvents()
        if not QApplication.activePopupWidget() and not QApplication.activeModalWidget():
            self.window.activateWindow()
            self.qtbot.waitUntil(self.window.isActiveWindow)
        popup = QApplication.activePopupWidget()
        return (popup and (popup.focusWidget() or popup)) or QApplication.focusWidget() or self.window

    def press(self, *keys):
        for key in keys:
            QTest.keySequence(self._focus(), QKeySequence(key))
        QApplication.processEvents()

    def type(self, text):
        QTest.keyClicks(self._focus(), text[:1])
        QTest.keyClicks(self._focus(), text[1:])

    def click(self, widget, point=None):
        QTest.mouseClick(widget, Qt.MouseButton.LeftButton, pos=point or widget.rect().center())
        QApplication.processEvents()

    def drop(self, *paths):
        content = QMimeData()
        content.setUrls([QUrl.fromLocalFile(str(path)) for path in paths])
        event = QDropEvent(
            QPointF(), Qt.DropAction.CopyAction, content, Qt.MouseButton.LeftButton, Qt.KeyboardModifier(0)
        )
        self.window.dropEvent(event)
        self.qtbot.wait(1)

    def open(self, path, schema=None, type_name=None):
        if schema:
            self.window.schemas.add_sources([schema])
        self.window.files.open(path, type_name and self.window.workspace.catalog.require(type_name))

    def select(self, path):
        self.session.select(next(resolve(self.session.document.root, parse_path(path))))
        self.tree.setFocus()

    def retype(self, text):
        self.press("F2", "Ctrl+A")
        self.type(text)
        self.press("Return")

    def pick(self, start):
        """Chooses an entry of the menu that is open."""
        menu = QApplication.activePopupWidget()
        menu.setActiveAction(next(action for action in menu.actions() if action.text().startswith(start)))
        self.press("Return")

    def do(self, action_id):
        action = self.window.commands[action_id]
        assert action.isEnabled()
        if action.menu():
            action.menu().popup(self.window.pos())
        else:
            action.trigger()

    def cell(self, column, role=Qt.ItemDataRole.DisplayRole):
        return self.tree.currentIndex().siblingAtColumn(COLUMNS.index(column)).data(role)

    def rows(self, *columns):
        """Every row that is not folded away."""
        index, found = self.tree.rows.index(0, 0), []
        while index.isValid():
            cells = tuple(index.siblingAtColumn(COLUMNS.index(column)).data() for column in columns)
            found.append(cells if len(cells) > 1 else cells[0])
            index = self.tree.indexBelow(index)
        return found

    def banner(self, topic):
        return (self.page and self.page.banners.shown.get(topic)) or self.window.workspace.banners.shown.get(
            topic
        )

    def wait_until(self, condition):
        self.qtbot.waitUntil(lambda: bool(condition()), timeout=60_000)

    def run(self, key="F5"):
        """Until it ends or pauses."""
        self.press(key)
        self.wait_until(lambda: self.session.results.pause or not self.session.results.active)

    def insert(self, search, text=None):
        """A step from the palette. A template's text is typed into the inspector."""
        self.press("Ins")
        self.type(search)
        self.press("Return")
        if text is not None:
            self.type(text)
            self.press("Ctrl+Return")

    @contextlib.contextmanager
    def answering(self, answer):
        """`answer` is a message box's button, a file name, or what to do with the dialog."""
        answered, offered = [], []

        def respond():
            if dialog := QApplication.activeModalWidget():
                timer.stop()
                answered.append(dialog)
                if isinstance(answer, QMessageBox.StandardButton):
                    offered.extend(each.text() for each in dialog.buttons())
                    dialog.button(answer).click()
                elif callable(answer):
                    answer(dialog)
                else:
                    dialog.findChild(QLineEdit, "fileNameEdit").setText(str(answer))
                    dialog.accept()

        timer = QTimer(interval=5)
        timer.timeout.connect(respond)
        timer.start()
        try:
            yield
        finally:
            timer.stop()
        assert answered, "no dialog appeared"
        assert len(set(offered)) == len(offered), offered
