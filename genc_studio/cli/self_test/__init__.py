"""`genc-studio --self-test`: uses each part of an installation once, with no network and no weights."""

import os
import tempfile
from collections.abc import Callable
from pathlib import Path

from genc_studio import words
from genc_studio.cli.self_test import journeys, libraries

CHECKS: dict[str, Callable[[], None]] = {
    "Compile a .proto, edit and save": journeys.edit_and_save,
    "Run in a child process": journeys.run_in_a_child,
    "Call gRPC on loopback": journeys.call_on_loopback,
    **{f"Use {name}": check for name, check in libraries.CHECKS.items()},
    "Paint the window": journeys.paint_the_window,
    "Import every module": journeys.import_everything,
}


def run_checks() -> int:
    with tempfile.TemporaryDirectory(prefix="genc-studio-", ignore_cleanup_errors=True) as home:
        os.environ.update(
            GENC_STUDIO_HOME=home,
            GENC_STUDIO_MODELS=str(Path(home, "models")),
            # The downloader starts a log as it loads.
            HF_XET_CACHE=home,
            no_grpc_proxy="127.0.0.1",
        )
        failed = sum(not _passes(name, check) for name, check in CHECKS.items())
    print(f"{failed} of {words.count(len(CHECKS), 'check')} failed." if failed else "Every check passed.")
    return 1 if failed else 0


def _passes(name: str, check: Callable[[], None]) -> bool:
    # The name goes first, since a broken native library may end the process.
    print(f"{name:<34}", end="", flush=True)
    try:
        check()
    except Exception as error:
        print(f"FAILED: {type(error).__name__}: {error}")
        return False
    print("ok")
    return True
