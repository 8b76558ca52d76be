"""What Studio remembers between starts: one JSON file, shared by the window and the command line."""

import contextlib
import json
from typing import Any

from genc_studio.atomic import write_atomically
from genc_studio.locations import config_folder

VERSION = 1


def recall(key: str, default: Any) -> Any:
    """The stored value, or `default` if there is none of the same type."""
    value = (_load() or {}).get(key)
    return value if isinstance(value, type(default)) else default


def remember(key: str, value: Any) -> None:
    path = config_folder() / "settings.json"
    set_aside_if_damaged()
    path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
    content = {"version": VERSION, **(_load() or {}), key: value}
    write_atomically(path, [json.dumps(content, indent=1).encode()])


def set_aside_if_damaged() -> str | None:
    """Unreadable settings may still be repaired by hand, so they are not overwritten. Gives what to tell the user."""
    if _load() is not None:
        return None
    path = config_folder() / "settings.json"
    with contextlib.suppress(OSError):
        path = path.replace(path.with_suffix(".damaged"))
    return f"The settings were damaged, so the defaults are in use. The old file is {path}."


def _load() -> dict[str, Any] | None:
    """Read afresh each time, so that two running copies do not undo each other's changes."""
    try:
        stored = json.loads((config_folder() / "settings.json").read_bytes())
    except OSError:
        return {}
    except ValueError:
        return None
    return stored if isinstance(stored, dict) else None
