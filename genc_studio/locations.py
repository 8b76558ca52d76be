"""Where the program, its bundled files and the user's stored data are."""

import os
import sys
from pathlib import Path

_PACKAGE = Path(__file__).parent
# A wheel carries these folders inside the package; a checkout has them beside it.
_BUNDLE = _PACKAGE if (_PACKAGE / "resources").is_dir() else _PACKAGE.parent
RESOURCES = _BUNDLE / "resources"
PROTO = _BUNDLE / "proto"
ICON = RESOURCES / "icon.svg"


def config_folder() -> Path:
    return _user_folder("config")


def cache_folder() -> Path:
    return _user_folder("cache")


def models_folder() -> Path:
    chosen = os.environ.get("GENC_STUDIO_MODELS")
    return Path(chosen) if chosen else cache_folder() / "models"


def _user_folder(kind: str) -> Path:
    if home := os.environ.get("GENC_STUDIO_HOME"):
        return Path(home) / kind
    import platformdirs

    folders = platformdirs.PlatformDirs("genc-studio", appauthor=False)
    return folders.user_config_path if kind == "config" else folders.user_cache_path


def child_command(role: str) -> list[str]:
    """Starts this program again in one of the roles listed in `cli.main`."""
    if not getattr(sys, "frozen", False):
        # -P: a folder of strangers' files must not shadow our modules.
        program = [sys.executable, "-P", "-m", "genc_studio"]
    elif sys.platform == "win32":
        # The windowed program would answer a crash with a message box, and wait. QProcess hides the console.
        program = [str(Path(sys.executable).with_name("genc-studio.exe"))]
    else:
        program = [sys.executable]
    return [*program, f"--child={role}"]
