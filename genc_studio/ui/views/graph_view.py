"""A computation's data flow, with its run shown live."""

from __future__ import annotations

from pathlib import Path
from time import perf_counter

from PySide6.QtCore import QEvent, QRectF, Qt, QTimer
from PySide6.QtGui import QPen
from PySide6.QtWidgets import QGraphicsRectItem, QGraphicsScene

from genc_studio.errors import StudioError, explain
from genc_studio.runtime.authoring.flow import GROUP_ROLES, Role, flow_of
from genc_studio.runtime.authoring.restructuring import node_of
from genc_studio.runtime.encode import encode
from genc_studio.runtime.value import BOOLEAN, FLOAT, INT, MEDIA, STR, Value
from genc_studio.ui import dialogs, theme
from genc_studio.ui.authoring.checks import Checks, owners
from genc_studio.ui.graph.canvas import Canvas
from genc_studio.ui.graph.drawing import Card, Drawing
from genc_studio.ui.graph.pictures import save_picture
from genc_studio.ui.graph.progress import show_progress
from genc_studio.ui.run.looks import value_preview
from genc_studio.ui.session import Session
from genc_studio.ui.views.base import SessionView
from genc_studio.ui.widgets import IconButton, Label, button, column, row

_HINT = "Double-click a group, or press Enter, to fold it."
_LITERALS = (STR, INT, FLOAT, BOOLEAN, MEDIA)


class GraphView(SessionView):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._checks: Checks | None = None
        self._folded: set[int] = set()
        self.drawing: Drawing | None = None
        self.keys: dict[Card, int] = {}
        self.current: Card | None = None
        self._ring: QGraphicsRectItem | None = None
        self.canvas = Canvas(QGraphicsScene(self))
        self.canvas.clicked.connect(self._choose_at)
        self.canvas.moved.connect(self._move)
        self.canvas.activated.connect(self._fold)
        self.note = Label(_HINT, "dim")
        controls = row(
            IconButton("remove", "Zoom Out (-)", lambda: self.canvas.zoom(1 / 1.25)),
            IconButton("add", "Zoom In (+)", lambda: self.canvas.zoom(1.25)),
            IconButton("fit", "Fit (0)", self.canvas.fit),
            self.note,
            button("Export…", self._export),
            margin=4,
        )
        controls.setStretch(3, 1)
        layout = column(controls, self.canvas)
        layout.setSpacing(0)
        self.setLayout(layout)
        self.setFocusProxy(self.canvas)
        self._repaint = QTimer(self, singleShot=True)
        self._repaint.timeout.connect(self._show_progress)
        session.results_changed.connect(lambda: self._repaint.isActive() or self._repaint.start())

    def follow(self) -> None:
        if self.session.checks is not self._checks:
            self._draw()
        self._show_progress()
        by_key = {key: card for card, key in self.keys.items()}
        self._mark(next((by_key[key] for key in owners(self.session.selected) if key in by_key), None))

    def _draw(self) -> None:
        self._checks = checks = self.session.checks
        self.drawing, self.keys, self.current, self._ring = None, {}, None, None
        self.canvas.show_area(QRectF(), None)
        scene = self.canvas.scene()
        scene.clear()
        self.note.say(_HINT if checks.analysis else "This computation is damaged, or too large to draw.")
        if checks.analysis:
            flow = flow_of(checks.analysis, lambda node: checks.key_for(node) in self._folded)
            self.drawing = Drawing(scene, flow, self._describe)
            self.keys = {card: checks.key_for(card.box.node) for card in self.drawing.cards if card.box.node}
            self._ring = scene.addRect(
                QRectF(), QPen(theme.colour("accent", 0.45), 4, j=Qt.PenJoinStyle.RoundJoin)
            )
            self.canvas.show_area(self.drawing.area, self.drawing.lettering)

    def _describe(self, node: Value) -> str:
        static = node.argument or node
        shown = (
            static.elements[node.name == "rest_call"]
            if node.argument and len(static.elements) > 1
            else static
        )
        if shown.kind not in _LITERALS or node.name in ("conditional", "fallback"):
            return ""
        text = value_preview(self.session.mask(encode(shown)))
        return f"×{text}" if node.name.startswith("repeat") else text

    def _show_progress(self) -> None:
        if self.drawing and self.isVisible() and self.session.checks is self._checks:
            began = perf_counter()
            show_progress(self.drawing, self.session, self.keys)
            # A large graph is refreshed less often, so that most of the time is left for the user.
            self._repaint.setInterval(int((perf_counter() - began) * 5000))

    def _mark(self, card: Card | None) -> None:
        moved, self.current = card is not self.current, card
        if self._ring:
            self._ring.setVisible(card is not None)
        if card and self._ring:
            self._ring.setRect(card.area.adjusted(-3, -3, 3, 3))
            if moved and not card.box.inner:
                self.canvas.ensureVisible(card.area, 20, 20)

    def _select(self, card: Card | None) -> None:
        if card and card.box.node:
            self._mark(card)
            self.choose(node_of(self.session.document.root, card.box.node))

    def _choose_at(self, x: float, y: float) -> None:
        self._select(next((card for card in reversed(self.keys) if card.area.contains(x, y)), None))

    def _move(self, across: int, down: int) -> None:
        """Left and right go through the boxes in order, and up and down to the nearest one there."""
        cards = [card for card in self.keys if card.box.role != Role.TERMINAL]
        if self.current not in cards:
            self._select(next(iter(cards), None))
        elif across:
            self._select(cards[min(max(cards.index(self.current) + across, 0), len(cards) - 1)])
        else:
            here = self.current.area.center()
            beyond = (
                card
                for card in cards
                if not card.box.inner and (card.area.center().y() - here.y()) * down > 1
            )
            self._select(
                min(beyond, key=lambda card: (card.area.center() - here).manhattanLength(), default=None)
            )

    def _fold(self) -> None:
        if self.current and self.current.box.role in GROUP_ROLES:
            self._folded ^= {self.keys[self.current]}
            self._checks = None
            self.follow()

    def _export(self) -> None:
        suggestion = (self.session.document.path or Path(self.session.name)).with_suffix(".svg")
        if self._ring and (
            path := dialogs.file_to_save(self, "Export Graph", suggestion, "SVG (*.svg);;PNG (*.png)")
        ):
            self._ring.hide()
            try:
                with self.canvas.in_full_detail():
                    save_picture(self.canvas.scene(), path)
            except (StudioError, OSError) as error:
                self.session.refused.emit(explain(error))
            self._mark(self.current)

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.PaletteChange and self._checks:
            self._checks = None
            self._follow_if_shown()
        super().changeEvent(event)
