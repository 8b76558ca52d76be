"""Where the selection is, and what the file is."""

from __future__ import annotations

from weakref import WeakSet

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QSizePolicy, QStatusBar

from genc_studio import words
from genc_studio.document.paths import path_of
from genc_studio.ui.previews import one_line
from genc_studio.ui.widgets import Label
from genc_studio.ui.workspace import Workspace
from genc_studio.wire.containers import PLAIN


class StatusBar(QStatusBar):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(sizeGripEnabled=False)
        self._workspace = workspace
        self._noted: WeakSet[object] = WeakSet()
        self.path = Label(wrap=False)
        self.path.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.path.setIndent(6)
        self.place = Label(meaning="dim", wrap=False)
        self.place.setContentsMargins(12, 0, 8, 0)
        self.addWidget(self.path, 1)
        self.addPermanentWidget(self.place)
        workspace.selection_changed.connect(self._describe)
        workspace.changed.connect(self._note_size)

    def _note_size(self) -> None:
        if page := self._workspace.page:
            note = page.session.document.size_note
            if note is None:
                page.banners.clear("size")
                self._noted.discard(page)
            elif page not in self._noted:
                self._noted.add(page)
                page.banners.post("size", note)

    def _describe(self) -> None:
        session = self._workspace.session
        if session is None:
            self.path.clear()
            self.place.clear()
            return
        node = session.selected
        path = one_line(path_of(node)[-200:])
        self.path.setText(
            self.fontMetrics().elidedText(path, Qt.TextElideMode.ElideLeft, max(self.path.width() - 12, 300))
        )
        container = session.document.container.name
        parts = [
            f"{'plain protobuf' if container == PLAIN else container}, {words.size(session.document.buffer.size)}"
        ]
        if node.parent is not None and (extent := node.extent):
            parts.insert(0, f"offset {extent[0]:#x}, {words.size(extent[1] - extent[0])}")
        self.place.setText("   ·   ".join(parts))
