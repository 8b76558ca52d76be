"""A set of schema files that agree with one another."""

from __future__ import annotations

import importlib
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from google.protobuf.descriptor_pb2 import (
    EDITION_2023,
    DescriptorProto,
    FieldDescriptorProto,
    FileDescriptorProto,
)
from google.protobuf.descriptor_pool import DescriptorPool

from genc_studio.errors import StudioError
from genc_studio.schema.comments import comments_by_name
from genc_studio.schema.types import DeclaredField, DeclaredType, Field

WELL_KNOWN_FILES = [
    f"google/protobuf/{name}.proto"
    for name in (
        *("any", "api", "descriptor", "duration", "empty", "field_mask", "source_context"),
        *("struct", "timestamp", "type", "wrappers", "compiler/plugin"),
    )
]


def well_known_file(name: str) -> FileDescriptorProto:
    module = importlib.import_module(name.removesuffix(".proto").replace("/", ".") + "_pb2")
    return FileDescriptorProto.FromString(module.DESCRIPTOR.serialized_pb)


class MissingImportError(StudioError):
    pass


class TypePool:
    def __init__(self) -> None:
        self.descriptors = DescriptorPool()
        self.files: dict[str, FileDescriptorProto] = {}
        self._types: dict[str, DeclaredType] = {}
        self._comments: dict[str, dict[str, str]] = {}

    def add(self, name: str, available: Mapping[str, FileDescriptorProto]) -> None:
        """Adds a file after its imports. Well-known imports need not be in `available`."""
        waiting = [name]
        while waiting:
            current = waiting[-1]
            if current in self.files:
                waiting.pop()
                continue
            if current not in available and current not in WELL_KNOWN_FILES:
                raise MissingImportError(f'{waiting[-2]} imports "{current}", which was not found.')
            file = available[current] if current in available else well_known_file(current)
            absent = next((other for other in file.dependency if other not in self.files), None)
            if absent in waiting:
                raise StudioError(f"{current} imports itself through {absent}.")
            if absent is not None:
                waiting.append(absent)
                continue
            try:
                self.descriptors.AddSerializedFile(file.SerializeToString())
            except TypeError as error:
                raise StudioError(f"{current}: {error}") from None
            self.files[current] = file

    def find(self, name: str) -> DeclaredType | None:
        try:
            return self.type_of(self.descriptors.FindMessageTypeByName(name))
        except KeyError:
            return None

    def type_of(self, descriptor: Any) -> DeclaredType:
        name = descriptor.full_name
        if name not in self._types:
            self._types[name] = DeclaredType(descriptor, self)
        return self._types[name]

    def types(self, files: Iterable[str]) -> Iterator[DeclaredType]:
        """Every type in these files but map entries."""
        for file in files:
            waiting = list(self.descriptors.FindFileByName(file).message_types_by_name.values())
            for descriptor in waiting:
                waiting += descriptor.nested_types
                if not (descriptor.has_options and descriptor.GetOptions().map_entry):
                    yield self.type_of(descriptor)

    def plain_list(self, field: Field) -> DeclaredType:
        """A type with this list as its only field. It reads a stream's records too, and a map's entries in order."""
        own = field.descriptor
        package = f"genc_studio.lists.{(own or field.message.descriptor).full_name}"
        if found := self.find(f"{package}.List"):
            return found
        # This edition keeps defaults that were written, checks UTF-8, and takes any kind of enum.
        file = FileDescriptorProto(name=package, package=package, syntax="editions", edition=EDITION_2023)

        def declare(holder: DescriptorProto, like: Field) -> FieldDescriptorProto:
            declared = holder.field.add(name=like.name, number=like.number)
            declared.type = declared.Type.Value(f"TYPE_{like.kind.upper()}")
            if inner := like.message.descriptor if like.is_message else like.enum:
                declared.type_name = "Entry" if like.is_map else f".{inner.full_name}"
                if inner.file.name not in file.dependency:
                    file.dependency.append(inner.file.name)
            return declared

        declare(file.message_type.add(name="List"), field).label = FieldDescriptorProto.LABEL_REPEATED
        entry = file.message_type.add(name="Entry")
        for part in field.message.fields if field.is_map else ():
            declare(entry, part)
        self.descriptors.Add(file)
        return self.type_of(self.descriptors.FindMessageTypeByName(f"{package}.List"))

    def extensions_of(self, type_name: str) -> list[DeclaredField]:
        extended = self.find(type_name)
        if extended is None or not extended.descriptor.is_extendable:
            return []
        return [
            DeclaredField(field, self) for field in self.descriptors.FindAllExtensions(extended.descriptor)
        ]

    def comment(self, descriptor: Any) -> str:
        name = descriptor.file.name
        if name not in self._comments:
            file = self.files[name]
            if name in WELL_KNOWN_FILES and not file.source_code_info.location:
                from genc_studio.schema.protoc import compile_well_known

                file = compile_well_known(name)
            self._comments[name] = comments_by_name(file)
        return self._comments[name].get(descriptor.full_name, "")
