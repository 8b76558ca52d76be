"""One place that schemas come from: a .proto file, a folder or a descriptor set."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from google.protobuf.descriptor_pb2 import FileDescriptorProto, FileDescriptorSet
from google.protobuf.message import DecodeError

from genc_studio.errors import StudioError, explain
from genc_studio.schema.pool import MissingImportError, TypePool
from genc_studio.schema.types import DeclaredType


class SchemaSource:
    def __init__(self, location: str) -> None:
        self.location = location
        # Several, when files of one folder define the same names.
        self.pools: list[TypePool] = []
        self.problems: list[str] = []
        self.read_from: list[Path] = []

    def types(self) -> Iterator[DeclaredType]:
        seen = set()
        for pool in self.pools:
            for found in pool.types(well_known=False):
                if (key := (found.name, found.descriptor.file.serialized_pb)) not in seen:
                    seen.add(key)
                    yield found

    def add_files(self, files: Sequence[FileDescriptorProto]) -> None:
        available = {file.name: file for file in files}
        for name in available:
            try:
                self._add_file(name, available)
            except StudioError as error:
                if str(error) not in self.problems:
                    self.problems.append(str(error))

    def _add_file(self, name: str, available: Mapping[str, FileDescriptorProto]) -> None:
        needed = [name, *available[name].dependency]
        for pool in self.pools:
            if all(pool.files[n] == available[n] for n in needed if n in pool.files and n in available):
                try:
                    return pool.add(name, available)
                except MissingImportError:
                    raise
                except StudioError:
                    continue
        pool = TypePool()
        pool.add(name, available)
        return self.pools.append(pool)


def load_source(location: str, import_roots: Sequence[Path] = ()) -> SchemaSource:
    """Never raises for a bad source: what went wrong is in its `problems`."""
    source = SchemaSource(location)
    path = Path(location).resolve()
    source.read_from.append(path)
    try:
        if path.is_dir():
            _load_folder(source, path, import_roots)
        elif path.suffix.lower() == ".proto":
            _load_proto_files(source, path, [path], import_roots)
        else:
            source.add_files(read_descriptor_set(path))
    except (StudioError, OSError) as error:
        source.problems.append(explain(error))
    return source


def _load_folder(source: SchemaSource, folder: Path, import_roots: Sequence[Path]) -> None:
    files = []
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        files += [Path(parent, name) for name in sorted(names)]
    protos = [file for file in files if file.suffix.lower() == ".proto" and file.is_file()]
    if not protos:
        raise StudioError(f"{folder} holds no .proto files.")
    _load_proto_files(source, folder, protos, import_roots)


def _load_proto_files(source: SchemaSource, at: Path, files: list[Path], roots: Sequence[Path]) -> None:
    from genc_studio.schema.proto_files import ImportSearch, compile_files

    search = ImportSearch(files, roots)
    source.read_from += search.contents
    sets, problems = compile_files(at, search, files)
    source.problems += problems
    for each in sets:
        source.add_files(each.file)


def read_descriptor_set(path: Path) -> Sequence[FileDescriptorProto]:
    try:
        files = FileDescriptorSet.FromString(path.read_bytes()).file
    except DecodeError:
        files = FileDescriptorSet().file
    if not files or not all(isinstance(file.name, str) and file.name for file in files):
        raise StudioError(f"{path} is neither a .proto file nor a descriptor set.")
    return files
