import argparse
from pathlib import Path

from genc_studio.cli.reading import add_schema_options, load_catalog


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", metavar="FILE", nargs="*", type=Path, help="files to open")
    add_schema_options(parser)


def execute(arguments: argparse.Namespace) -> int:
    from genc_studio.schema.types import MessageType
    from genc_studio.ui.system_check import check_system

    check_system()
    from genc_studio.ui.app import launch

    catalog = load_catalog(arguments)
    message_type = catalog.require(arguments.type) if arguments.type else None
    return launch(arguments.files, catalog, MessageType() if arguments.no_schema else message_type)
