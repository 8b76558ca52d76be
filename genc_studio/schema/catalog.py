"""Every type that Studio knows, across all schema sources."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path

from genc_studio import settings, words
from genc_studio.errors import StudioError
from genc_studio.schema.builtin import builtin_pool
from genc_studio.schema.pool import WELL_KNOWN_FILES, TypePool
from genc_studio.schema.sources import SchemaSource, load_source
from genc_studio.schema.types import DeclaredType, Field, MessageType


class Catalog:
    """Sources load when first needed. Those `given` for the job at hand outrank the `library`."""

    def __init__(self, given: Sequence[str] = (), library: Sequence[str] = ()) -> None:
        self.given = list(given)
        self.library = [location for location in library if location not in given]
        # A remembered server is contacted only when the user asks, never just to open a file.
        self._asked: set[str] = set()
        self._borrowed: list[str] = []
        self._loaded: dict[str, SchemaSource] = {}
        self._extensions: dict[MessageType, dict[int, Field]] = {}

    @classmethod
    def with_library(cls, given: Sequence[str] = ()) -> Catalog:
        return cls(given, [str(location) for location in settings.recall("schemas", [])])

    @property
    def locations(self) -> list[str]:
        return list(dict.fromkeys([*self.given, *self.library, *self._borrowed]))

    @property
    def loaded(self) -> list[SchemaSource]:
        return list(self._loaded.values())

    def source(self, location: str) -> SchemaSource:
        if location not in self._loaded:
            # A folder among the sources also serves the imports of the others.
            folders = [Path(other).resolve() for other in self.locations if Path(other).is_dir()]
            self._loaded[location] = load_source(
                location, folders, offline=location in self.library and location not in self._asked
            )
        return self._loaded[location]

    def add(self, location: str) -> SchemaSource:
        """Adds a source to the front of the library, or loads it afresh."""
        if location not in (*self.given, *self.library):
            self.library.insert(0, location)
        self._asked.add(location)
        self._forget(location)
        return self.source(location)

    def borrow(self, location: str) -> None:
        """Adds a source that a file names, for as long as the program runs."""
        if location not in self.locations:
            self._borrowed.append(location)
            self._extensions.clear()

    def remove(self, location: str) -> None:
        self.given = [other for other in self.given if other != location]
        self.library = [other for other in self.library if other != location]
        self._borrowed = [other for other in self._borrowed if other != location]
        self._forget(location)

    def _forget(self, location: str) -> None:
        # A source with errors may have lacked an import that is there now.
        self._loaded = {
            at: source for at, source in self._loaded.items() if at != location and not source.problems
        }
        self._extensions.clear()

    def _pools(self, near: TypePool | None = None) -> Iterator[TypePool]:
        if near:
            yield near
        for location in self.locations:
            yield from self.source(location).pools
        yield builtin_pool()

    def types(self, locations: Sequence[str] | None = None) -> Iterator[DeclaredType]:
        """The types of some sources, or all that there are."""
        for location in self.locations if locations is None else locations:
            yield from self.source(location).types()
        if locations is None:
            yield from builtin_pool().types(
                sorted(builtin_pool().files, key=lambda name: name in WELL_KNOWN_FILES)
            )

    def find(self, name: str, near: TypePool | None = None) -> DeclaredType | None:
        return next((found for pool in self._pools(near) if (found := pool.find(name))), None)

    def find_by_ending(self, name: str) -> DeclaredType | None:
        """The type that a user named, in full or by the end of its name."""
        name = name.strip().lstrip(".")
        if found := self.find(name):
            return found
        for types in (self.types(self.given), self.types()):
            endings = {
                t.name: t for t in reversed(list(types)) if f".{t.name}".lower().endswith(f".{name.lower()}")
            }
            if len(endings) == 1:
                return endings.popitem()[1]
            if endings:
                raise StudioError(f"The type {name} could be {words.listing(sorted(endings))}.")
        return None

    def require(self, name: str) -> DeclaredType:
        if found := self.find_by_ending(name):
            return found
        import difflib

        close = difflib.get_close_matches(name, {each.name for each in self.types()}, n=3)
        advice = f"Did you mean {' or '.join(close)}?" if close else "Add the schema that defines it."
        raise StudioError(f"No type is called {name}. {advice}")

    def extensions(self, extended: MessageType) -> dict[int, Field]:
        """By number. The type's own source wins where two declare the same number."""
        if not (extended.descriptor and extended.descriptor.is_extendable):
            return {}
        if extended not in self._extensions:
            found: dict[int, Field] = {}
            for pool in self._pools(extended.pool):
                for field in pool.extensions_of(extended.name):
                    found.setdefault(field.number, field)
            self._extensions[extended] = found
        return self._extensions[extended]
