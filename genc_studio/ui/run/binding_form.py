"""Says which backend answers one model URI."""

from __future__ import annotations

from typing import NamedTuple

from PySide6.QtWidgets import QComboBox, QDoubleSpinBox, QLineEdit, QSpinBox, QWidget

from genc_studio.errors import StudioError
from genc_studio.inference.keys import store_key
from genc_studio.runtime.bindings import Binding, check_binding, store_binding
from genc_studio.ui import dialogs
from genc_studio.ui.forms import Form
from genc_studio.ui.widgets import button, holding, row


class _Kind(NamedTuple):
    # What a target of this kind starts with, that the user does not type.
    prefix: str
    # Empty if there is nothing to type.
    label: str
    example: str = ""


_SERVER, _FILE, _GEMINI = "OpenAI-compatible server", "GGUF file", "Gemini"
_KINDS = {
    "The local model": _Kind("local", ""),
    _SERVER: _Kind("", "&Address:", "http://localhost:11434, or https://api.openai.com/v1"),
    _GEMINI: _Kind("gemini:", "&Model:", "gemini-2.5-flash"),
    _FILE: _Kind("", "&File:"),
    "Model on the hub": _Kind("hf://", "&Name:", "OWNER/NAME/FILE.gguf"),
    "Canned reply": _Kind("canned:", "&Reply:", "A text, or @replies.json"),
}


def key_input() -> QLineEdit:
    return QLineEdit(
        echoMode=QLineEdit.EchoMode.Password,
        placeholderText="Kept in the system keyring. Empty leaves it as it is.",
    )


class BindingForm(Form):
    def __init__(self, parent: QWidget, uri: str = "", binding: Binding | None = None) -> None:
        binding = binding or Binding("local")
        self.uri = QLineEdit(uri, placeholderText="/cloud/large")
        self.uri.setReadOnly(bool(uri))
        self.kind = QComboBox()
        self.kind.addItems(list(_KINDS))
        self.place, self.model, self.key = QLineEdit(), QLineEdit(placeholderText="llama3.2"), key_input()
        self._browse = button("Browse…", self._choose_file)
        self._place_row = holding(row(self.place, self._browse))
        self._place_row.setFocusProxy(self.place)
        self._parallel, self._tokens = QSpinBox(maximum=256), QSpinBox(maximum=1_000_000)
        self._temperature = QDoubleSpinBox(minimum=-0.1, maximum=2, singleStep=0.1)
        self._timeout = QSpinBox(minimum=1, maximum=86_400, suffix=" s", value=round(binding.timeout))
        for box in (self._parallel, self._tokens, self._temperature):
            box.setSpecialValueText("Default")
        self._parallel.setValue(binding.parallel or 0)
        self._tokens.setValue(binding.max_tokens or 0)
        self._temperature.setValue(-0.1 if binding.temperature is None else binding.temperature)
        inputs = {
            "Model &URI:": self.uri,
            "Answered &by:": self.kind,
            "Place:": self._place_row,
            "&Model:": self.model,
            "&Key:": self.key,
            "&Calls at once:": self._parallel,
            "&Longest reply, in tokens:": self._tokens,
            "T&emperature:": self._temperature,
            "&Time-out:": self._timeout,
        }
        super().__init__(parent, "Bind Model", inputs, self._store)
        self.setMinimumWidth(560)
        self.kind.currentTextChanged.connect(self._suit_kind)
        self._fill(binding)
        (self.kind if uri else self.uri).setFocus()

    def _fill(self, binding: Binding) -> None:
        target = binding.target
        prefixed = (
            name
            for name, kind in _KINDS.items()
            if kind.prefix and target.startswith(kind.prefix) and (kind.label or target == kind.prefix)
        )
        name = next(prefixed, _SERVER if binding.server else _FILE)
        place, model = (
            binding.server
            if name == _SERVER and binding.server
            else (target.removeprefix(_KINDS[name].prefix), "")
        )
        self.kind.setCurrentText(name)
        self._suit_kind()
        self.place.setText(place)
        self.model.setText(model)

    def _suit_kind(self) -> None:
        name = self.kind.currentText()
        self.rows.labelForField(self._place_row).setProperty("text", _KINDS[name].label)
        self.place.clear()
        self.place.setPlaceholderText(_KINDS[name].example)
        self._browse.setVisible(name == _FILE)
        self.rows.setRowVisible(self._place_row, bool(_KINDS[name].label))
        self.rows.setRowVisible(self.model, name == _SERVER)
        for widget in (self.key, self._timeout):
            self.rows.setRowVisible(widget, name in (_SERVER, _GEMINI))
        self.rows.activate()
        self.resize(self.width(), self.sizeHint().height())

    def _choose_file(self) -> None:
        if path := dialogs.file_to_open(self, "GGUF File", None):
            self.place.setText(str(path))

    def _store(self) -> None:
        name, uri = self.kind.currentText(), self.uri.text()
        if not uri:
            raise StudioError("Give the URI that the computation uses.")
        model = f"#{self.model.text().strip()}" if name == _SERVER and self.model.text().strip() else ""
        temperature = self._temperature.value()
        binding = Binding(
            _KINDS[name].prefix + self.place.text().strip() + model,
            self._parallel.value() or None,
            self._timeout.value(),
            self._tokens.value() or None,
            None if temperature < 0 else temperature,
        )
        if name == _SERVER and binding.server is None:
            raise StudioError("The address must start with http:// or https://.")
        check_binding(uri, binding)
        if self.key.text() and binding.address:
            store_key(binding.address, self.key.text().strip())
        store_binding(uri, binding)
