"""GenC Studio: an editor for protobuf files and a debugger for GenC computations."""

__version__ = "0.1.0"
