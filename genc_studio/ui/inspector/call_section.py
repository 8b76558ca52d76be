"""What the selected node did in the last run, one call at a time."""

from __future__ import annotations

from bisect import bisect_left

from PySide6.QtWidgets import QFrame, QSpinBox, QWidget

from genc_studio import words
from genc_studio.runtime.records import CallRecord, Fate, Origin, Status
from genc_studio.ui.inspector.value_view import ValueView
from genc_studio.ui.run.looks import result_look, token_facts
from genc_studio.ui.run.results import NodeResults
from genc_studio.ui.safety.report import SafetyReport
from genc_studio.ui.session import Session
from genc_studio.ui.widgets import IconButton, Label, button, column, holding, row

_FATES = {
    Fate.CAUGHT: "A fallback caught this failure, and went on.",
    Fate.UNUSED: "Nothing used this result, so the failure did no harm.",
}


class CallSection(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._shown: tuple[Session, NodeResults] | None = None
        self.status = Label(bold=True)
        self.number = QSpinBox(minimum=1)
        self.number.setKeyboardTracking(False)
        self.number.setButtonSymbols(QSpinBox.ButtonSymbols.NoButtons)
        self.number.setAccessibleName("Call number")
        self.number.valueChanged.connect(lambda number: self._go_to(number - 1))
        self._total = Label(meaning="dim")
        previous = IconButton("previous", "Previous Call (Alt+Left)", lambda: self.step(-1))
        following = IconButton("next", "Next Call (Alt+Right)", lambda: self.step(1))
        steps = row(Label("Call", wrap=False), previous, self.number, following, self._total)
        steps.setStretch(4, 1)
        self._stepper = holding(steps)
        self.tokens = Label(meaning="dim")
        self.error = Label()
        self._cause = button("Go to the Cause", self._go_to_cause)
        self.input, self.output = ValueView("Input", most_lines=6), ValueView("Output", most_lines=10)
        self._input_title, self._output_title = Label("Input", "dim"), Label("Output", "dim")
        self.safety = SafetyReport()
        self.setLayout(
            column(
                QFrame(frameShape=QFrame.Shape.HLine, frameShadow=QFrame.Shadow.Sunken),
                self.status,
                self.tokens,
                self._stepper,
                self.error,
                row(self._cause, None),
                *(self._input_title, self.input, self._output_title, self.output),
                self.safety,
            )
        )

    def show_node(self, session: Session, node: NodeResults | None) -> None:
        self._shown = (session, node) if node else None
        if node is None or session.results is None:
            return
        call = node.shown
        self._show_stepper(node, call)
        look = result_look(call)
        timing = "" if call.seconds is None else f" in {words.duration(call.seconds)}"
        finished = "Reused from an earlier run" if call.reused else f"Finished{timing}"
        heading = {
            Status.OK: "Pinned" if call.origin == Origin.PINNED else finished,
            Status.WAITING: "Waiting for its input or its turn",
            Status.RUNNING: "Running…",
            Status.CANCELLED: "Stopped",
        }
        stale = ", before the last edit" if session.results_are_stale else ""
        self.status.say(heading.get(call.status, f"Failed{timing}") + stale, "dim" if stale else look.meaning)
        self.tokens.say("; ".join(token_facts(call)))
        fate = f"\n{_FATES[call.fate]}" if call.fate in _FATES else ""
        self.error.say(call.error and f"{call.error.code}: {call.error.message}{fate}", look.meaning)
        self._cause.setVisible(
            call.status == Status.PROPAGATED and bool(call.error and call.error.offset is not None)
        )
        self._show_values(call)
        self.safety.show_safety(call.safety, expected=session.results.scoring)

    def _show_stepper(self, node: NodeResults, call: CallRecord) -> None:
        self._stepper.setVisible(node.total > 1)
        dropped = node.total - len(node.calls)
        self._total.setText(f"of {node.total:,}" + (f"; {dropped:,} not kept" if dropped > 0 else ""))
        self.number.blockSignals(True)
        self.number.setMaximum(min(node.total, (1 << 31) - 1))
        self.number.setValue(call.number + 1)
        self.number.blockSignals(False)

    def _show_values(self, call: CallRecord) -> None:
        has_output = call.output is not None or bool(call.streamed)
        for widget in (self._input_title, self.input):
            widget.setVisible(call.input is not None)
        for widget in (self._output_title, self.output):
            widget.setVisible(has_output)
        changed = ", as you changed it"
        self._input_title.setText("Input" + changed * (call.origin == Origin.CHANGED_INPUT))
        self._output_title.setText(
            ("Logged" if call.logged else "Output") + changed * (call.origin == Origin.CHANGED_RESULT)
        )
        if call.input is not None:
            self.input.show_value(call.input)
        if call.output is not None:
            self.output.show_value(call.output)
        else:
            self.output.follow_stream(call.streamed)

    def step(self, by: int) -> None:
        if self._shown:
            self._go_to(self._shown[1].shown.number + by)

    def _go_to(self, number: int) -> None:
        """Passes over calls that were not kept."""
        if self._shown:
            session, node = self._shown
            kept = sorted(node.calls)
            place = bisect_left(kept, number)
            if number < node.shown.number and number not in node.calls:
                place -= 1
            node.chosen = kept[max(0, min(place, len(kept) - 1))]
            session.results_changed.emit()

    def _go_to_cause(self) -> None:
        if self._shown:
            session, node = self._shown
            session.select_cause(node.shown.error)
