"""One tab: a document's banners above its tree."""

from __future__ import annotations

from PySide6.QtWidgets import QWidget

from genc_studio.ui.banners import Banners
from genc_studio.ui.session import Session
from genc_studio.ui.tree.view import DocumentTree
from genc_studio.ui.widgets import column


class Page(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        session.setParent(self)
        self.session = session
        self.banners = Banners()
        self.tree = DocumentTree(session)
        layout = column(self.banners, self.tree)
        layout.setSpacing(0)
        layout.setStretch(1, 1)
        self.setLayout(layout)
        self.setFocusProxy(self.tree)
        session.refused.connect(self._explain_refusal)
        session.changed.connect(self._drop_refusal)

    def _explain_refusal(self, reason: str) -> None:
        self.banners.post("refused", reason, "error")

    def _drop_refusal(self) -> None:
        self.banners.clear("refused")
