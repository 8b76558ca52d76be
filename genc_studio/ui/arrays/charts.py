"""The plots of the part of an array that a grid shows, with one cursor between them all."""

from __future__ import annotations

from PySide6.QtWidgets import QTabWidget

from genc_studio.document.arrays.summaries import block_means, real
from genc_studio.ui.arrays.grid import Grid
from genc_studio.ui.arrays.plots import HeatMap, Histogram, LinePlot


class Charts(QTabWidget):
    def __init__(self, grid: Grid) -> None:
        super().__init__(documentMode=True)
        self._grid = grid
        self.heat_map, self.line, self.histogram = HeatMap(), LinePlot(), Histogram()
        self.addTab(self.heat_map, "Heat Map")
        self.addTab(self.line, "Line Plot")
        self.addTab(self.histogram, "Histogram")
        for plot in (self.heat_map, self.line):
            plot.describe = grid.cells.describe
            plot.picked.connect(grid.go_to)
        grid.selectionModel().currentChanged.connect(self._mark)

    def display(self) -> None:
        cells = self._grid.cells
        rows = cells.flat.reshape(-1, cells.across) if cells.is_matrix else cells.flat[:0].reshape(0, 0)
        self.heat_map.display(
            rows.shape, lambda these, those, *block: block_means(rows[these, those], *block)
        )
        self.line.display(cells.flat)
        if cells.is_matrix != self.isTabVisible(0):
            wanted = (
                self.currentIndex() if self.currentWidget() is self.histogram else int(not cells.is_matrix)
            )
            self.setTabVisible(0, cells.is_matrix)
            self.setCurrentIndex(wanted)
        self._mark()

    def _mark(self) -> None:
        cells, position = self._grid.cells, self._grid.position
        for plot in (self.heat_map, self.line):
            plot.marker.setVisible(position is not None)
        if position is not None:
            self.heat_map.mark(*divmod(position, cells.across))
            self.line.mark(position, float(real(cells.flat[position : position + 1])[0]))
