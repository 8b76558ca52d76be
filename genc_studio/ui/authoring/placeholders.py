"""Highlights what a template will fill in."""

from __future__ import annotations

import re

from PySide6.QtGui import QFont, QSyntaxHighlighter, QTextCharFormat, QTextDocument

from genc_studio.document.node import Node
from genc_studio.runtime.intrinsics.templates import PLACEHOLDER
from genc_studio.ui import theme
from genc_studio.ui.authoring.checks import owners
from genc_studio.ui.session import Session
from genc_studio.ui.widgets import utf16_length

_INJA_TAG = re.compile(r"\{\{.{0,500}?\}\}|\{%.{0,500}?%\}|\{#.{0,500}?#\}|^##.*")


def placeholder_pattern(session: Session, node: Node) -> re.Pattern[str] | None:
    """None unless the node is a template's text."""
    text = session.checks.value_of(owners(node)[0]) if node.field.name == "str" else None
    holder = text.parent if text else None
    if holder is None:
        return None
    if (
        holder.elements[:1] == [text]
        and holder.parent
        and holder.parent.name == "prompt_template_with_parameters"
    ):
        names = (re.escape(name.text) for part in holder.elements[1:2] for name in part.elements)
        return re.compile(r"\{(?:" + "|".join(names) + r")\}")
    return {"prompt_template": PLACEHOLDER, "inja_template": _INJA_TAG}.get(holder.title)


class Placeholders(QSyntaxHighlighter):
    def __init__(self, document: QTextDocument) -> None:
        super().__init__(document)
        self._pattern: re.Pattern[str] | None = None

    def look_for(self, pattern: re.Pattern[str] | None) -> None:
        self._pattern = pattern
        self.rehighlight()

    def highlightBlock(self, text: str) -> None:
        style = QTextCharFormat()
        style.setForeground(theme.colour("accent"))
        style.setBackground(theme.colour("accent", 0.14))
        style.setFontWeight(QFont.Weight.Bold)
        done = position = 0
        for found in self._pattern.finditer(text) if self._pattern else ():
            start = position + utf16_length(text[done : found.start()])
            done, position = found.end(), start + utf16_length(found[0])
            self.setFormat(start, position - start, style)
