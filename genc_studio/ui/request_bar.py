"""Runs the embedding request that a page holds, and opens the response."""

from __future__ import annotations

import contextlib
from itertools import count
from pathlib import PurePath

from PySide6.QtCore import Qt
from PySide6.QtGui import QShortcut
from PySide6.QtWidgets import QApplication, QComboBox, QWidget

from genc_studio import settings
from genc_studio.document.document import Document
from genc_studio.embedding import LOCAL, TEXT_REQUEST, Answer, EmbeddingJob
from genc_studio.errors import StudioError
from genc_studio.inference.weights import EMBEDDER
from genc_studio.runtime.worker import Done, Report
from genc_studio.schema.builtin import builtin_type
from genc_studio.ui.main_window import MainWindow
from genc_studio.ui.page import RESPONSE, Page
from genc_studio.ui.run.child import Child
from genc_studio.ui.run.weights_offer import WeightsOffer
from genc_studio.ui.session import Session
from genc_studio.ui.widgets import Label, button, column, row
from genc_studio.wire.buffer import Buffer

_BUILT_IN = "The built-in model"
_REMEMBERED = 8


def _remembered() -> list[str]:
    """The latest first."""
    return [str(target) for target in settings.recall("embedding_targets", [])]


class RequestBar(QWidget):
    def __init__(self, page: Page) -> None:
        super().__init__()
        self._page = page
        self._asked = LOCAL
        self._offer: WeightsOffer | None = None
        self._waiting_for_weights = self._has_answered = False
        self.child = Child(self)
        self.child.reported.connect(self._receive)
        self.place = QComboBox(
            editable=True, insertPolicy=QComboBox.InsertPolicy.NoInsert, minimumContentsLength=20
        )
        self.place.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.place.setCompleter(None)  # type: ignore[arg-type]
        self.place.setAccessibleName("Where to embed")
        self.place.setToolTip(
            "The address of an xLLM, OpenAI or llama.cpp server. #NAME after it chooses the model."
        )
        self._list_places()
        if entry := self.place.lineEdit():
            entry.setPlaceholderText("A server's address, such as http://localhost:8010")
            entry.returnPressed.connect(self.run)
        self.key = button("Key…", self._store_key)
        self.runner, self.stopper = button("Run", self.run), button("Stop", self.stop)
        QShortcut("Shift+F5", self.stopper, self.stop, context=Qt.ShortcutContext.WindowShortcut)
        self.status = Label()
        controls = row(Label("Embed on", wrap=False), self.place, self.key, self.runner, self.stopper)
        controls.setStretch(1, 1)
        self.setLayout(column(controls, self.status, margin=6))
        self.place.currentTextChanged.connect(lambda _: self.key.setEnabled(self._target != LOCAL))
        self.key.setEnabled(self._target != LOCAL)
        self._say("Choose the built-in model or type a server's address, then press F5.")
        self.destroyed.connect(self.child.kill)
        if application := QApplication.instance():
            application.aboutToQuit.connect(self.child.kill)

    @property
    def _main(self) -> MainWindow:
        window = self.window()
        assert isinstance(window, MainWindow)
        return window

    @property
    def _target(self) -> str:
        text = self.place.currentText().strip()
        return LOCAL if text == _BUILT_IN else text

    def _list_places(self) -> None:
        takes_text = self._page.session.document.type.name == TEXT_REQUEST
        targets = dict.fromkeys([*_remembered(), LOCAL])
        self.place.clear()
        self.place.addItems([_BUILT_IN if t == LOCAL else t for t in targets if takes_text or t != LOCAL])

    def _say(self, text: str, meaning: str = "dim") -> None:
        self.status.say(text[:600], meaning)
        self.stopper.setEnabled(self.child.busy)

    def run(self) -> None:
        if not self._main.workspace.commit_edits():
            return
        self._waiting_for_weights = False
        document = self._page.session.document
        try:
            job = EmbeddingJob(self._target, document.buffer.read(), document.type.name)
            job.checked()
        except StudioError as error:
            self._say(str(error), "error")
            return
        if job.target == LOCAL and not EMBEDDER.installed:
            self._offer_weights()
            return
        self._asked = job.target
        self.child.start(job)
        self._say("Embedding…")

    def stop(self) -> None:
        if self.child.busy:
            self.child.kill()
            self._say("Stopped.")

    def _offer_weights(self) -> None:
        if self._offer is None:
            self._offer = self._main.runs.controller.weights
            self._offer.installed.connect(self._resume)
        self._waiting_for_weights = True
        self._offer.offer([EMBEDDER])
        self._say("The request runs once the embedding model has been fetched.")

    def _resume(self) -> None:
        if self._waiting_for_weights and self._target == LOCAL:
            self.run()

    def _store_key(self) -> None:
        from genc_studio.inference.http import origin_of
        from genc_studio.inference.keys import store_key
        from genc_studio.ui.forms import Form
        from genc_studio.ui.run.binding_form import key_input

        try:
            address = origin_of(self._target).address
        except StudioError as error:
            self._say(str(error), "error")
            return
        key = key_input()

        def store() -> None:
            if typed := key.text().strip():
                store_key(address, typed)

        form = Form(self, "Store Key", {"Sent only to:": Label(address), "&Key:": key}, store)
        form.setMinimumWidth(520)
        form.ask()

    def _receive(self, report: Report) -> None:
        if isinstance(report, Answer):
            self._open(report)
        elif isinstance(report, Done):
            self._say(report.error or self.status.text(), "error" if report.error else "dim")

    def _open(self, answer: Answer) -> None:
        self._say(answer.summary)
        others = [target for target in _remembered() if target != self._asked]
        with contextlib.suppress(OSError):
            settings.remember("embedding_targets", [self._asked, *others][:_REMEMBERED])
            self._list_places()
        workspace = self._main.workspace
        document = Document(Buffer.of(answer.response), workspace.catalog, builtin_type(RESPONSE))
        stem, taken = PurePath(self._page.session.name).stem, {page.session.name for page in workspace.pages}
        names = (f"{stem}_response{f'_{number}' * (number > 1)}.binpb" for number in count(1))
        page = workspace.add(Session(document, next(name for name in names if name not in taken)))
        page.banners.post(
            "answer", " ".join([answer.summary, *answer.notes]), "warning" if answer.notes else "accent"
        )
        view = page.show_view("Vectors")
        view.label(answer.texts)
        view.others.setChecked(self._has_answered)
        self._has_answered = True
