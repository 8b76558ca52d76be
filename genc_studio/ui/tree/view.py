"""The tree, kept in step with the session's selection."""

from __future__ import annotations

from PySide6.QtCore import QModelIndex, QSize, Qt
from PySide6.QtGui import QKeyEvent, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QHeaderView, QTreeView

from genc_studio.document.anchors import anchor_of, find_again
from genc_studio.ui.run.marks import key_of
from genc_studio.ui.session import Session
from genc_studio.ui.tree.cells import FIELD, RESULT, SAFETY, TIME, TYPE, VALUE, edited_node
from genc_studio.ui.tree.column_widths import ColumnWidths
from genc_studio.ui.tree.editors import CellEditors
from genc_studio.ui.tree.items import FieldItem, Item
from genc_studio.ui.tree.model import Index, TreeModel

_ROWS_OPENED_AT_FIRST = 200


class DocumentTree(QTreeView):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self.raw = False
        self.show_unset = self.show_types = False
        self._following = False
        self._outline = (session.document.type, self.shows_program)
        self.rows = TreeModel(session, self._root_item)
        self.editors = CellEditors(
            session, lambda index: edited_node(self.rows.item(index), index.column()), self.viewport()
        )
        self.setModel(self.rows)
        self._widths = ColumnWidths(self)
        self.setItemDelegate(self.editors)
        self.setAccessibleName("Fields")
        self.setUniformRowHeights(True)
        self.setAlternatingRowColors(True)
        self.setAllColumnsShowFocus(True)
        self.setFrameShape(QTreeView.Shape.NoFrame)
        self.setIconSize(QSize(14, 14))
        self.setIndentation(16)
        self.setEditTriggers(QTreeView.EditTrigger.DoubleClicked)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.header().setSectionsMovable(False)
        self.header().setSectionResizeMode(QHeaderView.ResizeMode.Interactive)
        session.changed.connect(self.rebuild)
        session.selection_changed.connect(self._follow_selection)
        session.results_changed.connect(self._repaint_results)
        self.clicked.connect(self._offer_binding)
        self._start_afresh()

    @property
    def shows_program(self) -> bool:
        return self.session.is_computation and not self.raw

    @property
    def current_item(self) -> Item:
        index = self.currentIndex()
        return self.rows.item(index if index.isValid() else self.rows.index(0, 0))

    def _root_item(self) -> Item:
        root = self.session.document.root
        if not self.shows_program:
            return FieldItem(root, show_unset=self.show_unset)
        from genc_studio.ui.tree.program_items import ValueItem

        return ValueItem(root)

    def rebuild(self) -> None:
        had_rows = self.rows.hasChildren(self.rows.index(0, 0))
        self._following = True
        self.rows.refresh()
        self._following = False
        if self._outline != (outline := (self.session.document.type, self.shows_program)):
            self._outline = outline
            self._start_afresh()
        if not had_rows:
            self.expand(self.rows.index(0, 0))
        self._repaint_results()

    def set_view(self, *, raw: bool, show_unset: bool) -> None:
        self.raw, self.show_unset = raw, show_unset
        self.rebuild()
        self.session.select(self.session.selected)

    def flip_types(self) -> None:
        self.show_types = not self.show_types
        self.setColumnHidden(TYPE, self.shows_program and not self.show_types)
        self._widths.fit()

    def _start_afresh(self) -> None:
        self.setColumnHidden(TYPE, self.shows_program and not self.show_types)
        for column in (RESULT, TIME, SAFETY):
            self.setColumnHidden(column, not self.session.is_computation)
        self.open_below(self.rows.index(0, 0), everything=False)
        if self.isVisible():
            self._widths.fit()
        self._follow_selection()

    def open_below(self, top: QModelIndex, *, everything: bool) -> None:
        """Breadth first and within a budget, since a document may have millions of rows."""
        budget = 10 * _ROWS_OPENED_AT_FIRST if everything else _ROWS_OPENED_AT_FIRST
        self.scheduleDelayedItemsLayout()
        waiting = [top]
        for index in waiting:
            item = self.rows.item(index)
            if len(waiting) <= budget and (everything or item.opens_expanded) and item.has_children:
                self.expand(index)
                waiting += (self.rows.index(row, 0, index) for row in range(self.rows.rowCount(index)))

    def _follow_selection(self) -> None:
        if self._following:
            return
        index = self.rows.index_of(self.session.selected)
        self._following = True
        if self.currentIndex().siblingAtColumn(0) != index or not self.selectionModel().hasSelection():
            above = index.parent()
            while above.isValid():
                self.expand(above)
                above = above.parent()
            self.setCurrentIndex(index)
        self._following = False

    def currentChanged(self, current: Index, previous: Index) -> None:
        # Leaving a row commits its editor, which rebuilds the rows; so the new row is read only after that.
        wanted = self.rows.item(current).node if current.isValid() and not self._following else None
        super().currentChanged(current, previous)
        if wanted is not None:
            root = self.session.document.root
            edited = wanted.revision is not root.revision
            self._following = not edited
            self.session.select(find_again(root, anchor_of(wanted)) if edited else wanted)
            self._following = False

    @property
    def unbound_uri(self) -> str | None:
        session, item = self.session, self.current_item
        remarks = session.checks.remarks_on(key_of(item.run_node)) if item.is_program else ()
        foreseen = next((remark.unbound_uri for remark in remarks if remark.unbound_uri is not None), None)
        return (
            foreseen
            if foreseen is not None or not session.results
            else session.results.unbound_uri(item.run_node)
        )

    def _offer_binding(self, index: QModelIndex) -> None:
        if index.column() == SAFETY and (uri := self.unbound_uri) is not None:
            self.session.binding_wanted.emit(uri)

    def edit_value(self, *, roomy: bool = False) -> None:
        """With `roomy`, a text is edited in the inspector."""
        if roomy:
            self.editors.needs_room.emit()
            return
        index = self.currentIndex()
        column = VALUE if edited_node(self.current_item, VALUE) else FIELD
        if edited_node(self.current_item, column):
            self.setFocus()
            self.edit(index.siblingAtColumn(column))

    def edit_name(self) -> None:
        self.edit(self.currentIndex().siblingAtColumn(FIELD))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if (
            event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter)
            and self.state() != QTreeView.State.EditingState
        ):
            if node := edited_node(self.current_item, VALUE):
                shifted = bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier)
                self.edit_value(roomy=shifted and node.field.kind == "string")
            else:
                index = self.currentIndex().siblingAtColumn(0)
                self.setExpanded(index, not self.isExpanded(index))
        elif event.key() == Qt.Key.Key_Asterisk:
            # Qt's own handling would expand millions of rows.
            self.open_below(self.currentIndex().siblingAtColumn(0), everything=True)
        else:
            super().keyPressEvent(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        # The first rows are on screen before the rest are looked for.
        self.rows.keep_loading()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if event.size().width() != event.oldSize().width():
            self._widths.fit()

    def _repaint_results(self) -> None:
        self.rows.headerDataChanged.emit(Qt.Orientation.Horizontal, RESULT, RESULT)
        self.viewport().update()
