"""A scene as an SVG or PNG file."""

from __future__ import annotations

import math
from pathlib import Path

from PySide6.QtCore import QBuffer, QRectF
from PySide6.QtGui import QGuiApplication, QImage, QPaintDevice, QPainter
from PySide6.QtSvg import QSvgGenerator
from PySide6.QtWidgets import QGraphicsScene

from genc_studio.atomic import write_atomically
from genc_studio.errors import StudioError

# Qt paints no image with a longer side.
_LONGEST_SIDE, _MOST_PIXELS = 32_000, 100_000_000


def save_picture(scene: QGraphicsScene, path: Path) -> None:
    """As PNG if the name ends in .png."""
    size, output = scene.sceneRect().size(), QBuffer()
    output.open(QBuffer.OpenModeFlag.WriteOnly)
    if path.suffix.lower() == ".png":
        width, height = size.width(), size.height()
        scale = min(2, _LONGEST_SIDE / max(width, height), math.sqrt(_MOST_PIXELS / (width * height)))
        if scale < 0.5:
            raise StudioError(
                "The graph is too large to be read in a PNG. Fold some groups, or export it as SVG."
            )
        image = QImage((size * scale).toSize(), QImage.Format.Format_RGB32)
        _render(scene, image, image.rect().toRectF())
        image.save(output, "PNG")  # type: ignore[call-overload]
    else:
        vectors, area = QSvgGenerator(), QRectF(0, 0, size.width(), size.height())
        vectors.setOutputDevice(output)
        vectors.setSize(size.toSize())
        vectors.setViewBox(area)
        vectors.setResolution(round(QGuiApplication.primaryScreen().logicalDotsPerInch()))
        vectors.setTitle(path.stem)
        vectors.setDescription("The data flow of a GenC computation")
        _render(scene, vectors, area)
    write_atomically(path, [bytes(output.data().data())])


def _render(scene: QGraphicsScene, device: QPaintDevice, area: QRectF) -> None:
    with QPainter(device) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.fillRect(area, QGuiApplication.palette().base())
        scene.render(painter, area, scene.sceneRect())
