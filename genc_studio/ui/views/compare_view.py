"""This document beside its saved state or another open file, field by field."""

from __future__ import annotations

from functools import partial

from PySide6.QtGui import QHideEvent
from PySide6.QtWidgets import QComboBox

from genc_studio.document.diff import Difference, differences, share_type
from genc_studio.document.node import Node
from genc_studio.document.nodes import EntryNode
from genc_studio.document.paths import path_of
from genc_studio.ui.previews import one_line, preview
from genc_studio.ui.result_list import ResultList
from genc_studio.ui.session import Session
from genc_studio.ui.theme import Look
from genc_studio.ui.views.base import SessionView
from genc_studio.ui.widgets import Label, button, column, row

_SAVED = "The saved file"


def _place(difference: Difference) -> Look:
    path = one_line(path_of(difference.right or difference.left or difference.right_parent))
    if difference.left is None:
        return Look(path, "add", "good")
    return Look(path, "remove", "error") if difference.right is None else Look(path, "changed", "text")


def _side(node: Node | None, meaning: str) -> Look:
    if node is None:
        return Look("not there", None, "dim")
    return Look(preview(node.value_node if isinstance(node, EntryNode) else node), None, meaning)


class CompareView(SessionView):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._other: Session | None = None
        self._choices: list[Session | None] = []
        self._compared: object = None
        self.others = QComboBox(sizeAdjustPolicy=QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.others.setAccessibleName("What to compare with")
        self.others.activated.connect(lambda number: self.compare_with(self._choices[number]))
        self.differences = ResultList(
            "difference",
            {
                "Path": (1, _place),
                _SAVED: (1, lambda d: _side(d.left, "error")),
                "This document": (1, lambda d: _side(d.right, "good")),
            },
        )
        self.differences.chosen.connect(
            lambda difference: self.choose(difference.right or difference.right_parent)
        )
        self.differences.updated.connect(self._enable)
        self.to_left = button("← Copy to the Left", partial(self._copy, to_left=True))
        self.to_right = button("Copy to the Right →", partial(self._copy, to_left=False))
        controls = row(
            Label("Compare with", wrap=False),
            self.others,
            self.differences.summary,
            self.to_left,
            self.to_right,
            margin=6,
        )
        controls.setStretch(2, 1)
        layout = column(controls, self.differences)
        layout.setSpacing(0)
        self.setLayout(layout)
        self.setFocusProxy(self.differences)

    def compare_with(self, other: Session | None) -> None:
        self._other = other
        # A text file's bytes depend on its type, so that can change only before any edit.
        edited_text = other and any(s.document.text and s.undo_stack.count() for s in (self.session, other))
        if other and other.document.type is not self.session.document.type and not edited_text:
            share_type(other.document, self.session.document)
            for session in (other, self.session):
                session.read_as(session.document.type)
        self.follow()

    def follow(self) -> None:
        self._choices = [None, *self.session.neighbours()]
        other = self._other = self._other if self._other in self._choices else None
        self.others.clear()
        self.others.addItems([each.name if each else _SAVED for each in self._choices])
        self.others.setCurrentIndex(self._choices.index(other))
        self.differences.rows.titles[1] = other.name if other else _SAVED
        document = self.session.document
        if (pair := (other.document.root if other else document.saved, document.root)) != self._compared:
            self._compared = pair
            left = other.document.root if other else document.saved_root
            self.differences.fill(partial(differences, left, document.root), keep_place=True)

    def hideEvent(self, _event: QHideEvent) -> None:
        if self.differences.job.running:
            self.differences.job.stop()
            self._compared = None

    def _enable(self) -> None:
        chosen = self.differences.current is not None
        self.to_right.setEnabled(chosen)
        self.to_left.setEnabled(chosen and self._other is not None)

    def _copy(self, *, to_left: bool) -> None:
        difference: Difference = self.differences.current
        if to_left and self._other:
            self._other.attempt("Copy Change", difference.changes_to_left)
        else:
            self.session.attempt("Copy Change", difference.flipped.changes_to_left)
        self.follow()
