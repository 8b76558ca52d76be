"""Shows a run on a drawing: each box's status, and the path that was taken."""

from __future__ import annotations

from PySide6.QtCore import Qt
from PySide6.QtGui import QPen

from genc_studio.runtime.authoring.flow import Arrow, Role
from genc_studio.runtime.records import Status
from genc_studio.runtime.value import BLOCK, CALL, INTRINSIC, REFERENCE, SELECTION, STRUCT
from genc_studio.ui import theme
from genc_studio.ui.graph.drawing import Card, Drawing
from genc_studio.ui.run.looks import row_looks
from genc_studio.ui.run.results import NodeResults
from genc_studio.ui.session import Session
from genc_studio.ui.theme import Look

# A run records nothing of literals.
_RECORDED = (INTRINSIC, CALL, STRUCT, BLOCK, SELECTION, REFERENCE)
_TRUTHS = {True: b"\x20\x01", False: b"\x20\x00"}
_SYMBOLS = {"ok": "✓ ", "failed": "✕ ", "set_aside": "✕ ", "paused": "▶ ", "warning": "! ", "flag": "⚑ "}


def show_progress(drawing: Drawing, session: Session, keys: dict[Card, int]) -> None:
    results = session.results if session.results and session.results.nodes else None
    ran = {card: results.of_key(key) for card, key in keys.items()} if results else {}
    reached: set[Card | None] = {None}
    for card in drawing.cards:
        recorded = card.box.node is not None and card.box.node.kind in _RECORDED and card in keys
        open_ways = [
            source in reached and _passes(arrow, source, card, ran) for arrow, source, _ in card.incoming
        ]
        if recorded:
            own = ran.get(card)
            arrived = bool(own and own.shown.status != Status.WAITING) or bool(
                results and results.is_paused_at(keys[card])
            )
        else:
            arrived = any(open_ways) if open_ways else card.within in reached
        if arrived and results:
            reached.add(card)
        key = keys.get(card)
        result, _, safety = row_looks(session, key) if key is not None else (Look(),) * 3
        safety = Look() if safety.icon == "add" else safety
        taken = [way and card in reached for way in open_ways]
        looks = (
            result,
            safety,
            taken,
            results is None or card in reached,
            results is None,
            key in session.marks.breakpoints,
        )
        if looks != card.looks:
            card.looks = looks
            _restyle(drawing, card, *looks)


def _passes(arrow: Arrow, source: Card, target: Card, ran: dict[Card, NodeResults | None]) -> bool:
    if arrow.when is not None:
        group = ran.get(target.within) if target.within else None
        inputs = (call.input or b"" for call in (group.calls.values() if group else ()))
        return any(given.startswith(_TRUTHS[arrow.when]) for given in inputs)
    calls = ran.get(source)
    return calls is None or any(call.status == Status.OK for call in calls.calls.values())


def _restyle(
    drawing: Drawing,
    card: Card,
    result: Look,
    safety: Look,
    taken: list[bool],
    reached: bool,
    unrun: bool,
    breaks: bool,
) -> None:
    drawing.write(card, card.result, result._replace(text=_SYMBOLS.get(result.icon or "", "") + result.text))
    drawing.write(card, card.safety, safety._replace(text=_SYMBOLS.get(safety.icon or "", "") + safety.text))
    meaning = "good" if result.icon == "ok" else result.meaning if result.text else "dim"
    pen = QPen(theme.colour("error" if safety.icon == "flag" else meaning, 1 if reached else 0.45), 1)
    if not reached:
        pen.setStyle(Qt.PenStyle.DashLine)
    elif result.text and not card.box.inner:
        pen.setWidthF(3 if result.icon == "paused" else 1.6)
    elif card.box.inner and result.icon != "paused":
        pen.setColor(theme.colour("line"))
    card.outline.setPen(pen)
    drawing.mark_breakpoint(card, breaks)
    if card.box.role in (Role.JUNCTION, Role.DECISION):
        card.outline.setBrush(theme.colour("accent" if reached and not unrun else "line"))
    for (_, _, line), way in zip(card.incoming, taken, strict=True):
        line.setPen(
            QPen(theme.colour("accent" if way else "dim", 1 if way or unrun else 0.4), 2.2 if way else 1.2)
        )
        line.setZValue(1.5 if way else 1)
