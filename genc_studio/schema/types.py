"""Message types and their fields, in the form that reading the wire needs."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING, Any

from genc_studio.wire.varint import I32, I64, LEN, START_GROUP, VARINT

if TYPE_CHECKING:
    from google.protobuf.message import Message

    from genc_studio.schema.pool import TypePool

# In the order of FieldDescriptorProto.Type, which starts at 1.
WIRE_TYPES = {
    "double": I64,
    "float": I32,
    "int64": VARINT,
    "uint64": VARINT,
    "int32": VARINT,
    "fixed64": I64,
    "fixed32": I32,
    "bool": VARINT,
    "string": LEN,
    "group": START_GROUP,
    "message": LEN,
    "bytes": LEN,
    "uint32": VARINT,
    "enum": VARINT,
    "sfixed32": I32,
    "sfixed64": I64,
    "sint32": VARINT,
    "sint64": VARINT,
}
_KINDS = ["", *WIRE_TYPES]

# The package of a type that was made up for a text file with no schema.
INFERRED = "inferred"


class Field:
    """A field that no schema declares. Its kind is a guess, or the user's choice."""

    descriptor: Any = None
    enum: Any = None
    default: Any = None
    oneof: str | None = None
    required = False
    is_map = False
    guessed = False
    # A string that text format writes without quotes: a word of an enum that no schema declares.
    bare = False
    has_presence = True

    def __init__(
        self,
        number: int,
        kind: str,
        *,
        name: str = "",
        repeated: bool = False,
        packed: bool = False,
        message: MessageType | None = None,
    ) -> None:
        self.number = number
        self.kind = kind
        self.name = name or str(number)
        self.repeated = repeated or packed
        self.packed = packed
        self.wire_type = WIRE_TYPES[kind]
        self.is_message = kind in ("message", "group")
        self.tag = number << 3 | self.wire_type
        self.packed_tag = number << 3 | LEN
        packable = self.repeated and self.wire_type in (VARINT, I32, I64)
        self.tags = (self.tag, self.packed_tag) if packable and (packed or self.descriptor) else (self.tag,)
        self._message = message

    @property
    def message(self) -> MessageType:
        assert self._message is not None, f"{self.name} is not a message field"
        return self._message

    @property
    def declared(self) -> bool:
        """Whether its number means the same to whoever wrote the file."""
        return self.descriptor is not None

    @property
    def comment(self) -> str:
        return ""

    @property
    def element_type_name(self) -> str:
        if self.is_message:
            return self.message.short_name
        return str(self.enum.name) if self.enum else "word" if self.bare else self.kind

    @property
    def type_name(self) -> str:
        if self.is_map:
            return "map<{}, {}>".format(*(field.element_type_name for field in self.message.fields))
        return f"repeated {self.element_type_name}" if self.repeated else self.element_type_name


class DeclaredField(Field):
    def __init__(self, descriptor: Any, pool: TypePool) -> None:
        self.descriptor = descriptor
        self.pool = pool
        super().__init__(
            descriptor.number,
            _KINDS[descriptor.type],
            name=f"({descriptor.full_name})" if descriptor.is_extension else descriptor.name,
            repeated=descriptor.is_repeated,
            packed=descriptor.is_packed,
        )
        self.enum = descriptor.enum_type
        self.required = descriptor.is_required
        self.has_presence = descriptor.has_presence
        self.is_map = self.repeated and self.is_message and descriptor.message_type.GetOptions().map_entry
        if not self.is_message and not self.repeated:
            self.default = descriptor.default_value
        # proto3's `optional` is a oneof of one member, which users never wrote.
        if (oneof := descriptor.containing_oneof) and len(oneof.fields) > 1:
            self.oneof = oneof.name

    @property
    def message(self) -> MessageType:
        return self.pool.type_of(self.descriptor.message_type)

    @property
    def comment(self) -> str:
        return self.pool.comment(self.descriptor)


class MessageType:
    """A type that no schema declares. It is named after the place where it occurs."""

    descriptor: Any = None
    pool: TypePool | None = None
    short_name = "message"

    def __init__(self, name: str = "") -> None:
        self.name = name
        self._below: dict[int, MessageType] = {}

    @cached_property
    def fields(self) -> list[Field]:
        return []

    @cached_property
    def by_tag(self) -> dict[int, Field]:
        return {tag: field for field in self.fields for tag in field.tags}

    @cached_property
    def by_number(self) -> dict[int, Field]:
        return {field.number: field for field in self.fields}

    @cached_property
    def by_name(self) -> dict[str, Field]:
        return {field.name: field for field in self.fields}

    @property
    def comment(self) -> str:
        return ""

    def undeclared_type(self, number: int) -> MessageType:
        """The type of messages found in an undeclared field of this one."""
        if number not in self._below:
            self._below[number] = MessageType(f"{self.name}/{number}")
        return self._below[number]

    def extends_to(self, number: int) -> bool:
        return False

    @property
    def inferred(self) -> bool:
        return self.name.startswith(f"{INFERRED}.")

    @cached_property
    def fields_within(self) -> list[Field]:
        """Its own fields, and those of every type that it can hold."""
        reached = {self}
        fields = list(self.fields)
        for field in fields:
            if field.is_message and field.message not in reached:
                reached.add(field.message)
                fields += field.message.fields
        return fields

    @cached_property
    def needs_own_printer(self) -> bool:
        """Protobuf's quotes bare words, and names groups in a way that protoc before version 27 refuses."""
        return any(field.kind == "group" or field.bare for field in self.fields_within)

    @cached_property
    def may_hold_bytes(self) -> bool:
        return any(field.kind == "bytes" for field in self.fields_within)

    @cached_property
    def may_hide_faults(self) -> bool:
        """Whether protobuf's parser would pass over damage, as it does within an Any."""
        return any(
            field.is_message and field.message.name == "google.protobuf.Any" for field in self.fields_within
        )


class DeclaredType(MessageType):
    pool: TypePool

    def __init__(self, descriptor: Any, pool: TypePool) -> None:
        super().__init__(descriptor.full_name)
        self.descriptor = descriptor
        self.pool = pool
        self.short_name = descriptor.name

    @cached_property
    def fields(self) -> list[Field]:
        return [DeclaredField(field, self.pool) for field in self.descriptor.fields]

    @property
    def comment(self) -> str:
        return self.pool.comment(self.descriptor)

    @cached_property
    def message_class(self) -> type[Message]:
        from google.protobuf import message_factory

        return message_factory.GetMessageClass(self.descriptor)

    def extends_to(self, number: int) -> bool:
        return any(start <= number < end for start, end in self.descriptor.extension_ranges)
