"""A slider for each threshold of a policy."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import QEvent, QObject, Qt, Signal
from PySide6.QtWidgets import QCheckBox, QFrame, QGridLayout, QScrollArea, QSlider, QWidget

from genc_studio.safety.policy_edits import Dial
from genc_studio.ui.previews import one_line
from genc_studio.ui.widgets import Label, menu_text, named

_STEPS = 100
_FIRST_LIMIT = 0.5


class Dials(QScrollArea):
    # With the dial and a limit, while its slider is held.
    dragged = Signal(object, float)
    # With the dial and a limit, or None to remove it.
    turned = Signal(object, object)
    focused = Signal()

    def __init__(self) -> None:
        super().__init__(widgetResizable=True)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.dials: Sequence[Dial] = ()
        self.rows: list[tuple[QCheckBox, QSlider, Label]] = []
        self._current = 0

    @property
    def current(self) -> Dial | None:
        return self.dials[min(self._current, len(self.dials) - 1)] if self.dials else None

    def show_dials(self, dials: Sequence[Dial]) -> None:
        """The widgets stay if they can, so that a slider keeps the focus."""
        if [dial.title for dial in dials] != [dial.title for dial in self.dials] or self.widget() is None:
            self._build(dials)
        self.dials = dials
        for dial, (box, slider, number) in zip(dials, self.rows, strict=True):
            box.setChecked(dial.limit is not None)
            slider.setEnabled(dial.limit is not None)
            number.setText("off" if dial.limit is None else f"{dial.limit:.2f}")
            if not slider.isSliderDown():
                slider.blockSignals(True)
                limit = _FIRST_LIMIT if dial.limit is None else dial.limit
                slider.setValue(round(limit * _STEPS) if 0 <= limit <= 1 else _STEPS * (limit > 0))
                slider.blockSignals(False)

    def _build(self, dials: Sequence[Dial]) -> None:
        content, self.rows = QWidget(), []
        grid = QGridLayout(content)
        grid.setContentsMargins(0, 0, 6, 0)
        grid.setVerticalSpacing(3)
        for place, dial in enumerate(dials):
            box = QCheckBox(menu_text(one_line(dial.title)[:30]))
            slider = named(QSlider(Qt.Orientation.Horizontal), f"Threshold for {dial.title}")
            slider.setMaximum(_STEPS)
            slider.setTracking(False)
            number = Label(wrap=False)
            number.setMinimumWidth(self.fontMetrics().horizontalAdvance("0.00"))
            box.clicked.connect(partial(self._switch, place))
            slider.sliderMoved.connect(partial(self._drag, place))
            slider.valueChanged.connect(partial(self._turn, place))
            slider.installEventFilter(self)
            self.rows.append((box, slider, number))
            for column, widget in enumerate(self.rows[-1]):
                grid.addWidget(widget, place, column)
        grid.setRowStretch(len(dials), 1)
        if old := self.takeWidget():
            old.deleteLater()
        self.setWidget(content)
        self.setFocusProxy(self.rows[0][1] if self.rows else content)

    def _switch(self, place: int, _on: bool = False) -> None:
        self._current = place
        self.turned.emit(self.dials[place], _FIRST_LIMIT if self.rows[place][0].isChecked() else None)

    def _drag(self, place: int, steps: int) -> None:
        self._current = place
        self.rows[place][2].setText(f"{steps / _STEPS:.2f}")
        self.dragged.emit(self.dials[place], steps / _STEPS)

    def _turn(self, place: int, steps: int) -> None:
        self._current = place
        self.turned.emit(self.dials[place], steps / _STEPS)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        sliders = [slider for _, slider, _ in self.rows]
        if event.type() == QEvent.Type.FocusIn and watched in sliders:
            self._current = sliders.index(watched)
            self.focused.emit()
        # Scrolling the list must not change the policy.
        if event.type() == QEvent.Type.Wheel and watched in sliders:
            event.ignore()
            return True
        return super().eventFilter(watched, event)
