"""Line icons on a 16-unit grid, tinted to suit the theme."""

from __future__ import annotations

from functools import cache

from PySide6.QtCore import Qt
from PySide6.QtGui import QIcon, QPainter, QPixmap
from PySide6.QtSvg import QSvgRenderer

from genc_studio.ui import theme

_RING = "M2 8a6 6 0 1 0 12 0a6 6 0 1 0-12 0"
_DISC = "M3.5 8a4.5 4.5 0 1 0 9 0a4.5 4.5 0 1 0-9 0"
_FILLED = ("breakpoint", "condition", "paused")
_PATHS = {
    "new": "M3.5 1.5h6l3 3v10h-9zM8 6.5v5M5.5 9h5",
    "open": "M1.5 13V3h4.5l1.5 1.5H13V7M1.5 13l2-6h11.5l-2 6z",
    "save": "M2.5 2.5h9l2 2v9h-11zM5 2.5V6h5V2.5M5 13.5V9h6v4.5",
    "undo": "M5.5 3L2.5 6l3 3M2.5 6H10a3.5 3.5 0 0 1 0 7H7",
    "redo": "M10.5 3l3 3l-3 3M13.5 6H6a3.5 3.5 0 0 0 0 7h3",
    "add": "M8 3v10M3 8h10",
    "remove": "M3 8h10",
    "changed": "M2.5 9.5C4.5 5 6.5 6 8 8s3.5 3 5.5-1.5",
    "find": "M2.5 6.8a4.3 4.3 0 1 0 8.6 0a4.3 4.3 0 1 0-8.6 0M10 10l3.8 3.8",
    "paste": "M5.5 3H3v11.5h10V3h-2.5M5.5 1.5h5v3h-5z",
    "run": "M4.5 2.5L13 8l-8.5 5.5z",
    "stop": "M3.5 3.5h9v9h-9z",
    "again": "M13.2 9.5A5.4 5.4 0 1 1 12.4 4.8M12.8 1.8v3.4H9.4",
    "step_over": "M2 8.5a6 6 0 0 1 11.5-1.5M14 3.8v3.6h-3.6M6.7 12a1.3 1.3 0 1 0 2.6 0a1.3 1.3 0 1 0-2.6 0",
    "step_into": "M8 1.5V9M5 6l3 3l3-3M6.7 13a1.3 1.3 0 1 0 2.6 0a1.3 1.3 0 1 0-2.6 0",
    "step_out": "M8 9V1.5M5 4.5l3-3l3 3M6.7 13a1.3 1.3 0 1 0 2.6 0a1.3 1.3 0 1 0-2.6 0",
    "paused": "M2 5.5h6.5V3l5.5 5l-5.5 5v-2.5H2z",
    "breakpoint": _DISC,
    "condition": "M8 2.5L13.5 8L8 13.5L2.5 8z",
    "pin": "M5 2h6M6 2v4.5L4 9.5h8L10 6.5V2M8 9.5v5",
    "fit": "M2 6V2h4M10 2h4v4M14 10v4h-4M6 14H2v-4",
    "chain": "M1 5.5h4.5v5H1zM10.5 5.5H15v5h-4.5zM5.5 8h5",
    "branch": "M1.5 8H6l4-4.5h4.5M6 8l4 4.5h4.5",
    "fallback": "M1.5 4h7M11 2.2l3.5 3.6M14.5 2.2L11 5.8M4 4v8h10M11.5 9.5L14 12l-2.5 2.5",
    "map": "M1.5 1.5h9v7h-9zM3.5 11H13V3.8M6 13.5h9.2V6",
    "close": "M4 4l8 8M12 4l-8 8",
    "previous": "M10 3.5L5.5 8l4.5 4.5",
    "next": "M6 3.5L10.5 8L6 12.5",
    "schema": "M6 2.5C3 2.5 5.5 8 2.5 8C5.5 8 3 13.5 6 13.5M10 2.5C13 2.5 10.5 8 13.5 8C10.5 8 13 13.5 10 13.5",
    "ok": "M3 8.5l3.2 3.2L13 4.5",
    "running": _RING + "M8 4.5V8l2.3 1.5",
    "failed": _RING + "M5.8 5.8l4.4 4.4M10.2 5.8l-4.4 4.4",
    "set_aside": _RING + "M3.9 12.1l8.2-8.2",
    "passed_on": "M3.5 3v5.5H12M9 5.5l3 3l-3 3",
    "warning": "M8 2l6.5 11.5h-13zM8 6.5v3.3M8 11.6v.1",
    "info": _RING + "M8 7.5V11M8 5.2v.1",
    "safe": "M8 1.5l5.5 2V8c0 3.2-2.4 5.3-5.5 6.5C4.9 13.3 2.5 11.2 2.5 8V3.5zM5.7 8l1.7 1.7l3-3.4",
    "flag": "M3.5 14.5v-12H13L11 5.7L13 9H3.5",
}


def icon(name: str, meaning: str = "text") -> QIcon:
    return _render(name, theme.colour(meaning).name())


@cache
def _render(name: str, colour: str) -> QIcon:
    fill = colour if name in _FILLED else "none"
    renderer = QSvgRenderer(
        f'<svg viewBox="0 0 16 16"><path d="{_PATHS[name]}" fill="{fill}" stroke="{colour}" stroke-width="1.3"'
        ' stroke-linecap="round" stroke-linejoin="round"/></svg>'.encode()
    )
    result = QIcon()
    for size in (16, 40):
        full = _paint(renderer, size, 1)
        result.addPixmap(full)
        result.addPixmap(full, QIcon.Mode.Selected)
        # The style's own graying hardly dims a light icon.
        result.addPixmap(_paint(renderer, size, 0.35), QIcon.Mode.Disabled)
    return result


def _paint(renderer: QSvgRenderer, size: int, opacity: float) -> QPixmap:
    pixmap = QPixmap(size, size)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        painter.setOpacity(opacity)
        renderer.render(painter)
    return pixmap
