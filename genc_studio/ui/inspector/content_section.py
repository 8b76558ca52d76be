"""The text or bytes of the selected field, in full."""

from __future__ import annotations

from typing import TYPE_CHECKING

from PySide6.QtWidgets import QWidget

from genc_studio.document.node import Node, ScalarNode, UnsetNode
from genc_studio.document.nodes import MessageNode
from genc_studio.ui.inspector.text_editor import LONGEST_EDITED_TEXT, TextEditor
from genc_studio.ui.inspector.value_view import ValueView, read_picture
from genc_studio.ui.session import Session
from genc_studio.ui.widgets import column

if TYPE_CHECKING:
    from genc_studio.ui.authoring.placeholders import Placeholders

_LARGEST_PREVIEW = 32 << 20


class ContentSection(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.editor = TextEditor()
        self.preview = ValueView("Preview")
        self.placeholders: Placeholders | None = None
        self.setLayout(column(self.editor, self.preview))

    def show_node(self, session: Session, node: ScalarNode | UnsetNode) -> None:
        length = node.spans[0].length if node.spans else 0
        content = node.value if length <= _LARGEST_PREVIEW else None
        editable = isinstance(content, str) and length <= LONGEST_EDITED_TEXT
        if isinstance(content, str) and (masked := node.revision.mask(content.encode()).decode()) != content:
            content, editable = f"{masked}\n\nTo show the key, choose View › Reveal Keys.", False
        self.editor.setVisible(editable)
        if isinstance(content, str) and editable:
            self.editor.load(session, node, content)
            self._highlight(session, node)
        else:
            self.editor.release()
        mimetype = _mimetype(node)
        is_picture = isinstance(content, bytes) and read_picture(content) is not None
        shown = is_picture or bool(mimetype and content) or (isinstance(content, str) and not editable)
        self.preview.setVisible(shown)
        if shown and isinstance(content, str | bytes):
            self.preview.show_content(content, mimetype)

    def _highlight(self, session: Session, node: Node) -> None:
        if session.is_computation or self.placeholders:
            from genc_studio.ui.authoring.placeholders import Placeholders, placeholder_pattern

            self.placeholders = self.placeholders or Placeholders(self.editor.document())
            self.placeholders.look_for(placeholder_pattern(session, node) if session.is_computation else None)


def _mimetype(node: Node) -> str:
    """A sibling field may say what the bytes or text are."""
    holder = node.parent
    if not isinstance(holder, MessageNode) or not holder.load(0) or node.field.name in ("label", "mimetype"):
        return ""
    declared = holder.get("mimetype")
    return declared.value if isinstance(declared, ScalarNode) and isinstance(declared.value, str) else ""
