"""GenC Studio: an editor for protobuf files and a debugger for GenC computations."""

__version__ = "0.1.0"


def __getattr__(name: str) -> object:
    """The Python API, which loads on first use so that commands start quickly."""
    if name not in ("Code", "Failure", "function", "model", "run"):
        raise AttributeError(name)
    from importlib import import_module

    return getattr(import_module("genc_studio.api"), name)
