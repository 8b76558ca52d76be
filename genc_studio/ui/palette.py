"""One box that finds any command, or goes to a path."""

from __future__ import annotations

import contextlib
import re
from functools import partial
from itertools import islice

from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import (
    QMainWindow,
    QWidget,
)

from genc_studio.document.node import Node
from genc_studio.document.nodes import MessageNode
from genc_studio.document.paths import parse_path, path_of, resolve
from genc_studio.errors import StudioError
from genc_studio.ui.actions import Actions
from genc_studio.ui.chooser import Chooser, Entry
from genc_studio.ui.previews import preview
from genc_studio.ui.session import Session


class Palette(Chooser):
    def __init__(self, window: QMainWindow, commands: Actions | None, session: Session | None) -> None:
        """Without `commands`, it only goes to paths."""
        self._commands = commands
        self._session = session
        paths = "Type a path, such as graph.node[3].name. Tab completes it."
        super().__init__(window, "Type a command, or a path" if commands else paths)

    def entries_for(self, text: str) -> list[Entry]:
        entries = self._matching_commands(text)
        try:
            if self._session and (text or not self._commands):
                found = self._matching_nodes(self._session, text)
                entries += (Entry(path_of(node), preview(node), partial(self._go_to, node)) for node in found)
        except StudioError:
            if entries:
                return entries
            if not self._commands or "." in text or "[" in text:
                raise
            raise StudioError(
                "No field is called that, and no such command applies to the selection."
            ) from None
        return entries

    def _matching_commands(self, text: str) -> list[Entry]:
        entries: list[Entry] = []
        for title, menu in self._commands.menus.items() if self._commands else ():
            for action in menu.actions():
                if (submenu := action.menu()) is not None and action.isEnabled():
                    submenu.aboutToShow.emit()  # type: ignore[attr-defined]
                for each in submenu.actions() if submenu is not None and action.isEnabled() else [action]:  # type: ignore[attr-defined]
                    names = (
                        [title, action.text(), each.text()] if each is not action else [title, action.text()]
                    )
                    name = re.sub(r"&(.)|\t.*", r"\1", " › ".join(names))
                    if (
                        each.isEnabled()
                        and each.text()
                        and all(word in name.lower() for word in text.lower().split())
                    ):
                        keys = each.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
                        entries.append(Entry(name, keys, each.trigger))
        return entries

    def _matching_nodes(self, session: Session, text: str) -> list[Node]:
        """What the path names, then the fields that it could be the start of."""
        root = session.document.root
        above, _, start = text.rpartition(".")
        completions: list[Node] = []
        with contextlib.suppress(StudioError):
            holder = next(resolve(root, parse_path(above)), None)
            fields = holder.children_so_far() if isinstance(holder, MessageNode) else ()
            completions = [
                f
                for f in fields
                if f.field.name.startswith(start) and f.field.name != start and not f.overridden
            ]
        try:
            return [*islice(resolve(root, parse_path(text)), 50 if text else 0), *completions]
        except StudioError:
            if completions:
                return completions
            raise

    def _go_to(self, node: Node) -> None:
        assert self._session is not None
        self._session.select(node)
        if isinstance(page := self._session.parent(), QWidget):
            page.setFocus()
