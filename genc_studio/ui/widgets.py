"""Small widgets that keep users' text as text, and follow the theme."""

from __future__ import annotations

from collections.abc import Callable
from typing import Generic, TypeVar

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QIcon, QPalette, QShowEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QLabel,
    QLayout,
    QPushButton,
    QToolButton,
    QWidget,
)

from genc_studio.ui import icons, theme

Content = TypeVar("Content", bound=QWidget)


class Label(QLabel):
    """Plain text that wraps, and can be selected."""

    def __init__(
        self, text: str = "", meaning: str = "text", *, bold: bool = False, wrap: bool = True
    ) -> None:
        super().__init__()
        self._meaning = meaning
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.setWordWrap(wrap)
        self.setMinimumWidth(1 if wrap else 0)
        self.setText(text)
        if bold:
            font = self.font()
            font.setBold(True)
            self.setFont(font)
        self._tint()

    def say(self, text: str | None, meaning: str | None = None) -> None:
        """Shows the text, or hides the label if there is none."""
        self._meaning = meaning or self._meaning
        self._tint()
        self.setText(text or "")
        self.setVisible(bool(text))

    def _tint(self) -> None:
        wanted = theme.colour(self._meaning)
        if self.palette().windowText().color() != wanted:
            palette = QPalette()
            palette.setColor(QPalette.ColorRole.WindowText, wanted)
            self.setPalette(palette)

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.PaletteChange:
            self._tint()
        super().changeEvent(event)


class IconButton(QToolButton):
    def __init__(self, icon: str, name: str, action: Callable[[], object]) -> None:
        super().__init__()
        self._icon = icon
        self.setAutoRaise(True)
        self.setIcon(icons.icon(icon))
        self.setAccessibleName(name)
        self.setToolTip(name)
        self.clicked.connect(lambda: action())

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.PaletteChange:
            self.setIcon(icons.icon(self._icon))
        super().changeEvent(event)


def button(text: str, action: Callable[[], object]) -> QPushButton:
    made = QPushButton(text)
    made.setAutoDefault(False)
    made.clicked.connect(lambda: action())
    return made


def row(*items: QWidget | QLayout | None, margin: int = 0) -> QBoxLayout:
    """None is empty space that stretches."""
    return _box(QBoxLayout.Direction.LeftToRight, items, margin)


def column(*items: QWidget | QLayout | None, margin: int = 0) -> QBoxLayout:
    return _box(QBoxLayout.Direction.TopToBottom, items, margin)


def _box(
    direction: QBoxLayout.Direction, items: tuple[QWidget | QLayout | None, ...], margin: int
) -> QBoxLayout:
    layout = QBoxLayout(direction)
    layout.setContentsMargins(margin, margin, margin, margin)
    layout.setSpacing(6)
    for item in items:
        if item is None:
            layout.addStretch(1)
        elif isinstance(item, QLayout):
            layout.addLayout(item)
        else:
            layout.addWidget(item)
    return layout


def named(widget: Content, name: str) -> Content:
    """For screen readers."""
    widget.setAccessibleName(name)
    return widget


def plain_buttons(dialog: QWidget) -> None:
    """The style's own icons for OK and Cancel are of another family than Studio's."""
    for each in dialog.findChildren(QPushButton):
        each.setIcon(QIcon())


def holding(layout: QLayout) -> QWidget:
    widget = QWidget()
    widget.setLayout(layout)
    return widget


def tooltip(text: str) -> str:
    """Qt reads a tooltip as HTML if it looks like it."""
    escaped = text[:1500].replace("&", "&amp;").replace("<", "&lt;")
    return f'<p style="white-space: pre-wrap">{escaped}</p>' if text else ""


def utf16_length(text: str) -> int:
    """What Qt counts in."""
    return len(text.encode("utf-16-le", errors="surrogatepass")) // 2


def menu_text(text: str) -> str:
    """In menus, tabs and buttons, & marks a shortcut."""
    return text.replace("&", "&&").replace("\t", " ")


class Deferred(QWidget, Generic[Content]):
    """Builds its content when that is first needed. Text boxes, for one, add much to the time to start."""

    def __init__(self, build: Callable[[], Content]) -> None:
        super().__init__()
        self._build = build
        self.built: Content | None = None
        self._column = column()
        self.setLayout(self._column)

    @property
    def content(self) -> Content:
        if self.built is None:
            self.built = self._build()
            self._column.addWidget(self.built)
            self.setFocusProxy(self.built)
        return self.built

    def showEvent(self, _event: QShowEvent) -> None:
        self.content.show()
