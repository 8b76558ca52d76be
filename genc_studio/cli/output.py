"""Writing users' text to a terminal, where it must stay text."""

import contextlib
import re
import sys
from collections.abc import Iterable, Iterator
from time import monotonic
from typing import TextIO

from genc_studio.progress import Progress, unwatched

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def write(pieces: Iterable[str], stream: TextIO | None = None) -> None:
    """A pipe or file gets the exact text. A terminal gets control characters as escapes."""
    stream = stream or sys.stdout
    if stream.isatty():
        pieces = (_CONTROL.sub(lambda found: f"\\u{ord(found[0]):04x}", piece) for piece in pieces)
    stream.writelines(pieces)


def tell(sentence: str) -> None:
    write([sentence, "\n"], sys.stderr)


@contextlib.contextmanager
def meter(label: str, *, beside_output: bool = False) -> Iterator[Progress]:
    """Shows progress on a terminal, once the work has taken half a second."""
    if not sys.stderr.isatty() or (beside_output and sys.stdout.isatty()):
        yield unwatched
        return
    due = monotonic() + 0.5
    shown = False

    def progress(done: float) -> None:
        nonlocal due, shown
        if monotonic() > due:
            due, shown = monotonic() + 0.1, True
            print(f"\r{label} {done:4.0%}", end="", file=sys.stderr, flush=True)

    try:
        yield progress
    finally:
        if shown:
            print("\r" + " " * (len(label) + 5), end="\r", file=sys.stderr, flush=True)
