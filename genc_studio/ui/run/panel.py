"""The input of a run, and its result."""

from __future__ import annotations

from PySide6.QtWidgets import QComboBox, QWidget

from genc_studio import settings, words
from genc_studio.runtime.records import MASKED_RESULT, NO_REMOTE_DETAIL, Origin
from genc_studio.ui.inspector.value_view import ValueView
from genc_studio.ui.run.input_editor import InputEditor
from genc_studio.ui.run.results import RunResults
from genc_studio.ui.run.run_input import RunInput
from genc_studio.ui.widgets import Label, button, column, named, row
from genc_studio.ui.workspace import Workspace

_HERE = "This machine"
_SAFETY_MODES = ("No safety scores", "Observe safety", "Enforce safety")


class RunPanel(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._shown_input: RunInput | None = None
        self.editor = InputEditor()
        self.mode, self.input = self.editor.mode, self.editor.text
        self.safety = named(QComboBox(), "Safety")
        self.safety.addItems(_SAFETY_MODES)
        self.safety.setToolTip(
            "Observe scores each model call. Enforce also fails one that the policy objects to."
        )
        self.place = QComboBox(
            editable=True, insertPolicy=QComboBox.InsertPolicy.NoInsert, minimumContentsLength=14
        )
        self.place.setAccessibleName("Where to run")
        self.place.setToolTip("Where to run: on this machine, or on the genc.v0.Executor at HOST:PORT")
        self._list_places()
        self.status = Label(meaning="dim")
        self.result = ValueView("Result", most_lines=None)
        self.result.setPlaceholderText("No result yet. Press F5 to run.")
        self.remote_note = Label(meaning="dim")
        self._cause = button("Go to the Cause", self._go_to_cause)
        heading = row(
            Label("Result", bold=True, wrap=False),
            self.status,
            self._cause,
            Label("Run on", wrap=False),
            self.place,
        )
        heading.setStretch(1, 1)
        heading.addStrut(self.mode.sizeHint().height())
        asked = column(row(Label("Input", bold=True, wrap=False), self.mode, None, self.safety), self.editor)
        layout = row(asked, column(heading, self.result, self.remote_note), margin=8)
        layout.setSpacing(10)
        layout.setStretch(0, 2)
        layout.setStretch(1, 3)
        self.setLayout(layout)
        self.setFocusProxy(self.editor)
        self.safety.currentIndexChanged.connect(self._store_input)
        self.place.currentTextChanged.connect(self._store_input)
        workspace.committers.append(self.editor.commit)
        workspace.input_changed.connect(self._reload_input)
        workspace.setup_changed.connect(self._list_places)
        workspace.changed.connect(self._show_input)
        workspace.changed.connect(self._show_results)
        workspace.results_changed.connect(self._show_results)
        self._show_input()
        self._show_results()

    def _list_places(self) -> None:
        current = self.place.currentText() or _HERE
        self.place.clear()
        self.place.addItems([_HERE, *settings.recall("executors", {})])
        self.place.setCurrentText(current)

    def _reload_input(self) -> None:
        self._shown_input = None
        self._show_input()

    def _show_input(self) -> None:
        session = self._workspace.session
        if session and session.run_input is not self._shown_input:
            self._shown_input = None
            self.editor.load(session)
            self.safety.setCurrentIndex(session.run_input.scored + session.run_input.enforce)
            self.place.setCurrentText(session.run_input.remote or _HERE)
            self._shown_input = session.run_input
            self._store_input()

    def _store_input(self) -> None:
        if given := self._shown_input:
            given.scored, given.enforce = self.safety.currentIndex() > 0, self.safety.currentIndex() > 1
            given.remote = "" if (place := self.place.currentText().strip()) == _HERE else place
            self.safety.setEnabled(not given.remote or given.enforce)

    def _show_results(self) -> None:
        session = self._workspace.session
        results = session.results if session else None
        outcome = results.outcome if results else None
        error = outcome.error if outcome else None
        stale = bool(session and session.results_are_stale)
        self.status.setText(
            ("Before the last edit. " if stale else "") + (_status(results) if results else "")
        )
        self.remote_note.say(NO_REMOTE_DETAIL if results and results.remote else None)
        self._cause.setVisible(error is not None and error.offset is not None)
        if outcome and outcome.result is not None:
            self.result.show_value(outcome.result)
        elif error:
            self.result.show_content(f"{error.code}: {error.message}")
        else:
            self.result.show_content((results.ending or " ") if results else "")

    def _go_to_cause(self) -> None:
        session = self._workspace.session
        if session and session.results and session.results.outcome:
            session.select_cause(session.results.outcome.error)


def _status(results: RunResults) -> str:
    if results.outcome is None:
        return "Paused." if results.pause else "Running…" if results.active else "No result."
    ended = "Failed after" if results.outcome.error else "Finished in"
    notes = ["One node, on its last input if it had one."] * results.partial
    notes.append(f"{ended} {words.duration(results.outcome.seconds)}.")
    calls = [call for _, call in results.calls() if call.reused or call.origin]
    if reused := sum(call.reused for call in calls):
        notes.append(f"Reused {reused:,} of {words.count(max(len(results.answers), reused), 'answer')}.")
    if results.amendments:
        notes.append(f"With {words.count(len(results.amendments), 'change')} by hand.")
    if any(call.origin == Origin.PINNED for call in calls):
        notes.append("With pinned results.")
    return " ".join([*notes, *[MASKED_RESULT] * results.outcome.masked, *["Scoring…"] * results.scoring])
