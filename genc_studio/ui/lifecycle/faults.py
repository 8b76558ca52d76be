"""An exception that nothing caught is logged and shown. The window stays open, with its unsaved edits."""

from __future__ import annotations

import contextlib
from pathlib import Path

from genc_studio import __version__
from genc_studio.errors import StudioError, explain
from genc_studio.locations import cache_folder
from genc_studio.ui.workspace import Workspace

_LARGEST_LOG = 1 << 20


def log_file() -> Path:
    return cache_folder() / "faults.log"


def report_fault(workspace: Workspace, error: BaseException) -> None:
    if isinstance(error, StudioError | OSError):
        workspace.complain(explain(error))
        return
    import logging.handlers
    import traceback

    traceback.print_exception(error)
    logged = ""
    with contextlib.suppress(OSError):
        log_file().parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        handler = logging.handlers.RotatingFileHandler(
            log_file(), maxBytes=_LARGEST_LOG, backupCount=1, encoding="utf-8"
        )
        handler.setFormatter(logging.Formatter(f"%(asctime)s GenC Studio {__version__}\n%(message)s"))
        with contextlib.closing(handler):
            handler.handle(logging.makeLogRecord({"msg": "".join(traceback.format_exception(error))}))
        logged = f" The details are in {log_file()}."
    fault = f"{type(error).__name__}: {str(error)[:200]}"
    workspace.complain(
        f"That did not work, because of a fault in Studio ({fault}). Your edits are kept.{logged}"
    )
