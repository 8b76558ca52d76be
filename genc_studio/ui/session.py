"""One open document, with its undo history and the selection that all panes share."""

from __future__ import annotations

import contextlib
import threading
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QUndoCommand, QUndoStack

from genc_studio.document.anchors import Anchor, anchor_of, find_again
from genc_studio.document.document import Document
from genc_studio.document.node import Node, node_at
from genc_studio.document.revision import Reading, Readings
from genc_studio.errors import StudioError
from genc_studio.schema.builtin import EMBEDDING_REQUESTS, GENC_VALUE, POLICY_TYPE
from genc_studio.schema.types import MessageType
from genc_studio.ui import file_choices
from genc_studio.ui.masking import KeyMask
from genc_studio.ui.run.marks import Marks
from genc_studio.ui.run.run_input import RunInput
from genc_studio.wire.buffer import Splice
from genc_studio.wire.changes import Change, to_splices
from genc_studio.wire.source import FileSource

if TYPE_CHECKING:
    from genc_studio.runtime.records import Error
    from genc_studio.ui.authoring.checks import Checks
    from genc_studio.ui.run.batches import Batch
    from genc_studio.ui.run.results import RunResults

_RUNS_KEPT = 20


class Session(QObject):
    # The bytes or their reading changed: every node held so far is out of date.
    changed = Signal()
    selection_changed = Signal()
    results_changed = Signal()
    # A breakpoint or pin was set or removed.
    marks_changed = Signal()
    # `run_input` was filled from a recorded run.
    input_changed = Signal()
    # It was saved, or what can be undone changed.
    status_changed = Signal()
    # Something that the user tried was refused, and why.
    refused = Signal(str)
    # The user wants to bind this model URI.
    binding_wanted = Signal(str)
    # Run was chosen for a document that is not a computation, but has a way of its own to run.
    run_wanted = Signal()

    def __init__(self, document: Document, name: str = "Untitled.binpb") -> None:
        super().__init__()
        self.document = document
        self.undo_stack = QUndoStack(self)
        self.undo_stack.indexChanged.connect(self.status_changed)
        self.selected: Node = document.root
        self.run_input = RunInput()
        self.results: RunResults | None = None
        # Earlier runs, oldest first.
        self.history: list[RunResults] = []
        self._runs_made = 0
        # The trace that it was opened from, until it is run afresh.
        self.trace: RunResults | None = None
        self.marks = Marks()
        self.marks_changed.connect(self.results_changed)
        self.batch: Batch | None = None
        self._checks: Checks | None = None
        # The other open documents.
        self.neighbours: Callable[[], list[Session]] = list
        self._name = name
        self._being_copied: set[FileSource] = set()
        self.mask = KeyMask()
        self._mask_keys()

    @property
    def name(self) -> str:
        return self.document.path.name if self.document.path else self._name

    @property
    def is_computation(self) -> bool:
        return self.document.type.name == GENC_VALUE and self.document.layout is None

    @property
    def is_embedding_request(self) -> bool:
        return self.document.type.name in EMBEDDING_REQUESTS and self.document.layout is None

    @property
    def is_policy(self) -> bool:
        name = self.document.type.name
        wrapped = name == "google.protobuf.Any" and POLICY_TYPE.encode() in self.document.buffer.read(0, 200)
        return (wrapped or name == POLICY_TYPE) and self.document.layout is None

    @property
    def results_are_stale(self) -> bool:
        return self.results is not None and self.results.buffer.pieces != self.document.buffer.pieces

    @property
    def checks(self) -> Checks:
        """Of a computation."""
        if self._checks is None or self._checks.buffer is not self.document.buffer:
            from genc_studio.ui.authoring.checks import Checks

            self._checks = Checks(self.document.buffer)
        return self._checks

    def forget_checks(self) -> None:
        self._checks = None

    def remember_run(self, results: RunResults) -> None:
        self._runs_made += 1
        results.title = f"Run {self._runs_made}" + (f", {results.title}" if results.title else "")
        self.history = [*self.history[1 - _RUNS_KEPT :], results]

    def select(self, node: Node) -> None:
        self.selected = node
        self.selection_changed.emit()

    def select_cause(self, error: Error | None) -> None:
        if self.results and error and error.offset is not None:
            self.select(self.results.node_for(self.document.root, error.offset))

    def read_as(
        self, message_type: MessageType | None, exceptions: Mapping[int, MessageType] | None = None
    ) -> None:
        self.document.read_as(message_type, exceptions)
        self._refresh(anchor_of(self.selected))

    def reread(self, key: tuple[str, int], reading: Reading) -> None:
        """Names or types a field everywhere, as one undo step."""
        self.undo_stack.push(_Reread(self, {**self.document.revision.readings, key: reading}))

    def edit(self, label: str, changes: Sequence[Change], *, select_new: bool = False) -> None:
        """One undo step. With `select_new`, the selection moves to what was inserted."""
        if changes:
            inserted = next((c.content for c in changes if c.start == c.end and c.content.size), None)
            focus = inserted.address_of(0) if select_new and inserted else None
            self.undo_stack.push(_Edit(self, label, to_splices(self.document.buffer, changes), focus))
            self.secure_sources()

    def attempt(self, label: str, plan: Callable[[], Sequence[Change]], *, select_new: bool = False) -> bool:
        """As `edit`, but an edit that cannot be made is explained through `refused`."""
        try:
            changes = plan()
        except StudioError as error:
            self.refused.emit(str(error))
            return False
        self.edit(label, changes, select_new=select_new)
        return True

    def _refresh(self, anchor: Anchor, focus: int | None = None) -> None:
        self._mask_keys()
        root = self.document.root
        offset = None if focus is None else self.document.buffer.offset_of(focus)
        self.selected = (
            find_again(root, anchor, provisional=True) if offset is None else node_at(root, offset)
        )
        self.changed.emit()
        self.selection_changed.emit()

    def _mask_keys(self) -> None:
        if self.is_computation:
            self.mask.look_in(self.document.buffer)
        self.document.revision.mask = self.mask

    def reveal_keys(self, revealed: bool) -> None:
        self.mask.revealed = revealed
        self.read_as(self.document.type)

    def secure_sources(self) -> None:
        """Once there are edits to lose, the bytes under them must not depend on a file that others can change."""

        def copy(source: FileSource) -> None:
            # If there is no room for a copy, reading goes on from the file itself.
            with contextlib.suppress(StudioError, OSError):
                source.make_private()

        for source in self.document.shared_sources() - self._being_copied:
            self._being_copied.add(source)
            threading.Thread(target=copy, args=(source,), daemon=True).start()


class _Reread(QUndoCommand):
    def __init__(self, session: Session, readings: Readings) -> None:
        super().__init__("Retype")
        self._session = session
        self._readings = readings

    def redo(self) -> None:
        document = self._session.document
        readings, self._readings = self._readings, document.revision.readings
        document.read_with(readings)
        file_choices.remember_reading(document)
        self._session._refresh(anchor_of(self._session.selected))

    def undo(self) -> None:
        self.redo()


class _Edit(QUndoCommand):
    def __init__(self, session: Session, label: str, splices: list[Splice], focus: int | None) -> None:
        super().__init__(label)
        self._session = session
        self._splices = splices
        self._focus = focus
        self._anchor = anchor_of(session.selected)

    def redo(self) -> None:
        self._swap(self._focus)

    def undo(self) -> None:
        self._swap(None)

    def _swap(self, focus: int | None) -> None:
        self._splices = self._session.document.splice(self._splices)
        self._session._refresh(self._anchor, focus)
