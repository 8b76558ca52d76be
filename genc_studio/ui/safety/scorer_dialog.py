"""Choosing the scorer. It is tried before it is taken."""

from __future__ import annotations

from pathlib import Path

from PySide6.QtWidgets import QComboBox, QDialog, QLineEdit, QWidget

from genc_studio.errors import StudioError
from genc_studio.inference.http import origin_of
from genc_studio.inference.keys import store_key
from genc_studio.runtime.errands import LabelsJob
from genc_studio.safety.choice import BUILTIN, BUILTIN_LIMITS, ScorerChoice
from genc_studio.ui import dialogs
from genc_studio.ui.forms import Form
from genc_studio.ui.run.errands import Errands
from genc_studio.ui.safety.policies import store_scorer, stored_scorer
from genc_studio.ui.widgets import Label, button, row

_BUILT_IN, _ONNX, _SERVER = range(3)
_ABOUT = {
    "Built in": BUILTIN_LIMITS,
    "An ONNX classifier": "An .onnx file that gives logits, with config.json and tokenizer.json beside it.",
    "A moderation endpoint": "Every prompt and answer of every run will be sent to this server.",
}


class ScorerDialog(Form):
    def __init__(self, parent: QWidget, errands: Errands) -> None:
        stored = stored_scorer()[0]
        self._errands = errands
        self.kind = QComboBox()
        self.kind.addItems(list(_ABOUT))
        self.place = QLineEdit("" if stored.target == BUILTIN else stored.target)
        self._choose = button("Choose…", self._choose_file)
        self.languages = QLineEdit(stored.languages)
        self.key = QLineEdit(
            echoMode=QLineEdit.EchoMode.Password, placeholderText="Kept in the system's keyring"
        )
        self._about = Label(meaning="dim")
        inputs = {
            "&Scorer:": self.kind,
            "Where:": row(self.place, self._choose),
            "&Languages:": self.languages,
            "&Key:": self.key,
        }
        super().__init__(parent, "Safety Scorer", inputs, lambda: None)  # type: ignore[arg-type]
        self.rows.insertRow(1, self._about)
        self.place.setAccessibleName("Where")
        self.setMinimumWidth(520)
        self.kind.currentIndexChanged.connect(self._suit_kind)
        self.finished.connect(errands.forget)
        self.kind.setCurrentIndex(_SERVER if stored.is_server else int(stored.target != BUILTIN))
        self._suit_kind()

    def _suit_kind(self) -> None:
        kind = self.kind.currentIndex()
        self._about.say(_ABOUT[self.kind.currentText()])
        for number, shown in enumerate((kind != _BUILT_IN, kind != _BUILT_IN, kind == _SERVER), 2):
            self.rows.setRowVisible(number, shown)
        self._choose.setVisible(kind == _ONNX)
        self.place.setPlaceholderText(
            "https://api.openai.com/v1#omni-moderation-latest" if kind == _SERVER else "model.onnx"
        )
        self.languages.setPlaceholderText(
            f"Those that it knows, such as en, de. By default: {'any' if kind == _SERVER else 'en'}"
        )

    def _choose_file(self) -> None:
        if path := dialogs.file_to_open(self, "ONNX Classifier", None):
            self.place.setText(str(path))

    def accept(self) -> None:
        kind, place = self.kind.currentIndex(), self.place.text().strip()
        target = (BUILTIN, str(Path(place).expanduser().absolute()), place)[kind]
        choice = ScorerChoice(target, self.languages.text().strip())
        try:
            address = origin_of(place.partition("#")[0]).address if kind == _SERVER else None
            if address and self.key.text():
                store_key(address, self.key.text().strip())
        except StudioError as error:
            self._complain(str(error))
            return

        def take(labels: list[str]) -> None:
            store_scorer(choice, labels)
            QDialog.accept(self)

        self.complaint.say("Trying it…", "dim")
        self._errands.ask(LabelsJob(choice), take, self._complain)

    def _complain(self, reason: str) -> None:
        self.complaint.say(reason, "error")
