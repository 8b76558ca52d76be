"""Editing a string of any length or number of lines."""

from __future__ import annotations

from itertools import chain

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QFocusEvent, QKeyEvent
from PySide6.QtWidgets import QTextEdit

from genc_studio.document import edits, scalars
from genc_studio.document.anchors import anchor_of, find_again
from genc_studio.document.node import Node
from genc_studio.ui.authoring.typing_check import TypingCheck
from genc_studio.ui.session import Session

LONGEST_EDITED_TEXT = 200_000
_MOST_LINES = 12
# Qt turns these into plain line breaks. Stand-ins carry them through the editor unchanged.
_FRAGILE = "\r\u2029\ufdd0\ufdd1"


class TextEditor(QTextEdit):
    """Applies on Ctrl+Enter, and when the focus leaves. Esc goes back to the stored text."""

    # The user is done with it.
    left = Signal()

    def __init__(self) -> None:
        super().__init__(acceptRichText=False, tabChangesFocus=True)
        self.setAccessibleName("Text of the selected field")
        self._target: tuple[Session, Node] | None = None
        self._text = ""
        self._stand_ins: dict[int, int] = {}
        self.typing = TypingCheck(self)
        self.textChanged.connect(self._check_typing)
        self.document().documentLayout().documentSizeChanged.connect(self._fit_height)

    def load(self, session: Session, node: Node, text: str) -> None:
        unchanged = text == self._text and self._target is not None and self._target[1].id == node.id
        self._target, self._text = (session, node), text
        if not unchanged:
            self._show_stored()

    def release(self) -> None:
        self._target = None
        self.typing.cancel()

    def _show_stored(self) -> None:
        free = (code for code in chain([ord("␍")], range(0xE000, 0xF8FF)) if chr(code) not in self._text)
        self._stand_ins = {ord(fragile): next(free) for fragile in _FRAGILE if fragile in self._text}
        self.setPlainText(self._text.translate(self._stand_ins))

    @property
    def _typed(self) -> str:
        # toPlainText() would also replace no-break spaces.
        raw = self.document().toRawText().replace("\u2029", "\n")
        return raw.translate({stand_in: code for code, stand_in in self._stand_ins.items()})

    def commit(self) -> bool:
        if self._target is None or (text := self._typed) == self._text:
            return True
        session, old = self._target
        node = find_again(session.document.root, anchor_of(old))
        self._text = text
        if node.field.number != old.field.number or node.field.kind != "string":
            return True
        plan = lambda: edits.set_value(node, scalars.from_text(node.field, text))  # noqa: E731
        return session.attempt(f"Set {node.field.name}", plan)

    def _check_typing(self) -> None:
        if self._target and self.hasFocus():
            session, node = self._target
            self.typing.soon(
                session, node, lambda: edits.set_value(node, scalars.from_text(node.field, self._typed))
            )

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self._show_stored()
            self.left.emit()
        elif event.key() not in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            super().keyPressEvent(event)
        elif event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            if self.commit():
                self.left.emit()
        else:
            # Shift+Enter would insert U+2028.
            self.textCursor().insertBlock()
            self.ensureCursorVisible()

    def focusOutEvent(self, event: QFocusEvent) -> None:
        super().focusOutEvent(event)
        self.commit()

    def _fit_height(self) -> None:
        line = self.fontMetrics().lineSpacing()
        content = max(2 * line + 8, min(int(self.document().size().height()), _MOST_LINES * line + 8))
        self.setFixedHeight(content + 2 * self.frameWidth() + 1)
