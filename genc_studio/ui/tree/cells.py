"""What each cell of the tree shows."""

from __future__ import annotations

from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtGui import QFont

from genc_studio.document.node import FaultNode, Node, ScalarNode, UnsetNode
from genc_studio.ui import icons, theme
from genc_studio.ui.previews import one_line
from genc_studio.ui.run.marks import key_of
from genc_studio.ui.session import Session
from genc_studio.ui.theme import Look
from genc_studio.ui.tree.items import Item
from genc_studio.ui.widgets import tooltip

COLUMNS = ("Field", "Value", "Type", "Result", "Time", "Safety")
FIELD, VALUE, TYPE, RESULT, TIME, SAFETY = range(len(COLUMNS))

_TEXT, _ICON, _TOOLTIP, _FONT, _ALIGNMENT, _COLOUR = (
    Qt.ItemDataRole.DisplayRole.value,
    Qt.ItemDataRole.DecorationRole.value,
    Qt.ItemDataRole.ToolTipRole.value,
    Qt.ItemDataRole.FontRole.value,
    Qt.ItemDataRole.TextAlignmentRole.value,
    Qt.ItemDataRole.ForegroundRole.value,
)
_ICON_MEANINGS: dict[str | None, str] = {
    "ok": "good",
    "breakpoint": "error",
    "condition": "error",
    "pin": "accent",
}
# Text that is still arriving is cut off at its start, not its end.
STREAMING_ROLE = Qt.ItemDataRole.UserRole.value


def edited_node(item: Item, column: int) -> Node | None:
    return if_editable(item.name_node if column == FIELD else item.value_node if column == VALUE else None)


def if_editable(node: Node | None) -> Node | None:
    if isinstance(node, UnsetNode):
        return None if node.field.is_message or node.field.repeated else node
    return node if isinstance(node, ScalarNode) else None


def cell(session: Session, item: Item, column: int, role: int) -> Any:
    if role == _ALIGNMENT:
        return Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter if column == TIME else None
    if role == STREAMING_ROLE:
        return column == RESULT and _run_look(session, item, column).icon == "running"
    if role == _FONT:
        return _font(session, item, column)
    if role not in (_TEXT, _ICON, _COLOUR, _TOOLTIP):
        return None
    if column >= RESULT:
        look = _run_look(session, item, column)
    else:
        look = _program_look(session, item, column) if item.is_program else _field_look(item, column)
    if role == _TEXT:
        return look.text
    if role == _COLOUR:
        return theme.colour(look.meaning)
    if role == _ICON:
        meaning = _ICON_MEANINGS.get(look.icon, "text") if look.meaning == "text" else look.meaning
        return icons.icon(look.icon, meaning) if look.icon else None
    return tooltip((column < RESULT and item.problem) or (look.text if len(look.text) > 24 else ""))


def _font(session: Session, item: Item, column: int) -> QFont | None:
    struck = column == VALUE and item.overridden
    slanted = isinstance(item.value_node, UnsetNode)
    if column >= RESULT:
        slanted = session.results_are_stale and _run_look(session, item, column).meaning == "dim"
    if not struck and not slanted:
        return None
    font = QFont()
    font.setStrikeOut(struck)
    font.setItalic(slanted and column != FIELD)
    return font


def _field_look(item: Item, column: int) -> Look:
    if column == TYPE:
        return Look(item.type_name, None, "dim")
    if column == FIELD:
        if item.problem:
            return Look(item.name, "warning", "error")
        return Look(item.name, None, "dim" if item.overridden or isinstance(item.node, UnsetNode) else "text")
    node = item.value_node
    meaning = "error" if isinstance(node, FaultNode) else "dim"
    if isinstance(node, ScalarNode) and not item.overridden:
        meaning = "string" if node.field.kind in ("string", "bytes") else "number"
    return Look(item.summary, None, meaning)


def _run_look(session: Session, item: Item, column: int) -> Look:
    if not session.is_computation or (session.results is None and not item.is_program):
        return Look()
    from genc_studio.ui.run.looks import row_looks

    return row_looks(session, key_of(item.run_node))[column - RESULT]


def _program_look(session: Session, item: Item, column: int) -> Look:
    key, look = key_of(item.run_node), _field_look(item, column)
    if column == TYPE:
        return look._replace(text=one_line(session.checks.type_of(key)))
    if column == VALUE or key is None:
        return look
    if point := session.marks.breakpoints.get(key):
        return look._replace(icon="condition" if any(point) else "breakpoint")
    return look._replace(icon="pin") if key in session.marks.pins else look
