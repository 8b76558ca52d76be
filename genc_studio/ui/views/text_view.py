"""The selected message as text format or JSON. Applying it changes only the fields that differ."""

from __future__ import annotations

import re

from PySide6.QtGui import QKeySequence, QShortcut, QSyntaxHighlighter
from PySide6.QtWidgets import QComboBox, QPlainTextEdit

from genc_studio import words
from genc_studio.document.anchors import anchor_of, find_again
from genc_studio.document.diff import changes_to_match
from genc_studio.document.node import Node, lineage
from genc_studio.document.nodes import EntryNode, MessageNode, RootNode
from genc_studio.document.paths import path_of
from genc_studio.document.revision import Revision
from genc_studio.document.text.encode import encode_text
from genc_studio.document.text.print_json import print_json
from genc_studio.document.text.print_text import print_text
from genc_studio.document.text.syntax import TextError
from genc_studio.document.walk import Report
from genc_studio.errors import StudioError
from genc_studio.ui import theme
from genc_studio.ui.previews import one_line
from genc_studio.ui.session import Session
from genc_studio.ui.views.base import SessionView
from genc_studio.ui.widgets import Label, button, column, row
from genc_studio.wire.buffer import Buffer
from genc_studio.wire.containers import JSON, TEXT

LARGEST_MESSAGE = 300_000
_FORMS = {"Text format": TEXT, "JSON": JSON}
_TOKEN = re.compile(
    r'(?P<text>"(?:[^"\\]|\\.)*+"(?=:))|(?P<string>"(?:[^"\\]|\\.)*+")|(?P<dim>#.*)|(?<=: )(?P<number>[\w.+-]+)'
)
# What Qt would change or break lines at. In the printed text they occur only within strings.
_FRAGILE = re.compile("[\u00a0\u2028\u2029\ufdd0\ufdd1\ufffc]")


class _Highlighter(QSyntaxHighlighter):
    def highlightBlock(self, text: str) -> None:
        for token in _TOKEN.finditer(text[:2000]):
            self.setFormat(token.start(), len(token[0]), theme.colour(token.lastgroup or "text"))


class TextView(SessionView):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._message: MessageNode | None = None
        self._form = JSON if session.document.container.format.startswith(JSON) else TEXT
        self._printed_comments: set[str] = set()
        self.title = Label()
        self.form = QComboBox()
        self.form.addItems(list(_FORMS))
        self.form.setCurrentIndex(self._form == JSON)
        self.form.setAccessibleName("Form")
        self.form.currentTextChanged.connect(self._switch_form)
        self.editor = QPlainTextEdit(lineWrapMode=QPlainTextEdit.LineWrapMode.NoWrap)
        self.editor.setFont(theme.monospace())
        self.editor.setAccessibleName("Text of the selected message")
        self._highlighter = _Highlighter(self.editor.document())
        self.note = Label(meaning="error")
        self.note.setMargin(6)
        self._up = button("Go Up", self._go_up)
        self._apply, self._revert = button("Apply", self.commit), button("Revert", self._print)
        self._apply.setToolTip("Apply (Ctrl+Enter)")
        QShortcut(QKeySequence("Ctrl+Return"), self.editor).activated.connect(self.commit)
        for each in (self._apply, self._revert):
            each.setEnabled(False)
            self.editor.modificationChanged.connect(each.setEnabled)
        controls = row(self._up, self.title, self.form, self._revert, self._apply, margin=6)
        controls.setStretch(1, 1)
        layout = column(controls, self.note, self.editor)
        layout.setSpacing(0)
        self.setLayout(layout)
        self.setFocusProxy(self.editor)

    def follow(self) -> None:
        message = _message_around(self.session.selected)
        # Text that has not been applied yet is never replaced.
        if message is not self._message and not self.editor.document().isModified():
            same = self._message is not None and message is not None and message.id == self._message.id
            self._message = message
            self._print(keep_place=same)

    def _print(self, *, keep_place: bool = False) -> None:
        message, report = self._message, Report()
        text, obstacle = "", "The stream has no records."
        if message is not None:
            self.title.say(one_line(path_of(message)) or message.type.short_name)
            try:
                text, obstacle = self._printed(message, report)
            except StudioError as error:
                obstacle = str(error)
        self._up.setEnabled(message is not None and _message_around(message.parent) not in (None, message))
        place = self.editor.textCursor().position(), self.editor.verticalScrollBar().value()
        self.editor.setPlainText(_FRAGILE.sub(lambda found: f"\\u{ord(found[0]):04x}", text))
        self.editor.document().setModified(False)
        self._printed_comments = _comments(text)
        self.editor.setReadOnly(bool(obstacle))
        self.note.say(obstacle, "warning")
        if keep_place:
            self._move_cursor(place[0])
            self.editor.verticalScrollBar().setValue(place[1])

    def _printed(self, message: MessageNode, report: Report) -> tuple[str, str]:
        """The text, and why it cannot be edited."""
        if (size := message.body.size) > LARGEST_MESSAGE:
            return (
                "",
                f"This message is {words.size(size)}. Select a part of up to {words.size(LARGEST_MESSAGE)}.",
            )
        content = message.body.read()
        masked = message.revision.mask(content)
        detached = _root_of(Buffer.of(masked), message)
        text = "".join(
            print_json(detached, report)
            if self._form == JSON
            else print_text(detached, report, editable=True)
        )
        if masked != content:
            return text, "This message holds keys. To edit it, choose View › Reveal Keys."
        if report.problems:
            return text, "This message is damaged, so its text cannot be edited. See Problems."
        if self._form == JSON and (report.unknown or not message.type.descriptor):
            return (
                text,
                "JSON cannot describe fields that have no schema. To edit this message, use text format.",
            )
        return text, ""

    def commit(self) -> bool:
        if self._message is None or not self.editor.document().isModified():
            return True
        message = find_again(self.session.document.root, anchor_of(self._message))
        text = self.editor.document().toRawText().replace("\u2029", "\n")
        try:
            if not isinstance(message, MessageNode) or message.id != self._message.id:
                raise StudioError(
                    "This message is no longer in the document. Copy what you need, then choose Revert."
                )
            typed = _root_of(
                Buffer.of(encode_text(text, self._form, message.type, message.revision)), message
            )
            changes = changes_to_match(message, typed)
        except StudioError as error:
            self.note.say(str(error), "error")
            if isinstance(error, TextError):
                self._move_cursor(len(text[: error.position].encode("utf-16-le")) // 2)
            return False
        self.editor.document().setModified(False)
        commented = _comments(text) - self._printed_comments
        self.session.edit("Apply Text", changes)
        self._print(keep_place=True)
        if commented:
            self.note.say(
                "The fields were applied, but not your comments: this view holds only the message.", "warning"
            )
        return True

    def _move_cursor(self, position: int) -> None:
        cursor = self.editor.textCursor()
        cursor.setPosition(min(position, self.editor.document().characterCount() - 1))
        self.editor.setTextCursor(cursor)

    def _switch_form(self, title: str) -> None:
        if _FORMS[title] != self._form:
            if self.commit():
                self._form = _FORMS[title]
                self._print()
            else:
                self.form.setCurrentIndex(self._form == JSON)

    def _go_up(self) -> None:
        if self.commit() and self._message is not None and (above := _message_around(self._message.parent)):
            self.session.select(above)


def _comments(text: str) -> set[str]:
    return {token[0] for token in _TOKEN.finditer(text) if token.lastgroup == "dim"}


def _root_of(body: Buffer, like: MessageNode) -> RootNode:
    return RootNode(Revision(body, like.revision.catalog, readings=like.revision.readings), like.type)


def _message_around(node: Node | None) -> MessageNode | None:
    """In a stream, at least a record."""
    for each in reversed(
        lineage(node.value_node if isinstance(node, EntryNode) else node) if node is not None else ()
    ):
        if isinstance(each, RootNode) and (records := each.records) is not None:
            each = next(iter(records), each)
            return each if isinstance(each, MessageNode) and each.parent else None
        if isinstance(each, MessageNode) and not isinstance(each, EntryNode):
            return each
    return None
