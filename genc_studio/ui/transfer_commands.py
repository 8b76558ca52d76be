"""Moving a field's content in and out: the clipboard, and files."""

from __future__ import annotations

from functools import partial
from pathlib import Path

from PySide6.QtCore import QMimeData
from PySide6.QtGui import QGuiApplication

from genc_studio import words
from genc_studio.atomic import write_atomically
from genc_studio.document import edits
from genc_studio.document.node import Node, UnsetNode
from genc_studio.document.nodes import ListNode
from genc_studio.document.paths import path_of
from genc_studio.errors import StudioError, explain
from genc_studio.ui import dialogs
from genc_studio.ui.actions import Action, Keys, Menu
from genc_studio.ui.busy import wait_for
from genc_studio.ui.edit_commands import RowCommands, is_removable
from genc_studio.ui.tree.items import Item
from genc_studio.wire.buffer import Buffer
from genc_studio.wire.changes import Change
from genc_studio.wire.source import open_source

CLIPPING = "application/x-genc-studio-field"
_LARGEST_CLIPPING = 64 << 20
# Text format is slow to make, and nobody pastes more than this into a text editor.
_LARGEST_TEXT = 2 << 20


def _is_present(item: Item) -> bool:
    return bool(item.node.spans)


def _size(node: Node) -> int:
    start, end = node.extent or (0, 0)
    return end - start


def _value_text(node: Node) -> str:
    from genc_studio.document.text.print_text import print_value
    from genc_studio.document.walk import Report

    return "".join(print_value(node, Report())).removesuffix("\n")


class TransferCommands(RowCommands):
    def clipboard(self) -> Menu:
        on_row = partial(Action, tree_only=True)
        present = self._when(_is_present)
        return [
            on_row("edit.cut", "Cu&t", self._cut, Keys.Cut, enabled=self._when(is_removable)),
            on_row("edit.copy", "&Copy", self._copy, Keys.Copy, enabled=present),
            on_row("edit.paste", "&Paste", self._paste, Keys.Paste, enabled=self._when(bool)),
            Action("edit.copy_value", "Copy &Value", self._copy_value, enabled=present),
            Action("edit.copy_path", "Copy Pat&h", self._copy_path, "Ctrl+Shift+C", enabled=self._when(bool)),
            Action("edit.copy_hex", "Copy as He&x", self._copy_hex, enabled=present),
        ]

    def files(self) -> Menu:
        def replaceable(item: Item) -> bool:
            node = item.value_node
            return not (isinstance(node, ListNode | UnsetNode) and node.field.repeated)

        return [
            Action(
                "edit.export",
                "Export &Bytes…",
                self._export,
                enabled=self._when(lambda i: i.value_node.spans),
            ),
            Action("edit.import", "Replace from &File…", self._import, enabled=self._when(replaceable)),
        ]

    def _small_enough(self, node: Node, limit: int) -> bool:
        if _size(node) > limit:
            reason = f"{words.size(_size(node))} is too much for the clipboard. Use Export Bytes."
            self._tree.session.refused.emit(reason)
        return _size(node) <= limit

    def _copy(self) -> bool:
        from genc_studio.document.clippings import Clipping

        item = self._item
        if not self._small_enough(item.node, _LARGEST_CLIPPING):
            return False
        content = QMimeData()
        content.setData(CLIPPING, Clipping.of(item.node).pack())
        if _size(item.value_node) <= _LARGEST_TEXT:
            content.setText(_value_text(item.value_node))
        QGuiApplication.clipboard().setMimeData(content)
        return True

    def _cut(self) -> None:
        node = self._item.node
        if self._copy():
            self._tree.session.attempt(f"Cut {node.field.name}", lambda: edits.remove(node))

    def _paste(self) -> None:
        self._tree.session.attempt("Paste", self._pasted_changes, select_new=True)

    def _pasted_changes(self) -> list[Change]:
        from genc_studio.document.clippings import Clipping, paste
        from genc_studio.document.typed_text import changes_from_text

        item = self._item
        content = QGuiApplication.clipboard().mimeData()
        if content is None or not (content.hasFormat(CLIPPING) or content.hasText()):
            raise StudioError("The clipboard holds neither a field nor text.")
        if not content.hasFormat(CLIPPING):
            return changes_from_text(item.value_node, content.text())
        clipping = Clipping.unpack(bytes(content.data(CLIPPING).data()))
        # A step pasted on a chain joins it, unless the chain is itself one of several steps.
        places = (
            (item.node, item.container, item.value_node)
            if item.node.position is not None
            else (item.container, item.value_node, item.node)
        )
        return paste(
            next((place for place in places if clipping.fits(place.field)), item.container), clipping
        )

    def _copy_value(self) -> None:
        if self._small_enough(node := self._item.value_node, _LARGEST_CLIPPING // 4):
            QGuiApplication.clipboard().setText(_value_text(node))

    def _copy_path(self) -> None:
        QGuiApplication.clipboard().setText(path_of(self._item.value_node))

    def _copy_hex(self) -> None:
        node = self._item.node
        if self._small_enough(node, _LARGEST_CLIPPING // 4):
            read = node.revision.buffer.read
            QGuiApplication.clipboard().setText(
                " ".join(read(span.start, span.end).hex(" ") for span in node.spans)
            )

    def _export(self) -> None:
        node, session = self._item.value_node, self._tree.session
        ending = "binpb" if node.field.is_message else "txt" if node.field.kind == "string" else "bin"
        folder = session.document.path.parent if session.document.path else Path()
        if path := dialogs.file_to_save(self._tree, "Export Bytes", folder / f"{node.field.name}.{ending}"):
            try:
                wait_for(
                    self._tree,
                    f"Exporting {path.name}…",
                    lambda done: write_atomically(path, node.body.chunks(done)),
                )
            except (StudioError, OSError) as error:
                session.refused.emit(explain(error))

    def _import(self) -> None:
        node, session = self._item.value_node, self._tree.session
        if path := dialogs.file_to_open(self._tree, "Replace from File", session.document.path):
            try:
                body = Buffer.of(open_source(path))
            except OSError as error:
                session.refused.emit(explain(error))
            else:
                session.attempt(f"Replace {node.field.name}", lambda: edits.set_body(node, body))
