"""The selected node: where it is, what its schema says, its value in full, and its results."""

from __future__ import annotations

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QScrollArea

from genc_studio import words
from genc_studio.document.nodes import MessageNode, Node, ScalarNode, UnsetNode
from genc_studio.ui.inspector.call_section import CallSection
from genc_studio.ui.inspector.text_editor import LONGEST_EDITED_TEXT, TextEditor
from genc_studio.ui.inspector.value_view import ValueView, read_picture
from genc_studio.ui.session import Session
from genc_studio.ui.tree.items import Item
from genc_studio.ui.widgets import Label, column, holding
from genc_studio.ui.workspace import Workspace

_LARGEST_PREVIEW = 32 << 20
_OVERRIDDEN = "Protobuf ignores this occurrence: a later one is in force."


class Inspector(QScrollArea):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(widgetResizable=True)
        self._workspace = workspace
        self.title = Label(bold=True)
        self.facts = Label(meaning="dim")
        self.comment = Label()
        self.problem = Label(meaning="error")
        self.editor = TextEditor()
        self.preview = ValueView("Preview")
        self.calls = CallSection()
        self._rule = QFrame(frameShape=QFrame.Shape.HLine, frameShadow=QFrame.Shadow.Sunken)
        parts = (
            self.title,
            self.facts,
            self.comment,
            self.problem,
            self.editor,
            self.preview,
            self._rule,
            self.calls,
        )
        self.setWidget(holding(column(*parts, None, margin=10)))
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setAccessibleName("Inspector")
        self.setMinimumWidth(260)
        workspace.committers.append(self.editor.commit)
        workspace.selection_changed.connect(self._show_selection)
        workspace.results_changed.connect(self._show_results)

    def _show_selection(self) -> None:
        page = self._workspace.page
        if page is None:
            self.editor.release()
            return
        item = page.tree.current_item
        node = item.value_node
        self.title.say(item.name)
        self.facts.say(_facts(node))
        self.comment.say(_comment(item))
        self.problem.say(
            item.problem or (_OVERRIDDEN if item.overridden else None), "error" if item.problem else "dim"
        )
        self._show_value(page.session, node)
        self._show_results()

    def _show_value(self, session: Session, node: Node) -> None:
        holds_bytes = isinstance(node, ScalarNode | UnsetNode) and node.field.kind in ("string", "bytes")
        length = node.spans[0].length if holds_bytes and node.spans else 0
        whole = holds_bytes and length <= _LARGEST_PREVIEW and not (node.field.repeated and not node.spans)
        content = node.value if whole and isinstance(node, ScalarNode | UnsetNode) else None
        editable = isinstance(content, str) and length <= LONGEST_EDITED_TEXT
        self.editor.setVisible(editable)
        if isinstance(content, str) and editable:
            self.editor.load(session, node, content)
        else:
            self.editor.release()
        mimetype = _mimetype(node)
        is_picture = isinstance(content, bytes) and read_picture(content) is not None
        shown = is_picture or bool(mimetype and content) or (isinstance(content, str) and not editable)
        self.preview.setVisible(shown)
        if shown and isinstance(content, str | bytes):
            self.preview.show_content(content, mimetype)

    def _show_results(self) -> None:
        if page := self._workspace.page:
            results = page.session.results
            node = results.of(page.tree.current_item.run_node) if results else None
            self._rule.setVisible(node is not None)
            self.calls.show_node(page.session, node)


def _facts(node: Node) -> str:
    field = node.field
    kind = field.message.name if field.is_message and field.message.descriptor else field.element_type_name
    parts = [field.type_name if field.repeated and node.position is None else kind]
    if field.number:
        parts.append(f"field {field.number}")
    if extent := node.extent:
        parts.append(words.size(extent[1] - extent[0]))
    return ", ".join(parts)


def _comment(item: Item) -> str:
    if item.about:
        return item.about
    node = item.value_node
    type_comment = node.type.comment if isinstance(node, MessageNode) else ""
    return "\n\n".join(filter(None, [item.node.field.comment, type_comment]))[:3000]


def _mimetype(node: Node) -> str:
    """A sibling field may say what the bytes or text are."""
    holder = node.parent
    if not isinstance(holder, MessageNode) or not holder.load(0) or node.field.name in ("label", "mimetype"):
        return ""
    declared = holder.get("mimetype")
    return declared.value if isinstance(declared, ScalarNode) and isinstance(declared.value, str) else ""
