"""The vectors of an EmbeddingResponse: how alike each pair is, a map of them, and the neighbours of one."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QCheckBox, QSpinBox, QSplitter, QWidget

from genc_studio import words
from genc_studio.document.arrays.elements import Numbers
from genc_studio.document.node import lineage
from genc_studio.document.paths import parse_path, path_of, resolve
from genc_studio.embedding import read_lines
from genc_studio.errors import StudioError, explain
from genc_studio.inference.vectors import Vector, comparable, flatten, nearest, similarities, vectors_in
from genc_studio.ui import dialogs
from genc_studio.ui.arrays.plots import HeatMap, PointMap
from genc_studio.ui.job import Job
from genc_studio.ui.previews import one_line
from genc_studio.ui.result_list import ResultList
from genc_studio.ui.session import Session
from genc_studio.ui.theme import Look
from genc_studio.ui.views.base import SessionView
from genc_studio.ui.widgets import Label, button, column, holding, row

_NEIGHBOURS, _MARKED = 50, 5
# A response does not hold its texts, so they are kept on its session, where other tabs can see them.
_LABELS = "vector_labels"


class _Entry(NamedTuple):
    # None for a vector of another tab.
    path: str | None
    label: str


class VectorsView(SessionView):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._shown: object = None
        self._count = 0
        self._entries: list[_Entry] = []
        self._rows: dict[str | None, int] = {}
        self._units: Numbers = np.zeros((0, 0))
        self.summary = Label()
        self.others = QCheckBox("With the other open responses")
        self.others.toggled.connect(self.follow)
        self.labeller = button("Labels…", self._choose_labels)
        self.labeller.setToolTip("Name the vectors from a text file with one line for each")
        self.matrix, self.map = HeatMap("Similarity matrix"), PointMap()
        self.matrix.describe, self.map.describe = self._describe_pair, self._name
        self.matrix.picked.connect(lambda cell: self._go_to(cell // len(self._entries)))
        self.map.picked.connect(self._go_to)
        self._map_title = Label("Map", bold=True)
        self.current = QSpinBox()
        self.current.setAccessibleName("Vector")
        self.current.valueChanged.connect(self._go_to)
        self.current_label = Label()
        self.neighbours = ResultList(
            "neighbour",
            {
                "Cosine": (1, lambda found: Look(f"{found[1]:.4f}", meaning="number")),
                "Vector": (3, lambda found: Look(self._name(found[0]))),
            },
        )
        self.neighbours.activated.connect(lambda index: self._go_to(self.neighbours.results[index.row()][0]))
        self.job = Job(self)
        self.job.ended.connect(lambda reason: self.summary.say(reason, "error") if reason else None)
        self._body = QSplitter(childrenCollapsible=False)
        self._add_pane(self.matrix, Label("Cosine similarity", bold=True))
        self._add_pane(self.map, self._map_title)
        nearby = column(
            row(self.current_label, margin=6), self.neighbours, row(self.neighbours.summary, margin=4)
        )
        nearby.setSpacing(0)
        self._add_pane(holding(nearby), Label("Nearest to", bold=True), self.current)
        self._body.setSizes([1200, 1000, 900])
        controls = row(self.summary, self.others, self.labeller, margin=6)
        controls.setStretch(0, 1)
        layout = column(controls, holding(column(self._body)))
        layout.setSpacing(0)
        layout.setStretch(1, 1)
        self.setLayout(layout)
        self.setFocusProxy(self.current)

    def _add_pane(self, content: QWidget, *heading: QWidget) -> None:
        top = row(*heading)
        top.setContentsMargins(6, 0, 6, 0)
        top.addStrut(self.current.sizeHint().height())
        pane = column(top, content)
        pane.setStretch(1, 1)
        self._body.addWidget(holding(pane))

    def label(self, texts: Sequence[str]) -> None:
        self.session.setProperty(_LABELS, list(texts))
        self.follow()

    def follow(self) -> None:
        name = self.session.document.type.name
        others = [other for other in self.session.neighbours() if other.document.type.name == name]
        self.others.setVisible(bool(others))
        sessions = [self.session, *(others if self.others.isChecked() else ())]
        wanted = [(each.document.root, each.property(_LABELS)) for each in sessions]
        if wanted != self._shown:
            self._shown = wanted
            self.summary.say("Reading…", "dim")
            self.job.start(partial(self._load, sessions))
        else:
            self._follow_selection()

    def _load(self, sessions: list[Session]) -> Iterator[None]:
        vectors: list[Vector] = []
        entries: list[_Entry] = []
        # Another tab may close while this is under way.
        sources = [(each.document.root, each.name, each.property(_LABELS) or ()) for each in sessions]
        for number, (root, name, labels) in enumerate(sources):
            found = yield from vectors_in(root)
            if len(labels) != len(found):
                labels = [f"{name} {each.path}" if number else each.path for each in found]
            self._count = self._count if number else len(found)
            vectors += found
            entries += (
                _Entry(None if number else v.path, text) for v, text in zip(found, labels, strict=True)
            )
        kept, units = yield from comparable(vectors)
        left_out = len(vectors) - len(kept)
        del vectors, found
        points, share = (yield from flatten(units)) if kept else (np.zeros((0, 2)), 1)
        self._entries, self._units = [entries[number] for number in kept], units
        self._rows = {entry.path: number for number, entry in enumerate(self._entries)}
        text = (
            f"{words.count(len(kept), 'vector')} of {words.count(units.shape[1], 'number')}."
            if kept
            else "No vectors."
        )
        if left_out:
            text += f" {left_out:,} left out: of another length, all zeros, not finite or damaged."
        elif len(kept) == 1:
            text += " Run the request again with another input, to compare the two."
        self.summary.say(text, "warning" if left_out else "text")
        self._body.setVisible(bool(kept))
        self.matrix.display((len(kept), len(kept)), partial(similarities, units))
        self.map.display(points)
        self._map_title.setText(f"Map, with {share:.0%} of the variance")
        if kept:
            self._show_neighbours(min(self.current.value(), len(kept) - 1))
            self._follow_selection()

    def _name(self, number: int) -> str:
        label = self._entries[number].label
        return label if label == f"data[{number}]" else f"{number}: {one_line(label)}"

    def _describe_pair(self, cell: int) -> str:
        one, other = divmod(cell, len(self._entries))
        return f"{self._name(one)}\n{self._name(other)}\nCosine {self._units[one] @ self._units[other]:.4f}"

    def _follow_selection(self) -> None:
        for path in map(path_of, lineage(self.session.selected)):
            if path in self._rows:
                self._show_neighbours(self._rows[path])

    def _go_to(self, number: int) -> None:
        if number < len(self._entries):
            self._show_neighbours(number)
            if path := self._entries[number].path:
                for node in resolve(self.session.document.root, parse_path(path)):
                    self.choose(node)

    def _show_neighbours(self, number: int) -> None:
        with QSignalBlocker(self.current):
            self.current.setMaximum(len(self._entries) - 1)
            if self.current.value() != number:
                self.current.setValue(number)
        self.current_label.setText(one_line(self._entries[number].label)[:120])
        found = nearest(self._units, number, _NEIGHBOURS)
        self.neighbours.fill(partial(iter, found))
        self.matrix.mark(number, number)
        self.map.mark([number, *(other for other, _ in found[: min(_MARKED, len(found) // 4)])])

    def _choose_labels(self) -> None:
        if path := dialogs.file_to_open(self, "Labels, One on Each Line", self.session.document.path):
            try:
                lines = read_lines(path)
                if len(lines) != self._count:
                    have = words.count(self._count, "vector")
                    raise StudioError(f"{path.name} has {words.count(len(lines), 'line')}, for {have}.")
            except (StudioError, OSError) as error:
                self.session.refused.emit(explain(error))
            else:
                self.label(lines)
