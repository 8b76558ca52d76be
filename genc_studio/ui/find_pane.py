"""Find and replace."""

from __future__ import annotations

from PySide6.QtCore import QTimer
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QCheckBox, QComboBox, QLineEdit, QWidget

from genc_studio.document.node import Node
from genc_studio.document.paths import path_of
from genc_studio.document.search import MODES, Query, find, replace
from genc_studio.document.visit import share_done
from genc_studio.progress import Progress
from genc_studio.ui.busy import wait_for
from genc_studio.ui.previews import one_line, preview
from genc_studio.ui.result_list import ResultList
from genc_studio.ui.theme import Look
from genc_studio.ui.widgets import button, column, named, row
from genc_studio.ui.workspace import Workspace
from genc_studio.wire.changes import Change

_TYPING_PAUSE_MS = 150


class FindPane(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._searched: object = None
        self.text = named(QLineEdit(placeholderText="Find", clearButtonEnabled=True), "Find")
        self.mode = QComboBox()
        self.mode.addItems(MODES)
        self.mode.setAccessibleName("What to match")
        self.match_case = QCheckBox("Match case")
        self.replacement = named(QLineEdit(placeholderText="Replace with"), "Replace with")
        self.replace_all = button("Replace All", self._replace_all)
        self.matches = ResultList(
            "match",
            {
                "Path": (1, lambda node: Look(one_line(path_of(node)))),
                "Value": (1, lambda node: Look(preview(node))),
            },
            "matches",
        )
        self.matches.summary.setWordWrap(False)
        controls = row(
            self.text,
            self.mode,
            self.match_case,
            self.matches.summary,
            self.replacement,
            self.replace_all,
            margin=6,
        )
        for place, stretch in ((0, 3), (3, 2), (4, 2)):
            controls.setStretch(place, stretch)
        layout = column(controls, self.matches)
        layout.setSpacing(0)
        self.setLayout(layout)
        self.setFocusProxy(self.text)
        self._soon = QTimer(self, singleShot=True, interval=_TYPING_PAUSE_MS)
        self._soon.timeout.connect(self._search)
        for signal in (self.text.textChanged, self.mode.currentTextChanged, self.match_case.toggled):
            signal.connect(lambda _: self._soon.start())
        self.text.returnPressed.connect(self._search_or_step)
        self.matches.chosen.connect(self._go_to)
        self.matches.updated.connect(lambda: self.replace_all.setEnabled(bool(self.matches.results)))
        workspace.changed.connect(self._search)

    @property
    def _query(self) -> Query:
        return Query(self.text.text(), self.mode.currentText(), not self.match_case.isChecked())

    def showEvent(self, _event: QShowEvent) -> None:
        self._search()

    def _search(self) -> None:
        session, query = self._workspace.session, self._query
        root = session.document.root if session and self.isVisible() else None
        if (root, query) != self._searched:
            same_query = isinstance(self._searched, tuple) and self._searched[1] == query
            self._searched = root, query
            self.matches.fill(
                (lambda: find(root, query)) if root and query.text else None, keep_place=same_query
            )

    def _search_or_step(self) -> None:
        self._search()
        self.matches.step(1)

    def _go_to(self, node: Node) -> None:
        if session := self._workspace.session:
            session.select(node)

    def _replace_all(self) -> None:
        session, query, replacement = self._workspace.session, self._query, self.replacement.text()
        if session is None:
            return
        root = session.document.detached().root

        def plan(progress: Progress) -> list[Change]:
            found = []
            done = 0.0
            for node in find(root, query):
                if node is not None:
                    found.append(node)
                    done = share_done(node)
                progress(done)
            return replace(found, query, replacement)

        session.attempt("Replace All", lambda: wait_for(self, "Replacing…", plan))
