"""Runs first in the frozen app."""

import os
import sys

# All that Studio needs of PyInstaller's hook for PySide6, which would also load Qt for every command.
_QT = ["PySide6"] if sys.platform == "win32" else ["PySide6", "Qt"]
os.environ["QT_PLUGIN_PATH"] = os.sep.join([sys._MEIPASS, *_QT, "plugins"])  # noqa: PTH118

if sys.platform == "linux":
    # The loader has read this by now. Other programs that Studio starts must not get our libraries,
    # and a child that is Studio sets it up afresh.
    os.environ.pop("LD_LIBRARY_PATH", None)
    if original := os.environ.pop("LD_LIBRARY_PATH_ORIG", None):
        os.environ["LD_LIBRARY_PATH"] = original
    os.environ["PYINSTALLER_RESET_ENVIRONMENT"] = "1"

# The windowed program on Windows has no streams, and libraries print without asking.
for _name in ("stdout", "stderr"):
    if getattr(sys, _name) is None:
        setattr(sys, _name, open(os.devnull, "w", encoding="utf-8"))  # noqa: PTH123, SIM115
