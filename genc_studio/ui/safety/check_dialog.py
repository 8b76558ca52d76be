"""Trying a policy on a request and a response: typed, or selected in any open document."""

from __future__ import annotations

from google.protobuf.message import Message
from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QComboBox, QDialog, QFrame, QPlainTextEdit, QScrollArea, QWidget

from genc_studio.document.node import Node, ScalarNode, lineage
from genc_studio.document.nodes import MessageNode
from genc_studio.errors import StudioError
from genc_studio.runtime.decode import decode
from genc_studio.runtime.errands import ScoreJob
from genc_studio.runtime.records import Safety
from genc_studio.runtime.value import searchable_text
from genc_studio.safety.findings import Finding
from genc_studio.safety.policy import Policy, text_message
from genc_studio.safety.trials import checks_for, message_of
from genc_studio.ui.page import Page
from genc_studio.ui.previews import one_line
from genc_studio.ui.run.errands import Errands
from genc_studio.ui.safety.picker import PolicyPicker
from genc_studio.ui.safety.policies import safety_of
from genc_studio.ui.safety.report import SafetyReport
from genc_studio.ui.session import Session
from genc_studio.ui.widgets import Label, button, column, holding, named, row

_LONGEST = 1 << 20


class _Side(QWidget):
    def __init__(self, title: str, hint: str, messages: dict[str, Node]) -> None:
        super().__init__()
        self._messages = list(messages.values())
        self.source = named(QComboBox(), f"Where the {title.lower()} comes from")
        self.source.addItems(["Typed text", *messages])
        self.source.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.text = named(QPlainTextEdit(tabChangesFocus=True, placeholderText=hint), title)
        self.source.currentIndexChanged.connect(lambda number: self.text.setEnabled(not number))
        heading = row(Label(title, bold=True, wrap=False), self.source)
        heading.setStretch(1, 1)
        self.setLayout(column(heading, self.text))

    def message(self) -> Message | None:
        if number := self.source.currentIndex():
            return message_of(self._messages[number - 1])
        return text_message(text) if (text := self.text.toPlainText()) else None


def _selected_messages(sessions: list[Session]) -> dict[str, Node]:
    """In each tab: the whole message, and the one that holds the selection."""
    found: dict[str, Node] = {}
    for session in (
        each
        for each in sessions
        if each.document.type_name and not each.is_policy and not each.is_computation
    ):
        line = [
            node
            for node in lineage(session.selected)
            if isinstance(node, MessageNode) and node.type.descriptor
        ]
        for node in (*line[:1], *line[1:][-1:]):
            found[one_line(f"{node.type.short_name} {'selected ' * bool(node.parent)}in {session.name}")] = (
                node
            )
    return found


def text_on_row(page: Page) -> str:
    item, results = page.tree.current_item, page.session.results
    ran = results.of(item.run_node) if results else None
    if ran and ran.shown.output:
        return searchable_text(decode(ran.shown.output))
    node = item.value_node
    if not isinstance(node, ScalarNode) or node.field.kind != "string" or node.spans[0].length > _LONGEST:
        return ""
    return page.session.mask(node.body.read()).decode(errors="replace")


class CheckDialog(QDialog):
    def __init__(self, parent: QWidget, session: Session, errands: Errands, text: str = "") -> None:
        super().__init__(parent)
        self._session, self._errands = session, errands
        self.setWindowTitle("Check Safety")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        messages = _selected_messages([session, *session.neighbours()])
        self.picker = PolicyPicker()
        self.request = _Side("Request", "With no response, this is checked as a response too", messages)
        self.response = _Side("Response", "Optional", messages)
        self.status, self.report = Label(meaning="dim"), SafetyReport(most_lines=8)
        results = QScrollArea(widgetResizable=True)
        results.setFrameShape(QFrame.Shape.NoFrame)
        results.setWidget(holding(column(self.status, self.report, None)))
        inputs = column(row(self.picker, None), self.request, self.response)
        layout = row(inputs, column(results, row(None, button("Close", self.close))), margin=10)
        layout.setSpacing(14)
        layout.setStretch(0, 1)
        layout.setStretch(1, 1)
        self.setLayout(layout)
        self.resize(880, 540)
        self._soon = QTimer(self, singleShot=True, interval=350)
        self._soon.timeout.connect(self._check)
        self.picker.show_session(session)
        self.request.text.setPlainText(text)
        for side in (self.request, self.response):
            side.text.textChanged.connect(self._soon.start)
            side.source.currentIndexChanged.connect(self._check)
        self.picker.picked.connect(self._check)
        self.finished.connect(errands.forget)
        self.request.text.setFocus()
        self._check()

    def _check(self) -> None:
        self.report.show_safety(None)
        self._errands.forget()
        try:
            request, response = self.request.message(), self.response.message()
            if request is None and response is None:
                self.status.say("Type a text, or choose a message. It is checked as you type.", "dim")
                return
            choice = safety_of(self._session)
            typed = not self.request.source.currentIndex()
            checks = checks_for(
                Policy.chosen(choice), request, request if response is None and typed else response
            )
        except StudioError as error:
            self._complain(str(error))
        else:
            self.status.say("Scoring…", "dim")
            masked = [
                c._replace(text=c.text and self._session.mask.always(c.text.encode()).decode())
                for c in checks
            ]
            self._errands.ask(ScoreJob(masked, choice), self._show, self._complain)

    def _complain(self, reason: str) -> None:
        self.status.say(reason, "error")

    def _show(self, findings: list[Finding]) -> None:
        self.status.hide()
        self.report.show_safety(Safety(tuple(findings), complete=True))
