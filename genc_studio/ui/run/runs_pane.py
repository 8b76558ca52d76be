"""Two runs side by side: where they first differ, word by word, and in time and scores."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from PySide6.QtGui import QShowEvent, QTextCharFormat
from PySide6.QtWidgets import QCheckBox, QComboBox, QSplitter, QTextBrowser, QWidget

from genc_studio import words
from genc_studio.runtime.comparison import (
    ADDED,
    SAME,
    Pair,
    Side,
    compare_runs,
    input_text,
    result_text,
    word_differences,
)
from genc_studio.runtime.errands import MeaningJob
from genc_studio.ui import theme
from genc_studio.ui.previews import one_line
from genc_studio.ui.result_list import ResultList
from genc_studio.ui.run.commands import RunCommands
from genc_studio.ui.run.looks import time_taken
from genc_studio.ui.run.marks import key_at, offset_in
from genc_studio.ui.run.results import RunResults
from genc_studio.ui.session import Session
from genc_studio.ui.theme import Look
from genc_studio.ui.widgets import Label, column, named, row
from genc_studio.ui.workspace import Workspace

_TOO_FEW = "Run twice to compare. A trace that is open in another tab can be compared too."
_MOST_MEASURED, _LONGEST_MEASURED = 500, 50_000


def _change(pair: Pair, describe: Callable[[Side], str]) -> str:
    texts = [describe(side) for side in pair if side]
    return texts[0] if texts[0] == texts[-1] else " → ".join(texts)


def _safety(side: Side) -> str:
    return side.call.safety.summary if side.call.safety else ""


def _answers(pair: Pair) -> tuple[str, str] | None:
    """The two results, if they are texts that differ."""
    outputs = [side.call.output or b"" for side in pair if side]
    if len(set(outputs)) < 2 or not all(
        output.startswith(b"\x1a") and len(output) < _LONGEST_MEASURED for output in outputs
    ):
        return None
    return result_text(pair.old), result_text(pair.new)


def _title(pair: Pair) -> str:
    node, call, total = pair.either
    return one_line(node.title) + (f", call {call.number + 1:,}" if total > 1 else "")


class RunsPane(QWidget):
    def __init__(self, workspace: Workspace, runs: RunCommands) -> None:
        super().__init__()
        self._workspace, self._commands = workspace, runs
        # How far each pair of answers lies apart in meaning, or why that is not known.
        self._moved: dict[tuple[str, str], float] = {}
        self._unmeasured = ""
        self._runs: list[tuple[Session, RunResults]] = []
        self._first_difference: Pair | None = None
        self.first, self.second = (
            named(QComboBox(), "First run"),
            named(QComboBox(), "Second run"),
        )
        self.only_different = QCheckBox("Only differences")
        self.pairs = ResultList(
            "call",
            {
                "Node": (6, lambda pair: Look(_title(pair))),
                "Differs in": (5, self._difference_look),
                "Meaning": (4, self._meaning_look),
                "Time": (
                    6,
                    lambda pair: Look(_change(pair, lambda side: time_taken(side.call)), None, "dim"),
                ),
                "Safety": (5, lambda pair: Look(_change(pair, _safety), None, "dim")),
            },
        )
        self.summary, self._verdict = self.pairs.summary, ""
        self.words = named(QTextBrowser(), "Differences, word by word")
        self.words.setFrameShape(QTextBrowser.Shape.NoFrame)
        controls = row(
            self.first, Label("with", wrap=False), self.second, self.summary, self.only_different, margin=6
        )
        controls.setStretch(3, 1)
        halves = QSplitter(childrenCollapsible=False)
        halves.addWidget(self.pairs)
        halves.addWidget(self.words)
        halves.setSizes([600, 330])
        layout = column(controls, halves)
        layout.setSpacing(0)
        layout.setStretch(1, 1)
        self.setLayout(layout)
        self.setFocusProxy(self.pairs)
        for choice in (self.first, self.second):
            choice.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
            choice.activated.connect(self._compare)
        self.only_different.toggled.connect(self._compare)
        self.pairs.chosen.connect(self._show_pair)
        self.pairs.job.ended.connect(self._go_to_first_difference)
        workspace.results_changed.connect(self._list_runs)
        workspace.run_state_changed.connect(self._list_runs)

    def showEvent(self, _event: QShowEvent) -> None:
        self._list_runs()

    def _difference_look(self, pair: Pair) -> Look:
        if pair is self._first_difference:
            return Look(f"first: {pair.difference}", "flag", "warning")
        return (
            Look(pair.difference, "changed", "warning") if pair.difference else Look("nothing", None, "dim")
        )

    def _meaning_look(self, pair: Pair) -> Look:
        if (texts := _answers(pair)) is None:
            return Look()
        return (
            Look(f"moved {self._moved[texts]:.2f}")
            if texts in self._moved
            else Look(self._unmeasured, None, "dim")
        )

    def _measure_meanings(self) -> None:
        wanted = list({texts: None for pair in self.pairs.results if (texts := _answers(pair))})[
            :_MOST_MEASURED
        ]

        def take(distances: list[float]) -> None:
            self._moved, self._unmeasured = dict(zip(wanted, distances, strict=True)), ""
            self.pairs.viewport().update()

        def give_up(reason: str) -> None:
            self._unmeasured = reason
            self.pairs.viewport().update()

        if not self._moved.keys() >= set(wanted):
            self._unmeasured = "measuring…"
            self._commands.errands.ask(MeaningJob(wanted), take, give_up)

    def _list_runs(self) -> None:
        session = self._workspace.session
        if not self.isVisible() or session is None:
            return
        runs = [(owner, run) for owner in (*session.neighbours(), session) for run in owner.history]
        if runs != self._runs or not runs:
            self._runs = runs
            titles = [
                one_line(run.title if owner is session else f"{owner.name}: {run.title}")[:50]
                for owner, run in runs
            ]
            for choice, back in ((self.first, 2), (self.second, 1)):
                choice.clear()
                choice.addItems(titles)
                choice.setCurrentIndex(max(len(runs) - back, 0))
                choice.setEnabled(len(runs) > 1)
            self._compare()

    def _compare(self) -> None:
        self.words.clear()
        self._first_difference = None
        self.pairs.fill(self._find_pairs if len(self._runs) > 1 else None)
        self.summary.say(_TOO_FEW if len(self._runs) < 2 else "Comparing…")

    def _find_pairs(self) -> Iterator[Pair]:
        old, new = (self._runs[choice.currentIndex()][1] for choice in (self.first, self.second))
        pairs = compare_runs(
            old.recording, new.recording, lambda at: offset_in(new.buffer, key_at(old.buffer, at))
        )
        different = [pair for pair in pairs if pair.difference]
        self._first_difference = next(iter(different), None)
        times = " → ".join(words.duration(run.outcome.seconds) for run in (old, new) if run.outcome)
        verdict = (
            f"{len(different):,} of {words.count(len(pairs), 'call')} differ{'s' * (len(different) == 1)}"
        )
        self._verdict = f"{verdict if different else 'No call differs'}. {times}"
        yield from different if self.only_different.isChecked() else pairs

    def _go_to_first_difference(self, trouble: str) -> None:
        self.summary.say(trouble or self._verdict)
        self._measure_meanings()
        listed = self.pairs.results
        self.pairs.selectRow(next((n for n, pair in enumerate(listed) if pair is self._first_difference), 0))

    def _show_pair(self, pair: Pair) -> None:
        self.words.clear()
        sections = [("Result", result_text), ("Input", input_text)]
        for heading, text_of in sections:
            old, new = text_of(pair.old), text_of(pair.new)
            if old or new:
                self._write(f"{heading}{'' if old != new else ', the same in both'}\n", "dim")
                for change, text in word_differences(old, new):
                    self._write(text, "text" if change == SAME else "good" if change == ADDED else "error")
                self._write("\n\n", "text")
        self.words.verticalScrollBar().setValue(0)
        owner, run = self._runs[(self.second if pair.new else self.first).currentIndex()]
        if owner is self._workspace.session and self.pairs.hasFocus():
            owner.select(run.node_for(owner.document.root, pair.either.node.offset or 0))

    def _write(self, text: str, meaning: str) -> None:
        style = QTextCharFormat()
        if meaning != "text":
            style.setForeground(theme.colour(meaning))
        if meaning in ("good", "error"):
            style.setBackground(theme.colour(meaning, 0.16))
            style.setFontUnderline(meaning == "good")
            style.setFontStrikeOut(meaning == "error")
        cursor = self.words.textCursor()
        cursor.movePosition(cursor.MoveOperation.End)
        cursor.insertText(text, style)
        self.words.moveCursor(cursor.MoveOperation.Start)
