"""A paused run: its call stack, the names in scope, and the input or result that can still be changed."""

from __future__ import annotations

from PySide6.QtWidgets import QCheckBox, QHeaderView, QStackedLayout, QTreeWidget, QTreeWidgetItem, QWidget

from genc_studio.errors import StudioError
from genc_studio.runtime.debugging import Pause, Reason
from genc_studio.runtime.printing import value_text
from genc_studio.ui import theme
from genc_studio.ui.previews import one_line
from genc_studio.ui.run.drafts import Draft
from genc_studio.ui.run.looks import value_preview
from genc_studio.ui.run.results import RunResults
from genc_studio.ui.widgets import Label, column, holding, named, row, tooltip
from genc_studio.ui.workspace import Workspace

_IDLE = "No run is paused. Press F9 on a row to set a breakpoint, and then F5. Or press F11 to start at the first step."
_LONGEST_TOOLTIP = 20_000


def _listing(*titles: str) -> QTreeWidget:
    listing = named(QTreeWidget(), titles[0])
    listing.setRootIsDecorated(False)
    listing.setHeaderLabels(titles)
    listing.header().setSectionResizeMode(0, QHeaderView.ResizeMode.ResizeToContents)
    return listing


class DebugPane(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._shown: tuple[RunResults, Pause] | None = None
        # Whether the draft began with what was typed before a change of tabs.
        self._restored = False
        self.stack, self.names = _listing("Call stack", "Input"), _listing("In scope", "Value")
        self.draft = Draft("Pending value")
        self.on_failure, self.on_flag = QCheckBox("Pause on a failure"), QCheckBox("Pause on a safety flag")
        paused = row(self.stack, self.names, self.draft, margin=8)
        for place, share in enumerate((3, 3, 5)):
            paused.setStretch(place, share)
        self._pages = QStackedLayout(self)
        self._pages.addWidget(
            holding(column(Label(_IDLE, "dim"), self.on_failure, self.on_flag, None, margin=8))
        )
        self._pages.addWidget(holding(paused))
        self.stack.currentItemChanged.connect(self._show_frame)
        self.on_failure.clicked.connect(self._store_choices)
        self.on_flag.clicked.connect(self._store_choices)
        workspace.committers.append(self._commit)
        workspace.results_changed.connect(self._show_pause)
        self._show_pause()

    def _store_choices(self) -> None:
        if session := self._workspace.session:
            session.marks.on_failure, session.marks.on_flag = (
                self.on_failure.isChecked(),
                self.on_flag.isChecked(),
            )
            session.marks_changed.emit()

    def _commit(self) -> bool:
        if self._shown and self.draft.modified:
            try:
                self._shown[0].replacement = self.draft.value()
            except StudioError as error:
                self.draft.complaint.say(str(error))
                return False
        elif self._shown and self._shown[0].replacement is not None and not self._restored:
            self._shown[0].replacement = None
        return True

    def _show_pause(self) -> None:
        session = self._workspace.session
        if session:
            self.on_failure.setChecked(session.marks.on_failure)
            self.on_flag.setChecked(session.marks.on_flag)
        results = session.results if session else None
        pause = results.pause if results else None
        self._pages.setCurrentIndex(pause is not None)
        self.setFocusProxy(self.draft if pause else self.on_failure)
        if results is None or pause is None:
            self._shown = None
        elif self._shown is None or pause is not self._shown[1]:
            self._shown = None
            self._fill(results, pause)
            self._shown = results, pause
            self._list_names(pause, 0)

    def _fill(self, results: RunResults, pause: Pause) -> None:
        self.stack.clear()
        for frame in pause.frames:
            title = one_line(frame.title) + (f", call {frame.number + 1:,}" if frame.number else "")
            self._add(self.stack, title, frame.input, "")
        if hidden := pause.depth - len(pause.frames):
            QTreeWidgetItem(self.stack, [f"and {hidden:,} more"]).setDisabled(True)
        self.stack.setCurrentIndex(self.stack.model().index(0, 0))
        frame = pause.frames[0]
        title, pending = one_line(frame.title), pause.result if pause.after else frame.input
        if not pause.changeable:
            self.draft.title.say(
                f"{title} cannot run." if pause.after else f"Before {title}, which takes no input."
            )
        elif pause.error:
            self.draft.title.say(f"{title} failed. Type a result to go on with.")
        else:
            flagged = " It was flagged." * (pause.reason == Reason.FLAG)
            self.draft.title.say(
                f"{'Result' if pause.after else 'Input'} of {title}.{flagged} You can change it."
            )
        hint = f"{pause.error.code}: {pause.error.message}" if pause.error else ""
        self._restored = results.replacement is not None
        self.draft.load(results.replacement or pending, hint, editable=pause.changeable)

    @staticmethod
    def _add(listing: QTreeWidget, name: str, value: bytes | None, otherwise: str) -> None:
        item = QTreeWidgetItem(listing, [name, otherwise if value is None else value_preview(value)])
        item.setForeground(1, theme.colour("dim"))
        if value is not None and len(value) < _LONGEST_TOOLTIP and value.startswith(b"\x1a"):
            item.setToolTip(1, tooltip(value_text(value)))

    def _list_names(self, pause: Pause, number: int) -> None:
        self.names.clear()
        for name, value in pause.frames[number].names:
            self._add(self.names, one_line(name)[:40], value, "a failure")
        if not pause.frames[number].names:
            QTreeWidgetItem(self.names, ["No names"]).setDisabled(True)

    def _show_frame(self) -> None:
        session, number = self._workspace.session, self.stack.currentIndex().row()
        if self._shown and session and number >= 0:
            results, pause = self._shown
            self._list_names(pause, number)
            session.select(results.node_for(session.document.root, pause.frames[number].offset))
