"""Choosing a construct or intrinsic to insert."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QWidget

from genc_studio.runtime.authoring.starters import Starter, starters
from genc_studio.ui.chooser import Chooser, Entry


class StarterPalette(Chooser):
    def __init__(self, window: QWidget, where: str, insert: Callable[[Starter], None]) -> None:
        self._insert = insert
        super().__init__(
            window, "Type to find a step, such as model, template or loop", note=f"{where}.", width=820
        )

    def entries_for(self, text: str) -> list[Entry]:
        wanted = text.lower().split()
        found = [
            each
            for each in starters()
            if all(w in f"{each.name} {each.about} {_also(each)}".lower() for w in wanted)
        ]
        found.sort(key=lambda each: (each.name != text, not all(word in each.name for word in wanted)))
        return [Entry(each.name, each.about, partial(self._insert, each)) for each in found]


def _also(starter: Starter) -> str:
    """Other words that people look for it by."""
    name = starter.name
    return (
        "loop"
        if name.startswith(("repeat", "while"))
        else {"conditional": "if branch", "rest_call": "http"}.get(name, "")
    )
