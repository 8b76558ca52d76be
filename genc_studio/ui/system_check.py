"""Names the system package to install, where Qt would fail with a traceback or abort."""

import os
import re
import sys
from pathlib import Path

from genc_studio.errors import StudioError

# Library: its package on Debian and Ubuntu, and on Fedora.
_PACKAGES = {
    "libEGL": ("libegl1", "mesa-libEGL"),
    "libGL": ("libgl1", "mesa-libGL"),
    "libX11": ("libx11-6", "libX11"),
    "libX11-xcb": ("libx11-xcb1", "libX11-xcb"),
    "libdbus-1": ("libdbus-1-3", "dbus-libs"),
    "libfontconfig": ("libfontconfig1", "fontconfig"),
    "libfreetype": ("libfreetype6", "freetype"),
    "libglib-2.0": ("libglib2.0-0", "glib2"),
    "libgthread-2.0": ("libglib2.0-0", "glib2"),
    "libxcb-cursor": ("libxcb-cursor0", "xcb-util-cursor"),
    "libxcb-icccm": ("libxcb-icccm4", "xcb-util-wm"),
    "libxcb-image": ("libxcb-image0", "xcb-util-image"),
    "libxcb-keysyms": ("libxcb-keysyms1", "xcb-util-keysyms"),
    "libxcb-render-util": ("libxcb-render-util0", "xcb-util-renderutil"),
    "libxcb-shape": ("libxcb-shape0", "libxcb"),
    "libxcb-util": ("libxcb-util1", "xcb-util"),
    "libxcb-xkb": ("libxcb-xkb1", "libxcb"),
    "libxkbcommon": ("libxkbcommon0", "libxkbcommon"),
    "libxkbcommon-x11": ("libxkbcommon-x11-0", "libxkbcommon-x11"),
}


def check_system() -> None:
    if sys.platform != "linux":
        return
    platform = os.environ.get("QT_QPA_PLATFORM") or (
        "wayland" if os.environ.get("WAYLAND_DISPLAY") else "xcb"
    )
    try:
        import PySide6.QtWidgets

        plugin = Path(PySide6.__file__).parent / "Qt/plugins/platforms/libqxcb.so"
        if platform == "xcb" and plugin.exists():
            import ctypes

            ctypes.CDLL(str(plugin))
    except (ImportError, OSError) as error:
        raise StudioError(missing_library_advice(str(error))) from None
    if platform == "xcb" and not os.environ.get("DISPLAY"):
        raise StudioError("There is no display to open a window on. See genc-studio --help for the commands.")


def missing_library_advice(error: str) -> str:
    """The loader names only the first missing library, so the others are looked for too."""
    from ctypes.util import find_library

    named = re.findall(r"(lib[\w.+-]+?)\.so[.\d]*: cannot open", error)
    missing = [name for name in _PACKAGES if name in named or not find_library(name.removeprefix("lib"))]
    if not missing:
        return f"Qt could not be loaded: {error}"
    debian, fedora = (" ".join(sorted({_PACKAGES[name][column] for name in missing})) for column in (0, 1))
    return (
        f"Qt needs system libraries that are not installed ({error}).\n"
        f"  Debian, Ubuntu: sudo apt install {debian}\n"
        f"  Fedora:         sudo dnf install {fedora}"
    )
