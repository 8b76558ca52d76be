"""The app's icon in each platform's form, drawn afresh at every size from the one SVG."""

import io
from pathlib import Path

from PIL import Image
from PySide6.QtCore import QBuffer, QRectF, Qt
from PySide6.QtGui import QImage, QPainter
from PySide6.QtSvg import QSvgRenderer

from genc_studio.locations import ICON

SIZES = (16, 24, 32, 48, 64, 128, 256)


def png(size: int, margin: float = 0) -> bytes:
    picture = QImage(size, size, QImage.Format.Format_ARGB32_Premultiplied)
    picture.fill(Qt.GlobalColor.transparent)
    edge = size * margin
    with QPainter(picture) as painter:
        QSvgRenderer(str(ICON)).render(painter, QRectF(edge, edge, size - 2 * edge, size - 2 * edge))
    picture.save(encoded := QBuffer(), "PNG")  # type: ignore[call-overload]
    return bytes(encoded.data().data())


def write_ico(folder: Path) -> Path:
    return _write(folder / "icon.ico", SIZES, 0)


def write_icns(folder: Path) -> Path:
    # In the Dock, a tile fills four fifths of its square.
    return _write(folder / "icon.icns", (32, 64, 128, 256, 512, 1024), 0.07)


def _write(path: Path, sizes: tuple[int, ...], margin: float) -> Path:
    *smaller, largest = (Image.open(io.BytesIO(png(size, margin))) for size in sizes)
    path.parent.mkdir(parents=True, exist_ok=True)
    largest.save(path, append_images=smaller, sizes=[(size, size) for size in sizes])
    return path
