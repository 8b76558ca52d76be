"""Exporting and importing .npy files from the window."""

from __future__ import annotations

from pathlib import Path

from PySide6.QtWidgets import QWidget

from genc_studio.document.anchors import anchor_of, find_again
from genc_studio.document.arrays.array import Array, array_of
from genc_studio.document.arrays.elements import Numbers
from genc_studio.document.arrays.npy import export_npy, import_numbers, load_npy
from genc_studio.document.arrays.slicing import Part
from genc_studio.errors import StudioError, explain
from genc_studio.progress import Progress
from genc_studio.ui import dialogs
from genc_studio.ui.busy import wait_for
from genc_studio.ui.session import Session
from genc_studio.wire.changes import Change


def export_array(parent: QWidget, session: Session, numbers: Numbers) -> None:
    near = session.document.path or Path(session.name)
    if path := dialogs.file_to_save(parent, "Export Array", near.with_suffix(".npy")):
        try:
            wait_for(parent, f"Writing {path.name}…", lambda _: export_npy(path, numbers))
        except OSError as error:
            session.refused.emit(explain(error))


def import_array(parent: QWidget, session: Session, array: Array, part: Part) -> None:
    path = dialogs.file_to_open(parent, "Import Array", session.document.path)
    if path is None:
        return
    root, anchor = session.document.detached().root, anchor_of(array.node)

    def plan(progress: Progress) -> list[Change]:
        own = array_of(find_again(root, anchor), array.layout.dtype, array.layout.shape)
        try:
            changes = import_numbers(own, load_npy(path), part)
        except OSError as error:
            raise StudioError(explain(error)) from None
        # This is where Cancel takes effect.
        progress(1)
        return changes

    session.attempt(f"Import {path.name}", lambda: wait_for(parent, f"Reading {path.name}…", plan))
