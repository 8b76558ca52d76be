"""Asks about a field that no schema declares."""

from __future__ import annotations

from PySide6.QtWidgets import QComboBox, QLineEdit, QSpinBox, QWidget

from genc_studio.document.node import Node
from genc_studio.document.nodes import MessageNode
from genc_studio.document.readings import given_name, kind_of, kinds_for, parse_reading, reading_key
from genc_studio.document.revision import Reading
from genc_studio.errors import StudioError
from genc_studio.schema.types import WIRE_TYPES, Field
from genc_studio.ui.forms import Form
from genc_studio.ui.session import Session
from genc_studio.wire.varint import MAX_FIELD_NUMBER


def ask_for_new_field(parent: QWidget, message: MessageNode) -> Field | None:
    declared = {field.number: field for field in message.revision.fields_of(message.type)}
    used = [*declared, *(child.field.number for child in message.children)]
    number = QSpinBox(minimum=1, maximum=MAX_FIELD_NUMBER, value=max(used, default=0) + 1)
    number.selectAll()
    kind = QComboBox()
    kind.addItems(sorted(set(WIRE_TYPES) - {"enum"}))
    kind.setCurrentText("string")

    def check() -> None:
        if taken := declared.get(number.value()):
            raise StudioError(f"That is the number of {taken.name}.")

    accepted = Form(parent, "Add Field by Number", {"&Number:": number, "&Type:": kind}, check).ask()
    held = message.type.undeclared_type(number.value())
    return Field(number.value(), kind.currentText(), message=held) if accepted else None


def ask_for_reading(parent: QWidget, session: Session, node: Node) -> None:
    """Names and types the field in every message at this place."""
    field = node.field
    name = QLineEdit(given_name(field), placeholderText=f"field {field.number}")
    kind = QComboBox()
    current = field.message.name if field.is_message and field.message.descriptor else kind_of(field)
    kind.addItems(list(dict.fromkeys([*kinds_for(node), current])))
    kind.setCurrentText(current)

    def reading() -> Reading:
        return parse_reading(node, kind.currentText(), name.text().strip(), node.revision.catalog)

    if Form(
        parent, f"Rename or Retype Field {field.number}", {"&Name:": name, "&Type:": kind}, reading
    ).ask():
        session.reread(reading_key(node), reading())
