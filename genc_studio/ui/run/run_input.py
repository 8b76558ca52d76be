"""What the Run panel holds for one document."""

TEXT, JSON, NO_ARGUMENT, NO_CALL = INPUT_MODES = ("Text", "JSON", "No argument", "Evaluate only")


class RunInput:
    def __init__(self, text: str = "", mode: str = TEXT) -> None:
        self.text = text
        self.mode = mode
        self.scored = True
        # The name or address of an executor, or empty to run on this machine.
        self.remote = ""
        # The hosts and files that the user was asked about.
        self.allowed: list[str] = []
