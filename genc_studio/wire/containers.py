"""How a file holds its messages: any wrappers, outermost first, and then one format."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from pathlib import PurePath
from typing import NamedTuple

from genc_studio.errors import StudioError
from genc_studio.wire.blocks import Layout
from genc_studio.wire.records import DELIMITED, GRPC, TFRECORD
from genc_studio.wire.wrappers import WRAPPERS
from genc_studio.wire.wrappers.base import Wrapper

PLAIN, TEXT, JSON, JSON_LINES = "plain", "text", "json", "jsonl"
STREAMS: dict[str, Layout] = {"delimited": DELIMITED, "grpc": GRPC, "tfrecord": TFRECORD}
TEXTUAL = (TEXT, JSON, JSON_LINES)
FORMATS = (PLAIN, *STREAMS, *TEXTUAL)

_ALIASES = {"binary": PLAIN, "binpb": PLAIN, "none": PLAIN, "txtpb": TEXT, "grpc-web": "grpc"}
_ENDINGS = {
    **dict.fromkeys((".binpb", ".pb", ".bin"), PLAIN),
    **dict.fromkeys((".txtpb", ".textproto", ".textpb", ".pbtxt", ".prototxt", ".txt"), TEXT),
    **dict.fromkeys((".jsonl", ".ndjson"), JSON_LINES),
    **dict.fromkeys((".tfrecord", ".tfrecords", ".tfevents"), "tfrecord"),
    **{f".{name}": name for name in (JSON, "delimited", "grpc")},
}


class Container(NamedTuple):
    wrappers: Sequence[Wrapper] = ()
    format: str = PLAIN

    @property
    def name(self) -> str:
        """As `--container` takes it."""
        names = [wrapper.name for wrapper in self.wrappers if wrapper.name in WRAPPERS]
        return "+".join(names if names and self.format == PLAIN else [*names, self.format])

    @property
    def damage(self) -> str | None:
        return next((wrapper.damage for wrapper in self.wrappers if wrapper.damage), None)

    def wrap(self, chunks: Iterable[bytes]) -> Iterable[bytes]:
        for wrapper in reversed(self.wrappers):
            chunks = wrapper.wrap(chunks)
        return chunks


def parse_container(name: str, formats: Sequence[str] = FORMATS) -> tuple[list[str], str | None]:
    """The wrappers that a name such as gzip+tfrecord lists, and its format if it has one."""
    parts = [_ALIASES.get(part, part) for part in name.lower().replace(",", "+").replace(" ", "").split("+")]
    found = [part for part in parts if part in formats]
    wrappers = [part for part in parts if part not in formats]
    if len(found) > 1 or any(part not in WRAPPERS for part in wrappers):
        raise StudioError(
            f'"{name}" is not a container. Join any of {", ".join(WRAPPERS)} '
            f"and one of {', '.join(formats)} with +, outermost first."
        )
    return wrappers, found[0] if found else None


def container_by_ending(path: PurePath) -> tuple[list[str], str | None]:
    wrappers: list[str] = []
    for ending in map(str.lower, reversed(path.suffixes)):
        name = next((name for name, kind in WRAPPERS.items() if ending in kind.endings), None)
        if name is None:
            return wrappers, _ENDINGS.get(ending)
        wrappers.append(name)
    return wrappers, None
