"""The Edit menu: changing the structure of the document at the selected row."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QMenu

from genc_studio.document import edits
from genc_studio.document.node import Node, UnsetNode, lineage
from genc_studio.document.nodes import EntryNode, ListNode, MapNode, MessageNode
from genc_studio.schema.types import Field
from genc_studio.ui.actions import Action, Menu
from genc_studio.ui.tree.cells import FIELD, VALUE, edited_node
from genc_studio.ui.tree.items import Item, RangeItem
from genc_studio.ui.tree.view import DocumentTree
from genc_studio.ui.widgets import menu_text
from genc_studio.ui.workspace import Workspace
from genc_studio.wire.changes import Change


class RowCommands:
    """Commands that act on the current row of the current tree."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    @property
    def _tree(self) -> DocumentTree:
        assert self._workspace.page is not None
        return self._workspace.page.tree

    @property
    def _item(self) -> Item:
        return self._tree.current_item

    def _when(self, test: Callable[[Item], object]) -> Callable[[], object]:
        # A range is only a way to show a list: removing it must not remove the list.
        return lambda: self._workspace.page and not isinstance(self._item, RangeItem) and test(self._item)


def is_removable(item: Item) -> bool:
    return item.node.parent is not None and bool(item.node.spans)


def _is_element(item: Item) -> bool:
    return isinstance(item.node.parent, ListNode) and not item.node.parent.overridden


def _can_move(step: int, item: Item) -> bool:
    siblings, position = item.node.parent, item.node.position or 0
    ordered = isinstance(siblings, ListNode) and not isinstance(siblings, MapNode) and _is_element(item)
    return ordered and isinstance(siblings, ListNode) and 0 <= position + step < len(siblings)


def _oneof_member(item: Item) -> Node | None:
    """The row's own field, or, on a program's row, the construct that its Value holds."""
    own = [item.node] if item.node.spans else []
    held = item.run_node.children if item.is_program else ()
    return next((node for node in (*held, *own) if node.field.oneof and not node.overridden), None)


class EditCommands(RowCommands):
    def history(self) -> Menu:
        workspace = self._workspace

        def can(check: str) -> Callable[[], object]:
            return lambda: workspace.session and getattr(workspace.session.undo_stack, check)()

        return [
            Action(
                "edit.undo",
                "&Undo",
                lambda: self._tree.session.undo_stack.undo(),
                "Ctrl+Z",
                "undo",
                can("canUndo"),
            ),
            Action(
                "edit.redo",
                "&Redo",
                lambda: self._tree.session.undo_stack.redo(),
                "Ctrl+Shift+Z; Ctrl+Y",
                "redo",
                can("canRedo"),
            ),
        ]

    def structure(self) -> Menu:
        on_row = partial(Action, tree_only=True)
        when = self._when
        return [
            on_row(
                "edit.value",
                "&Edit Value",
                lambda: self._tree.edit_value(),
                "F2",
                enabled=when(lambda i: edited_node(i, VALUE) or edited_node(i, FIELD)),
            ),
            on_row(
                "edit.name",
                "Edit &Key or Name",
                lambda: self._tree.edit_name(),
                "Shift+F2",
                enabled=when(lambda i: edited_node(i, FIELD)),
            ),
            on_row(
                "edit.add",
                "&Add…",
                self._pop_up_additions,
                "Ins; Ctrl+I",
                "add",
                lambda: self._workspace.page,
            ),
            Action("edit.switch", "S&witch Oneof To", fill=self._fill_switches, enabled=when(_oneof_member)),
            on_row("edit.duplicate", "Dup&licate", self._duplicate, "Ctrl+D", enabled=when(_is_element)),
            on_row(
                "edit.up", "Move Up", partial(self._move, -1), "Alt+Up", enabled=when(partial(_can_move, -1))
            ),
            on_row(
                "edit.down",
                "Move Dow&n",
                partial(self._move, 1),
                "Alt+Down",
                enabled=when(partial(_can_move, 1)),
            ),
            on_row("edit.remove", "Re&move", self.remove, "Del", enabled=when(is_removable)),
        ]

    def remove(self) -> None:
        node = self._item.node
        self._tree.session.attempt(f"Remove {node.field.name}", lambda: edits.remove(node))

    def _duplicate(self) -> None:
        node = self._item.node
        self._tree.session.attempt(
            f"Duplicate {node.field.name}", lambda: edits.duplicate(node), select_new=True
        )

    def _move(self, step: int) -> None:
        node = self._item.node
        to = (node.position or 0) + step
        self._tree.session.attempt(f"Move {node.field.name}", lambda: edits.move(node, to), select_new=True)

    def add(self, message: MessageNode, field: Field, at: int | None = None) -> None:
        """Adds the default value, and opens its editor."""
        tree = self._tree

        def plan() -> list[Change]:
            return edits.add(message, field, [edits.default_body(message, field)], at)

        if tree.session.attempt(f"Add {field.name}", plan, select_new=True):
            selected = tree.session.selected
            if isinstance(selected, ListNode) and len(selected):
                tree.session.select(selected[-1])
            if field.is_map:
                tree.edit_name()
            else:
                tree.edit_value()

    def _pop_up_additions(self) -> None:
        tree = self._tree
        menu = QMenu(tree)
        menu.setStyleSheet("QMenu { menu-scrollable: 1; }")
        self._fill_additions(menu)
        menu.setActiveAction(next(action for action in menu.actions() if not action.isSeparator()))
        menu.aboutToHide.connect(menu.deleteLater)
        menu.popup(
            tree.viewport().mapToGlobal(tree.visualRect(tree.currentIndex().siblingAtColumn(0)).bottomLeft())
        )

    def _fill_additions(self, menu: QMenu) -> None:
        item = self._item
        node, container = item.node, item.container
        if isinstance(container, ListNode | UnsetNode) and not container.overridden:
            text = (
                f"Append to {container.field.name}"
                if container.field.repeated
                else f"Set {container.field.name}"
            )
            menu.addAction(menu_text(text), partial(self.add, container.parent, container.field))
        if isinstance(node.parent, ListNode) and _is_element(item):
            siblings, after = node.parent, (node.position or 0) + 1
            menu.addAction(
                "Insert an Element After This", partial(self.add, siblings.parent, siblings.field, after)
            )
        line = reversed(lineage(item.run_node if item.is_program else container))
        message = next(
            each for each in line if isinstance(each, MessageNode) and not isinstance(each, EntryNode)
        )
        menu.addSeparator()
        for field in message.revision.fields_of(message.type):
            if field.repeated or message.get(field.number) is None:
                self._offer(menu, message, field)
        menu.addSeparator()
        menu.addAction("Field by Number…", partial(self._add_by_number, message))

    def _fill_switches(self, menu: QMenu) -> None:
        member = _oneof_member(self._item)
        if member is not None and isinstance(member.parent, MessageNode):
            for field in member.parent.type.fields:
                if field.oneof == member.field.oneof and field is not member.field:
                    self._offer(menu, member.parent, field)

    def _offer(self, menu: QMenu, message: MessageNode, field: Field) -> None:
        rival = next(
            (
                c
                for c in message.children
                if field.oneof and c.field.oneof == field.oneof and not c.overridden
            ),
            None,
        )
        note = f", replaces {rival.field.name}" if rival else ""
        menu.addAction(f"{menu_text(field.name)}\t{field.type_name}{note}", partial(self.add, message, field))

    def _add_by_number(self, message: MessageNode) -> None:
        from genc_studio.ui.field_dialog import ask_for_new_field

        if field := ask_for_new_field(self._tree, message):
            self.add(message, field)
