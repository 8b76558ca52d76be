"""What else the bytes of a field with no schema could mean. One click reads the field that way everywhere."""

from __future__ import annotations

from functools import partial

from PySide6.QtWidgets import QGridLayout, QPushButton, QWidget

from genc_studio.document.node import Node
from genc_studio.document.readings import given_name, glances, kind_of, parse_reading, reading_key
from genc_studio.ui.previews import is_masked, one_line
from genc_studio.ui.session import Session
from genc_studio.ui.widgets import Label, button


class ReadingsSection(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.buttons: dict[str, QPushButton] = {}
        self.values: list[Label] = []
        self._grid = QGridLayout(self)
        self._grid.setContentsMargins(0, 4, 0, 0)
        self._grid.setColumnStretch(1, 1)
        self._grid.addWidget(Label("Read this field everywhere as", "dim"), 0, 0, 1, 2)

    def show_node(self, session: Session, node: Node) -> None:
        for old in (*self.buttons.values(), *self.values):
            old.hide()
            old.deleteLater()
        self.buttons, self.values = {}, []
        current = kind_of(node.field)
        for number, (kind, text) in enumerate(glances(node), 1):
            self.values.append(Label("hidden" if is_masked(node) else one_line(text)[:70]))
            self._grid.addWidget(self.values[-1], number, 1)
            choice = self.buttons[kind or ""] = button(
                kind or "as a time", partial(_choose, session, node, kind or "")
            )
            choice.setEnabled(kind not in (None, current))
            choice.setFlat(kind is None)
            self._grid.addWidget(choice, number, 0)


def _choose(session: Session, node: Node, kind: str) -> None:
    name = given_name(node.field)
    session.reread(reading_key(node), parse_reading(node, kind, name, node.revision.catalog))
