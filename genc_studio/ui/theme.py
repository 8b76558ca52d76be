"""Light and dark palettes, and the few colours that carry a meaning."""

from __future__ import annotations

from functools import cache
from typing import NamedTuple

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QFont, QFontDatabase, QGuiApplication, QPalette
from PySide6.QtWidgets import QApplication

from genc_studio import settings

SCHEMES = ("system", "light", "dark")
Role = QPalette.ColorRole

# Each is (light, dark).
_MEANINGS = {
    "text": ("#1f2328", "#e3e5e8"),
    "dim": ("#686f78", "#979da6"),
    "accent": ("#1f66d0", "#6fabff"),
    "error": ("#c62828", "#ff8078"),
    "warning": ("#946200", "#e5b94e"),
    "good": ("#1c7c3c", "#62cc82"),
    "string": ("#17683a", "#9bd3a4"),
    "number": ("#1752b0", "#8dbcff"),
    "line": ("#d3d7dd", "#3e4248"),
}
_ROLES = {
    Role.Window: ("#f3f4f6", "#292b2f"),
    Role.Base: ("#ffffff", "#1d1f22"),
    Role.AlternateBase: ("#f7f8fa", "#232529"),
    Role.Button: ("#f6f7f9", "#383b41"),
    Role.ToolTipBase: ("#ffffff", "#383b41"),
    Role.Highlight: ("#cfe2ff", "#28466f"),
    Role.Accent: _MEANINGS["accent"],
    Role.Link: _MEANINGS["accent"],
    Role.PlaceholderText: _MEANINGS["dim"],
    **dict.fromkeys(
        (Role.WindowText, Role.Text, Role.ButtonText, Role.ToolTipText, Role.HighlightedText),
        _MEANINGS["text"],
    ),
}


class Look(NamedTuple):
    """Colour always comes with an icon or words."""

    text: str = ""
    icon: str | None = None
    meaning: str = "text"


# Asking for the style later would make PySide build all its enums, a tenth of the time to start.
ARGUMENTS = ["genc-studio", "-style", "fusion"]


def install() -> None:
    apply()
    QGuiApplication.styleHints().colorSchemeChanged.connect(lambda _: apply())


def choose(scheme: str) -> None:
    settings.remember("theme", scheme)
    apply()


def apply() -> None:
    scheme = settings.recall("theme", "system")
    # Where the platform allows it, title bars and native dialogs follow.
    wanted = {"light": Qt.ColorScheme.Light, "dark": Qt.ColorScheme.Dark}.get(scheme, Qt.ColorScheme.Unknown)
    QGuiApplication.styleHints().setColorScheme(wanted)
    system_is_dark = QGuiApplication.styleHints().colorScheme() == Qt.ColorScheme.Dark
    dark = scheme == "dark" or (scheme == "system" and system_is_dark)
    palette = QPalette(QColor(_ROLES[Role.Button][dark]), QColor(_ROLES[Role.Window][dark]))
    for role, colours in _ROLES.items():
        palette.setColor(role, QColor(colours[dark]))
    for role in (Role.WindowText, Role.Text, Role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, role, QColor("#6b7078" if dark else "#a2a7ae"))
    QApplication.setPalette(palette)
    if dark:
        # Fusion's outline is darker than the window, which leaves an empty box unseen.
        palette.setColor(Role.Base, QColor("#565b63"))
    QApplication.setPalette(palette, "QCheckBox")  # type: ignore[arg-type]


def is_dark() -> bool:
    return QGuiApplication.palette().base().color().lightness() < 128


def colour(meaning: str, opacity: float = 1.0) -> QColor:
    found = QColor(_MEANINGS[meaning][is_dark()])
    found.setAlphaF(opacity)
    return found


@cache
def monospace() -> QFont:
    font = QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont)
    font.setPointSizeF(QGuiApplication.font().pointSizeF())
    return font
