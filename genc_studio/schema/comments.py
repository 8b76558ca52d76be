"""The comments that a schema's author wrote."""

import re
from typing import Any

from google.protobuf.descriptor_pb2 import FileDescriptorProto

# Which lists a source location's path can step into, by their field number in descriptor.proto.
_STEPS = {
    "FileDescriptorProto": {4: "message_type", 5: "enum_type", 7: "extension"},
    "DescriptorProto": {2: "field", 3: "nested_type", 4: "enum_type", 6: "extension"},
}
# A line break within a paragraph. One before an indented line or a list item is kept.
_WRAPPED = re.compile(r"(?<=\S)\n(?=[^\s*-])")


def comments_by_name(file: FileDescriptorProto) -> dict[str, str]:
    comments = {}
    for location in file.source_code_info.location:
        text = location.leading_comments + location.trailing_comments
        if text and (name := _name_at(file, list(location.path))):
            comments[name] = _WRAPPED.sub(
                " ", "\n".join(line.removeprefix(" ") for line in text.splitlines()).strip()
            )
    return comments


def _name_at(file: FileDescriptorProto, path: list[int]) -> str | None:
    if len(path) % 2:
        return None
    holder: Any = file
    names = [file.package] if file.package else []
    for number, position in zip(path[::2], path[1::2], strict=True):
        members = getattr(holder, _STEPS.get(holder.DESCRIPTOR.name, {}).get(number, ""), ())
        if not 0 <= position < len(members):
            return None
        holder = members[position]
        names.append(holder.name)
    return ".".join(names)
