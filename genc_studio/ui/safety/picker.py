"""Choosing a document's policy, and a feature in it."""

from __future__ import annotations

from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox, QWidget

from genc_studio.document.document import Document
from genc_studio.errors import StudioError
from genc_studio.ui import dialogs
from genc_studio.ui.previews import one_line
from genc_studio.ui.safety.policies import feature_of, policy_file_of, policy_name, policy_tab
from genc_studio.ui.session import Session
from genc_studio.ui.widgets import named, row


class PolicyPicker(QWidget):
    picked = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._session: Session | None = None
        self._choices: list[Path | Document | None] = []
        self.policy, self.feature = named(QComboBox(), "Policy"), named(QComboBox(), "Feature")
        for choice in (self.policy, self.feature):
            choice.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.setLayout(row(self.policy, self.feature))
        self.policy.activated.connect(self._pick_policy)
        self.feature.textActivated.connect(self._pick_feature)

    def show_session(self, session: Session) -> None:
        self._session, tab = session, policy_tab(session)
        current = tab.document if tab else session.run_input.policy
        opened = {other.document: other.name for other in (session, *session.neighbours()) if other.is_policy}
        self._choices = list(dict.fromkeys([None, *opened, current]))
        self.policy.clear()
        names = (opened.get(each) or policy_name(each) for each in self._choices)  # type: ignore[arg-type]
        self.policy.addItems([*(one_line(name)[:32] for name in names), "A file…"])
        self.policy.setCurrentIndex(self._choices.index(current))
        self.policy.setEnabled(not session.is_policy)
        self.feature.clear()
        try:
            file = policy_file_of(session)
        except StudioError:
            self.feature.hide()
        else:
            self.feature.addItems(list(file.features))
            self.feature.setCurrentText(feature_of(session, file))
            self.feature.setVisible(len(file.features) > 1)

    def _pick_policy(self, number: int) -> None:
        assert self._session is not None
        given = self._session.run_input
        if number < len(self._choices):
            given.policy = self._choices[number]
        elif path := dialogs.file_to_open(self, "Safety Policy", self._session.document.path):
            given.policy = path
        self.show_session(self._session)
        self.picked.emit()

    def _pick_feature(self, name: str) -> None:
        assert self._session is not None
        self._session.run_input.feature = name
        self.picked.emit()
