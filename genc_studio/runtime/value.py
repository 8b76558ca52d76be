"""genc.v0.Value in memory: both a node of a program and a piece of data."""

from __future__ import annotations

import json
import math
from collections.abc import Iterator, Sequence
from typing import Any

from genc_studio.document import scalars
from genc_studio.errors import StudioError

# A value's kind is the name of the member of its oneof that is set.
NOTHING = ""
STR, BOOLEAN, INT, FLOAT, MEDIA, STRUCT = "str", "boolean", "int_32", "float_32", "media", "struct"
CALL, LAMBDA, REFERENCE, SELECTION, BLOCK = "call", "lambda", "reference", "selection", "block"
INTRINSIC = "intrinsic"
# A template that repeats its input, in a loop, would otherwise fill the memory in a second.
LONGEST_TEXT = 256_000_000


class Value:
    """The small wrapper messages (Call, Lambda, Intrinsic and so on) are folded into their Value."""

    __slots__ = (
        *("argument", "data", "encoded_size", "extra", "head", "intrinsics", "kind", "label"),
        *("locals", "mimetype", "name", "offset", "parent", "step", "syntax"),
    )

    def __init__(self, kind: str = NOTHING, data: Any = None) -> None:
        """`data` is a literal's content, a struct's list of elements, or a selection's index."""
        self.kind = kind
        self.data = data
        self.label = self.mimetype = ""
        # The declared type and any unknown fields, still encoded.
        self.extra = b""
        # A lambda's parameter, a reference's name or an intrinsic's URI.
        self.name = ""
        # A call's function, a selection's source, or the result of a lambda or block.
        self.head: Value | None = None
        # A call's argument, or an intrinsic's static parameter.
        self.argument: Value | None = None
        self.locals: Sequence[Local] = ()
        self.encoded_size: int | None = None
        # Where it was decoded from. The offset is that of its tag, and is its identity in a run.
        self.offset: int | None = None

    # Set only by decoding: the first two where there is an offset, and the third on all but literals.
    parent: Value | None
    step: tuple[str, int] | str
    syntax: tuple[bytes, int, int]
    # On the root that was decoded: every intrinsic within it.
    intrinsics: Sequence[Value]

    @property
    def text(self) -> str:
        return self.data if self.kind == STR else ""

    @property
    def elements(self) -> Sequence[Value]:
        return self.data if self.kind == STRUCT else ()

    @property
    def path(self) -> str:
        steps = []
        node = self
        while node.offset is not None and node.parent is not None:
            steps.append(node.step if isinstance(node.step, str) else node.step[0].format(node.step[1]))
            node = node.parent
        return ".".join(reversed(steps))

    @property
    def title(self) -> str:
        """What its row in a program is called."""
        return self.name if self.kind == INTRINSIC else self.kind or "empty"

    def bare(self) -> Value:
        """The syntax of a function, without label, mimetype or type."""
        copy = Value(self.kind)
        copy.syntax, copy.name = self.syntax, self.name
        copy.head, copy.argument = self.head, self.argument
        return copy

    def descendants(self) -> Iterator[Value]:
        """This value and all within it."""
        waiting = [self]
        while waiting:
            node = waiting.pop()
            yield node
            inner = (node.head, node.argument, *node.elements, *(local.value for local in node.locals))
            waiting += (each for each in inner if each is not None)


class Local:
    __slots__ = ("name", "value")

    def __init__(self) -> None:
        self.name = ""
        self.value: Value | None = None


def describe_kind(value: Value) -> str:
    names = {NOTHING: "an empty value", STR: "text", INT: "an integer", FLOAT: "a float", MEDIA: "media"}
    return names.get(value.kind) or f"{'an' if value.kind == INTRINSIC else 'a'} {value.kind}"


def searchable_text(value: Value) -> str:
    """A line for each text, number and boolean in it."""
    lines: list[str] = []
    waiting = [value]
    # Shared elements can make a small struct unfold to any size.
    while waiting and len(lines) + len(waiting) < 1_000_000:
        current = waiting.pop()
        waiting += reversed(current.elements)
        if current.kind in (STR, BOOLEAN, INT, FLOAT):
            lines.append(current.data if current.kind == STR else json.dumps(current.data))
    return "\n".join(lines)


def text_value(text: str) -> Value:
    """For text from outside, where JSON may have brought half a surrogate pair."""
    return Value(STR, text if text.isascii() else text.encode(errors="replace").decode())


def to_python(root: Value) -> Any:
    """A struct is a dict if all its labels differ, and else a list. What Python lacks stays a Value."""
    result: list[Any] = [None]
    waiting: list[tuple[Value, Any, int | str]] = [(root, result, 0)]
    for value, holder, key in waiting:
        if value.kind == STRUCT:
            labels = dict.fromkeys(element.label for element in value.data)
            labelled = labels and "" not in labels and len(labels) == len(value.data)
            holder[key] = labels if labelled else [None] * len(value.data)
            waiting += ((e, holder[key], e.label if labelled else n) for n, e in enumerate(value.data))
        else:
            holder[key] = value.data if value.kind in (NOTHING, STR, BOOLEAN, INT, FLOAT, MEDIA) else value
    return result[0]


def from_json(text: str) -> Value:
    """Lists become structs, and objects structs whose elements are labelled by key."""
    try:
        plain = json.loads(text.removeprefix("\ufeff"))
    except json.JSONDecodeError as error:
        raise StudioError(f"The input is not JSON: {error}.") from None
    except (RecursionError, ValueError):
        raise StudioError("The JSON input nests too deeply, or holds a number that is too long.") from None
    return from_python(plain, nulls=False)


def from_python(plain: Any, *, nulls: bool = True, given: Sequence[tuple[Any, Value]] = ()) -> Value:
    """`given` pairs Python objects with their Values. A struct that comes back unchanged keeps all its labels."""
    structs = {id(content): source for content, source in given if source.kind == STRUCT}
    root = Value()
    waiting = [(root, plain)]
    while waiting:
        value, content = waiting.pop()
        if (source := structs.get(id(content))) and to_python(source) == content:
            content = source
        if isinstance(content, Value):
            label = value.label or content.label
            for name in Value.__slots__:
                setattr(value, name, getattr(content, name, None))
            value.label, value.encoded_size = label, None
        elif content is None and nulls:
            continue
        elif isinstance(content, list | tuple | dict):
            value.kind, value.data = STRUCT, []
            for label, element in (
                content.items() if isinstance(content, dict) else (("", e) for e in content)
            ):
                value.data.append(Value())
                value.data[-1].label = _encodable(str(label))
                waiting.append((value.data[-1], element))
        else:
            value.kind, value.data = _literal(content)
    root.intrinsics = ()
    return root


def _literal(content: Any) -> tuple[str, Any]:
    if isinstance(content, str):
        return STR, _encodable(content)
    if isinstance(content, bytes):
        return MEDIA, content
    if isinstance(content, bool):
        return BOOLEAN, content
    if isinstance(content, int):
        if not -(1 << 31) <= content < 1 << 31:
            raise StudioError(f"{content} does not fit GenC's 32-bit integers. Pass it as text.")
        return INT, content
    if isinstance(content, float):
        if math.isfinite(content) and abs(content) >= 3.40282356e38:
            raise StudioError(f"{content} does not fit GenC's 32-bit floats.")
        return FLOAT, scalars.decode("float", scalars.encode("float", content))
    raise StudioError(f"GenC has no value for {'null' if content is None else type(content).__name__}.")


def _encodable(text: str) -> str:
    try:
        text.encode()
    except UnicodeEncodeError:
        raise StudioError("The input is not valid Unicode text.") from None
    return text
