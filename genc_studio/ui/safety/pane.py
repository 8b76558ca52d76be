"""The policy editor: sliders, and what they do to the scores of the run or dataset at hand."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from PySide6.QtCore import QTimer
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QComboBox, QWidget

from genc_studio import words
from genc_studio.document.document import Document
from genc_studio.errors import StudioError, explain
from genc_studio.safety.choice import BUILTIN, BUILTIN_LIMITS
from genc_studio.safety.policy import Policy
from genc_studio.safety.policy_edits import Dial, dials_of, rules_under, turned, turning
from genc_studio.safety.policy_files import DEFAULT_POLICY, new_policy, open_policy_document
from genc_studio.safety.tuning import Quality
from genc_studio.ui.page import Page
from genc_studio.ui.result_list import ResultList
from genc_studio.ui.run.commands import RunCommands
from genc_studio.ui.safety.charts import Histogram
from genc_studio.ui.safety.dials import Dials
from genc_studio.ui.safety.picker import PolicyPicker
from genc_studio.ui.safety.policies import (
    feature_of,
    policy_document,
    policy_file_of,
    policy_of,
    policy_tab,
    stored_scorer,
)
from genc_studio.ui.safety.subjects import Subject, calls_of, rows_of
from genc_studio.ui.session import Session
from genc_studio.ui.theme import Look
from genc_studio.ui.widgets import IconButton, Label, button, column, named, row
from genc_studio.ui.workspace import Workspace

_NO_SCORES = "No scores yet. Run the computation, or a dataset, to tune the thresholds on its scores."
_OTHER_CHECKS = "The stored scores are of other checks, or of another scorer. Run again to tune this policy."
_FLIPS = {
    True: Look("now flagged", "flag", "error"),
    False: Look("now passes", "safe", "good"),
    None: Look("run again to see", "warning", "warning"),
}


class SafetyPane(QWidget):
    def __init__(self, workspace: Workspace, runs: RunCommands) -> None:
        super().__init__()
        self._workspace, self._runs = workspace, runs
        self._policy: Policy | None = None
        self._subject: Subject | None = None
        self.picker, self.dials, self.histogram = PolicyPicker(), Dials(), Histogram()
        self.on = named(QComboBox(), "Scores to tune on")
        self.on.addItems(["On the dataset", "On this run"])
        self._undo = IconButton("undo", "Undo the Last Change to the Policy", self._undo_change)
        self.save = IconButton("save", "Save the Policy", self._save)
        self.new = button("New Policy for This Scorer", self._make_policy)
        self.summary, self.note = Label(), Label(meaning="dim")
        self.flips = ResultList(
            "changed verdict",
            {
                "Verdict": (3, lambda flip: _FLIPS[flip[1]]),
                "Of": (4, lambda flip: Look(flip[2].describe(flip[0]))),
            },
        )
        tools = (self.on, button("Scorer…", runs.choose_scorer), button("Check Safety…", runs.check_text))
        effect = column(self.histogram, self.summary)
        effect.setStretch(0, 1)
        body = row(self.dials, effect, column(self.flips.summary, self.flips))
        body.setSpacing(10)
        for place, share in enumerate((6, 5, 7)):
            body.setStretch(place, share)
        layout = column(
            row(self.picker, self._undo, self.save, self.new, None, *tools), body, self.note, margin=6
        )
        layout.setStretch(1, 1)
        self.setLayout(layout)
        self.setFocusProxy(self.dials)
        self._soon = QTimer(self, singleShot=True, interval=300)
        self._soon.timeout.connect(self._take_scores)
        self.dials.dragged.connect(self._preview)
        self.dials.turned.connect(self._turn)
        self.dials.focused.connect(lambda: self._show_effect(self._policy))
        self.flips.activated.connect(self._show_flipped)
        self.on.activated.connect(self._take_scores)
        for signal in (self.picker.picked, workspace.changed):
            signal.connect(self._refresh)
        for signal in (workspace.results_changed, runs.batches.advanced):
            signal.connect(self._notice_scores)

    def showEvent(self, _event: QShowEvent) -> None:
        self._refresh()

    @property
    def _tuned_page(self) -> Page | None:
        """The computation in front, or one that uses the policy in front."""
        session = self._workspace.session
        users = (page for page in self._workspace.pages if page.session.is_computation)
        return next((page for page in users if session in (page.session, policy_tab(page.session))), None)

    def _refresh(self) -> None:
        session = self._workspace.session
        if session is None or not (session.is_computation or session.is_policy):
            return
        scorer, labels = stored_scorer()
        self.picker.show_session(session)
        self._policy, misfit = None, None
        try:
            self._policy = policy_of(session)
            self._policy.require_fit(labels)
        except StudioError as error:
            misfit = str(error)
        trouble = misfit or (self._policy.gap if self._policy else None)
        self.note.say(
            trouble or (BUILTIN_LIMITS if scorer.target == BUILTIN else None), "error" if trouble else "dim"
        )
        self.new.setVisible(bool(misfit))
        self.dials.show_dials(dials_of(self._policy, () if misfit else labels) if self._policy else [])
        tab = policy_tab(session)
        self._undo.setEnabled(bool(tab and tab.undo_stack.canUndo()))
        self.save.setEnabled(bool(tab and (tab.document.modified or not tab.document.path)))
        self._rejudge(self._policy)
        self._take_scores()

    def _notice_scores(self) -> None:
        if self.isVisible() and not self._soon.isActive():
            self._soon.start()

    def _take_scores(self) -> None:
        page = self._tuned_page
        batch, results = (page.session.batch, page.session.results) if page else (None, None)
        self.on.setVisible(bool(batch and results))
        if page and batch and not (results and self.on.currentIndex()):
            self._subject = rows_of(page, batch, self._runs.batches)
        else:
            self._subject = calls_of(page, results) if page and results and self.isVisible() else None
        self._show_effect(self._policy)

    def _rejudge(self, policy: Policy | None) -> None:
        if page := self._tuned_page:
            session = page.session
            if session.results and session.results.retune(policy):
                session.results_changed.emit()
            if session.batch and session.batch.retune(policy):
                self._runs.batches.advanced.emit()

    def _show_effect(self, policy: Policy | None, limit: float | None = None) -> None:
        subject, dial = self._subject, self.dials.current
        if not (policy and dial and subject and subject.table.labels and policy.can_rejudge(subject.policy)):
            self.summary.say(_OTHER_CHECKS if subject and subject.table.labels else _NO_SCORES, "dim")
            self.histogram.show_scores("", (), None)
            self.flips.fill(None)
            return
        table = subject.table
        scores = table.highest(dial.position, rules_under(policy, dial))
        title = f"{dial.label}: each {subject.noun}'s highest score"
        self.histogram.show_scores(
            title, scores[scores == scores].tolist(), dial.limit if limit is None else limit
        )
        before, now = table.flagged(), table.flagged(policy.thresholds)
        counts = f"{now.sum():,} of {words.count(len(table), subject.noun)} flagged"
        # With no objection left, what was blocked is not known to pass.
        flags = [
            flag or (False if whole else None)
            for flag, whole in zip(now.tolist(), table.complete, strict=True)
        ]
        quality = Quality.of(
            (flag, unsafe) for item, unsafe in subject.labels.items() if (flag := flags[item]) is not None
        )
        self.summary.say(
            f"{counts}; {before.sum():,} when run." + f"\n{quality}." * bool(subject.labels), "text"
        )

        def flipped() -> Iterator[tuple[int, bool | None, Subject]]:
            return ((item, flags[item], subject) for item in (before != now).nonzero()[0].tolist())

        if list(flipped()) != self.flips.results or not self.flips.results:
            self.flips.fill(flipped)

    def _show_flipped(self) -> None:
        if (flip := self.flips.current) and (page := self._tuned_page):
            self._workspace.setCurrentWidget(page)
            flip[2].show(flip[0])

    def _preview(self, dial: Dial, limit: float) -> None:
        if self._policy:
            self._rejudge(trial := turned(self._policy, dial, limit))
            self._show_effect(trial, limit)

    def _turn(self, dial: Dial, limit: float | None) -> None:
        session = self._workspace.session
        assert session is not None
        try:
            file = policy_file_of(session)
            tab = policy_tab(session) or self._open_policy(session)
            tab.edit(
                f"Set {dial.label}",
                turning(tab.document.root, file.position_of(feature_of(session, file)), dial, limit),
            )
        except (StudioError, OSError) as error:
            session.refused.emit(explain(error))
        self._refresh()

    def _open_policy(self, session: Session) -> Session:
        """In a tab behind this one, where it is saved and undone like any document."""
        wanted = session.run_input.policy
        path = wanted.path if isinstance(wanted, Document) else wanted
        if isinstance(path, Path):
            return self._adopt(session, open_policy_document(path))
        content = wanted.saved.read() if isinstance(wanted, Document) else DEFAULT_POLICY.read_bytes()
        return self._adopt(session, policy_document(content, self._workspace.catalog))

    def _adopt(self, session: Session, document: Document) -> Session:
        session.run_input.policy = document
        return self._workspace.add(Session(document, "policy.binpb"), in_front=session.is_policy).session

    def _make_policy(self) -> None:
        scorer, labels = stored_scorer()
        if session := self._workspace.session:
            self._adopt(
                session, policy_document(new_policy(labels, scorer.known_languages), self._workspace.catalog)
            )
            self._refresh()

    def _undo_change(self) -> None:
        if self._workspace.session and (tab := policy_tab(self._workspace.session)):
            tab.undo_stack.undo()
            self._refresh()

    def _save(self) -> None:
        if self._workspace.session and (tab := policy_tab(self._workspace.session)):
            self._workspace.save_wanted.emit(tab.parent())
            self._refresh()
