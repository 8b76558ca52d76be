"""Editing a value in its cell. Bad input is explained under the editor, which stays open."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QAbstractItemModel, QEvent, QObject, QPersistentModelIndex, Qt, Signal
from PySide6.QtGui import QKeyEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QComboBox, QLineEdit, QStyledItemDelegate, QStyleOptionViewItem, QWidget

from genc_studio.document import edits, scalars
from genc_studio.document.node import Node, ScalarNode, UnsetNode
from genc_studio.errors import StudioError
from genc_studio.schema.types import Field
from genc_studio.ui import theme
from genc_studio.ui.previews import is_masked
from genc_studio.ui.session import Session
from genc_studio.ui.tree.cells import STREAMING_ROLE
from genc_studio.ui.tree.model import Index
from genc_studio.ui.widgets import Label
from genc_studio.wire.buffer import Buffer
from genc_studio.wire.changes import Change

if TYPE_CHECKING:
    from genc_studio.ui.authoring.typing_check import TypingCheck

_LONGEST_INLINE = 2000
_COMMIT_KEYS = (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Tab, Qt.Key.Key_Backtab)


def _is_hex(node: Node) -> bool:
    return node.field.kind == "bytes" or (isinstance(node, ScalarNode) and isinstance(node.value, bytes))


def _fraction(node: Node) -> Field | None:
    return scalars.as_fraction(node.field, node.head(8)) if isinstance(node, ScalarNode) else None


def _initial_text(node: ScalarNode | UnsetNode) -> str:
    if fraction := _fraction(node):
        return scalars.to_text(fraction, scalars.decode(fraction.kind, node.body.read()))
    return node.value.hex(" ") if isinstance(node.value, bytes) else scalars.to_text(node.field, node.value)


def _changes(node: Node, text: str) -> Sequence[Change]:
    if fraction := _fraction(node):
        return edits.set_body(
            node, Buffer.of(scalars.encode(fraction.kind, scalars.from_text(fraction, text)))
        )
    if not _is_hex(node):
        return edits.set_value(node, scalars.from_text(node.field, text))
    try:
        return edits.set_value(node, bytes.fromhex(text))
    except ValueError:
        raise StudioError("Bytes are typed as pairs of hex digits, like 0a ff 3c.") from None


class _Complaint(Label):
    def __init__(self) -> None:
        super().__init__(meaning="error")
        self.setMargin(5)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setPen(theme.colour("error"))
            painter.setBrush(self.palette().base())
            painter.drawRect(self.rect().adjusted(0, 0, -1, -1))
        super().paintEvent(event)


class CellEditors(QStyledItemDelegate):
    # The value is too long for a cell, or has several lines.
    needs_room = Signal()

    def __init__(self, session: Session, node_at: Callable[[Index], Node | None], viewport: QWidget) -> None:
        super().__init__(viewport)
        self._session = session
        self._node_at = node_at
        self._editor: QLineEdit | QComboBox | None = None
        self._index = QPersistentModelIndex()
        self._typing: TypingCheck | None = None
        self.complaint = _Complaint()
        self.complaint.setParent(viewport)
        self.complaint.hide()

    def initStyleOption(self, option: QStyleOptionViewItem, index: Index) -> None:
        super().initStyleOption(option, index)
        # A selected row keeps its colours, which carry meaning.
        option.palette.setBrush(theme.Role.HighlightedText, option.palette.text())
        if index.data(STREAMING_ROLE):
            option.textElideMode = Qt.TextElideMode.ElideLeft

    def createEditor(self, parent: QWidget, option: QStyleOptionViewItem, index: Index) -> QWidget:
        node = self._node_at(index)
        assert isinstance(node, ScalarNode | UnsetNode)
        too_long = bool(node.spans) and node.spans[0].length > _LONGEST_INLINE
        if too_long or not (text := _initial_text(node)).isprintable():
            self.needs_room.emit()
            return None  # type: ignore[return-value]
        editor: QLineEdit | QComboBox
        if node.field.enum or node.field.kind == "bool":
            editor = QComboBox(parent)
            editor.addItems(
                [value.name for value in node.field.enum.values] if node.field.enum else ["true", "false"]
            )
            editor.setEditable(bool(node.field.enum))
            editor.setInsertPolicy(QComboBox.InsertPolicy.NoInsert)
            editor.setCurrentIndex(editor.findText(text))
            editor.setCurrentText(text)
            editor.activated.connect(lambda _: self.commit())
            editor.currentTextChanged.connect(lambda _: self.complaint.hide())
        else:
            editor = QLineEdit(parent)
            editor.setMaxLength((1 << 31) - 1)
            editor.setText(text)
            if is_masked(node):
                editor.setEchoMode(QLineEdit.EchoMode.Password)
            editor.setPlaceholderText("hex digits" if _is_hex(node) else "")
            editor.textEdited.connect(partial(self._check_typing, node))
        editor.setAccessibleName(node.field.name)
        self._editor, self._index = editor, QPersistentModelIndex(index)
        return editor

    def _check_typing(self, node: Node, text: str) -> None:
        self.complaint.hide()
        if self._session.is_computation:
            from genc_studio.ui.authoring.typing_check import TypingCheck

            if self._typing is None:
                self._typing = TypingCheck(self)
                self._typing.found.connect(self._warn)
            self._typing.soon(self._session, node, partial(_changes, node, text))

    def _warn(self, problem: str) -> None:
        if problem and self._editor:
            self._explain(self._editor, problem)

    def setEditorData(self, editor: QWidget, index: Index) -> None:
        """Qt calls this whenever the row changes, which must not wipe out what is being typed."""

    def destroyEditor(self, editor: QWidget, index: Index) -> None:
        if editor is self._editor:
            self._editor = None
            self.complaint.hide()
            if self._typing:
                self._typing.cancel()
        super().destroyEditor(editor, index)

    def setModelData(self, editor: QWidget, model: QAbstractItemModel, index: Index) -> None:
        """Reached when the focus moves away, so there is no editor left to explain an error under."""
        if editor is self._editor and (error := self._apply()):
            self._session.refused.emit(f"{error} The value was not changed.")

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if (
            isinstance(event, QKeyEvent)
            and event.type() == QEvent.Type.KeyPress
            and event.key() in _COMMIT_KEYS
        ):
            self.commit()
            return True
        return super().eventFilter(watched, event)

    def commit(self) -> bool:
        """False if the open editor holds bad input."""
        editor = self._editor
        if editor is None:
            return True
        if error := self._apply():
            self._explain(editor, error)
            return False
        self.closeEditor.emit(editor)
        return True

    def _apply(self) -> str | None:
        editor = self._editor
        node = self._node_at(self._index) if self._index.isValid() else None
        if editor is None or not isinstance(node, ScalarNode | UnsetNode):
            return None
        text = editor.currentText() if isinstance(editor, QComboBox) else editor.text()
        try:
            # A NaN's payload, for one, would not survive being read back from its own text.
            changes = () if node.spans and text == _initial_text(node) else _changes(node, text)
        except StudioError as error:
            return str(error)
        self._editor = None
        self.complaint.hide()
        self._session.edit(f"Set {node.field.name}", changes)
        return None

    def _explain(self, editor: QWidget, error: str) -> None:
        viewport = editor.parentWidget()
        assert viewport is not None
        self.complaint.say(error)
        width = min(max(editor.width(), 380), viewport.width() - editor.x())
        height = self.complaint.heightForWidth(width)
        below = editor.geometry().bottom() + 1
        top = below if below + height <= viewport.height() else editor.y() - height
        self.complaint.setGeometry(editor.x(), top, width, height)
        self.complaint.raise_()
