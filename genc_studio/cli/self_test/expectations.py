from genc_studio.errors import StudioError


def expect(actual: object, wanted: object) -> None:
    """Not `assert`, which an optimised Python leaves out."""
    if actual != wanted:
        raise StudioError(f"Expected {wanted!r}, but got {actual!r}.")
