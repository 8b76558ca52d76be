"""Writing users' text to a terminal, where it must stay text."""

import contextlib
import re
import sys
import threading
from collections.abc import Iterable, Iterator
from time import monotonic
from typing import TextIO

from genc_studio.progress import Progress, read_head, unwatched

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_terminal = threading.RLock()
# The label and share that are on the terminal's last line, if any.
_shown = ""


def write(pieces: Iterable[str], stream: TextIO | None = None) -> None:
    """A pipe or file gets the exact text. A terminal gets control characters as escapes."""
    stream = stream or sys.stdout
    if stream.isatty():
        pieces = (_CONTROL.sub(lambda found: f"\\u{ord(found[0]):04x}", piece) for piece in pieces)
        with _terminal:
            _show("")
            stream.writelines(pieces)
    else:
        stream.writelines(pieces)


def _show(line: str) -> None:
    global _shown
    with _terminal:
        if line or _shown:
            print(f"\r{line:{len(_shown)}}", end="" if line else "\r", file=sys.stderr, flush=True)
        _shown = line


def tell(sentence: str) -> None:
    write([sentence, "\n"], sys.stderr)


@contextlib.contextmanager
def meter(label: str, *, beside_output: bool = False) -> Iterator[Progress]:
    """Shows progress on a terminal, once the work has taken half a second."""
    if not sys.stderr.isatty() or (beside_output and sys.stdout.isatty()):
        yield unwatched
        return
    due = monotonic() + 0.5

    def progress(done: float) -> None:
        nonlocal due
        if monotonic() > due:
            due = monotonic() + 0.1
            _show(f"{label} {done:4.0%}")

    try:
        yield progress
    finally:
        _show("")


@contextlib.contextmanager
def reading_meter(label: str) -> Iterator[None]:
    """A `meter` for work that does not report, but goes through a file. Whole lines may be written meanwhile."""
    if not sys.stderr.isatty():
        yield
        return
    done = threading.Event()
    with meter(label) as progress:

        def follow() -> None:
            while not done.wait(0.1):
                progress(read_head.share)

        follower = threading.Thread(target=follow, daemon=True)
        follower.start()
        try:
            yield
        finally:
            done.set()
            follower.join()
