"""Adapts items to Qt. A row's children are made when it is first expanded."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from itertools import pairwise
from time import perf_counter
from typing import Any

from PySide6.QtCore import QAbstractItemModel, QModelIndex, QPersistentModelIndex, Qt, QTimer, Signal

from genc_studio.document.anchors import anchor_of, find_again
from genc_studio.document.node import Node, lineage
from genc_studio.document.nodes import MapNode
from genc_studio.ui.session import Session
from genc_studio.ui.tree.cells import COLUMNS, cell, edited_node
from genc_studio.ui.tree.items import Item
from genc_studio.wire.source import SourceChangedError

Index = QModelIndex | QPersistentModelIndex
_ROOT = QModelIndex()
_PLAIN = Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable
_EDITABLE = _PLAIN | Qt.ItemFlag.ItemIsEditable
_SLICE = 0.008
_REFRESH_WHILE_LOADING = 0.25


class Row:
    __slots__ = ("children", "item", "number", "parent")

    def __init__(self, item: Item, parent: Row | None, number: int) -> None:
        self.item = item
        self.parent = parent
        self.number = number
        self.children: list[Row] | None = None


class TreeModel(QAbstractItemModel):
    source_changed = Signal(str)

    def __init__(self, session: Session, make_root: Callable[[], Item]) -> None:
        super().__init__()
        self._session = session
        self._make_root = make_root
        self._top = [Row(make_root(), None, 0)]
        self._loading: list[Row] = []
        self._retired: list[Row] = []
        self._refreshed_at = perf_counter()
        self._loader = QTimer(self)
        self._loader.timeout.connect(self._load_a_slice)

    @property
    def loading(self) -> bool:
        return bool(self._loading)

    def keep_loading(self) -> None:
        if self._loading and not self._loader.isActive():
            self._loader.start()

    def item(self, index: Index) -> Item:
        row: Row = index.internalPointer()
        return row.item

    def index(self, row: int, column: int, parent: Index = _ROOT) -> QModelIndex:
        rows = self._rows_below(parent)
        return (
            self.createIndex(row, column, rows[row])
            if 0 <= row < len(rows) and 0 <= column < len(COLUMNS)
            else _ROOT
        )

    def parent(self, index: Index = _ROOT) -> QModelIndex:  # type: ignore[override]
        above = index.internalPointer().parent if index.isValid() else None
        return _ROOT if above is None else self.createIndex(above.number, 0, above)

    def rowCount(self, parent: Index = _ROOT) -> int:
        return len(self._rows_below(parent))

    def columnCount(self, parent: Index = _ROOT) -> int:
        return len(COLUMNS)

    def hasChildren(self, parent: Index = _ROOT) -> bool:
        row = parent.internalPointer()
        try:
            return row is None or (not parent.column() and row.item.has_children)
        except SourceChangedError:
            return False

    def flags(self, index: Index) -> Qt.ItemFlag:
        row = index.internalPointer()
        if row is None:
            return Qt.ItemFlag.NoItemFlags
        return _PLAIN if edited_node(row.item, index.column()) is None else _EDITABLE

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        if orientation != Qt.Orientation.Horizontal or role != Qt.ItemDataRole.DisplayRole:
            return None
        stale = COLUMNS[section] == "Result" and self._session.results_are_stale
        return "Result (before the last edit)" if stale else COLUMNS[section]

    def data(self, index: Index, role: int = 0) -> Any:
        try:
            return cell(self._session, self.item(index), index.column(), role) if index.isValid() else None
        except SourceChangedError as error:
            self.source_changed.emit(str(error))
            return None

    def index_of(self, node: Node) -> QModelIndex:
        """The row of the node, or of its nearest ancestor that has one."""
        line: dict[Hashable, Node | None] = {a.id: b for a, b in pairwise(lineage(node))}
        line[node.id] = None
        row = self._top[0]
        while row.item.key != node.id and row.item.has_children:
            below = next((child for child in self._children(row) if child.item.leads_to(line)), None)
            if below is None:
                break
            row = below
        return self.createIndex(row.number, 0, row)

    def refresh(self) -> None:
        """Rebuilds the rows that were made. Rows are matched by key, so expansion and selection carry over."""
        self.layoutAboutToBeChanged.emit()
        old = self._top[:]
        for row in old:
            old += row.children or ()
        opened = {row.item.key for row in old if row.children is not None}
        self._loading = []
        self._top = [Row(self._make_root(), None, 0)]
        new = self._top[:]
        for row in new:
            if row.item.key in opened:
                new += self._children(row)
        by_key = {row.item.key: row for row in new}
        before = self.persistentIndexList()
        found = [(by_key.get(self.item(index).key), index.column()) for index in before]
        after = [self.createIndex(row.number, column, row) if row else _ROOT for row, column in found]
        self.changePersistentIndexList(before, after)
        # Qt holds bare pointers to rows, and may still be using the old ones further up the stack.
        for row in self._retired:
            # Without their cycles they are freed at once, and not in a long collection.
            row.children = None
        self._retired = old
        self._refreshed_at = perf_counter()
        self.layoutChanged.emit()

    def _rows_below(self, parent: Index) -> list[Row]:
        row = parent.internalPointer()
        if row is None:
            return self._top
        return [] if parent.column() else self._children(row)

    def _children(self, row: Row) -> list[Row]:
        if row.children is None:
            try:
                if not row.item.load(deadline=0):
                    self._loading.append(row)
                row.children = [Row(item, row, number) for number, item in enumerate(row.item.children())]
            except SourceChangedError as error:
                row.children = []
                self.source_changed.emit(str(error))
        return row.children

    def _load_a_slice(self) -> None:
        try:
            done = not self._loading or self._loading[0].item.load(perf_counter() + _SLICE)
        except SourceChangedError as error:
            self._loading = []
            self._loader.stop()
            self.source_changed.emit(str(error))
            return
        # A map that is being checked for repeated keys has nothing new to show until that is done.
        growing = self._loading and not isinstance(self._loading[0].item.value_node, MapNode)
        if self._loading and (
            done or (growing and perf_counter() > self._refreshed_at + _REFRESH_WHILE_LOADING)
        ):
            self.refresh()
        if not self._loading:
            self._loader.stop()
            # What was selected meanwhile lies in lists that lacked elements.
            session = self._session
            session.selected = find_again(
                session.document.root, anchor_of(session.selected), provisional=True
            )
