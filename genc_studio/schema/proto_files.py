"""Compiling users' .proto files: finding their import roots, and caching the result."""

import contextlib
import re
import zlib
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from google.protobuf.descriptor_pb2 import FileDescriptorSet

from genc_studio import __version__
from genc_studio.atomic import write_atomically
from genc_studio.locations import cache_folder
from genc_studio.schema.protoc import compile_apart, read_outcome

_IMPORT = re.compile(rb"""\bimport\s+(?:(?:public|weak|option)\s+)?["']([^"'\n]+)["']\s*;""")


class ImportSearch:
    """Follows imports as protoc will, working out the roots that it needs to be told."""

    def __init__(self, files: Sequence[Path], extra_roots: Sequence[Path]) -> None:
        self.contents: dict[Path, bytes] = {}
        self._extra_roots = extra_roots
        self._imports: dict[Path, list[tuple[Path, str]]] = {}
        self._by_base_name: dict[str, list[Path]] = defaultdict(list)
        for file in files:
            self._by_base_name[file.name].append(file)
        # A file that others import must be compiled under the name that they use for it.
        self._imported_from: dict[Path, Path] = {}
        waiting = list(files)
        for file in waiting:
            if file not in self._imports:
                self._imports[file] = self._find_imports(file)
                for root, name in self._imports[file]:
                    self._imported_from.setdefault(root / name, root)
                    waiting.append(root / name)

    def _find_imports(self, file: Path) -> list[tuple[Path, str]]:
        self.contents[file] = file.read_bytes()
        names = [name.decode(errors="replace") for name in _IMPORT.findall(self.contents[file])]
        return [(root, name) for name in names if (root := self._root_of(name, file))]

    def _root_of(self, name: str, importer: Path) -> Path | None:
        parts = Path(name).parts
        if Path(name).is_absolute() or ".." in parts:
            return None
        elsewhere = [
            file.parents[len(parts) - 1]
            for file in self._by_base_name.get(Path(name).name, ())
            if file.parts[-len(parts) :] == parts
        ]
        roots = (*importer.parents, *elsewhere, *self._extra_roots)
        return next((root for root in roots if (root / name).is_file() and root / name != importer), None)

    def job(self, file: Path) -> tuple[tuple[str, ...], str]:
        """The roots that this file needs, its own first, and its name under that root."""
        roots: dict[Path, None] = {}
        reached = {file}
        waiting = [file]
        for importer in waiting:
            for root, name in self._imports[importer]:
                roots[root] = None
                if root / name not in reached:
                    reached.add(root / name)
                    waiting.append(root / name)
        own = self._imported_from.get(file) or next((r for r in roots if r in file.parents), file.parent)
        return tuple(map(str, {own: None, **roots})), file.relative_to(own).as_posix()


def compile_files(
    location: Path, search: ImportSearch, files: Sequence[Path]
) -> tuple[list[FileDescriptorSet], list[str]]:
    """Descriptor sets of all that compiles, and the errors of the rest."""
    groups: dict[tuple[str, ...], list[str]] = defaultdict(list)
    for file in files:
        roots, name = search.job(file)
        groups[roots].append(name)
    # The inputs themselves are the key: comparing them is quicker than loading a hash library.
    fingerprint = repr((__version__, dict(groups), search.contents)).encode()
    cached = cache_folder() / "schemas" / f"{zlib.crc32(bytes(location)):08x}"
    with contextlib.suppress(OSError, ValueError):
        if (stored := cached.read_bytes()).startswith(fingerprint):
            return read_outcome(stored[len(fingerprint) :])
    outcome = compile_apart([(list(roots), names) for roots, names in groups.items()])
    # The cache only saves time, so a read-only home folder is no reason to fail.
    with contextlib.suppress(OSError):
        cached.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        write_atomically(cached, [fingerprint, outcome])
    return read_outcome(outcome)
