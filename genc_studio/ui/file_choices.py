"""What the user chose for each file: its container, its types, and the readings of its fields."""

from __future__ import annotations

import contextlib
from pathlib import Path
from typing import Any

from genc_studio import settings
from genc_studio.document.document import Document
from genc_studio.document.revision import Reading
from genc_studio.schema.catalog import Catalog
from genc_studio.schema.types import MessageType

_MOST_FILES = 500


def recall(path: Path | None) -> dict[str, Any]:
    choices = settings.recall("files", {}).get(str(path))
    return choices if isinstance(choices, dict) else {}


def remember(path: Path | None, **choices: object) -> None:
    if path:
        files = settings.recall("files", {})
        files[str(path)] = {**recall(path), **choices}
        files[str(path)] = files.pop(str(path))
        with contextlib.suppress(OSError):
            settings.remember("files", dict(list(files.items())[-_MOST_FILES:]))


def remember_reading(document: Document, *, no_schema_was_chosen: bool = False) -> None:
    remember(
        document.path,
        type=document.type_name or ("" if no_schema_was_chosen or document.revision.readings else None),
        records={
            str(position): each.name if each.descriptor else ""
            for position, each in document.exceptions.items()
        },
        readings=[[*key, *reading] for key, reading in document.revision.readings.items()],
    )


def chosen_type(path: Path | None, catalog: Catalog) -> MessageType | None:
    return _type_named(recall(path).get("type"), catalog)


def _type_named(name: object, catalog: Catalog) -> MessageType | None:
    return (catalog.find(name) if name else MessageType()) if isinstance(name, str) else None


def restore(document: Document) -> None:
    choices, catalog = recall(document.path), document.revision.catalog
    if records := choices.get("records"):
        document.read_as(
            document.type,
            {int(n): _type_named(name, catalog) or MessageType() for n, name in records.items()},
        )
    if readings := choices.get("readings"):
        document.read_with({(holder, tag): Reading(*rest) for holder, tag, *rest in readings})
