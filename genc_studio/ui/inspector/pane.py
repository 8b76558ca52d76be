"""The selected node: where it is, what its schema says, its value in full, and its results."""

from __future__ import annotations

from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QScrollArea

from genc_studio import words
from genc_studio.document.node import Node, ScalarNode, UnsetNode
from genc_studio.document.nodes import MessageNode
from genc_studio.ui.previews import one_line
from genc_studio.ui.run.marks import key_of
from genc_studio.ui.session import Session
from genc_studio.ui.tree.items import Item
from genc_studio.ui.widgets import Deferred, Label, column, holding
from genc_studio.ui.workspace import Workspace

if TYPE_CHECKING:
    from genc_studio.ui.inspector.call_section import CallSection
    from genc_studio.ui.inspector.content_section import ContentSection
    from genc_studio.ui.inspector.readings_section import ReadingsSection

_OVERRIDDEN = "Protobuf ignores this occurrence: a later one is in force."


class Inspector(QScrollArea):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(widgetResizable=True)
        self._workspace = workspace
        self.title = Label(bold=True)
        self.facts = Label(meaning="dim")
        self.comment = Label()
        self.problem = Label(meaning="error")
        self.content = Deferred(self._content_section)
        self.calls = Deferred(_call_section)
        self.readings = Deferred(_readings_section)
        for section in (self.content, self.readings, self.calls):
            section.hide()
        parts = (self.title, self.facts, self.comment, self.content, self.problem, self.readings, self.calls)
        self.setWidget(holding(column(*parts, None, margin=10)))
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setAccessibleName("Inspector")
        self.setMinimumWidth(260)
        workspace.committers.append(self._commit)
        workspace.selection_changed.connect(self._show_selection)
        workspace.results_changed.connect(self._show_results)

    def _show_selection(self) -> None:
        page = self._workspace.page
        if page is None:
            self._hide_content()
            return
        item = page.tree.current_item
        node = item.value_node
        self.title.say(item.name)
        key = key_of(item.run_node)
        inferred = item.is_program and one_line(page.session.checks.type_of(key))
        self.facts.say(inferred or _facts(node))
        self.comment.say(_comment(item))
        remarks = page.session.checks.remarks_on(key) if item.is_program else []
        if remarks and not item.problem:
            self.problem.say(
                "\n".join(remark.text for remark in remarks), "error" if remarks[0].fails else "warning"
            )
        else:
            self.problem.say(
                item.problem or (_OVERRIDDEN if item.overridden else None), "error" if item.problem else "dim"
            )
        self._show_content(page.session, node)
        undeclared = (
            node.parent is not None and bool(node.spans and node.field.number) and not node.field.declared
        )
        if undeclared:
            self.readings.content.show_node(page.session, node)
        self.readings.setVisible(undeclared)
        self._show_results()

    def _content_section(self) -> ContentSection:
        from genc_studio.ui.inspector.content_section import ContentSection

        section = ContentSection()
        section.editor.left.connect(lambda: self._workspace.page and self._workspace.page.setFocus())
        section.editor.typing.found.connect(lambda problem: self.problem.say(problem, "warning"))
        return section

    def _commit(self) -> bool:
        return self.content.built is None or self.content.built.editor.commit()

    def _show_content(self, session: Session, node: Node) -> None:
        holds_bytes = node.field.kind in ("string", "bytes") and not (node.field.repeated and not node.spans)
        if holds_bytes and isinstance(node, ScalarNode | UnsetNode):
            self.content.content.show_node(session, node)
            self.content.show()
        else:
            self._hide_content()

    def _hide_content(self) -> None:
        if self.content.built:
            self.content.built.editor.release()
        self.content.hide()

    def _show_results(self) -> None:
        if page := self._workspace.page:
            results = page.session.results
            node = results.of(page.tree.current_item.run_node) if results else None
            if node or self.calls.built:
                self.calls.content.show_node(page.session, node)
            self.calls.setVisible(node is not None)


def _readings_section() -> ReadingsSection:
    from genc_studio.ui.inspector.readings_section import ReadingsSection

    return ReadingsSection()


def _call_section() -> CallSection:
    from genc_studio.ui.inspector.call_section import CallSection

    return CallSection()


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
