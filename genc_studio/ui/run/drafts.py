"""Typing a Value: a text as it is, and anything else in protobuf's text format."""

from __future__ import annotations

from google.protobuf import text_format
from PySide6.QtWidgets import QCheckBox, QPlainTextEdit, QWidget

from genc_studio.errors import StudioError
from genc_studio.runtime.decode import decode
from genc_studio.runtime.encode import encode
from genc_studio.runtime.printing import value_source
from genc_studio.runtime.value import STR, Value, text_value
from genc_studio.schema.builtin import GENC_VALUE, builtin_type
from genc_studio.ui.widgets import Label, column, named, row

_LONGEST = 200_000
# Qt's text boxes rewrite these, and text format escapes them.
_FRAGILE = "\r\u2028\u2029\ufdd0\ufdd1"


class Draft(QWidget):
    def __init__(self, name: str) -> None:
        super().__init__()
        self._original = Value()
        self.title = Label(bold=True)
        self.text = named(QPlainTextEdit(tabChangesFocus=True), name)
        self.as_source = QCheckBox("Text format")
        self.as_source.setToolTip("Read what is typed as a genc.v0.Value, such as boolean: true")
        self.complaint = Label(meaning="error")
        heading = row(self.title, self.as_source)
        heading.setStretch(0, 1)
        self.setLayout(column(heading, self.text, self.complaint))
        self.setFocusProxy(self.text)
        self.text.textChanged.connect(self.complaint.hide)
        self.as_source.clicked.connect(self._convert)

    def load(self, encoded: bytes | None, hint: str = "", *, editable: bool = True) -> None:
        too_long = len(encoded or b"") > _LONGEST
        self._original = value = decode(b"" if too_long else encoded or b"")
        plain = (
            encoded is None or too_long or (value.kind == STR and not any(c in value.text for c in _FRAGILE))
        )
        self.as_source.setChecked(not plain)
        self.as_source.setVisible(editable)
        self.text.setPlainText(value.text if plain else value_source(encoded or b""))
        self.text.setPlaceholderText(
            "This value is too long to show. Type to replace it." if too_long else hint
        )
        self.text.setReadOnly(not editable)
        self.text.document().setModified(False)
        self.complaint.hide()

    @property
    def modified(self) -> bool:
        return self.text.document().isModified()

    def value(self, *, as_source: bool | None = None) -> bytes:
        # toPlainText() would also replace no-break spaces.
        typed = self.text.document().toRawText().replace("\u2029", "\n")
        if not (self.as_source.isChecked() if as_source is None else as_source):
            value = text_value(typed)
            value.label, value.mimetype = self._original.label, self._original.mimetype
            return encode(value)
        try:
            return text_format.Parse(typed, builtin_type(GENC_VALUE).message_class()).SerializeToString()
        except (text_format.ParseError, RecursionError) as error:
            raise StudioError(f"This is not a value in text format: {error}") from None

    def _convert(self, as_source: bool) -> None:
        """What is not a text stays as it was typed, and is now read as one."""
        modified = self.modified
        try:
            encoded = self.value(as_source=not as_source)
        except StudioError:
            return
        if (value := decode(encoded)).kind == STR:
            self.text.setPlainText(value_source(encoded) if as_source else value.text)
        self.text.document().setModified(modified or value.kind != STR)
