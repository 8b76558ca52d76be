"""The descriptors inside generated _pb2.py files, which are read as text and never run."""

from __future__ import annotations

import ast
import re
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path

from google.protobuf.descriptor_pb2 import FileDescriptorProto
from google.protobuf.message import DecodeError

from genc_studio.errors import StudioError
from genc_studio.schema.pool import WELL_KNOWN_FILES

# As protoc 3.20 and later write it, and as earlier ones did. A formatter may have split the literal.
_DESCRIPTOR = re.compile(
    r"""(?:AddSerializedFile\(|serialized_pb\s*=\s*(?:_b\()?)[\s(]*"""
    r"""((?:b?(?:'(?:[^'\\\n]++|\\.)*+'|"(?:[^"\\\n]++|\\.)*+")\s*)++)"""
)
_IMPORT = re.compile(r"^(?:from\s+([\w.]+)\s+)?import[\s(]+([\w.]+_pb2)\b", re.MULTILINE)


class GeneratedFiles:
    def __init__(self, extra_roots: Sequence[Path]) -> None:
        self.read: dict[Path, tuple[FileDescriptorProto, list[str]]] = {}
        self._extra_roots = extra_roots
        self._imports: dict[tuple[Path, str], Path | None] = {}

    def has_descriptor(self, path: Path) -> bool:
        return (
            path in self.read or re.search(rb"AddSerializedFile|serialized_pb", path.read_bytes()) is not None
        )

    def with_imports(self, path: Path) -> list[FileDescriptorProto]:
        """An import that is not found is left out, to be reported by its name."""
        found = {self._descriptor(path).name: path}
        waiting = [path]
        for importer in waiting:
            for name in self._descriptor(importer).dependency:
                wanted = name not in found and name not in WELL_KNOWN_FILES
                if wanted and (place := self._import_of(importer, name)):
                    found[name] = place
                    waiting.append(place)
        return list(map(self._descriptor, found.values()))

    def _import_of(self, importer: Path, name: str) -> Path | None:
        if (importer, name) not in self._imports:
            places = (
                place
                for place in self._places(name, importer)
                if place.is_file() and self.has_descriptor(place)
            )
            self._imports[importer, name] = next(
                (p for p in places if self._descriptor(p).name == name), None
            )
        return self._imports[importer, name]

    def _places(self, name: str, importer: Path) -> Iterator[Path]:
        """By the .proto file's name, and by the module's own imports, since packages often rename them."""
        module = name.removesuffix(".proto").replace("-", "_") + "_pb2"
        base = module.rpartition("/")[2]
        imported = [
            each.replace(".", "/").strip("/") for each in self.read[importer][1] if each.endswith(base)
        ]
        for root in (*importer.parents, *self._extra_roots):
            yield from (root / f"{each}.py" for each in (*imported, module) if ".." not in each)
        yield importer.with_name(f"{base}.py")

    def _descriptor(self, path: Path) -> FileDescriptorProto:
        if path not in self.read:
            source = path.read_text(encoding="utf-8", errors="replace")
            literal = _DESCRIPTOR.search(source)
            try:
                with warnings.catch_warnings(action="ignore"):
                    content = ast.literal_eval(f"({literal[1] if literal else ''})")
                encoded = content.encode("latin-1") if isinstance(content, str) else content
                file = FileDescriptorProto.FromString(encoded)
            except (SyntaxError, ValueError, TypeError, DecodeError):
                raise StudioError(f"{path} holds no descriptor as protoc generates it.") from None
            self.read[path] = file, [".".join(parts) for parts in _IMPORT.findall(source)]
        return self.read[path][0]
