"""The tensor, list of numbers or bytes at the selection, as a grid with its statistics and plots."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from itertools import chain

import numpy as np
from PySide6.QtGui import QHideEvent
from PySide6.QtWidgets import QComboBox, QLineEdit, QSplitter

from genc_studio.document.arrays.array import DTYPES, Array, array_of, describe_array, parse_shape
from genc_studio.document.arrays.contents import reading, set_element
from genc_studio.document.arrays.elements import Numbers, parse_element
from genc_studio.document.arrays.finding import array_near, arrays_in, as_tensor, is_numbers
from genc_studio.document.arrays.slicing import parse_slice
from genc_studio.document.arrays.summaries import histogram, statistics
from genc_studio.document.node import Node
from genc_studio.document.nodes import ListNode
from genc_studio.document.paths import path_of
from genc_studio.errors import StudioError
from genc_studio.ui import file_choices
from genc_studio.ui.arrays.charts import Charts
from genc_studio.ui.arrays.chooser import ArrayChooser
from genc_studio.ui.arrays.grid import Grid
from genc_studio.ui.arrays.transfer import export_array, import_array
from genc_studio.ui.job import Job
from genc_studio.ui.session import Session
from genc_studio.ui.views.base import SessionView
from genc_studio.ui.widgets import Label, button, column, row

_NONE_HERE = "No array here. Select a tensor, a list of numbers or a bytes field in the tree."


class ArrayView(SessionView):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.array: Array | None = None
        # None until they have been read.
        self.numbers: Numbers | None = None
        self._node: Node | None = None
        self._path: str | None = None
        self._content: object = None
        self._storing = self._placing = False
        self._slice_is_good = True
        stored = file_choices.recall(session.document.path).get("arrays")
        # The dtype and shape that the user gave, by path.
        self._given: dict[str, list[str]] = stored if isinstance(stored, dict) else {}
        self.chooser = ArrayChooser()
        self.chooser.chosen.connect(session.select)
        self.dtype = QComboBox(maxVisibleItems=len(DTYPES))
        self.dtype.addItems(DTYPES)
        self.dtype.activated.connect(self._reinterpret)
        self.shape = QLineEdit(placeholderText="Shape: -1, 768")
        self.shape.editingFinished.connect(self._reinterpret)
        self.slice = QLineEdit(placeholderText="Slice: 0, :, 2:10")
        self.slice.textEdited.connect(self._display)
        for name, control in (("dtype", self.dtype), ("Shape", self.shape), ("Slice", self.slice)):
            control.setAccessibleName(name)
        self.exporter = button("Export .npy…", self._export)
        self.importer = button("Import .npy…", self._import)
        self.figures, self.trouble = Label(), Label(meaning="error")
        self.grid = Grid(session, self._store)
        self.grid.selectionModel().currentChanged.connect(self._follow_cursor)
        self.charts = Charts(self.grid)
        self.seeker, self.reader, self.summariser = Job(self), Job(self), Job(self)
        self.reader.ended.connect(lambda reason: self._show_nothing(reason, "error") if reason else None)
        body = QSplitter(childrenCollapsible=False)
        body.addWidget(self.grid)
        body.addWidget(self.charts)
        body.setSizes([1000, 1000])
        controls = row(self.chooser, self.dtype, self.shape, self.slice, self.exporter, self.importer)
        for number, share in ((0, 3), (2, 1), (3, 1)):
            controls.setStretch(number, share)
        layout = column(column(controls, self.trouble, self.figures, margin=6), body)
        layout.setSpacing(0)
        layout.setStretch(1, 1)
        self.setLayout(layout)
        self.setFocusProxy(self.grid)

    def commit(self) -> bool:
        return self.grid.editors.commit()

    def follow(self) -> None:
        root, selected = self.session.document.root, self.session.selected
        self.chooser.list_arrays(root)
        self.seeker.stop()
        if (node := array_near(selected)) is not None:
            self._open(node)
            return
        if self._node is None or self._node.revision is not root.revision:
            self._node = None
            self.chooser.name(None)
            self._show_nothing("Looking for an array…")
        self.seeker.start(partial(self._seek, chain(arrays_in(selected), [self._node], arrays_in(root))))

    def hideEvent(self, _event: QHideEvent) -> None:
        self.seeker.stop()
        self.chooser.stop_listing()

    def _seek(self, found: Iterator[Node | None]) -> Iterator[None]:
        for node in found:
            if node is not None:
                self._open(node)
                return
            yield None
        self._show_nothing(_NONE_HERE)

    def _open(self, node: Node) -> None:
        self._node, path = node, path_of(node)
        if path != self._path:
            self._path = path
            dtype, shape = self._given.get(path, (self.dtype.currentText(), ""))
            self.dtype.setCurrentText(dtype)
            self.shape.setText(shape)
            self.slice.clear()
        try:
            shape_given = (-1,) if as_tensor(node) else parse_shape(self.shape.text())
            self.array = array = array_of(node, self.dtype.currentText(), shape_given)
        except StudioError as error:
            self.chooser.name(node, path)
            self._show_nothing(str(error), "error")
            return
        self.chooser.name(node, describe_array(node, array))
        extent = array.data.extent if array.data else None
        content = (path, array.layout, extent and node.revision.buffer.slice(*extent).pieces)
        if content != self._content:
            self._content = content
            if not self._storing:
                self.numbers = None
                self.reader.start(partial(self._read, array))
        else:
            self._place_cursor()
        self._offer_controls()

    def _offer_controls(self) -> None:
        node = self._node
        self.shape.setVisible(node is not None and not as_tensor(node))
        self.dtype.setVisible(node is not None and not as_tensor(node) and not is_numbers(node))
        self.slice.setEnabled(self.array is not None)
        for each in (self.exporter, self.importer):
            each.setEnabled(self.numbers is not None and self._slice_is_good)

    def _show_nothing(self, reason: str, meaning: str = "dim") -> None:
        self.array = self.numbers = self._content = None
        self.reader.stop()
        self.summariser.stop()
        self.grid.display(parse_slice("", (0,)), np.zeros(0))
        self.charts.hide()
        self.trouble.hide()
        self.figures.say(reason, meaning)
        self._offer_controls()

    def _reinterpret(self) -> None:
        choice = [self.dtype.currentText(), self.shape.text()]
        if self._node is not None and self._path is not None and self._given.get(self._path) != choice:
            self._given[self._path] = choice
            file_choices.remember(self.session.document.path, arrays=self._given)
            self.slice.clear()
            self._open(self._node)

    def _read(self, array: Array) -> Iterator[None]:
        self.summariser.stop()
        self.figures.say("Reading…", "dim")
        self.numbers = yield from reading(array)
        self._display()
        self._place_cursor()

    def _display(self) -> None:
        if self.array is None or self.numbers is None:
            return
        fault = self.array.layout.contradiction
        self.trouble.say(fault and f"{fault} The numbers are shown as they are stored.")
        try:
            part, self._slice_is_good = parse_slice(self.slice.text(), self.numbers.shape), True
        except StudioError as error:
            part, self._slice_is_good = parse_slice("", self.numbers.shape), False
            self.trouble.say(str(error))
        flat = part.of(self.numbers).reshape(-1)
        self.grid.display(part, flat)
        self.charts.display()
        self.charts.show()
        self._offer_controls()
        self.summariser.start(partial(self._summarise, flat))

    def _summarise(self, flat: Numbers) -> Iterator[None]:
        self.figures.say(self.figures.text(), "dim")
        found = yield from statistics(flat)
        lead = "By magnitude:   " if flat.dtype.kind == "c" else ""
        text = "     ".join(f"{name}\N{NO-BREAK SPACE}{figure}" for name, figure in found.figures.items())
        self.figures.say(lead + text, "warning" if found.nans or found.infinities else "text")
        self.charts.histogram.display(*(yield from histogram(flat, found)))

    def _place_cursor(self) -> None:
        selected, array = self.session.selected, self.array
        if array and array.data and self.numbers is not None and self.grid.cells.part.is_whole:
            elements, units = array.layout.group
            if selected.position is not None and selected.parent and selected.parent.id == array.data.id:
                first = selected.position * elements // units
                if not first <= (self.grid.position or 0) < first + elements or self.grid.position is None:
                    self._placing = True
                    self.grid.go_to(first)
                    self._placing = False

    def _follow_cursor(self) -> None:
        if not self._placing and self.commit() and (position := self.grid.position) is not None:
            self._select(self.grid.cells.part.position_in_whole(position))

    def _select(self, place: int | None) -> None:
        """An element if it has a node in the tree, and else the array. After an edit, this finds the array again."""
        array, node = self.array, self._node
        if array is None or node is None or self.numbers is None:
            return
        if place is not None and array.node is node and isinstance(array.data, ListNode):
            elements, units = array.layout.group
            if (unit := place * units // elements) < len(array.data):
                node = array.data[unit]
        self.choose(node)

    def _store(self, position: int, text: str) -> None:
        array, numbers = self.array, self.numbers
        if array is None or numbers is None:
            raise StudioError("The array is still being read.")
        element = parse_element(text, array.layout.dtype)
        place = self.grid.cells.part.position_in_whole(position)
        self._select(place)
        # The numbers need not be read again for an edit of our own.
        self._storing = True
        try:
            done = self.session.attempt("Set Element", partial(set_element, array, numbers, place, element))
        finally:
            self._storing = False
        if done:
            numbers.reshape(-1)[place] = element[0]
            self._display()

    def _export(self) -> None:
        if self.commit() and self.numbers is not None:
            export_array(self, self.session, self.grid.cells.part.of(self.numbers))

    def _import(self) -> None:
        if self.commit() and self.array:
            self._select(None)
            import_array(self, self.session, self.array, self.grid.cells.part)
