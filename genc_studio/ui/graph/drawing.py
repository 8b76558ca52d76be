"""Turns a flow into scene items. They are all Qt's own, so that painting a frame runs no Python."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import pairwise

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QGuiApplication, QPainterPath, QPen, QPolygonF
from PySide6.QtWidgets import (
    QGraphicsEllipseItem,
    QGraphicsItemGroup,
    QGraphicsPathItem,
    QGraphicsPixmapItem,
    QGraphicsScene,
    QGraphicsSimpleTextItem,
)

from genc_studio.runtime.authoring.flow import GROUP_ROLES, Arrow, Box, Flow, Role
from genc_studio.runtime.authoring.flow_layout import Placement, Point, place
from genc_studio.runtime.value import Value
from genc_studio.ui import icons, theme
from genc_studio.ui.previews import one_line
from genc_studio.ui.theme import Look

# What a box says of its node, beside its title.
Describe = Callable[[Value], str]
_PAD, _LOOP_ROOM = 10, 18
_GROUP_ICONS = {
    Role.CHAIN: "chain",
    Role.BRANCH: "branch",
    Role.FALLBACK: "fallback",
    Role.LOOP: "again",
    Role.MAP: "map",
}
_GROUP_TINTS = {
    Role.CHAIN: "dim",
    Role.BRANCH: "warning",
    Role.FALLBACK: "warning",
    Role.LOOP: "good",
    Role.MAP: "accent",
}


class Card:
    """The items of one box, of which some change as the run goes."""

    def __init__(self, box: Box, area: QRectF, outline: QGraphicsPathItem, within: Card | None) -> None:
        self.box, self.area, self.outline, self.within = box, area, outline, within
        self.result: QGraphicsSimpleTextItem | None = None
        self.safety: QGraphicsSimpleTextItem | None = None
        self.dot: QGraphicsEllipseItem | None = None
        self.incoming: list[tuple[Arrow, Card, QGraphicsPathItem]] = []
        self.looks: object = None


class Drawing:
    def __init__(self, scene: QGraphicsScene, flow: Flow, describe: Describe) -> None:
        self._scene, self._describe = scene, describe
        self._font = QGuiApplication.font()
        self._bold = QFont(self._font)
        self._bold.setBold(True)
        self._metrics = QFontMetricsF(self._font)
        self._bold_metrics = QFontMetricsF(self._bold)
        self._line = self._metrics.height() + 1
        self._placed: dict[Flow, tuple[list[Point], Placement]] = {}
        self._colours = {name: theme.colour(name) for name in ("text", "dim")}
        # Each comes after its group and after those that feed it.
        self.cards: list[Card] = []
        # Too small to read when zoomed far out, and most of the time of a frame.
        # Items are made here and not by the scene, whose wrappers would outlive them and crash PySide.
        self.lettering = QGraphicsItemGroup()
        scene.addItem(self.lettering)
        self.lettering.setZValue(2)
        placement = self._measure(flow)
        self.area = QRectF(0, 0, placement.width, placement.height).adjusted(-16, -16, 16, 16)
        self._draw(flow, QPointF(), None)

    def _measure(self, flow: Flow) -> Placement:
        sizes = [self._size(box) for box in flow.boxes]
        numbers = {box: number for number, box in enumerate(flow.boxes)}
        gaps: dict[tuple[int, int], float] = {}
        for arrow in flow.arrows:
            edge = numbers[arrow.source], numbers[arrow.target]
            plain = 14 if Role.JUNCTION in (arrow.source.role, arrow.target.role) else 24
            gaps[edge] = max(
                gaps.get(edge, 0),
                34 + self._metrics.horizontalAdvance(_short(arrow.label)) if arrow.label else plain,
            )
        placement = place(sizes, gaps)
        self._placed[flow] = sizes, placement
        return placement

    def _size(self, box: Box) -> Point:
        width = self._metrics.averageCharWidth() * 25
        if box.inner:
            inner = self._measure(box.inner)
            below = _PAD + _LOOP_ROOM * (box.role == Role.LOOP)
            return max(inner.width + 2 * _PAD, width * 1.4), inner.height + self._line + 2 * _PAD + below
        if box.role == Role.TERMINAL:
            return self._metrics.horizontalAdvance(_short(box.title)) + 22, self._line + 8
        if box.role in (Role.JUNCTION, Role.DECISION):
            return (6, 6) if box.role == Role.JUNCTION else (20, 20)
        lines = 2 if box.role == Role.DATA else 3 + _is_scored(box)
        return width * (0.7 if box.role == Role.DATA else 1), lines * self._line + 10

    def _draw(self, flow: Flow, origin: QPointF, within: Card | None) -> None:
        sizes, placement = self._placed[flow]
        cards: dict[Box, tuple[int, Card]] = {}
        for number, (box, (width, height)) in enumerate(zip(flow.boxes, sizes, strict=True)):
            x, y = placement.centres[number]
            area = QRectF(x - width / 2, y - height / 2, width, height).translated(origin)
            cards[box] = number, (card := self._card(box, area, within))
            if box.inner:
                inner = self._placed[box.inner][1]
                self._draw(
                    box.inner,
                    QPointF(area.center().x() - inner.width / 2, area.top() + self._line + 2 * _PAD),
                    card,
                )
        for arrow in flow.arrows:
            (first, source), (second, target) = cards[arrow.source], cards[arrow.target]
            bends = [origin + QPointF(*point) for point in placement.routes.get((first, second), ())]
            target.incoming.append((arrow, source, self._arrow(arrow, source.area, bends, target.area)))
        if within and within.box.role == Role.LOOP:
            self._way_back(
                cards[flow.boxes[-1]][1].area, cards[flow.boxes[0]][1].area, within.area.bottom() - _PAD - 4
            )

    def _card(self, box: Box, area: QRectF, within: Card | None) -> Card:
        shape, base = QPainterPath(), QGuiApplication.palette().base().color()
        radius = area.height() / 2 if box.role in (Role.TERMINAL, Role.JUNCTION) else 6
        if box.role == Role.DECISION:
            x, y = area.center().x(), area.center().y()
            corners = (
                (area.left(), y),
                (x, area.top()),
                (area.right(), y),
                (x, area.bottom()),
                (area.left(), y),
            )
            shape.addPolygon(QPolygonF([QPointF(*corner) for corner in corners]))
        else:
            shape.addRoundedRect(area, radius, radius)
        if box.role == Role.MAP:
            # A stack of cards, since it runs many times at once.
            for shift in (8, 4, 0):
                self._scene.addPath(shape.translated(shift, shift), QPen(theme.colour("line")), base)
        fill = _tinted(base, theme.colour(_GROUP_TINTS[box.role])) if box.role in GROUP_ROLES else base
        card = Card(box, area, self._scene.addPath(shape, QPen(theme.colour("line")), fill), within)
        self.cards.append(card)
        if box.role == Role.TERMINAL:
            self._text(_short(box.title), area.left() + 11, area.top() + 4)
        elif box.role not in (Role.JUNCTION, Role.DECISION):
            self._letter(card)
        return card

    def _letter(self, card: Card) -> None:
        box, left, top, width = card.box, card.area.left() + 8, card.area.top() + 5, card.area.width() - 16
        indent, title, detail = 0, one_line(box.title), self._describe(box.node) if box.node else ""
        if box.role in GROUP_ROLES:
            symbol = icons.icon(_GROUP_ICONS[box.role], _GROUP_TINTS[box.role]).pixmap(40, 40)
            picture = QGraphicsPixmapItem(symbol, self.lettering)
            picture.setTransformationMode(Qt.TransformationMode.SmoothTransformation)
            picture.setScale(16 / symbol.deviceIndependentSize().width())
            picture.setPos(left, top + self._line / 2 - 8)
            indent, title, detail = (
                21,
                f"{title} {detail}".strip() if box.inner else title,
                "" if box.inner else f"{detail} folded".strip(),
            )
        title = self._bold_metrics.elidedText(title, Qt.TextElideMode.ElideRight, width - indent)
        self._text(title, left + indent, top).setFont(self._bold)
        if box.inner:
            card.result = self._text(
                "", left + indent + self._bold_metrics.horizontalAdvance(title) + 10, top
            )
            return
        lines = 1 if box.role == Role.DATA else 2
        if lines == 2 or detail:
            self._text(
                self._metrics.elidedText(detail, Qt.TextElideMode.ElideRight, width),
                left,
                top + self._line,
                "dim",
            )
        if lines == 2 or not detail:
            card.result = self._text("", left, top + lines * self._line)
        if _is_scored(box):
            card.safety = self._text("", left, top + 3 * self._line)

    def _text(self, text: str, x: float, y: float, meaning: str = "text") -> QGraphicsSimpleTextItem:
        item = QGraphicsSimpleTextItem(text, self.lettering)
        item.setBrush(self._colours[meaning])
        item.setPos(x, y)
        return item

    def write(self, card: Card, item: QGraphicsSimpleTextItem | None, look: Look) -> None:
        if item is not None:
            room = card.area.right() - 8 - item.x()
            item.setText(self._metrics.elidedText(look.text, Qt.TextElideMode.ElideRight, room))
            item.setBrush(theme.colour(look.meaning))

    def mark_breakpoint(self, card: Card, wanted: bool) -> None:
        if wanted and card.dot is None:
            spot = QRectF(card.area.left() - 5, card.area.top() - 5, 11, 11)
            card.dot = self._scene.addEllipse(spot, QPen(Qt.PenStyle.NoPen), theme.colour("error"))
        if card.dot is not None:
            card.dot.setVisible(wanted)

    def _arrow(
        self, arrow: Arrow, source: QRectF, bends: Sequence[QPointF], target: QRectF
    ) -> QGraphicsPathItem:
        start, end = QPointF(source.right(), source.center().y()), QPointF(target.left(), target.center().y())
        path = QPainterPath(start)
        label = _short(arrow.label)
        # The label stands on a level stretch just before the target.
        level = [end - QPointF(self._metrics.horizontalAdvance(label) + 12, 0)] if label else []
        for before, after in pairwise([start, *bends, *level, end]):
            middle = (before.x() + after.x()) / 2
            path.cubicTo(QPointF(middle, before.y()), QPointF(middle, after.y()), after)
        if label:
            self._text(label, level[0].x() + 3, end.y() - self._line - 1, "dim")
        if arrow.target.role != Role.JUNCTION:
            _add_head(path, end, QPointF(-6, -3.5), QPointF(-6, 3.5))
        return self._line_item(path, Qt.PenStyle.SolidLine, "dim")

    def _way_back(self, last: QRectF, first: QRectF, depth: float) -> None:
        path = QPainterPath(QPointF(last.center().x(), last.bottom()))
        end = QPointF(first.center().x(), first.bottom())
        for point in (QPointF(last.center().x(), depth), QPointF(end.x(), depth), end):
            path.lineTo(point)
        _add_head(path, end, QPointF(-3.5, 6), QPointF(3.5, 6))
        self._line_item(path, Qt.PenStyle.DashLine, "good")

    def _line_item(self, path: QPainterPath, style: Qt.PenStyle, meaning: str) -> QGraphicsPathItem:
        item = self._scene.addPath(path, QPen(theme.colour(meaning), 1.2, style))
        item.setZValue(1)
        return item


def _tinted(base: QColor, tint: QColor) -> QColor:
    """Opaque, so that nested groups do not darken each other."""
    parts = zip((base.red(), base.green(), base.blue()), (tint.red(), tint.green(), tint.blue()), strict=True)
    return QColor(*(round(0.92 * below + 0.08 * above) for below, above in parts))


def _is_scored(box: Box) -> bool:
    return box.role == Role.STEP and box.title.startswith("model_inference")


def _add_head(path: QPainterPath, tip: QPointF, *wings: QPointF) -> None:
    for wing in wings:
        path.moveTo(tip)
        path.lineTo(tip + wing)


def _short(text: str) -> str:
    return one_line(text[:24] + "…" * (len(text) > 24))
