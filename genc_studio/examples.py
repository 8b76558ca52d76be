"""The computations that come with Studio."""

import json
from pathlib import Path
from typing import NamedTuple

from genc_studio.locations import RESOURCES

_FOLDER = RESOURCES / "examples"


class Example(NamedTuple):
    file: str
    title: str
    about: str
    input: str
    input_is_json: bool
    # Whether it is to run with the safety policy enforced.
    enforce: bool = False

    @property
    def path(self) -> Path:
        return _FOLDER / self.file


def examples() -> list[Example]:
    return [Example(**entry) for entry in json.loads((_FOLDER / "index.json").read_bytes())]
