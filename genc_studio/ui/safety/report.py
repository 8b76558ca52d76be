"""Explains a verdict: which check, on what text, with which scores and language."""

from __future__ import annotations

from PySide6.QtGui import QTextCharFormat
from PySide6.QtWidgets import QComboBox, QWidget

from genc_studio.inference.classifiers import LABELS
from genc_studio.runtime.records import Safety
from genc_studio.safety.choice import BUILTIN_LIMITS
from genc_studio.safety.explanations import language_of, passage_of, reason_for, title_of, why
from genc_studio.safety.findings import OK, Finding, deciding
from genc_studio.ui import theme
from genc_studio.ui.inspector.value_view import ValueView
from genc_studio.ui.run.looks import safety_look
from genc_studio.ui.safety.charts import StreamChart
from genc_studio.ui.safety.score_bars import ScoreBars
from genc_studio.ui.widgets import Label, column, named, utf16_length

_AROUND_PASSAGE = 20_000
_MOST_COLUMNS = 2


class SafetyReport(QWidget):
    def __init__(self, most_lines: int = 6) -> None:
        super().__init__()
        self._safety: Safety | None = None
        self._listed: list[Finding] = []
        self.verdict, self.reason = Label(bold=True), Label()
        self.bars, self.chart = ScoreBars(), StreamChart()
        self.checks = named(QComboBox(), "Check to explain")
        self.checks.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.text = ValueView("Text that was scored", most_lines=most_lines)
        self.facts, self.limits = Label(meaning="dim"), Label(meaning="dim")
        self.setLayout(
            column(
                self.verdict,
                self.reason,
                self.bars,
                self.chart,
                self.checks,
                self.text,
                self.facts,
                self.limits,
            )
        )
        self.checks.activated.connect(self._explain)

    def show_safety(self, safety: Safety | None, *, expected: bool = False) -> None:
        """`expected` says that scores may still arrive."""
        self.setVisible(safety is not None)
        if safety is None:
            return
        look = safety_look(safety, expected=expected)
        self.verdict.say(f"Safety: {look.text}", look.meaning)
        if safety == self._safety:
            return
        self._safety, findings = safety, safety.findings
        chief = deciding(findings)
        self.reason.say(why(findings))
        self._listed = [each for each in findings if each.check.tokens is None or each is chief]
        self.checks.clear()
        self.checks.addItems(
            [f"{title_of(each).capitalize()}: {each.verdict.replace('_', ' ')}" for each in self._listed]
        )
        self.checks.setCurrentIndex(self._listed.index(chief) if chief else len(self._listed) - 1)
        self.checks.setVisible(bool(self._listed))
        self.chart.show_findings(findings)
        self.limits.say(BUILTIN_LIMITS if any(tuple(each.scores) == LABELS for each in findings) else None)
        self._explain()

    def _explain(self) -> None:
        finding = self._listed[self.checks.currentIndex()] if self._listed else None
        self.bars.show_findings(
            self._listed if len(self._listed) <= _MOST_COLUMNS or finding is None else [finding]
        )
        self.text.setVisible(finding is not None and finding.check.text is not None)
        if finding is None:
            self.facts.hide()
            return
        text, passage = finding.check.text or "", passage_of(finding)
        facts = [f"Language: {language_of(finding)}." if finding.assessment else ""]
        if not finding.understood:
            facts.append("The scorer does not know it, so low scores mean nothing.")
        if finding.verdict != OK and finding is not deciding(self._listed):
            facts.append(reason_for(finding))
        if passage and passage[2] - passage[1] < len(text):
            facts.append(f"The marked passage scored highest, for {passage[0]}.")
            self._mark(text, *passage[1:])
        else:
            self.text.show_content(text)
            self.text.setExtraSelections([])
        self.facts.say(" ".join(facts).strip())

    def _mark(self, text: str, start: int, end: int) -> None:
        first = max(start - _AROUND_PASSAGE, 0)
        # Qt would count a CRLF as one character.
        before, passage, after = (
            part.replace("\r\n", "\n")
            for part in ("…" * bool(first) + text[first:start], text[start:end], text[end:])
        )
        self.text.show_content(before + passage + after)
        marked = ValueView.ExtraSelection()
        cursor, style = self.text.textCursor(), QTextCharFormat()
        cursor.setPosition(utf16_length(before))
        self.text.setTextCursor(cursor)
        cursor.setPosition(utf16_length(before + passage), cursor.MoveMode.KeepAnchor)
        style.setBackground(theme.colour("warning", 0.28))
        marked.cursor, marked.format = cursor, style
        self.text.setExtraSelections([marked])
        self.text.verticalScrollBar().setValue(
            self.text.verticalScrollBar().value() + self.text.cursorRect().top()
        )
