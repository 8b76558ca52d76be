"""What the window shows while no document is open."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QPainter, QPaintEvent, QShowEvent
from PySide6.QtWidgets import QAbstractButton, QWidget

from genc_studio.examples import examples
from genc_studio.ui import icons, theme
from genc_studio.ui.file_commands import FileCommands
from genc_studio.ui.opening import recent_files
from genc_studio.ui.schema_commands import SchemaCommands
from genc_studio.ui.widgets import Label, column, holding, row


class Card(QAbstractButton):
    def __init__(self, icon: str, title: str, about: str, action: Callable[[], object]) -> None:
        super().__init__()
        self._icon, self.title, self._about = icon, title, about
        self.setAccessibleName(title)
        self.setAttribute(Qt.WidgetAttribute.WA_Hover)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.clicked.connect(lambda: action())

    def sizeHint(self) -> QSize:
        return QSize(self.fontMetrics().averageCharWidth() * 58, self.fontMetrics().height() * 2 + 20)

    def paintEvent(self, _event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(theme.colour("accent" if self.hasFocus() or self.underMouse() else "line"))
            painter.setBrush(self.palette().base())
            painter.drawRoundedRect(self.rect().toRectF().adjusted(0.5, 0.5, -0.5, -0.5), 6, 6)
            icons.icon(self._icon, "accent").paint(painter, 14, self.height() // 2 - 10, 20, 20)
            metrics = self.fontMetrics()
            for number, (text, meaning) in enumerate(((self.title, "text"), (self._about, "dim"))):
                painter.setPen(theme.colour(meaning))
                shortened = metrics.elidedText(text, Qt.TextElideMode.ElideMiddle, self.width() - 58)
                painter.drawText(46, 9 + metrics.ascent() + number * (metrics.height() + 2), shortened)


class Welcome(QWidget):
    def __init__(self, files: FileCommands, schemas: SchemaCommands) -> None:
        super().__init__()
        self._files = files
        self._schemas = schemas
        self._content: QWidget | None = None
        self._centre = row(None, None)
        self.setLayout(column(None, self._centre, None, None, margin=16))

    def showEvent(self, event: QShowEvent) -> None:
        """Built when shown, which keeps the recent files fresh and a start with a file quick."""
        super().showEvent(event)
        if event.spontaneous():
            return
        if self._content:
            self._content.hide()
            self._content.deleteLater()
        self._content = self._build()
        self._centre.insertWidget(1, self._content)

    def _build(self) -> QWidget:
        files = self._files
        title = Label("GenC Studio", bold=True)
        font = title.font()
        font.setPointSizeF(font.pointSizeF() * 2.2)
        title.setFont(font)
        start = [
            Card(
                "open", "Open a File…", "Any protobuf file. Or drop it on this window.", files.choose_and_open
            ),
            Card(
                "schema",
                "Add a Schema…",
                "A .proto file, a _pb2.py file or a descriptor set.",
                self._schemas.choose_files,
            ),
            Card("paste", "Open from Clipboard", "Base64, hex, text format or JSON.", files.open_clipboard),
            Card("new", "New Message…", "An empty message of any type.", files.new),
        ]
        recent = [Card("open", p.name, str(p.parent), partial(files.open, p)) for p in recent_files()[:3]]
        runnable = [
            Card("run", each.title, each.about, partial(files.open_example, each)) for each in examples()
        ]
        runnable.append(
            Card("add", "New Computation", "Build your own pipeline, step by step.", files.new_computation)
        )
        left = column(
            Label("Start", bold=True),
            *start,
            *([Label("Recent", bold=True)] if recent else []),
            *recent,
            None,
        )
        right = column(Label("Computations that run", bold=True), *runnable, None)
        columns = row(left, right)
        columns.setSpacing(24)
        for each in (left, right):
            each.setSpacing(8)
        layout = column(
            title, Label("Edit any protobuf file byte for byte. Run and inspect GenC computations.", "dim")
        )
        layout.addSpacing(20)
        layout.addLayout(columns)
        return holding(layout)
