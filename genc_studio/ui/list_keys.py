"""Moving through a list while the focus stays in its search box."""

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QApplication, QWidget

_KEYS = (Qt.Key.Key_Up, Qt.Key.Key_Down, Qt.Key.Key_PageUp, Qt.Key.Key_PageDown)


class ListKeys(QObject):
    def __init__(self, search: QWidget, listing: QWidget) -> None:
        super().__init__(search)
        self._listing = listing
        search.installEventFilter(self)

    def eventFilter(self, _watched: QObject, event: QEvent) -> bool:
        moves = isinstance(event, QKeyEvent) and event.type() == QEvent.Type.KeyPress and event.key() in _KEYS
        return moves and QApplication.sendEvent(self._listing, event)
