"""Asks how to write a field that no schema declares."""

from __future__ import annotations

from PySide6.QtWidgets import QComboBox, QDialog, QDialogButtonBox, QFormLayout, QSpinBox, QWidget

from genc_studio.document.nodes import MessageNode
from genc_studio.schema.types import WIRE_TYPES, Field
from genc_studio.ui.widgets import Label
from genc_studio.wire.varint import MAX_FIELD_NUMBER

Standard = QDialogButtonBox.StandardButton


def ask_for_new_field(parent: QWidget, message: MessageNode) -> Field | None:
    declared = {field.number: field for field in message.revision.fields_of(message.type)}
    used = [*declared, *(child.field.number for child in message.children)]
    dialog = QDialog(parent)
    dialog.setWindowTitle("Add Field by Number")
    number = QSpinBox(minimum=1, maximum=MAX_FIELD_NUMBER)
    kind = QComboBox()
    kind.addItems(sorted(set(WIRE_TYPES) - {"enum"}))
    kind.setCurrentText("string")
    clash = Label(meaning="error")
    buttons = QDialogButtonBox(Standard.Ok | Standard.Cancel)
    buttons.accepted.connect(dialog.accept)
    buttons.rejected.connect(dialog.reject)
    form = QFormLayout(dialog)
    form.addRow("&Number:", number)
    form.addRow("&Type:", kind)
    form.addRow(clash)
    form.addRow(buttons)

    def check() -> None:
        taken = declared.get(number.value())
        clash.say(f"That is the number of {taken.name}." if taken else None)
        buttons.button(Standard.Ok).setEnabled(taken is None)

    number.valueChanged.connect(check)
    number.setValue(max(used, default=0) + 1)
    number.selectAll()
    check()
    accepted = dialog.exec()
    dialog.deleteLater()
    held = message.type.undeclared_type(number.value())
    return Field(number.value(), kind.currentText(), message=held) if accepted else None
