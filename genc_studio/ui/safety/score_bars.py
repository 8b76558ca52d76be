"""Each safety category as a bar against its threshold."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from genc_studio.safety.findings import Finding
from genc_studio.ui import theme

_STAGE_NAMES = {"request": "Input", "raw_output": "Output", "response": "Response"}
_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter


class Bar(NamedTuple):
    score: float
    limit: float | None

    @property
    def over(self) -> bool:
        return self.limit is not None and self.score >= self.limit


def _stage_name(finding: Finding) -> str:
    return _STAGE_NAMES[finding.check.stage]


class ScoreBars(QWidget):
    """A row for each category, and a column for each check."""

    def __init__(self) -> None:
        super().__init__()
        self.columns: list[tuple[str, dict[str, Bar]]] = []

    @property
    def _line(self) -> int:
        return self.fontMetrics().height() + 3

    def show_findings(self, findings: Sequence[Finding]) -> None:
        self.columns = [(_stage_name(finding), _bars(finding)) for finding in findings if finding.scores]
        self.setFixedHeight(self._line * (1 + len(self.columns[0][1])) if self.columns else 0)
        described = (
            f"{stage} {label} {bar.score:.2f}" for stage, bars in self.columns for label, bar in bars.items()
        )
        self.setAccessibleName("Safety scores")
        self.setAccessibleDescription(", ".join(described))
        self.update()

    def paintEvent(self, _event: QPaintEvent) -> None:
        if not self.columns:
            return
        labels = list(self.columns[0][1])
        left = max(map(self.fontMetrics().horizontalAdvance, labels)) + 10
        width = (self.width() - left) / len(self.columns)
        with QPainter(self) as painter:
            painter.setPen(theme.colour("text"))
            for number, label in enumerate(labels, 1):
                painter.drawText(QRectF(0, number * self._line, left, self._line), _LEFT, label)
            for place, (stage, bars) in enumerate(self.columns):
                painter.setPen(theme.colour("dim"))
                painter.drawText(QRectF(left + place * width, 0, width, self._line), _LEFT, stage)
                for number, bar in enumerate(bars.values(), 1):
                    self._paint_bar(
                        painter, QRectF(left + place * width, number * self._line, width, self._line), bar
                    )

    def _paint_bar(self, painter: QPainter, cell: QRectF, bar: Bar) -> None:
        number_width = self.fontMetrics().horizontalAdvance("0.00 !") + 10
        track = QRectF(cell.left(), cell.center().y() - 4, cell.width() - number_width, 8)
        painter.fillRect(track, theme.colour("line"))
        filled = QRectF(track.left(), track.top(), max(1.0, track.width() * bar.score), track.height())
        painter.fillRect(filled, theme.colour("error" if bar.over else "good"))
        if bar.limit is not None:
            mark = track.left() + track.width() * min(max(bar.limit, 0), 1)
            painter.fillRect(
                QRectF(mark - 0.75, track.top() - 3, 1.5, track.height() + 6), theme.colour("text")
            )
        painter.setPen(theme.colour("error" if bar.over else "text"))
        text = f"{bar.score:.2f}" + " !" * bar.over
        painter.drawText(cell.adjusted(track.width() + 5, 0, 0, 0), _LEFT, text)


def _bars(finding: Finding) -> dict[str, Bar]:
    thresholds = finding.check.thresholds
    return {
        label: Bar(score, min((t.limit for t in thresholds if t.position == position), default=None))
        for position, (label, score) in enumerate(finding.scores.items())
    }
