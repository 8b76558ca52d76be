"""The dialogs for a breakpoint's condition and a pinned result."""

from __future__ import annotations

from PySide6.QtWidgets import QComboBox, QLineEdit, QSpinBox, QWidget

from genc_studio.patterns import compile_re2
from genc_studio.runtime.debugging import Breakpoint
from genc_studio.ui.forms import Form
from genc_studio.ui.run.drafts import Draft
from genc_studio.ui.session import Session
from genc_studio.ui.widgets import Label


def edit_breakpoint(parent: QWidget, session: Session, key: int) -> None:
    point = session.marks.breakpoints.get(key, Breakpoint())
    pattern = QLineEdit(point.pattern, placeholderText="Any text, or an RE2 pattern such as (?i)refund")
    pattern.setMinimumWidth(340)
    call = QSpinBox(maximum=(1 << 31) - 1)
    call.setSpecialValueText("Every call")
    call.setValue(point.call)
    when = QComboBox()
    when.addItems(["Before it runs, on its input", "After it has run, on its result"])
    when.setCurrentIndex(point.after)

    def store() -> None:
        compile_re2(pattern.text())
        session.marks.breakpoints[key] = Breakpoint(pattern.text(), call.value(), bool(when.currentIndex()))
        session.marks_changed.emit()

    Form(
        parent,
        "Breakpoint",
        {"If the &text matches:": pattern, "On &call number:": call, "&Pause:": when},
        store,
    ).ask()


def edit_pin(parent: QWidget, session: Session, key: int) -> None:
    ran = session.results.of_key(key) if session.results else None
    draft = Draft("Pinned result")
    draft.title.say("Result")
    draft.load(session.marks.pins.get(key) or (ran.shown.output if ran else None))

    def store() -> None:
        session.marks.pins[key] = draft.value()
        session.marks_changed.emit()

    form = Form(parent, "Pin Result", {}, store)
    form.rows.insertRow(
        0, Label("Runs will take this result, and not run the node. Datasets ignore pins.", "dim")
    )
    form.rows.insertRow(1, draft)
    form.resize(560, 320)
    draft.setFocus()
    form.ask()
