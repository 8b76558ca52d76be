"""A list of messages as Qt's table, in an order that sorting and filtering set."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from PySide6.QtCore import QAbstractTableModel, Qt

from genc_studio.document.node import Node, ScalarNode, UnsetNode
from genc_studio.document.nodes import ListNode
from genc_studio.document.paths import parse_path, walk
from genc_studio.document.table import cells, columns_of
from genc_studio.errors import StudioError
from genc_studio.ui.previews import one_line, preview
from genc_studio.ui.result_list import look_data
from genc_studio.ui.theme import Look
from genc_studio.ui.tree.cells import if_editable
from genc_studio.ui.tree.model import Index
from genc_studio.ui.widgets import tooltip

_SAMPLED_ROWS = 60
_MOST_COLUMNS = 500


class TableModel(QAbstractTableModel):
    def __init__(self) -> None:
        super().__init__()
        self.table: ListNode | None = None
        self.columns: list[str] = []
        self.order: Sequence[int] = ()
        self.cells_at = lru_cache(maxsize=200)(self._cells_at)

    def show(self, table: ListNode | None) -> bool:
        """True if it is the same list after an edit that left its rows in place."""
        count = len(table) if table else 0
        same = (
            table is not None
            and self.table is not None
            and (table.id, count, table.field.message)
            == (self.table.id, len(self.table), self.table.field.message)
        )
        # The first rows, and some from all through the rest. In a huge list, each of those costs a block's scan.
        step = count // (_SAMPLED_ROWS if count < 50_000 else 12) or 1
        sample = sorted({*range(min(count, _SAMPLED_ROWS)), *range(0, count, step)})
        columns = columns_of(table[position] for position in sample)[:_MOST_COLUMNS] if table else []
        self.cells_at.cache_clear()
        if same and set(columns) <= set(self.columns):
            self.table = table
            self.dataChanged.emit(self.index(0, 0), self.index(len(self.order) - 1, len(self.columns) - 1))
            return True
        self.beginResetModel()
        self.table, self.columns, self.order = table, columns, range(count)
        self.endResetModel()
        return False

    def arrange(self, order: Sequence[int]) -> None:
        self.beginResetModel()
        self.order = order
        self.endResetModel()

    def row_of(self, position: int, likely: int) -> int | None:
        if 0 <= likely < len(self.order) and self.order[likely] == position:
            return likely
        try:
            return self.order.index(position)
        except ValueError:
            return None

    def _cells_at(self, position: int) -> dict[str, Node]:
        assert self.table is not None
        return cells(self.table[position])

    def node(self, index: Index) -> Node | None:
        """What the cell holds, or the field that it would be if its message is there."""
        position, name = self.order[index.row()], self.columns[index.column()]
        if (held := self.cells_at(position).get(name)) is not None or self.table is None:
            return held
        try:
            found, rest = next(walk(self.table[position], parse_path(name)))
        except (StudioError, StopIteration):
            return None
        return None if rest else found

    def editable_node(self, index: Index) -> Node | None:
        return if_editable(self.node(index))

    def rowCount(self, parent: Index | None = None) -> int:
        return 0 if parent and parent.isValid() else len(self.order)

    def columnCount(self, parent: Index | None = None) -> int:
        return 0 if parent and parent.isValid() else len(self.columns)

    def flags(self, index: Index) -> Qt.ItemFlag:
        editable = index.isValid() and self.editable_node(index) is not None
        return super().flags(index) | Qt.ItemFlag.ItemIsEditable if editable else super().flags(index)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        if orientation == Qt.Orientation.Vertical:
            return str(self.order[section]) if role == Qt.ItemDataRole.DisplayRole else None
        if role == Qt.ItemDataRole.ToolTipRole:
            return tooltip(self.columns[section])
        # A key in brackets says more than the wrappers around it.
        name = self.columns[section]
        key = name.partition('["')[2].rpartition('"]')[0]
        alone = key and sum(f'["{key}"]' in other for other in self.columns) == 1
        return one_line(key if alone else name) if role == Qt.ItemDataRole.DisplayRole else None

    def data(self, index: Index, role: int = 0) -> Any:
        return look_data(
            lambda: _look(self.cells_at(self.order[index.row()]).get(self.columns[index.column()])), role
        )


def _look(node: Node | None) -> Look:
    if node is None:
        return Look()
    if node.problem:
        return Look(preview(node), "warning", "error")
    if isinstance(node, UnsetNode):
        return Look(preview(node).partition("reads as ")[2], None, "dim")
    return Look(
        preview(node), None, "text" if isinstance(node, ScalarNode) and not node.overridden else "dim"
    )
