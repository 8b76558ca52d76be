"""Which fields take the room."""

from __future__ import annotations

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QHideEvent, QPainter
from PySide6.QtWidgets import QStyledItemDelegate, QStyleOptionViewItem, QTreeWidget, QTreeWidgetItem

from genc_studio import words
from genc_studio.document.sizes import SizeGroup
from genc_studio.ui import theme
from genc_studio.ui.job import Job
from genc_studio.ui.session import Session
from genc_studio.ui.tree.model import Index
from genc_studio.ui.views.base import SessionView
from genc_studio.ui.widgets import Label, column

_NAME, _SIZE, _COUNT, _SHARE = range(4)
# A field with this much of the file is opened without being asked.
_DOMINANT = 0.3
_DEEPEST_UNASKED = 12


class _ShareBar(QStyledItemDelegate):
    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        super().paint(painter, option, index)
        track = QRectF(option.rect).adjusted(option.fontMetrics.horizontalAdvance("100.0%") + 14, 5, -10, -5)
        track.setWidth(max(1.0, track.width() * (index.data(Qt.ItemDataRole.UserRole) or 0)))
        painter.fillRect(track, theme.colour("accent", 0.75))


class _Row(QTreeWidgetItem):
    def __init__(self, group: SizeGroup, depth: int) -> None:
        super().__init__([group.name])
        self.group = group
        self.depth = depth
        self.measured = False
        for number in (_SIZE, _COUNT):
            self.setTextAlignment(number, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)

    def __lt__(self, other: QTreeWidgetItem) -> bool:
        return isinstance(other, _Row) and self.group.size > other.group.size

    def show_sums(self, total: int) -> None:
        share = self.group.size / max(total, 1)
        for number, text in (
            (_SIZE, words.size(self.group.size)),
            (_COUNT, f"{self.group.count:,}"),
            (_SHARE, f"{share:.1%}"),
        ):
            self.setText(number, text)
        self.setData(_SHARE, Qt.ItemDataRole.UserRole, share)
        if self.group.holds_messages and not self.measured:
            self.setChildIndicatorPolicy(QTreeWidgetItem.ChildIndicatorPolicy.ShowIndicator)


class SizesView(SessionView):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._measured: object = None
        self._total = 0
        self._waiting: list[_Row] = []
        self.note = Label(meaning="dim")
        self.note.setMargin(6)
        self.tree = QTreeWidget()
        self.tree.setAlternatingRowColors(True)
        self.tree.setFrameShape(QTreeWidget.Shape.NoFrame)
        self.tree.setAccessibleName("Sizes")
        self.tree.setHeaderLabels(["Field", "Size", "Count", "Share of the file"])
        self.tree.setColumnWidth(_NAME, 300)
        self.tree.setItemDelegateForColumn(_SHARE, _ShareBar(self.tree))
        self.tree.itemExpanded.connect(self._measure)
        self.tree.currentItemChanged.connect(self._select_largest)
        self.job = Job(self)
        self.job.advanced.connect(self._show_progress)
        self.job.ended.connect(self._measure_next)
        layout = column(self.note, self.tree)
        layout.setSpacing(0)
        self.setLayout(layout)
        self.setFocusProxy(self.tree)

    def follow(self) -> None:
        if (root := self.session.document.root) is not self._measured:
            self._measured, self._waiting = root, []
            self.job.stop()
            self.tree.clear()
            top = _Row(SizeGroup.of(root), 0)
            self._total = top.group.size
            self.tree.addTopLevelItem(top)
            top.show_sums(self._total)
            top.setExpanded(True)

    def hideEvent(self, _event: QHideEvent) -> None:
        if self.job.running:
            self.job.stop()
            self._measured = None

    def _measure(self, row: QTreeWidgetItem) -> None:
        if isinstance(row, _Row) and not row.measured and row not in self._waiting:
            self._waiting.append(row)
            if not self.job.running:
                self._begin()

    def _begin(self) -> None:
        self.note.say("Adding up…")
        self.job.start(self._waiting[0].group.measure)

    def _show_progress(self) -> None:
        if self.job.share_read:
            self.note.say(f"Adding up… {self.job.share_read:.0%}")
        row = self._waiting[0]
        shown = _rows_below(row)
        known = {each.group for each in shown}
        new = [_Row(group, row.depth + 1) for group in row.group.groups.values() if group not in known]
        row.addChildren(new)
        for each in (*shown, *new):
            each.show_sums(self._total)
        row.sortChildren(_NAME, Qt.SortOrder.AscendingOrder)

    def _measure_next(self, trouble: str) -> None:
        row = self._waiting.pop(0)
        row.measured = True
        self.note.say(
            trouble
            or "Each row sums a field over all the messages above it. Selecting it goes to the largest."
        )
        if self._waiting:
            self._begin()
        for each in _rows_below(row):
            each.setExpanded(
                each.group.holds_messages
                and each.group.size >= _DOMINANT * self._total
                and each.depth < _DEEPEST_UNASKED
            )

    def _select_largest(self, row: QTreeWidgetItem | None) -> None:
        if isinstance(row, _Row) and row.group.largest.revision is self.session.document.revision:
            self.choose(row.group.largest)


def _rows_below(row: _Row) -> list[_Row]:
    return [child for number in range(row.childCount()) if isinstance(child := row.child(number), _Row)]
