import argparse
from pathlib import Path

from genc_studio.cli.reading import add_schema_options, chosen_type, load_catalog


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", metavar="FILE", nargs="*", type=Path, help="files to open")
    parser.add_argument("--new-window", action="store_true", help="do not use a window that is already open")
    add_schema_options(parser)


def execute(arguments: argparse.Namespace, *, compare: bool = False) -> int:
    from genc_studio.ui.system_check import check_system

    check_system()
    from genc_studio.ui.app import launch

    # A window that is already open would read the files in its own way. And git waits for a comparison to close.
    options = (arguments.schema, arguments.type, arguments.no_schema, arguments.container)
    alone = compare or any(options) or arguments.new_window
    catalog = load_catalog(arguments)
    return launch(
        arguments.files,
        catalog,
        chosen_type(arguments, catalog),
        arguments.container,
        compare=compare,
        alone=alone,
    )
