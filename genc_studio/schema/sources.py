"""One place that schemas come from: a file, a folder or a server."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from google.protobuf.descriptor_pb2 import FileDescriptorProto, FileDescriptorSet
from google.protobuf.message import DecodeError

from genc_studio.errors import StudioError, explain
from genc_studio.schema.pool import WELL_KNOWN_FILES, MissingImportError, TypePool
from genc_studio.schema.types import DeclaredType

SERVER_SCHEMES = ("grpc://", "grpcs://")


class SchemaSource:
    def __init__(self, location: str) -> None:
        self.location = location
        # Several, when files of one folder define the same names.
        self.pools: list[TypePool] = []
        self.problems: list[str] = []
        self.read_from: list[Path] = []
        self._types: list[DeclaredType] | None = None

    def types(self) -> list[DeclaredType]:
        if self._types is None:
            # Pools share their imports, and a type from one such file is listed once.
            seen: dict[str, list[FileDescriptorProto]] = {}
            self._types = []
            for pool in self.pools:
                own = [
                    n
                    for n, file in pool.files.items()
                    if n not in WELL_KNOWN_FILES and file not in seen.get(n, ())
                ]
                self._types += pool.types(own)
                for name in own:
                    seen.setdefault(name, []).append(pool.files[name])
        return self._types

    def is_affected_by(self, changed: Path) -> bool:
        """A folder changes whenever anything is saved in it, but only its schema files count."""
        if changed not in self.read_from or not changed.is_dir():
            return changed in self.read_from
        return not set(_schema_files(changed)) <= set(self.read_from)

    def add_files(self, files: Sequence[FileDescriptorProto], *, only_first: bool = False) -> None:
        """With `only_first`, the others are there to be imported."""
        available = {file.name: file for file in files}
        for name in [files[0].name] if only_first else available:
            try:
                self._add_file(name, available)
            except StudioError as error:
                if str(error) not in self.problems:
                    self.problems.append(str(error))

    def _add_file(self, name: str, available: Mapping[str, FileDescriptorProto]) -> None:
        needed = [name, *available[name].dependency]
        for pool in self.pools:
            shared = ((pool.files[n], available[n]) for n in needed if n in pool.files and n in available)
            if all(ours is theirs or ours == theirs for ours, theirs in shared):
                try:
                    return pool.add(name, available)
                except MissingImportError:
                    raise
                except StudioError:
                    continue
        pool = TypePool()
        pool.add(name, available)
        return self.pools.append(pool)


def load_source(location: str, import_roots: Sequence[Path] = (), *, offline: bool = False) -> SchemaSource:
    """Never raises for a bad source: what went wrong is in its `problems`."""
    source = SchemaSource(location)
    path = Path(location).resolve()
    try:
        if location.startswith(SERVER_SCHEMES):
            from genc_studio.schema.reflection import reflected_files

            source.add_files(reflected_files(location, offline=offline))
            return source
        source.read_from.append(path)
        if path.is_dir():
            _load_folder(source, path, import_roots)
        elif path.suffix.lower() == ".proto":
            _load_proto_files(source, path, [path], import_roots)
        elif path.suffix.lower() == ".py":
            _load_python_files(source, [path], import_roots)
        else:
            source.add_files(read_descriptor_set(path))
    except (StudioError, OSError) as error:
        source.problems.append(explain(error))
    return source


def _schema_files(folder: Path) -> list[Path]:
    files = []
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        files += [
            Path(parent, name) for name in sorted(names) if name.lower().endswith((".proto", "_pb2.py"))
        ]
    return files


def _load_folder(source: SchemaSource, folder: Path, import_roots: Sequence[Path]) -> None:
    files = _schema_files(folder)
    protos = [file for file in files if file.suffix.lower() == ".proto" and file.is_file()]
    if not files:
        raise StudioError(f"{folder} holds no .proto or _pb2.py files.")
    source.read_from += {*files, *(file.parent for file in files)}
    if protos:
        _load_proto_files(source, folder, protos, import_roots)
    # Generated code beside its own .proto file says the same, without the comments.
    compiled = {Path(name).stem for pool in source.pools for name in pool.files}
    generated = [file for file in files if file.suffix == ".py"]
    own = {file.with_name(f"{file.stem}_pb2.py") for file in protos if file.stem in compiled}
    _load_python_files(source, [file for file in generated if file not in own], import_roots)


def _load_python_files(source: SchemaSource, files: list[Path], roots: Sequence[Path]) -> None:
    from genc_studio.schema.python_files import GeneratedFiles

    generated = GeneratedFiles(roots)
    for file in files:
        try:
            # In a folder, a module that only passes on another's names is no fault.
            if len(files) == 1 or generated.has_descriptor(file):
                source.add_files(generated.with_imports(file), only_first=True)
        except (StudioError, OSError) as error:
            source.problems.append(explain(error))
    source.read_from += generated.read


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
        raise StudioError(f"{path} is neither a .proto file, a _pb2.py file nor a descriptor set.")
    return files
