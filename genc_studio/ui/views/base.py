"""What the views share."""

from __future__ import annotations

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from genc_studio.document.node import Node
from genc_studio.ui.session import Session


class SessionView(QWidget):
    """Follows the document and the selection, but only while it is showing."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self._choosing = False
        session.selection_changed.connect(self._follow_if_shown)

    def showEvent(self, _event: QShowEvent) -> None:
        self.follow()

    def _follow_if_shown(self) -> None:
        if self.isVisible() and not self._choosing:
            self.follow()

    def follow(self) -> None:
        """An edit always ends in a new selection, so this sees edits too."""
        raise NotImplementedError

    def commit(self) -> bool:
        """Applies what was typed. False if it is bad input."""
        return True

    def choose(self, node: Node) -> None:
        """Moves the selection, without being told so in turn."""
        self._choosing = True
        self.session.select(node)
        self._choosing = False
