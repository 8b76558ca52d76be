"""The options that every command shares for opening a file, and for saving it."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

from genc_studio import words
from genc_studio.cli.output import meter, reading_meter, tell
from genc_studio.document.document import Document
from genc_studio.document.node import lineage
from genc_studio.document.nodes import MessageNode
from genc_studio.document.opening import Opened, open_bytes, open_file
from genc_studio.document.paths import Step, parse_path, resolve, walk
from genc_studio.document.streams import StreamField
from genc_studio.errors import StudioError
from genc_studio.schema.catalog import Catalog
from genc_studio.schema.types import MessageType
from genc_studio.wire.buffer import Buffer


def add_schema_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("how to read the file")
    group.add_argument(
        "--schema",
        action="append",
        default=[],
        metavar="SOURCE",
        help="a .proto or _pb2.py file, a folder, a descriptor set or grpc://HOST:PORT; may be repeated",
    )
    choice = group.add_mutually_exclusive_group()
    choice.add_argument("--type", metavar="NAME", help="the message type; detected if not given")
    choice.add_argument("--no-schema", action="store_true", help="show field numbers only")
    group.add_argument(
        "--container", metavar="NAME", help="such as plain, delimited or gzip+tfrecord; detected if not given"
    )


def add_file(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="a protobuf file, or - for standard input")
    add_schema_options(parser)
    add_readings(parser)


def add_readings(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--read",
        action="append",
        default=[],
        metavar="PATH=[NAME:]TYPE",
        help="read a record, a bytes field or a field with no schema as this type; may be repeated",
    )


def add_path(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("path", metavar="PATH", help='such as graph.node[0].name, counts["a"] or 7.1[*].4')


def add_output(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-o", "--output", metavar="OUT", help="write here, or to - for standard output")


def load_catalog(arguments: argparse.Namespace) -> Catalog:
    catalog = Catalog.with_library(arguments.schema)
    for location in catalog.given:
        source = catalog.source(location)
        if source.problems and not source.pools:
            raise StudioError("\n".join(source.problems))
        for problem in source.problems:
            tell(f"Warning: {problem}")
    return catalog


def chosen_type(arguments: argparse.Namespace, catalog: Catalog) -> MessageType | None:
    return (
        catalog.require(arguments.type) if arguments.type else MessageType() if arguments.no_schema else None
    )


def read_file(
    name: str, catalog: Catalog, message_type: MessageType | None, container: str | None = None
) -> Opened:
    try:
        with meter("Unpacking") as progress:
            if name == "-":
                return open_bytes(
                    Buffer.of(sys.stdin.buffer.read()), catalog, message_type, container, progress
                )
            return open_file(Path(name), catalog, message_type, container, progress)
    except StudioError as error:
        raise StudioError(f"{name}: {error}") from None


def open_with_options(arguments: argparse.Namespace, name: str, catalog: Catalog | None = None) -> Opened:
    catalog = catalog or load_catalog(arguments)
    opened = read_file(name, catalog, chosen_type(arguments, catalog), arguments.container)
    for option in arguments.read:
        _apply_reading(opened.document, option)
    return opened


def open_document(arguments: argparse.Namespace, *, writing: bool = False) -> Document:
    opened = open_with_options(arguments, arguments.file)
    check_guesses(opened, writing=writing)
    return opened.document


def check_guesses(opened: Opened, *, writing: bool, needs_type: bool = True) -> None:
    """A guess is never written to disk. When only reading, it is mentioned."""
    document, guess, rivals = opened
    if rivals:
        doubt = f"The file can be read as {document.container.name} or as {' or '.join(rivals)}."
        if writing:
            raise StudioError(f"{doubt} Name one with --container.")
        tell(f"{doubt} Reading it as the first; name another with --container.")
    # Text names its own fields, so editing it needs no type.
    if guess and guess.winner is None and needs_type and not document.text:
        names = words.listing([candidate.type.name for candidate in guess.candidates], 5)
        doubt = f"The type is not clear. Candidates: {names}." if names else "No known type fits the file."
        if writing:
            raise StudioError(f"{doubt} Name one with --type, or use field numbers with --no-schema.")
        if names or document.revision.catalog.given:
            tell(f"{doubt} Reading it without a schema; name a type with --type.")


def _apply_reading(document: Document, option: str) -> None:
    from genc_studio.document.readings import can_be_reread, parse_reading, reading_key

    path, _, choice = option.rpartition("=")
    name, _, kind = choice.rpartition(":")
    node = next(resolve(document.root, parse_path(path)), None) if path else None
    catalog = document.revision.catalog
    if node is not None and node.position is not None and isinstance(node.field, StreamField):
        document.read_as(document.type, {**document.exceptions, node.position: catalog.require(kind)})
    elif node is not None and can_be_reread(node):
        reading = parse_reading(node, kind, name, catalog)
        document.read_with({**document.revision.readings, reading_key(node): reading})
    else:
        raise StudioError(
            f"--read {option}: the path must lead to a record, a bytes field or a field with no schema."
        )


def save(document: Document, arguments: argparse.Namespace) -> None:
    target = arguments.output or arguments.file
    if target == "-":
        sys.stdout.buffer.writelines(document.file_chunks())
    elif document.modified or arguments.output:
        with meter("Saving") as progress:
            document.save(Path(target), progress=progress)
    if note := document.size_note:
        tell(note)


def damage_on_path(document: Document, steps: Sequence[Step]) -> str | None:
    """A fault in a message that the path leads through, which may hide part of the answer."""
    with reading_meter("Reading"):
        reached = next(walk(document.root, steps), (document.root, ()))[0]
    messages = [node for node in lineage(reached) if isinstance(node, MessageNode)]
    return document.container.damage or next(filter(None, (m.damage or m.problem for m in messages)), None)
