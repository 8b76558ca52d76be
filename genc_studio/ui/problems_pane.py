"""Every fault in the current document, with its repairs."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import Any

from PySide6.QtWidgets import QPushButton, QWidget

from genc_studio.document.problems import Problem, problems
from genc_studio.ui.previews import one_line
from genc_studio.ui.result_list import ResultList
from genc_studio.ui.session import Session
from genc_studio.ui.theme import Look
from genc_studio.ui.widgets import button, column, menu_text, row
from genc_studio.ui.workspace import Workspace


def _problems_of(session: Session) -> Iterator[Problem | None]:
    yield from problems(session.document)
    if session.is_computation:
        yield from session.checks.problems(session.document.root)


class ProblemsPane(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._checked: object = None
        self.repairs: dict[str, QPushButton] = {}
        self.problems = ResultList(
            "problem",
            {
                "Problem": (6, lambda problem: Look(one_line(problem.text), "warning", "error")),
                "Path": (3, lambda problem: Look(one_line(problem.path) or "(root)")),
                "Offset": (1, lambda problem: Look(f"{problem.offset}", None, "dim")),
            },
        )
        self._controls = row(self.problems.summary, margin=6)
        self._controls.setStretch(0, 1)
        self._controls.addStrut(QPushButton().sizeHint().height())
        layout = column(self._controls, self.problems)
        layout.setSpacing(0)
        self.setLayout(layout)
        self.setFocusProxy(self.problems)
        self.problems.chosen.connect(self._go_to)
        self.problems.updated.connect(self._offer_repairs)
        workspace.changed.connect(self._check)
        self._check()

    def _check(self) -> None:
        session = self._workspace.session
        subject = session and (session.document.root, session.is_computation and session.checks)
        if subject != self._checked:
            self._checked = subject
            self.problems.fill(partial(_problems_of, session) if session else None, keep_place=True)

    def _go_to(self, problem: Problem) -> None:
        if session := self._workspace.session:
            session.select(problem.node)

    def _offer_repairs(self) -> None:
        self._workspace.problems_counted.emit(len(self.problems.results))
        problem: Any = self.problems.current or next(iter(self.problems.results), None)
        for old in self.repairs.values():
            old.hide()
            old.deleteLater()
        self.repairs = {
            name: button(menu_text(name), partial(self._repair, problem, name))
            for name in (problem.repairs if problem else ())
        }
        for new in self.repairs.values():
            self._controls.addWidget(new)

    def _repair(self, problem: Problem, name: str) -> None:
        if session := self._workspace.session:
            session.attempt(name, problem.repairs[name])
