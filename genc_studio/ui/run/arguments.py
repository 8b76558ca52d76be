"""Between what the Run panel holds and the Value that a computation is called on."""

from __future__ import annotations

from pathlib import Path

from genc_studio import words
from genc_studio.errors import StudioError, explain
from genc_studio.runtime.decode import decode
from genc_studio.runtime.encode import encode
from genc_studio.runtime.value import MEDIA, STR, STRUCT, Value, from_json, from_python
from genc_studio.ui.run.run_input import (
    FIELDS,
    FILE,
    JSON,
    LIST,
    NO_ARGUMENT,
    NO_CALL,
    RECORDED,
    TEXT,
    RunInput,
)

_LARGEST_FILE = 256 << 20
_LONGEST_TYPED = 200_000


def argument_of(given: RunInput) -> bytes | None:
    if given.mode in (NO_ARGUMENT, NO_CALL):
        return None
    if given.mode == RECORDED:
        return given.recorded
    if given.mode == FIELDS:
        value = from_python([text for _, text in given.fields])
        for element, (label, _) in zip(value.elements, given.fields, strict=True):
            element.label = label
    elif given.mode == LIST:
        value = from_python([line for line in given.text.split("\n") if line.strip()])
    elif given.mode == FILE:
        value = _file_value(given.file, given.mimetype)
    else:
        value = from_json(given.text) if given.mode == JSON else from_python(given.text)
    return encode(value)


def _file_value(name: str, mimetype: str) -> Value:
    """Text becomes a `str`, and anything else `media`."""
    if not name:
        raise StudioError("Choose a file for the input.")
    is_text = mimetype.startswith("text/") or mimetype.endswith(("json", "xml"))
    try:
        with Path(name).expanduser().open("rb") as file:
            data = file.read(_LARGEST_FILE + 1)
        if len(data) > _LARGEST_FILE:
            raise StudioError(f"{name} is over the limit of {words.size(_LARGEST_FILE)} for an input.")
        value = Value(STR, data.decode("utf-8-sig")) if is_text else Value(MEDIA, data)
    except OSError as error:
        raise StudioError(explain(error)) from None
    except UnicodeDecodeError:
        raise StudioError(
            f"{name} is not UTF-8 text. Save it as UTF-8, or give it another mimetype."
        ) from None
    value.mimetype = mimetype
    return value


def adopt_argument(given: RunInput, argument: bytes | None, *, called: bool = True) -> None:
    """In the plainest mode that gives these very bytes again."""
    if argument is None:
        given.mode = NO_ARGUMENT if called else NO_CALL
        return
    value = decode(argument)
    given.recorded = argument
    labelled = value.kind == STRUCT and any(element.label for element in value.elements)
    if labelled:
        given.mode, given.fields = FIELDS, [(element.label, element.text) for element in value.elements]
    elif value.kind == STRUCT:
        given.mode, given.text = LIST, "\n".join(element.text for element in value.elements)
    else:
        given.mode, given.text = TEXT, value.text
    # Qt's text boxes rewrite these characters.
    fragile = not labelled and any(each in given.text for each in "\r\u2028\u2029\xa0")
    if fragile or len(argument) > _LONGEST_TYPED or argument_of(given) != argument:
        given.mode, given.text = RECORDED, ""
