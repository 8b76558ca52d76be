"""Zooming and panning a scene. It stays fitted until the user zooms."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator

from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPainter, QResizeEvent, QTransform, QWheelEvent
from PySide6.QtWidgets import QGraphicsItem, QGraphicsScene, QGraphicsView

_UNREADABLE, _LEAST_AT_FIRST, _MOST = 0.35, 0.6, 4.0
_MOVES = {Qt.Key.Key_Left: (-1, 0), Qt.Key.Key_Right: (1, 0), Qt.Key.Key_Up: (0, -1), Qt.Key.Key_Down: (0, 1)}


class Canvas(QGraphicsView):
    clicked = Signal(float, float)
    activated = Signal()
    moved = Signal(int, int)

    def __init__(self, scene: QGraphicsScene) -> None:
        super().__init__(scene)
        self._lettering: QGraphicsItem | None = None
        # How small fitting may make it. None once the user has zoomed.
        self._least: float | None = _LEAST_AT_FIRST
        self.setAccessibleName("Graph")
        self.setFrameShape(QGraphicsView.Shape.NoFrame)
        self.setDragMode(QGraphicsView.DragMode.ScrollHandDrag)
        self.setInteractive(False)
        self.setTransformationAnchor(QGraphicsView.ViewportAnchor.AnchorViewCenter)

    def show_area(self, area: QRectF, lettering: QGraphicsItem | None) -> None:
        self._lettering = lettering
        if not area.isEmpty():
            first = self.sceneRect().isEmpty() or self._least is not None
            self.scene().setSceneRect(area)
            self._refit()
            if first:
                self.horizontalScrollBar().setValue(self.horizontalScrollBar().minimum())

    def fit(self) -> None:
        self._least = 0
        self._refit()

    def zoom(self, factor: float) -> None:
        self._least = None
        self._set_scale(min(max(self.transform().m11() * factor, min(self._fitting, 0.1)), _MOST))

    @property
    def _fitting(self) -> float:
        area = self.sceneRect()
        return min((self.width() - 4) / max(area.width(), 1), (self.height() - 4) / max(area.height(), 1), 1)

    def _refit(self) -> None:
        self._set_scale(self.transform().m11() if self._least is None else max(self._fitting, self._least))

    def _set_scale(self, scale: float) -> None:
        self.setTransform(QTransform.fromScale(scale, scale))
        self.setRenderHint(QPainter.RenderHint.Antialiasing, scale >= _UNREADABLE)
        if self._lettering:
            self._lettering.setOpacity(scale >= _UNREADABLE)

    @contextlib.contextmanager
    def in_full_detail(self) -> Iterator[None]:
        if self._lettering:
            self._lettering.setOpacity(1)
        try:
            yield
        finally:
            self._refit()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._refit()

    def wheelEvent(self, event: QWheelEvent) -> None:
        if not event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            super().wheelEvent(event)
            return
        point = event.position().toPoint()
        held = self.mapToScene(point)
        self.zoom(1.002 ** event.angleDelta().y())
        slip = self.mapFromScene(held) - point
        self.horizontalScrollBar().setValue(self.horizontalScrollBar().value() + slip.x())
        self.verticalScrollBar().setValue(self.verticalScrollBar().value() + slip.y())

    def mousePressEvent(self, event: QMouseEvent) -> None:
        point = self.mapToScene(event.position().toPoint())
        super().mousePressEvent(event)
        self.clicked.emit(point.x(), point.y())

    def mouseDoubleClickEvent(self, _event: QMouseEvent) -> None:
        self.activated.emit()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = Qt.Key(event.key())
        if key in _MOVES:
            self.moved.emit(*_MOVES[key])
        elif key in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.activated.emit()
        elif event.text() in ("+", "=", "-"):
            self.zoom(1 / 1.25 if event.text() == "-" else 1.25)
        elif event.text() == "0":
            self.fit()
        else:
            super().keyPressEvent(event)
