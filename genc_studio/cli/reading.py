"""The options that every command shares for opening a file, and for saving it."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

from genc_studio import words
from genc_studio.cli.output import tell
from genc_studio.document.document import Document
from genc_studio.document.nodes import MessageNode, Node, lineage
from genc_studio.document.paths import Step, walk
from genc_studio.errors import StudioError
from genc_studio.schema.catalog import Catalog
from genc_studio.wire.buffer import Buffer


def add_schema_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("how to read the file")
    group.add_argument(
        "--schema",
        action="append",
        default=[],
        metavar="SOURCE",
        help="a .proto file, a folder of them or a descriptor set; may be repeated",
    )
    choice = group.add_mutually_exclusive_group()
    choice.add_argument("--type", metavar="NAME", help="the message type; detected if not given")
    choice.add_argument("--no-schema", action="store_true", help="show field numbers only")


def add_file(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="a protobuf file, or - for standard input")
    add_schema_options(parser)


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


def read_file(name: str, catalog: Catalog) -> Document:
    if name == "-":
        return Document(Buffer.of(sys.stdin.buffer.read()), catalog)
    return Document.open(Path(name), catalog)


def open_document(arguments: argparse.Namespace, *, writing: bool = False) -> Document:
    catalog = load_catalog(arguments)
    document = read_file(arguments.file, catalog)
    if arguments.type:
        document.read_as(catalog.require(arguments.type))
    elif not arguments.no_schema:
        winner, candidates = document.guess_type()
        document.read_as(winner)
        if winner is None and (writing or candidates or catalog.given):
            names = words.listing([candidate.type.name for candidate in candidates], 5)
            doubt = (
                f"The type is not clear. Candidates: {names}." if names else "No known type fits the file."
            )
            if writing:
                raise StudioError(f"{doubt} Name one with --type, or use field numbers with --no-schema.")
            tell(f"{doubt} Reading it without a schema; name a type with --type.")
    return document


def save(document: Document, arguments: argparse.Namespace) -> None:
    target = arguments.output or arguments.file
    if target == "-":
        sys.stdout.buffer.writelines(document.buffer.chunks())
    elif document.modified or arguments.output:
        document.save(Path(target))


def damage_on_path(root: Node, steps: Sequence[Step]) -> str | None:
    """A fault in a message that the path leads through, which may hide part of the answer."""
    reached = next(walk(root, steps), (root, ()))[0]
    faults = (node.damage for node in lineage(reached) if isinstance(node, MessageNode))
    return next(filter(None, faults), None)
