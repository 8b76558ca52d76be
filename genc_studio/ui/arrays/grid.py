"""Part of an array as a grid of cells. Its last axis runs across, and all the others run down."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtWidgets import QLineEdit, QStyleOptionViewItem, QTableView, QWidget

from genc_studio.document.arrays.elements import Numbers, element_text
from genc_studio.document.arrays.slicing import Part
from genc_studio.errors import StudioError
from genc_studio.ui import theme
from genc_studio.ui.result_list import make_compact
from genc_studio.ui.session import Session
from genc_studio.ui.tree.editors import CellEditors
from genc_studio.ui.tree.model import Index

Role = Qt.ItemDataRole
# An array with one axis is folded into rows of this many.
_FOLD = 10
# Qt counts a table's pixels in 32 bits. A slice reaches the rest.
_MOST_ROWS, _MOST_COLUMNS = 40_000_000, 4_000_000


class Cells(QAbstractTableModel):
    def __init__(self) -> None:
        super().__init__()
        self.part = Part((0,), (range(0),))
        self.flat: Numbers = np.zeros(0)
        self.across = 1

    def display(self, part: Part, flat: Numbers) -> bool:
        """True if the cells are others, and not only their values."""
        if len(flat) and (part, flat.dtype) == (self.part, self.flat.dtype):
            self.flat = flat
            self.dataChanged.emit(self.index(0, 0), self.index(self.rowCount() - 1, self.columnCount() - 1))
            return False
        self.beginResetModel()
        self.part, self.flat = part, flat
        self.across = len(self._last_axis) if self.is_matrix else min(max(len(flat), 1), _FOLD)
        self.endResetModel()
        return True

    @property
    def is_matrix(self) -> bool:
        return len(self.part.long_axes) > 1 and len(self.flat) > 0

    @property
    def _last_axis(self) -> range:
        kept = self.part.kept[self.part.long_axes[-1]] if self.part.long_axes else 0
        return kept if isinstance(kept, range) else range(1)

    def position(self, index: Index) -> int | None:
        position = index.row() * self.across + index.column()
        return position if index.isValid() and position < len(self.flat) else None

    def index_of(self, position: int) -> QModelIndex:
        return self.index(*divmod(position, self.across))

    def describe(self, position: int) -> str:
        return f"{list(self.part.indices(position))} = {element_text(self.flat[position])}"

    def rowCount(self, parent: Index | None = None) -> int:
        return 0 if parent and parent.isValid() else min(-(-len(self.flat) // self.across), _MOST_ROWS)

    def columnCount(self, parent: Index | None = None) -> int:
        return 0 if (parent and parent.isValid()) or not len(self.flat) else min(self.across, _MOST_COLUMNS)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        if role == Role.TextAlignmentRole:
            return Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
        if role != Role.DisplayRole or not len(self.flat):
            return None
        if orientation == Qt.Orientation.Horizontal:
            return str(self._last_axis[section]) if self.is_matrix else f"{section * self._last_axis.step:+}"
        indices, axes = self.part.indices(section * self.across), self.part.long_axes
        return ", ".join(str(indices[axis]) for axis in (axes[:-1] if self.is_matrix else axes))

    def flags(self, index: Index) -> Qt.ItemFlag:
        if self.position(index) is None:
            return Qt.ItemFlag.NoItemFlags
        return super().flags(index) | Qt.ItemFlag.ItemIsEditable

    def data(self, index: Index, role: int = 0) -> Any:
        if role == Role.TextAlignmentRole:
            return Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
        if role not in (Role.DisplayRole, Role.ForegroundRole, Role.ToolTipRole):
            return None
        if (position := self.position(index)) is None:
            return None
        if role == Role.ForegroundRole:
            return theme.colour("text" if np.isfinite(self.flat[position]) else "error")
        return element_text(self.flat[position]) if role == Role.DisplayRole else self.describe(position)


class _NumberEditors(CellEditors):
    def __init__(self, session: Session, grid: Grid, store: Callable[[int, str], None]) -> None:
        super().__init__(session, lambda _: None, grid.viewport())
        self._cells = grid.cells
        self._store = store

    def createEditor(self, parent: QWidget, option: QStyleOptionViewItem, index: Index) -> QWidget:
        editor = QLineEdit(index.data(), parent)
        editor.setAccessibleName("Element")
        editor.textEdited.connect(lambda _: self.complaint.hide())
        self._editor, self._index = editor, QPersistentModelIndex(index)
        return editor

    def _apply(self) -> str | None:
        editor, self._editor = self._editor, None
        position = self._cells.position(self._index)
        # A NaN's payload would not survive being read back from its own text.
        if isinstance(editor, QLineEdit) and position is not None and editor.text() != self._index.data():
            try:
                self._store(position, editor.text())
            except StudioError as error:
                self._editor = editor
                return str(error)
        self.complaint.hide()
        return None


class Grid(QTableView):
    def __init__(self, session: Session, store: Callable[[int, str], None]) -> None:
        """`store` takes a position in the part and what was typed there, and raises `StudioError` to refuse."""
        super().__init__()
        self.cells = Cells()
        make_compact(self)
        self.setModel(self.cells)
        self.setAccessibleName("Array")
        self.setCornerButtonEnabled(False)
        self.editors = _NumberEditors(session, self, store)
        self.setItemDelegate(self.editors)

    @property
    def position(self) -> int | None:
        return self.cells.position(self.currentIndex())

    def go_to(self, position: int) -> None:
        self.setCurrentIndex(self.cells.index_of(position))

    def display(self, part: Part, flat: Numbers) -> None:
        if self.cells.display(part, flat):
            longest = max(map(len, map(element_text, flat[:: len(flat) // 200 + 1])), default=0)
            width = self.fontMetrics().horizontalAdvance("0" * max(longest, len(str(self.cells.across)), 4))
            self.horizontalHeader().setDefaultSectionSize(width + 12)
            self.scrollTo(self.cells.index(0, 0))
