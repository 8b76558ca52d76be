"""Shows content by its mimetype: a picture, Markdown, highlighted code or plain text."""

from __future__ import annotations

from typing import Any

from PySide6.QtCore import QBuffer, QByteArray, QEvent, QSize, Qt, QUrl
from PySide6.QtGui import QImage, QImageReader, QResizeEvent, QTextCursor, QTextDocument
from PySide6.QtWidgets import QTextBrowser

from genc_studio import words
from genc_studio.runtime.decode import decode
from genc_studio.runtime.value import MEDIA, STR
from genc_studio.ui import theme

_LONGEST_TEXT = 50_000
# SVG is left out: it can name other files to draw.
_PICTURE_FORMATS = (b"png", b"jpeg", b"gif", b"bmp", b"webp", b"tiff", b"ico")


def read_picture(data: bytes) -> QImage | None:
    device = QBuffer()
    device.setData(QByteArray(data))
    device.open(QBuffer.OpenModeFlag.ReadOnly)
    reader = QImageReader(device)
    if bytes(reader.format().data()) not in _PICTURE_FORMATS:
        return None
    reader.setAutoTransform(True)
    picture = reader.read()
    return None if picture.isNull() else picture


class _SealedDocument(QTextDocument):
    def loadResource(self, kind: int, name: QUrl | str) -> Any:
        # With no answer at all, Qt would go on to try the name as a local file.
        blank = QImage(1, 1, QImage.Format.Format_ARGB32)
        blank.fill(Qt.GlobalColor.transparent)
        return blank


class ValueView(QTextBrowser):
    def __init__(self, name: str, *, most_lines: int | None = 14) -> None:
        """With `most_lines`, it is as tall as its content, up to that."""
        super().__init__(openLinks=False)
        self.picture: QImage | None = None
        self._most_lines = most_lines
        self._content: tuple[str | bytes, str] | None = None
        self.setAccessibleName(name)
        self.setDocument(_SealedDocument(self))
        self.document().setUndoRedoEnabled(False)
        if most_lines:
            self.document().documentLayout().documentSizeChanged.connect(self._fit_height)

    def show_value(self, encoded: bytes) -> None:
        """An encoded genc.v0.Value."""
        if len(encoded) > 4 * _LONGEST_TEXT and encoded[0] == 0x32:
            self.show_content(
                f"A struct of {words.size(len(encoded))}. Use `genc-studio run` to print it all."
            )
            return
        value = decode(encoded)
        if value.kind in (STR, MEDIA):
            self.show_content(value.data, value.mimetype)
        else:
            from genc_studio.runtime.printing import value_outline

            self.show_content(value_outline(value, _LONGEST_TEXT))

    def show_content(self, content: str | bytes, mimetype: str = "") -> None:
        if (content, mimetype) != self._content:
            self._content = content, mimetype
            self._render()

    def follow_stream(self, text: str) -> None:
        self.show_content(text[-_LONGEST_TEXT:])
        self.moveCursor(QTextCursor.MoveOperation.End)

    def _render(self) -> None:
        content, mimetype = self._content or ("", "")
        mimetype = mimetype.partition(";")[0].strip().lower()
        self.clear()
        self.picture = read_picture(content) if isinstance(content, bytes) else None
        if self.picture:
            self._place_picture(self.picture)
            return
        if isinstance(content, bytes):
            textual = mimetype.startswith("text/") or mimetype.endswith(("json", "xml", "javascript"))
            summary = f"{mimetype or 'Bytes'}, {words.size(len(content))}"
            content = content[: _LONGEST_TEXT + 1].decode(errors="replace") if textual else summary
            mimetype = mimetype if textual else ""
        text = content[:_LONGEST_TEXT] + (
            "\n… (only the start is shown)" if len(content) > _LONGEST_TEXT else ""
        )
        if mimetype in ("text/markdown", "text/x-markdown"):
            features = QTextDocument.MarkdownFeature
            self.document().setMarkdown(text, features.MarkdownDialectGitHub | features.MarkdownNoHTML)
        elif highlighted := _highlight(text, mimetype):
            self.setHtml(highlighted)
        else:
            self.setPlainText(text)

    def _place_picture(self, picture: QImage) -> None:
        room = QSize(
            max(self.width() - 16, 32), self.fontMetrics().lineSpacing() * ((self._most_lines or 14) - 1)
        )
        if picture.width() > room.width() or picture.height() > room.height():
            picture = picture.scaled(
                room, Qt.AspectRatioMode.KeepAspectRatio, Qt.TransformationMode.SmoothTransformation
            )
        self.textCursor().insertImage(picture)

    def _fit_height(self) -> None:
        tallest = self.fontMetrics().lineSpacing() * (self._most_lines or 0) + 8
        self.setFixedHeight(min(int(self.document().size().height()), tallest) + 2 * self.frameWidth() + 1)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if self.picture and abs(event.size().width() - event.oldSize().width()) > 24:
            self.clear()
            self._place_picture(self.picture)

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.PaletteChange and self._content:
            self._render()
        super().changeEvent(event)


def _highlight(text: str, mimetype: str) -> str | None:
    if mimetype in ("", "text/plain"):
        return None
    from pygments import highlight
    from pygments.formatters import HtmlFormatter
    from pygments.lexers import get_lexer_for_mimetype
    from pygments.util import ClassNotFound

    try:
        lexer = get_lexer_for_mimetype(mimetype)
    except ClassNotFound:
        return None
    formatter = HtmlFormatter(
        noclasses=True, nowrap=True, style="github-dark" if theme.is_dark() else "friendly"
    )
    code = highlight(text, lexer, formatter).rstrip("\n")
    return f"<pre style=\"white-space: pre-wrap; font-family: '{theme.monospace().family()}'\">{code}</pre>"
