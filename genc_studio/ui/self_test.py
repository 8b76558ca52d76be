"""The window's part of `--self-test`."""

import sys
from pathlib import Path
from unittest.mock import patch

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QIcon, QImage, QImageReader
from PySide6.QtWidgets import QApplication, QTabBar, QWidget

from genc_studio.errors import StudioError
from genc_studio.locations import ICON
from genc_studio.schema.catalog import Catalog
from genc_studio.ui import theme
from genc_studio.ui.arrays.plots import HeatMap
from genc_studio.ui.inspector.value_view import _PICTURE_FORMATS
from genc_studio.ui.main_window import MainWindow


def paint(file: Path) -> None:
    application = QApplication.instance() or QApplication(theme.ARGUMENTS)
    theme.install()
    readable = {bytes(name.data()) for name in QImageReader.supportedImageFormats()}
    if missing := set(_PICTURE_FORMATS) - readable:
        raise StudioError(f"Qt cannot read these pictures: {b', '.join(sorted(missing)).decode()}.")
    _require_drawing(QIcon(str(ICON)).pixmap(32).toImage(), "The icon")
    window = MainWindow(Catalog())
    window.setAttribute(Qt.WidgetAttribute.WA_ShowWithoutActivating)
    try:
        page = window.files.open(file)
        if page is None:
            raise StudioError(f"The window could not open {file}.")
        window.show()
        application.processEvents()
        _require_drawing(page.tree.viewport().grab().toImage(), "The tree")
        plot: QWidget = HeatMap()
        plot.setParent(window)
        _require_drawing(plot.grab().toImage(), "A plot")
        _visit_every_tab(window)
    finally:
        window.close()
        window.deleteLater()
        application.sendPostedEvents(None, QEvent.Type.DeferredDelete)


def _visit_every_tab(window: QWidget) -> None:
    """Views and panes are imported by name, when they are first shown."""
    errors: list[BaseException] = []
    # Qt hands an error in a slot to this hook, and goes on.
    with patch.object(sys, "excepthook", lambda _kind, error, _trace: errors.append(error)):
        for bar in window.findChildren(QTabBar):
            for tab in filter(bar.isTabVisible, range(bar.count())):
                bar.setCurrentIndex(tab)
                window.grab()
    if errors:
        raise errors[0]


def _require_drawing(picture: QImage, name: str) -> None:
    """Backgrounds and lines make a few colours. The soft edges of text and curves make many."""
    colours = {picture.pixel(x, y) for x in range(picture.width()) for y in range(picture.height())}
    if len(colours) < 16:
        raise StudioError(f"{name} was not drawn.")
