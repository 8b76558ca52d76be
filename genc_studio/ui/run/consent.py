"""The one question before a run: may the computation reach what it names?"""

from __future__ import annotations

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMessageBox, QWidget

from genc_studio.runtime.permissions import is_path
from genc_studio.runtime.run_job import Consent
from genc_studio.ui.previews import one_line
from genc_studio.ui.widgets import plain_buttons

# More than fit in the prompt are asked about in a further one, so that none is allowed unseen.
MOST_LISTED = 15


def ask_consent(parent: QWidget, consent: Consent, *, remote: bool) -> bool | None:
    """None if the run is called off."""

    def line(wanted: str) -> str:
        if wanted in consent.sent_keys:
            return f"send its keys to {one_line(wanted)}, without TLS"
        return f"{'read the file' if is_path(wanted) else 'send requests to'} {one_line(wanted)}"

    listed = "".join(f"\n  •  {line(wanted)}" for wanted in consent.wanted[:MOST_LISTED])
    note = "Requests may hold your input. What you allow stands until the tab is closed."
    text = f"This computation asks to:\n{listed}\n\n{note}"
    box = QMessageBox(
        QMessageBox.Icon.Question, "Allow This Computation?", text, QMessageBox.StandardButton.Cancel, parent
    )
    box.setTextFormat(Qt.TextFormat.PlainText)
    allow = box.addButton("&Allow and Run", QMessageBox.ButtonRole.AcceptRole)
    deny = box.addButton("&Refuse and Run", QMessageBox.ButtonRole.NoRole)
    if remote:
        # Nothing can run on an executor that may not be sent the computation.
        box.removeButton(deny)
    box.setDefaultButton(QMessageBox.StandardButton.Cancel)
    plain_buttons(box)
    box.exec()
    box.deleteLater()
    return True if box.clickedButton() is allow else False if box.clickedButton() is deny else None
