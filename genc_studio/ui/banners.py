"""Messages above the document, which never block the window."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial

from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from genc_studio.ui import icons, theme
from genc_studio.ui.widgets import IconButton, Label, button, column, menu_text, row

Choices = Mapping[str, Callable[[], object]]


class Banner(QWidget):
    def __init__(self, text: str, meaning: str, choices: Choices, close: Callable[[], None] | None) -> None:
        super().__init__()
        self._meaning = meaning
        self.label = Label(text)
        self.buttons = {name: button(menu_text(name), action) for name, action in choices.items()}
        self.row = row(self.label, *self.buttons.values())
        self.row.setStretch(0, 1)
        self.row.setContentsMargins(34, 5, 6, 5)
        if close:
            self.row.addWidget(IconButton("close", "Dismiss", close))
        self.setLayout(self.row)

    def paintEvent(self, _event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), theme.colour(self._meaning, 0.14))
            symbol = icons.icon("info" if self._meaning == "accent" else "warning", self._meaning)
            symbol.paint(painter, 10, self.height() // 2 - 8, 16, 16)


class Banners(QWidget):
    """At most one banner for each topic."""

    def __init__(self) -> None:
        super().__init__()
        self.shown: dict[str, Banner] = {}
        self._column = column()
        self._column.setSpacing(1)
        self.setLayout(self._column)

    def post(
        self,
        topic: str,
        text: str,
        meaning: str = "accent",
        choices: Choices | None = None,
        *,
        closable: bool = True,
    ) -> Banner:
        self.clear(topic)
        banner = Banner(text, meaning, choices or {}, partial(self.clear, topic) if closable else None)
        self.shown[topic] = banner
        self._column.addWidget(banner)
        return banner

    def clear(self, topic: str) -> None:
        if banner := self.shown.pop(topic, None):
            banner.hide()
            banner.deleteLater()
