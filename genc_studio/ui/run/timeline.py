"""A run's calls, drawn along its time."""

from __future__ import annotations

import heapq
import math
from bisect import bisect_right
from typing import NamedTuple

from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QHelpEvent, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QResizeEvent, QWheelEvent
from PySide6.QtWidgets import QAbstractScrollArea, QToolTip

from genc_studio.runtime.records import CallRecord, Status
from genc_studio.ui import theme
from genc_studio.ui.previews import one_line
from genc_studio.ui.run.looks import call_facts, result_look
from genc_studio.ui.run.results import RunResults
from genc_studio.ui.widgets import tooltip

_MOST_TRACKS = 16
_MARGIN = 10
_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter


class Track(NamedTuple):
    """Calls of one node that do not overlap, in order."""

    offset: int
    # Empty for the further tracks of a node.
    title: str
    calls: list[CallRecord]


def tracks_of(offset: int, title: str, calls: list[CallRecord]) -> list[Track]:
    tracks: list[Track] = []
    free_from: list[tuple[float, int]] = []
    for call in sorted(calls, key=lambda call: call.started):
        if free_from and (free_from[0][0] <= call.started or len(tracks) == _MOST_TRACKS):
            number = heapq.heappop(free_from)[1]
        else:
            number = len(tracks)
            tracks.append(Track(offset, "" if tracks else title, []))
        tracks[number].calls.append(call)
        heapq.heappush(free_from, (math.inf if call.seconds is None else call.started + call.seconds, number))
    return tracks


class Timeline(QAbstractScrollArea):
    """Ctrl and the wheel zoom."""

    chosen = Signal(float, object)
    stepped = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Timeline")
        self.setFrameShape(QAbstractScrollArea.Shape.NoFrame)
        self.tracks: list[Track] = []
        self._results: RunResults | None = None
        self._length = self._zoom = 1.0
        self.selected: int | None = None

    def show_tracks(self, results: RunResults | None, tracks: list[Track], length: float) -> None:
        self._zoom = self._zoom if results is self._results else 1.0
        self._results, self.tracks, self._length = results, tracks, max(length, 1e-6)
        self._set_ranges()

    @property
    def _line(self) -> int:
        return self.fontMetrics().height() + 4

    @property
    def _names(self) -> int:
        return min(self.fontMetrics().averageCharWidth() * 30, self.viewport().width() // 3)

    @property
    def _scale(self) -> float:
        """Pixels for a second."""
        return max(self.viewport().width() - self._names - 2 * _MARGIN, 1) * self._zoom / self._length

    def x_of(self, time: float) -> float:
        return self._names + _MARGIN + time * self._scale - self.horizontalScrollBar().value()

    def _time_at(self, x: float) -> float:
        return (x - self.x_of(0)) / self._scale

    def _set_ranges(self) -> None:
        shown = max(self.viewport().height() // self._line - 1, 1)
        self.verticalScrollBar().setRange(0, max(len(self.tracks) - shown, 0))
        self.verticalScrollBar().setPageStep(shown)
        page = int(self._scale * self._length / self._zoom)
        self.horizontalScrollBar().setRange(0, int(page * (self._zoom - 1)))
        self.horizontalScrollBar().setPageStep(page)
        self.horizontalScrollBar().setSingleStep(page // 10)
        self.viewport().update()

    def _end_of(self, call: CallRecord) -> float:
        return self._length if call.seconds is None else call.started + call.seconds

    def paintEvent(self, _event: QPaintEvent) -> None:
        line, first, area = self._line, self.verticalScrollBar().value(), self.viewport().rect()
        with QPainter(self.viewport()) as painter:
            for number, track in enumerate(self.tracks[first : first + area.height() // line], 1):
                band = QRectF(0, number * line, area.width(), line)
                if track.offset == self.selected:
                    painter.fillRect(band, theme.colour("accent", 0.12))
                title = self.fontMetrics().elidedText(
                    track.title, Qt.TextElideMode.ElideRight, self._names - _MARGIN
                )
                painter.setPen(theme.colour("text"))
                painter.drawText(band.adjusted(_MARGIN, 0, 0, 0), _LEFT, title)
                painter.setClipRect(area.adjusted(self._names, 0, 0, 0))
                self._paint_calls(painter, track, band)
                painter.setClipping(False)
            painter.setClipRect(area.adjusted(self._names, 0, 0, 0))
            if self.tracks:
                self._paint_axis(painter)

    def _paint_calls(self, painter: QPainter, track: Track, band: QRectF) -> None:
        origin, scale, covered = self.x_of(0), self._scale, -math.inf
        for call in track.calls:
            left, right = origin + call.started * scale, origin + self._end_of(call) * scale
            failed = call.status == Status.FAILED
            if (right < covered and not failed) or right < 0 or left > band.right():
                continue
            left, right = max(left, -10), min(max(right, left + 2), band.right() + 10)
            bar, covered = QRectF(left, band.top() + 2, right - left, band.height() - 4), right
            meaning = "error" if failed else "accent" if call.safety else "dim"
            painter.fillRect(bar, theme.colour(meaning, 0.9 if bar.width() < 4 else 0.2))
            # The wait for the first token stays pale.
            answering = QRectF(bar)
            answering.setLeft(
                min(max(origin + (call.started + (call.first_token or 0)) * scale, left), right)
            )
            painter.fillRect(answering.adjusted(0, 0, -1, 0), theme.colour(meaning, 0.28))
            if bar.width() > 50:
                facts = self.fontMetrics().elidedText(
                    call_facts(call), Qt.TextElideMode.ElideRight, int(bar.width()) - 8
                )
                painter.drawText(bar.adjusted(4, 0, 0, 0), _LEFT, facts)

    def _paint_axis(self, painter: QPainter) -> None:
        height, rough = self.viewport().height(), 90 / self._scale
        power = 10 ** math.floor(math.log10(rough))
        step = next(power * times for times in (1, 2, 5, 10) if power * times >= rough)
        painter.setPen(theme.colour("dim"))
        for tick in range(
            max(int(self._time_at(self._names) / step), 0), int(self._time_at(self.width()) / step) + 1
        ):
            x, time = self.x_of(tick * step), tick * step
            painter.fillRect(QRectF(x, 0, 1, height), theme.colour("line", 0.6))
            text = f"{time:g} s" if self._length >= 2 else f"{time * 1000:g} ms"
            if x + 4 + self.fontMetrics().horizontalAdvance(text) < self.viewport().width():
                painter.drawText(QRectF(x + 4, 0, 90, self._line), _LEFT, text)
        if self._results and self._results.moment is not None:
            x = self.x_of(self._results.moment)
            future = self.palette().base().color()
            future.setAlphaF(0.6)
            painter.fillRect(QRectF(x, self._line, self.width(), height), future)
            painter.fillRect(QRectF(x - 1, 0, 2, height), theme.colour("accent"))

    def _track_at(self, point: QPointF) -> Track | None:
        number = int(point.y() // self._line) - 1
        place = number + self.verticalScrollBar().value()
        return self.tracks[place] if number >= 0 and place < len(self.tracks) else None

    def _call_at(self, point: QPointF) -> CallRecord | None:
        track, time = self._track_at(point), self._time_at(point.x() + 2)
        place = bisect_right(track.calls, time, key=lambda call: call.started) - 1 if track else -1
        near = track and place >= 0 and self.x_of(self._end_of(track.calls[place])) + 4 >= point.x()
        return track.calls[place] if track and near else None

    def mousePressEvent(self, event: QMouseEvent) -> None:
        point, track = event.position(), self._track_at(event.position())
        moment = max(self._time_at(point.x()), 0) if point.x() >= self._names else math.nan
        self.chosen.emit(moment, track and track.offset)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self.chosen.emit(max(self._time_at(event.position().x()), 0), None)

    def wheelEvent(self, event: QWheelEvent) -> None:
        if event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            self._zoom_by(1.003 ** event.angleDelta().y(), event.position().x())
        else:
            super().wheelEvent(event)

    def _zoom_by(self, factor: float, x: float) -> None:
        time = self._time_at(x)
        self._zoom = min(max(self._zoom * factor, 1), 100_000)
        self._set_ranges()
        self.horizontalScrollBar().setValue(self.horizontalScrollBar().value() + int(self.x_of(time) - x))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, moment = event.key(), self._results.moment if self._results else None
        if key in (Qt.Key.Key_Left, Qt.Key.Key_Right):
            self.stepped.emit(-1 if key == Qt.Key.Key_Left else 1)
        elif key in (Qt.Key.Key_Home, Qt.Key.Key_End, Qt.Key.Key_Escape):
            self.chosen.emit(0 if key == Qt.Key.Key_Home else math.inf, None)
        elif event.text() in ("+", "=", "-"):
            self._zoom_by(0.5 if event.text() == "-" else 2, self.x_of(moment or 0))
        else:
            super().keyPressEvent(event)

    def reveal(self, offset: int | None) -> None:
        place = next((n for n, track in enumerate(self.tracks) if track.offset == offset), None)
        bar, changed, self.selected = self.verticalScrollBar(), offset != self.selected, offset
        if changed and place is not None and not bar.value() <= place < bar.value() + bar.pageStep():
            bar.setValue(place - bar.pageStep() // 2)
        self.viewport().update()

    def viewportEvent(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and event.type() == QEvent.Type.ToolTip:
            call = self._call_at(QPointF(event.pos()))
            text = (
                call and f"Call {call.number + 1:,}: {call_facts(call)}\n{one_line(result_look(call).text)}"
            )
            QToolTip.showText(event.globalPos(), tooltip(text or ""), self)
            return True
        return super().viewportEvent(event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._set_ranges()
