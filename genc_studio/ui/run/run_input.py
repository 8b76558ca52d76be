"""What the Run panel holds for one document."""

from pathlib import Path

from genc_studio.document.document import Document

TEXT, FIELDS, LIST, FILE, JSON, NO_ARGUMENT, NO_CALL = INPUT_MODES = (
    *("Text", "Fields", "List", "File", "JSON"),
    *("No argument", "Evaluate only"),
)
# Offered only where a trace's argument fits no other mode.
RECORDED = "Recorded value"


class RunInput:
    def __init__(self, text: str = "", mode: str = TEXT) -> None:
        # For a list, a line for each element.
        self.text = text
        self.mode = mode
        self.fields: list[tuple[str, str]] = []
        self.file = self.mimetype = ""
        self.recorded: bytes | None = None
        self.scored, self.enforce = True, False
        # A file, a document that was open in a tab, or None for the built-in policy.
        self.policy: Path | Document | None = None
        self.feature = ""
        # The name or address of an executor, or empty to run on this machine.
        self.remote = ""
        # The hosts and files that the user was asked about.
        self.allowed: list[str] = []
