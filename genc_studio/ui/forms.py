"""A small dialog that stays open, with the reason, until its input is good."""

from __future__ import annotations

from collections.abc import Callable, Mapping

from PySide6.QtWidgets import QDialog, QDialogButtonBox, QFormLayout, QLayout, QWidget

from genc_studio.errors import StudioError, explain
from genc_studio.ui.widgets import Label, plain_buttons

Standard = QDialogButtonBox.StandardButton


class Form(QDialog):
    def __init__(
        self,
        parent: QWidget,
        title: str,
        inputs: Mapping[str, QWidget | QLayout],
        apply: Callable[[], object],
    ) -> None:
        """`apply` raises `StudioError` to refuse."""
        super().__init__(parent)
        self._apply = apply
        self.setWindowTitle(title)
        self.setMinimumWidth(380)
        self.complaint = Label(meaning="error")
        self.complaint.hide()
        buttons = QDialogButtonBox(Standard.Ok | Standard.Cancel)
        plain_buttons(buttons)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        self.rows = QFormLayout(self)
        for label, widget in inputs.items():
            self.rows.addRow(label, widget)
        self.rows.addRow(self.complaint)
        self.rows.addRow(buttons)

    def accept(self) -> None:
        try:
            self._apply()
        except (StudioError, OSError) as error:
            self.complaint.say(explain(error))
        else:
            super().accept()

    def ask(self) -> bool:
        accepted = self.exec()
        self.deleteLater()
        return bool(accepted)
