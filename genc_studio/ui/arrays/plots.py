"""Plots that draw only what the screen can show, and look closer when they are zoomed."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, QTimer, Signal
from PySide6.QtGui import QHideEvent, QMouseEvent, QShowEvent

# isort: split
# Imported after PySide6, so that it takes that binding and no other.
import pyqtgraph as pg

from genc_studio.document.arrays.elements import Numbers
from genc_studio.document.arrays.steps import Steps
from genc_studio.document.arrays.summaries import envelope
from genc_studio.ui import theme
from genc_studio.ui.job import Job
from genc_studio.ui.widgets import tooltip

# Gives the mean of each block within some rows and columns, given how many of each make a block.
Tiles = Callable[[slice, slice, int, int], Steps[Numbers]]
_MOST_DOTTED = 80
_MOST_LABELLED = 30
_MOST_WRITTEN = 200
# Beyond this, and as near to zero, the arithmetic of axes and painting overflows.
_FARTHEST = np.float64(1e150)


def _drawable(values: Numbers) -> Numbers:
    sizes = np.abs(values)
    return np.where(sizes < _FARTHEST, values * (sizes > 1 / _FARTHEST), np.nan)


def _extent(values: Numbers) -> tuple[float, float]:
    """Wide enough to draw, even if the values are all alike."""
    low, high = float(np.nanmin(values)), float(np.nanmax(values))
    return (low, high) if high - low > abs(low) * 1e-7 else (high - (abs(high) or 1), high)


class Plot(pg.PlotWidget):  # type: ignore[misc]
    """The wheel zooms, dragging pans, and a double click shows everything again."""

    # With the position of the element, cell or point.
    picked = Signal(int)
    drawn = Signal()

    def __init__(self, name: str) -> None:
        super().__init__(enableMenu=False)
        self.describe: Callable[[int], str] = str
        self.setAccessibleName(name)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setMinimumSize(160, 120)
        self.plotItem.hideButtons()
        self.plotItem.setContentsMargins(2, 8, 10, 2)
        self.box = self.plotItem.getViewBox()
        self.marker = pg.ScatterPlotItem(size=13, brush=None)
        self.marker.setZValue(10)
        self.plotItem.addItem(self.marker, ignoreBounds=True)
        self.axes = [self.plotItem.getAxis(side) for side in ("left", "bottom")]
        self._texts: list[Any] = []
        for axis in self.axes:
            axis.setStyle(maxTickLevel=1, tickLength=3)
        self.scene().sigMouseClicked.connect(self._pick)
        self.scene().sigMouseMoved.connect(self._explain)

    def position_at(self, point: QPointF) -> int | None:
        return None

    def show_all(self) -> None:
        self.box.autoRange()

    def tint(self) -> None:
        self.setBackground(self.palette().base().color())
        self.marker.setPen(pg.mkPen(theme.colour("error"), width=2))
        for axis in self.axes:
            axis.setPen(theme.colour("line"))
            axis.setTextPen(theme.colour("text"))

    def _erase(self) -> None:
        while self._texts:
            self.plotItem.removeItem(self._texts.pop())

    def _write(self, text: str, x: float, y: float, **style: Any) -> None:
        self._texts.append(pg.TextItem(text, **style))
        self._texts[-1].setPos(x, y)
        self.plotItem.addItem(self._texts[-1], ignoreBounds=True)

    def _under(self, point: QPointF) -> int | None:
        inside = self.box.sceneBoundingRect().contains(point)
        return self.position_at(self.box.mapSceneToView(point)) if inside else None

    def _pick(self, click: Any) -> None:
        if not click.double() and (position := self._under(click.scenePos())) is not None:
            self.picked.emit(position)

    def _explain(self, point: QPointF) -> None:
        position = self._under(point)
        self.setToolTip("" if position is None else tooltip(self.describe(position)))

    def mouseDoubleClickEvent(self, _event: QMouseEvent) -> None:
        self.show_all()

    def showEvent(self, event: QShowEvent) -> None:
        self.tint()
        super().showEvent(event)

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.PaletteChange and self.isVisible():
            self.tint()
        super().changeEvent(event)


def _count_in_wholes(axis: Any) -> None:
    axis.tickStrings = lambda values, _scale, _spacing: [f"{v:,.0f}" if v == round(v) else "" for v in values]


def _visible(extent: list[float], size: int, most: float) -> tuple[slice, int]:
    """The elements in view, and how many of them share each of at most `most` places."""
    start, stop = max(math.floor(extent[0] + 0.5), 0), min(math.ceil(extent[1] + 0.5), size)
    step = max(math.ceil((stop - start) / max(most, 50)), 1)
    # Blocks that keep their edges do not shimmer as the plot is dragged.
    return slice(start // step * step, min(math.ceil(stop / step) * step, size)), step


class ZoomingPlot(Plot):
    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.job = Job(self)
        self._soon = QTimer(self, singleShot=True, interval=15)
        self._soon.timeout.connect(lambda: self.job.start(self.draw))
        self.box.disableAutoRange()
        self.box.sigResized.connect(self.redraw)
        self.box.sigRangeChangedManually.connect(self.redraw)

    def draw(self) -> Iterator[None]:
        raise NotImplementedError

    def redraw(self) -> None:
        self.job.stop()
        if self.isVisible():
            self._soon.start()

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self.redraw()

    def hideEvent(self, event: QHideEvent) -> None:
        self.job.stop()
        super().hideEvent(event)


class LinePlot(ZoomingPlot):
    def __init__(self) -> None:
        super().__init__("Line plot")
        self._flat: Numbers = np.zeros(0)
        self.curve = pg.PlotCurveItem(connect="finite")
        self._dots = pg.ScatterPlotItem(size=5, pen=None)
        self.plotItem.addItem(self.curve)
        self.plotItem.addItem(self._dots)
        self.box.setMouseEnabled(y=False)
        _count_in_wholes(self.axes[1])

    def tint(self) -> None:
        super().tint()
        self.curve.setPen(theme.colour("accent"))
        self._dots.setBrush(theme.colour("accent"))

    def display(self, flat: Numbers) -> None:
        resized, self._flat = len(flat) != len(self._flat), flat
        self.show_all() if resized else self.redraw()

    def show_all(self) -> None:
        end = max(len(self._flat), 1) - 0.5
        self.box.setLimits(xMin=-0.5, xMax=end, minXRange=1)
        self.box.setXRange(-0.5, end, padding=0)
        self.redraw()

    def mark(self, position: int, value: float) -> None:
        self.marker.setData(pos=[(position, value)] if abs(value) < _FARTHEST else [])

    def position_at(self, point: QPointF) -> int | None:
        return round(point.x()) if 0 <= round(point.x()) < len(self._flat) else None

    def draw(self) -> Iterator[None]:
        seen, step = _visible(self.box.viewRange()[0], len(self._flat), self.box.width())
        extremes = _drawable((yield from envelope(self._flat[seen], step)))
        places = np.arange(seen.start, seen.stop, step) + (step - 1) / 2
        self.curve.setData(places.repeat(2), extremes.reshape(-1))
        finite = np.isfinite(extremes[:, 0])
        dotted = finite & (len(places) <= _MOST_DOTTED)
        self._dots.setData(places[dotted], extremes[dotted, 0])
        if np.isfinite(extremes).any():
            self.box.setYRange(*_extent(extremes), padding=0.05)
        self.drawn.emit()


class HeatMap(ZoomingPlot):
    """A place that stands for several cells shows their mean. One that is not finite is left blank."""

    def __init__(self, name: str = "Heat map") -> None:
        super().__init__(name)
        self._shape = (0, 0)
        self._tiles: Tiles | None = None
        self.image = pg.ImageItem(axisOrder="row-major")
        self.plotItem.addItem(self.image)
        self._scale = pg.ColorBarItem(colorMap="viridis", interactive=False, width=10, colorMapMenu=False)
        self._scale.setImageItem(self.image, insert_in=self.plotItem)
        self._scale.axis.setWidth(None)
        self.box.invertY()
        for axis in self.axes:
            _count_in_wholes(axis)
        self.axes.append(self._scale.axis)
        self._caption = " "

    def tint(self) -> None:
        super().tint()
        self.plotItem.setTitle(self._caption, color=theme.colour("dim"), size=f"{self.font().pointSize()}pt")

    def display(self, shape: tuple[int, int], tiles: Tiles) -> None:
        resized, self._shape, self._tiles = shape != self._shape, shape, tiles
        self.show_all() if resized else self.redraw()

    def show_all(self) -> None:
        bottom, right = (max(size, 1) - 0.5 for size in self._shape)
        self.box.setLimits(xMin=-0.5, xMax=right, yMin=-0.5, yMax=bottom, minXRange=1, minYRange=1)
        self.box.setRange(xRange=(-0.5, right), yRange=(-0.5, bottom), padding=0)
        self.redraw()

    def mark(self, row: int, column: int) -> None:
        self.marker.setData(pos=[(column, row)])

    def position_at(self, point: QPointF) -> int | None:
        row, column = round(point.y()), round(point.x())
        rows, columns = self._shape
        return row * columns + column if 0 <= row < rows and 0 <= column < columns else None

    def draw(self) -> Iterator[None]:
        self.image.setVisible(all(self._shape))
        if self._tiles is None or not all(self._shape):
            return
        sideways, downwards = self.box.viewRange()
        rows, down = _visible(downwards, self._shape[0], self.box.height())
        columns, across = _visible(sideways, self._shape[1], self.box.width())
        means = _drawable((yield from self._tiles(rows, columns, down, across)))
        self._erase()
        if np.isnan(means).all():
            self.image.hide()
        else:
            low, high = _extent(means)
            self.image.setImage(means, levels=(low, high))
            self._scale.setLevels((low, high))
            height, width = means.shape
            self.image.setRect(QRectF(columns.start - 0.5, rows.start - 0.5, width * across, height * down))
            self._write_values(means, rows.start, columns.start, low + (high - low) * 0.55)
        self.marker.setOpacity(0 if self._texts else 1)
        self._caption = f"Means of {down:,} × {across:,} cells" if down * across > 1 else " "
        self.tint()
        self.drawn.emit()

    def _write_values(self, values: Numbers, top: int, left: int, light_from: float) -> None:
        """In each cell, if there is room. The colours run from dark to light, in either theme."""
        if values.size > _MOST_WRITTEN:
            return
        texts = {at: f"{v:.0f}" if 1e3 <= abs(v) < 1e7 else f"{v:.3g}" for at, v in np.ndenumerate(values)}
        room = self.fontMetrics().size(0, max(texts.values(), key=len) + " ")
        if (
            len(values) * room.height() < self.box.height()
            and values.shape[1] * room.width() < self.box.width()
        ):
            for (row, column), text in texts.items():
                if np.isfinite(value := values[row, column]):
                    ink = "k" if value > light_from else "w"
                    self._write(text, left + column, top + row, color=ink, anchor=(0.5, 0.5))


class Histogram(Plot):
    def __init__(self) -> None:
        super().__init__("Histogram")
        self.bars = pg.PlotCurveItem(fillLevel=0)
        self.plotItem.addItem(self.bars)
        self.box.setMouseEnabled(x=False, y=False)
        _count_in_wholes(self.axes[0])
        self._edges: Numbers = np.zeros(1)

    def tint(self) -> None:
        super().tint()
        self.bars.setPen(theme.colour("accent"))
        self.bars.setBrush(theme.colour("accent", 0.45))

    def display(self, edges: Numbers, counts: Numbers) -> None:
        if not len(counts) or not (np.diff(_drawable(edges)) > 0).all():
            edges, counts = np.arange(2), np.zeros(1, int)
        self._edges = edges
        self.describe = lambda bar: f"{edges[bar]:.6g} to {edges[bar + 1]:.6g}: {counts[bar]:,}"
        self.bars.setData(edges, counts, stepMode="center")
        self.show_all()

    def position_at(self, point: QPointF) -> int | None:
        bar = int(np.searchsorted(self._edges, point.x())) - 1
        return bar if 0 <= bar < len(self._edges) - 1 else None


class PointMap(Plot):
    def __init__(self) -> None:
        super().__init__("Map")
        self.points: Numbers = np.zeros((0, 2))
        self._dots = pg.ScatterPlotItem(pen=None)
        self._near = pg.ScatterPlotItem(size=7, pen=None)
        self.plotItem.addItem(self._dots)
        self.plotItem.addItem(self._near, ignoreBounds=True)
        self.box.setAspectLocked()
        for side in ("left", "bottom"):
            self.plotItem.hideAxis(side)

    def tint(self) -> None:
        super().tint()
        self._dots.setBrush(theme.colour("accent", 0.45 if len(self.points) > 500 else 1))
        self._near.setBrush(theme.colour("warning"))
        for label in self._texts:
            label.setColor(theme.colour("text"))

    def display(self, points: Numbers) -> None:
        self.points = points
        self._dots.setData(points[:, 0], points[:, 1], size=3 if len(points) > 500 else 7)
        self._erase()
        for number, (x, y) in enumerate(points if len(points) <= _MOST_LABELLED else ()):
            self._write(str(number), x, y, anchor=(0, 1))
        self.tint()
        self.show_all()

    def show_all(self) -> None:
        self.box.enableAutoRange()
        self.box.setDefaultPadding(0.1)

    def mark(self, numbers: list[int]) -> None:
        """The chosen point, and then its neighbours."""
        self.marker.setData(pos=self.points[numbers[:1]])
        self._near.setData(pos=self.points[numbers[1:]])

    def position_at(self, point: QPointF) -> int | None:
        distances = np.hypot(*(self.points - (point.x(), point.y())).T)
        close = len(distances) and distances.min() <= 10 * self.box.viewPixelSize()[0]
        return int(distances.argmin()) if close else None
