class StudioError(Exception):
    """A problem that the user can act on. Its text is a sentence, shown as it is."""


def explain(error: Exception) -> str:
    """The sentence to show for a `StudioError` or an `OSError`."""
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror}."
    return str(error)
