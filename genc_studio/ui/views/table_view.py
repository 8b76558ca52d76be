"""The list around the selection, as a table to sort, filter, edit and export."""

from __future__ import annotations

from array import array
from collections.abc import Generator, Iterator, Sequence
from functools import partial

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QLineEdit, QTableView

from genc_studio import words
from genc_studio.document.anchors import anchor_of, find_again
from genc_studio.document.node import lineage
from genc_studio.document.nodes import ListNode
from genc_studio.document.paths import path_of
from genc_studio.document.search import Query, find
from genc_studio.document.sorting import SortKey, sort_keys, sorted_rows
from genc_studio.document.table import table_near
from genc_studio.document.visit import loading
from genc_studio.ui.exporting import export
from genc_studio.ui.job import Job
from genc_studio.ui.previews import one_line
from genc_studio.ui.result_list import make_compact
from genc_studio.ui.session import Session
from genc_studio.ui.tree.editors import CellEditors
from genc_studio.ui.tree.model import Index
from genc_studio.ui.views.base import SessionView
from genc_studio.ui.views.table_model import TableModel
from genc_studio.ui.widgets import Label, button, column, named, row

_WIDEST_COLUMN = 320
_FREED_AT_ONCE = 100_000


class TableView(SessionView):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._done = 0.0
        self._placing = False
        self.rows = TableModel()
        self.grid = QTableView()
        self.grid.setModel(self.rows)
        self.grid.setAccessibleName("Table")
        make_compact(self.grid)
        self.editors = CellEditors(session, self.rows.editable_node, self.grid.viewport())
        self.grid.setItemDelegate(self.editors)
        self.grid.selectionModel().currentChanged.connect(self._select_cell)
        header = self.grid.horizontalHeader()
        header.setResizeContentsPrecision(20)
        header.setSortIndicatorShown(True)
        header.setSortIndicatorClearable(True)
        header.setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        header.sortIndicatorChanged.connect(self._arrange)
        self.title = Label()
        self.filter = named(QLineEdit(placeholderText="Filter rows", clearButtonEnabled=True), "Filter rows")
        self._soon = QTimer(self, singleShot=True, interval=150)
        self._soon.timeout.connect(self._arrange)
        self.filter.textChanged.connect(lambda _: self._soon.start())
        self.job = Job(self)
        self.job.advanced.connect(self._receive)
        self.job.ended.connect(self._describe)
        self.exports = {
            e: button(f"Export {name}…", partial(self._export, e))
            for e, name in ((".csv", "CSV"), (".jsonl", "JSON Lines"))
        }
        controls = row(self.title, self.filter, *self.exports.values(), margin=6)
        controls.setStretch(0, 3)
        controls.setStretch(1, 2)
        layout = column(controls, self.grid)
        layout.setSpacing(0)
        self.setLayout(layout)
        self.setFocusProxy(self.grid)

    def commit(self) -> bool:
        return self.editors.commit()

    def follow(self) -> None:
        line = lineage(self.session.selected)
        shown = self.rows.table
        # A list within a cell does not take the table's place while the table is being used.
        staying = [
            each for each in line if shown is not None and each.id == shown.id and self.grid.hasFocus()
        ]
        table = staying[0] if staying and isinstance(staying[0], ListNode) else table_near(line[-1])
        if table is not shown and (not self.rows.show(table) or (table and table.provisional)):
            if table is None or shown is None or table.id != shown.id:
                self.grid.horizontalHeader().setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
            self._fit_columns(only_wider=False)
            self._arrange()
        self._place_cursor()
        self._describe()

    def _fit_columns(self, *, only_wider: bool) -> None:
        grid = self.grid
        for number in range(len(self.rows.columns)):
            wanted = max(grid.sizeHintForColumn(number), grid.horizontalHeader().sectionSizeHint(number))
            grid.setColumnWidth(
                number, max(min(wanted + 8, _WIDEST_COLUMN), grid.columnWidth(number) * only_wider)
            )

    def _place_cursor(self) -> None:
        line = lineage(self.session.selected)
        position = next(
            (
                each.position
                for each in line
                if each.parent and self.rows.table and each.parent.id == self.rows.table.id
            ),
            None,
        )
        row = None if position is None else self.rows.row_of(position, self.grid.currentIndex().row())
        if position is not None and row is not None and self.rows.columns:
            ids, held = {each.id for each in line}, self.rows.cells_at(position)
            columns = (n for n, name in enumerate(self.rows.columns) if name in held and held[name].id in ids)
            self._placing = True
            self.grid.setCurrentIndex(
                self.rows.index(row, next(columns, max(self.grid.currentIndex().column(), 0)))
            )
            self._placing = False

    def _select_cell(self, current: Index) -> None:
        if current.isValid() and self.rows.table is not None and not self._placing:
            self.commit()
            node = self.rows.node(current)
            self.choose(
                node if node is not None and node.spans else self.rows.table[self.rows.order[current.row()]]
            )

    def _arrange(self) -> None:
        if (table := self.rows.table) is not None:
            self._done = 0.0
            self.job.start(partial(self._ordering, table))

    def _ordering(self, table: ListNode) -> Iterator[Sequence[int] | None]:
        for each in lineage(table)[:-1] if table.provisional else ():
            yield from loading(each)
        if table.provisional and isinstance(
            whole := find_again(lineage(table)[0], anchor_of(table)), ListNode
        ):
            self.rows.show(table := whole)
        order: Sequence[int] = range(len(table))
        if text := self.filter.text():
            order = kept = array("I")
            depth = len(lineage(table))
            for node in find(table, Query(text, ignore_case=True)):
                if node is not None and (position := lineage(node)[depth].position or 0) not in kept[-1:]:
                    kept.append(position)
                    self._done = position / len(table)
                yield None
        header = self.grid.horizontalHeader()
        if 0 <= header.sortIndicatorSection() < len(self.rows.columns):
            order = yield from self._sorting(table, order, self.rows.columns[header.sortIndicatorSection()])
        yield order

    def _sorting(
        self, table: ListNode, rows: Sequence[int], name: str
    ) -> Generator[None, None, Sequence[int]]:
        keys: list[SortKey] = []
        for more in sort_keys(table, name):
            keys += more
            self._done = len(keys) / len(table) / 2
            yield None
        descending = self.grid.horizontalHeader().sortIndicatorOrder() == Qt.SortOrder.DescendingOrder
        order = array("I")
        for part in sorted_rows(rows, keys, descending=descending):
            order.extend(part)
            self._done = 0.5 + len(order) / max(len(rows), 1) / 2
            yield None
        while keys:
            del keys[-_FREED_AT_ONCE:]
            yield None
        return order

    def _receive(self, orders: list[Sequence[int]]) -> None:
        if orders and orders[0] != self.rows.order:
            self.rows.arrange(orders[0])
            across = self.grid.horizontalScrollBar().value()
            self._place_cursor()
            self.grid.scrollToTop()
            self._fit_columns(only_wider=True)
            self.grid.horizontalScrollBar().setValue(across)
        self._describe()

    def _describe(self, trouble: str = "") -> None:
        table = self.rows.table
        for each in (self.filter, *self.exports.values()):
            each.setEnabled(table is not None and not (self.job.running and each is not self.filter))
        if table is None or trouble:
            self.title.say(trouble or "No table here. Select a repeated message field in the tree.", "dim")
            return
        count = words.count(len(table), "row")
        shown = count if len(self.rows.order) == len(table) else f"{len(self.rows.order):,} of {count}"
        working = f", arranging {self._done:.0%}…" if self.job.running else ""
        self.title.say(f"{one_line(path_of(table))}: {shown}{working}", "text")

    def _export(self, ending: str) -> None:
        if self.commit() and self.rows.table is not None:
            export(self, self.session, ending, self.rows.table, self.rows.order)
