"""Writing users' text to a terminal, where it must stay text."""

import re
import sys
from collections.abc import Iterable
from typing import TextIO

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def write(pieces: Iterable[str], stream: TextIO | None = None) -> None:
    """A pipe or file gets the exact text. A terminal gets control characters as escapes."""
    stream = stream or sys.stdout
    if stream.isatty():
        pieces = (_CONTROL.sub(lambda found: f"\\u{ord(found[0]):04x}", piece) for piece in pieces)
    stream.writelines(pieces)


def tell(sentence: str) -> None:
    write([sentence, "\n"], sys.stderr)
