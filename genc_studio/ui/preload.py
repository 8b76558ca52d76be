"""Loads Qt's native libraries on another core, while Python imports everything else."""

import ctypes
import importlib.util
import os
import sys
import threading


def preload_qt() -> None:
    spec = importlib.util.find_spec("PySide6") if sys.platform == "linux" else None
    if spec and spec.submodule_search_locations:
        threading.Thread(target=_load, args=(spec.submodule_search_locations[0],), daemon=True).start()


def _load(folder: str) -> None:
    """Any failure is met again, and explained, when Qt is imported."""
    # Called as a foreign function, dlopen lets go of the interpreter's lock. `ctypes.CDLL` would keep it.
    dlopen = ctypes.CDLL(None).dlopen
    dlopen.restype = ctypes.c_void_p
    for library in ("lib/libQt6Widgets.so.6", "plugins/platforms/libqxcb.so"):
        dlopen(os.fsencode(f"{folder}/Qt/{library}"), os.RTLD_NOW)
