"""Writing the document, or part of it, in another form."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtWidgets import QWidget

from genc_studio.atomic import write_atomically
from genc_studio.document.anchors import anchor_of, find_again
from genc_studio.document.convert import DataLossError, convert, target_for
from genc_studio.document.node import Node
from genc_studio.errors import StudioError, explain
from genc_studio.progress import Progress
from genc_studio.ui import dialogs
from genc_studio.ui.busy import wait_for
from genc_studio.ui.dialogs import Button
from genc_studio.ui.session import Session


def export(
    parent: QWidget,
    session: Session,
    ending: str,
    part: Node | None = None,
    positions: Sequence[int] | None = None,
) -> None:
    """The ending of the name that the user settles on gives the form."""
    near = session.document.path or Path(session.name)
    if path := dialogs.file_to_save(parent, "Export", near.with_name(near.name.partition(".")[0] + ending)):
        export_to(parent, session, path, part, positions)


def export_to(
    parent: QWidget,
    session: Session,
    path: Path,
    part: Node | None = None,
    positions: Sequence[int] | None = None,
) -> bool:
    document = session.document.detached()
    anchor = None if part is None else anchor_of(part)

    def write(*, drop_unknown: bool) -> None:
        def work(progress: Progress) -> None:
            own = None if anchor is None else find_again(document.root, anchor)
            target = target_for(document, path)
            write_atomically(
                path, convert(document, target, own, positions, drop_unknown=drop_unknown, progress=progress)
            )

        wait_for(parent, f"Writing {path.name}…", work)

    try:
        try:
            write(drop_unknown=False)
        except DataLossError as error:
            if dialogs.ask(parent, str(error), "Leave them out?", Button.Cancel, Button.Yes) != Button.Yes:
                return False
            write(drop_unknown=True)
    except (StudioError, OSError) as error:
        session.refused.emit(explain(error))
        return False
    return True
