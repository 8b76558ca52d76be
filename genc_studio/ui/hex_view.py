"""The document's bytes. The selected field is lit, a click selects a field, and typing overwrites."""

from __future__ import annotations

from PySide6.QtCore import QEvent, QPointF, QRectF, Qt
from PySide6.QtGui import QFontMetricsF, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QAbstractScrollArea

from genc_studio.document.node import Node, node_at
from genc_studio.document.nodes import ListNode, RootNode
from genc_studio.ui import theme
from genc_studio.ui.session import Session
from genc_studio.ui.workspace import Workspace
from genc_studio.wire.buffer import Buffer
from genc_studio.wire.changes import Change
from genc_studio.wire.source import SourceChangedError

Key = Qt.Key
_MARGIN = 8
_LONGEST_KEY = 8192
# In characters: the offset and the gap after it.
_OFFSET_WIDTH = 10
_PRINTABLE = bytes(byte if 0x20 <= byte < 0x7F else ord(".") for byte in range(256))


class HexView(QAbstractScrollArea):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self.caret = 0
        self._first_digit = ""
        self._selecting = False
        self.setFont(theme.monospace())
        self.setFrameShape(QAbstractScrollArea.Shape.NoFrame)
        self.setAccessibleName("Bytes")
        self.setToolTip(
            "Type two hex digits to overwrite a byte. Insert adds a byte, and Delete removes one."
        )
        metrics = QFontMetricsF(self.font())
        self._character, self._line = metrics.horizontalAdvance("0"), metrics.height() + 2
        workspace.selection_changed.connect(self._show_selection)

    @property
    def _buffer(self) -> Buffer:
        return self._workspace.session.document.buffer if self._workspace.session else Buffer()

    @property
    def _per_row(self) -> int:
        room = (self.viewport().width() - 2 * _MARGIN) / self._character - _OFFSET_WIDTH - 1
        return next((count for count in (32, 24, 16) if 4 * count <= room), 8)

    @property
    def _rows_shown(self) -> int:
        return max(1, int((self.viewport().height() - 4) / self._line))

    def byte_rect(self, offset: int, *, as_text: bool = False) -> QRectF:
        row, column = divmod(offset, self._per_row)
        left = _OFFSET_WIDTH + (3 * self._per_row + 1 + column if as_text else 3 * column - 0.5)
        top = 4 + (row - self.verticalScrollBar().value()) * self._line
        return QRectF(
            _MARGIN + left * self._character, top, self._character * (1 if as_text else 3), self._line
        )

    def _show_selection(self) -> None:
        session = self._workspace.session
        if session and not self._selecting and (extent := session.selected.extent):
            self.caret = extent[0]
        self._place_caret(self.caret)

    def _place_caret(self, offset: int) -> None:
        self.caret = max(0, min(offset, self._buffer.size))
        self._first_digit = ""
        bar = self.verticalScrollBar()
        bar.setRange(0, max(0, self._buffer.size // self._per_row + 1 - self._rows_shown))
        bar.setPageStep(self._rows_shown)
        row = self.caret // self._per_row
        if not bar.value() <= row < bar.value() + self._rows_shown:
            stepped_down = self._selecting and row > bar.value()
            bar.setValue(row - (self._rows_shown - 1 if stepped_down else 0))
        self.viewport().update()

    def _go(self, session: Session, offset: int) -> None:
        self._selecting = True
        self._place_caret(offset)
        session.select(node_at(session.document.root, self.caret))
        self._selecting = False

    def _edit(self, session: Session, label: str, length: int, content: bytes, then: int) -> None:
        """No length is corrected: these are exactly the bytes that were typed."""
        end = min(self.caret + length, self._buffer.size)
        self._selecting = True
        if self._buffer.read(self.caret, end) != content:
            session.edit(label, [Change(None, self.caret, end, Buffer.of(content))])
        self._go(session, then)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._place_caret(self.caret)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if session := self._workspace.session:
            across = (event.position().x() - _MARGIN) / self._character - _OFFSET_WIDTH
            hex_width = 3 * self._per_row
            column = across - hex_width - 1 if across > hex_width else (across + 0.5) / 3
            row = self.verticalScrollBar().value() + int((event.position().y() - 4) / self._line)
            self._go(session, row * self._per_row + max(0, min(int(column), self._per_row - 1)))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        session = self._workspace.session
        if session is None:
            return
        per_row, page = self._per_row, self._per_row * self._rows_shown
        far = bool(event.modifiers() & Qt.KeyboardModifier.ControlModifier)
        moves: dict[int, int] = {
            Key.Key_Left: -1,
            Key.Key_Right: 1,
            Key.Key_Up: -per_row,
            Key.Key_Down: per_row,
            Key.Key_PageUp: -page,
            Key.Key_PageDown: page,
            Key.Key_Home: -self.caret if far else -(self.caret % per_row),
            Key.Key_End: self._buffer.size if far else per_row - 1 - self.caret % per_row,
            Key.Key_Escape: 0,
        }
        if event.key() in moves:
            self._go(session, self.caret + moves[event.key()])
        elif event.key() == Key.Key_Insert:
            self._edit(session, "Insert Byte", 0, b"\0", self.caret)
        elif event.key() == Key.Key_Delete:
            self._edit(session, "Delete Byte", 1, b"", self.caret)
        elif len(event.text()) == 1 and event.text() in "0123456789abcdefABCDEF":
            if self._first_digit:
                self._edit(
                    session, "Type Byte", 1, bytes.fromhex(self._first_digit + event.text()), self.caret + 1
                )
            else:
                self._first_digit = event.text().lower()
                self.viewport().update()
        else:
            super().keyPressEvent(event)

    def event(self, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.FocusIn, QEvent.Type.FocusOut):
            self._first_digit = ""
            self.viewport().update()
        return super().event(event)

    def paintEvent(self, _event: QPaintEvent) -> None:
        session = self._workspace.session
        if session is None:
            return
        first = self.verticalScrollBar().value() * self._per_row
        shown = range(first, min(first + (self._rows_shown + 1) * self._per_row, self._buffer.size))
        with QPainter(self.viewport()) as painter:
            try:
                # With a margin, since a key may start or end off screen.
                start = max(shown.start - _LONGEST_KEY, 0)
                data = session.mask(self._buffer.read(start, shown.stop + _LONGEST_KEY))[
                    shown.start - start : shown.stop - start
                ]
                lit = _lit_stretches(session.selected, shown)
            except SourceChangedError:
                return
            for start, end, strength in lit:
                self._fill(painter, range(max(start, shown.start), min(end, shown.stop)), "accent", strength)
            for start, end in self._buffer.stretches_not_in(session.document.saved, shown.start, shown.stop):
                self._fill(painter, range(start, end), "warning", 0.35)
            self._paint_rows(painter, first, data)
            self._paint_caret(painter)

    def _fill(self, painter: QPainter, offsets: range, meaning: str, strength: float) -> None:
        start = offsets.start
        while start < offsets.stop:
            end = min(offsets.stop, start - start % self._per_row + self._per_row)
            for as_text in (False, True):
                area = self.byte_rect(start, as_text=as_text) | self.byte_rect(end - 1, as_text=as_text)
                painter.fillRect(area, theme.colour(meaning, strength))
            start = end

    def _paint_rows(self, painter: QPainter, first: int, data: bytes) -> None:
        ascent = QFontMetricsF(self.font()).ascent() + 1
        for start in range(0, max(len(data), 1), self._per_row):
            line = data[start : start + self._per_row]
            area = self.byte_rect(first + start)
            baseline = area.top() + ascent
            painter.setPen(theme.colour("dim"))
            painter.drawText(QPointF(_MARGIN, baseline), f"{first + start:08x}")
            text_left = self.byte_rect(first + start, as_text=True).left()
            painter.drawText(QPointF(text_left, baseline), line.translate(_PRINTABLE).decode())
            painter.setPen(theme.colour("text"))
            painter.drawText(QPointF(area.left() + self._character / 2, baseline), line.hex(" "))

    def _paint_caret(self, painter: QPainter) -> None:
        if not self.hasFocus():
            return
        area = self.byte_rect(self.caret)
        if self._first_digit:
            painter.fillRect(area, self.palette().base())
            painter.drawText(area, Qt.AlignmentFlag.AlignCenter, f"{self._first_digit}_")
        painter.setPen(theme.colour("accent"))
        painter.drawRect(area)
        painter.drawRect(self.byte_rect(self.caret, as_text=True))


def _lit_stretches(node: Node, shown: range) -> list[tuple[int, int, float]]:
    """Tag and length are lit more strongly than the body."""
    if isinstance(node, RootNode):
        return []
    spans = node.spans
    if isinstance(node, ListNode):
        before = node.occurrences.count_before
        spans = [spans[number] for number in range(max(before(shown.start) - 1, 0), before(shown.stop))]
    return [stretch for s in spans for stretch in ((s.start, s.body, 0.42), (s.body, s.end, 0.18))]
