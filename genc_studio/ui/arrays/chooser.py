"""Names the array that is shown, and lists the document's others."""

from __future__ import annotations

from collections.abc import Iterator

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox

from genc_studio.document.arrays.array import describe_array
from genc_studio.document.arrays.finding import arrays_in
from genc_studio.document.node import Node
from genc_studio.ui.job import Job
from genc_studio.ui.previews import one_line

_MOST_LISTED = 2000


class ArrayChooser(QComboBox):
    chosen = Signal(object)

    def __init__(self) -> None:
        super().__init__(minimumContentsLength=16, maxVisibleItems=20)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setAccessibleName("Which array")
        self._root: Node | None = None
        self._nodes: list[Node] = []
        self._shown: Node | None = None
        self.job = Job(self)
        self.job.advanced.connect(self._add)
        self.activated.connect(lambda number: self.chosen.emit(self._nodes[number]))

    def name(self, node: Node | None, text: str = "") -> None:
        """An array that is not listed, such as bytes, is named all the same."""
        self._shown = node
        self.setPlaceholderText(one_line(text) or " ")
        self._point()

    def _point(self) -> None:
        same = (n for n, node in enumerate(self._nodes) if self._shown and node.id == self._shown.id)
        self.setCurrentIndex(next(same, -1))
        self.update()

    def list_arrays(self, root: Node) -> None:
        if root is not self._root:
            self._root, self._nodes = root, []
            self.clear()
            self.job.start(lambda: self._arrays(root))

    def stop_listing(self) -> None:
        if self.job.running:
            self.job.stop()
            self._root = None

    def _arrays(self, root: Node) -> Iterator[tuple[Node, str] | None]:
        left = _MOST_LISTED
        for node in arrays_in(root):
            yield None if node is None else (node, one_line(describe_array(node)))
            if (left := left - (node is not None)) == 0:
                return

    def _add(self, found: list[tuple[Node, str]]) -> None:
        self._nodes += (node for node, _ in found)
        self.addItems([text for _, text in found])
        self._point()
