"""A file in text format or JSON. The document edits its binary form, and saving carries the edits back."""

from __future__ import annotations

from collections.abc import Sequence

from genc_studio import words
from genc_studio.document.nodes import RootNode
from genc_studio.document.revision import Revision
from genc_studio.document.text.encode import Encoder
from genc_studio.document.text.syntax import Item, parse
from genc_studio.errors import StudioError
from genc_studio.schema.types import MessageType
from genc_studio.wire.buffer import Buffer
from genc_studio.wire.varint import encode_varint

LARGEST_TEXT_FILE = 200_000_000


class TextFile:
    def __init__(self, content: Buffer, form: str) -> None:
        if content.size > LARGEST_TEXT_FILE:
            raise StudioError(f"A text or JSON file may be {words.size(LARGEST_TEXT_FILE)} at most.")
        try:
            self.text = content.read().decode()
        except UnicodeDecodeError as error:
            line = error.object.count(b"\n", 0, error.start) + 1
            raise StudioError(f"Line {line} is not UTF-8. Save the file in that encoding.") from None
        self.form = form
        self._top, self.is_stream = parse(self.text, form)
        self._encoded = Buffer()

    @property
    def messages(self) -> Sequence[Item]:
        return self._top.items or [] if self.is_stream else [self._top]

    def encode(self, message_type: MessageType, revision: Revision) -> Buffer:
        """A stream's records are length-delimited."""
        encoder = Encoder(self.text, self.form, revision, tidy=False)
        encoded = bytearray()
        for item in self.messages:
            body = encoder.message(item, message_type)
            if self.is_stream:
                item.at = len(encoded)
                encoded += encode_varint(len(body))
                item.size = len(encoded) + len(body) - item.at
            encoder.locate(item, len(encoded))
            encoded += body
        self._encoded = Buffer.of(bytes(encoded))
        return self._encoded

    def rewrite(self, root: RootNode, message_type: MessageType) -> bytes:
        """Refuses if the new text would not read back as the document."""
        from genc_studio.document.diff import differences
        from genc_studio.document.paths import path_of
        from genc_studio.document.text.rewrite import Rewriter

        text = Rewriter(self.text, self.form, self._top, self._encoded).rewrite(root).encode()
        written = TextFile(
            Buffer.of(text),
            "jsonl" if self.is_stream and self.form == "json" and not self._top.opener else self.form,
        )
        again = RootNode(
            Revision(written.encode(message_type, root.revision), root.revision.catalog), root.type
        )
        for difference in filter(None, differences(root, again)):
            where = path_of(difference.left or difference.left_parent)
            raise StudioError(
                f"{where or 'The document'} cannot be written as {self.form}. Export it as binary instead."
            )
        return text
