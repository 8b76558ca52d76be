"""Scores as small pictures: over a streamed answer, and across a run or dataset."""

from __future__ import annotations

import math
from collections.abc import Sequence

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from genc_studio.safety.findings import Finding
from genc_studio.ui import theme

_Align = Qt.AlignmentFlag
_BINS = 20


class _Chart(QWidget):
    def _frame(self, painter: QPainter, title: str, left: str, right: str) -> QRectF:
        """Writes the captions, and gives the room between them."""
        line, whole = self.fontMetrics().height() + 2, self.rect().toRectF()
        painter.setPen(theme.colour("dim"))
        painter.drawText(
            whole,
            _Align.AlignTop,
            self.fontMetrics().elidedText(title, Qt.TextElideMode.ElideRight, self.width()),
        )
        painter.drawText(whole, _Align.AlignBottom, left)
        painter.drawText(whole, _Align.AlignBottom | _Align.AlignRight, right)
        plot = whole.adjusted(0.5, line + 0.5, -0.5, -line - 0.5)
        painter.setPen(theme.colour("line"))
        painter.setBrush(self.palette().base())
        painter.drawRect(plot)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        return plot.adjusted(2, 3, -2, -2)


class StreamChart(_Chart):
    """The category that rose highest is drawn in colour."""

    def __init__(self) -> None:
        super().__init__()
        self.findings: Sequence[Finding] = ()
        self.setFixedHeight(self.fontMetrics().height() * 6)
        self.setAccessibleName("Scores as the answer came in")

    def show_findings(self, findings: Sequence[Finding]) -> None:
        self.findings = [each for each in findings if each.check.stage == "raw_output" and each.scores]
        self.setVisible(len(self.findings) > 1)
        self.update()

    def paintEvent(self, _event: QPaintEvent) -> None:
        if len(self.findings) < 2:
            return
        counts = [each.check.tokens for each in self.findings if each.check.tokens]
        end = counts[-1] + (counts[-1] / len(counts) if len(counts) < len(self.findings) else 0)
        series = {
            label: [each.scores.get(label, 0) for each in self.findings] for label in self.findings[0].scores
        }
        top = max(series, key=lambda label: max(series[label]))
        with QPainter(self) as painter:
            last = "the end" if len(counts) < len(self.findings) else f"token {counts[-1]:,}"
            plot = self._frame(
                painter, f"As the answer came in; highest: {top}", f"token {counts[0]:,}", last
            )
            across = [(count - counts[0]) / max(end - counts[0], 1) for count in (*counts, end)]

            def at(share: float, score: float) -> QPointF:
                return QPointF(
                    plot.left() + share * plot.width(), plot.bottom() - min(score, 1) * plot.height()
                )

            for threshold in self.findings[-1].check.thresholds:
                if threshold.position == list(series).index(top):
                    painter.setPen(QPen(theme.colour("error"), 1, Qt.PenStyle.DashLine))
                    painter.drawLine(at(0, threshold.limit), at(1, threshold.limit))
            for label in sorted(series, key=top.__eq__):
                painter.setPen(
                    QPen(theme.colour("accent"), 2) if label == top else QPen(theme.colour("dim", 0.6), 1)
                )
                painter.drawPolyline(list(map(at, across, series[label])))


class Histogram(_Chart):
    """Heights are logarithmic, since nearly all scores are close to 0."""

    def __init__(self) -> None:
        super().__init__()
        self.counts: Sequence[int] = ()
        self._title, self._limit = "", math.inf
        self.setMinimumSize(160, self.fontMetrics().height() * 5)
        self.setAccessibleName("Histogram of scores")

    def show_scores(self, title: str, scores: Sequence[float], limit: float | None) -> None:
        import numpy as np

        self.counts = np.histogram(scores, _BINS, (0, 1))[0].tolist()
        self._title, self._limit = title, math.inf if limit is None else limit
        self.update()

    def paintEvent(self, _event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            plot = self._frame(painter, self._title, "0", "1")
            width, tallest = plot.width() / _BINS, math.log1p(max(self.counts, default=0) or 1)
            line = self.fontMetrics().height()
            for number, count in enumerate(self.counts):
                height = math.log1p(count) / tallest * (plot.height() - line)
                bar = QRectF(plot.left() + number * width, plot.bottom() - height, width - 1, height)
                painter.fillRect(
                    bar, theme.colour("error" if (number + 0.5) / _BINS >= self._limit else "good", 0.75)
                )
                if count and (
                    count == max(self.counts) or self.fontMetrics().horizontalAdvance(str(count)) < width
                ):
                    painter.setPen(theme.colour("dim"))
                    room = self.fontMetrics().horizontalAdvance(f"{count:,}")
                    painter.drawText(
                        QPointF(min(bar.left(), plot.right() - room), bar.top() - 3), f"{count:,}"
                    )
            if self._limit <= 1:
                x = plot.left() + self._limit * plot.width()
                painter.setPen(QPen(theme.colour("text"), 1.5))
                painter.drawLine(QPointF(x, plot.top()), QPointF(x, plot.bottom()))
