import argparse
import re

from genc_studio.cli.output import tell
from genc_studio.cli.reading import add_file, add_output, add_path, damage_on_path, open_document, save
from genc_studio.document.path_edits import set_at
from genc_studio.document.paths import parse_path
from genc_studio.schema.types import WIRE_TYPES

EXAMPLES = """examples:
  genc-studio set model.onnx 'graph.node[0].name' stem --schema onnx.proto
  genc-studio set blob.bin 3 -7 --no-schema --as sint32 -o changed.bin"""


def configure(parser: argparse.ArgumentParser) -> None:
    add_file(parser)
    add_path(parser)
    parser.add_argument("value", metavar="VALUE", help="in the form that get prints")
    kinds = sorted(set(WIRE_TYPES) - {"enum", "group"})
    parser.add_argument(
        "--as",
        dest="kind",
        choices=kinds,
        metavar="TYPE",
        help=f"for a field with no schema: {', '.join(kinds)}",
    )
    add_output(parser)
    # argparse would take -1e-3 and -inf, which get prints, for options.
    parser._negative_number_matcher = re.compile(r"-([\d.]|inf|nan)", re.IGNORECASE)


def execute(arguments: argparse.Namespace) -> int:
    steps = parse_path(arguments.path)
    document = open_document(arguments, writing=True)
    if damage := damage_on_path(document, steps):
        tell(f"Warning: {damage}")
    changes = set_at(document.root, steps, arguments.value, arguments.kind)
    if changes is None:
        tell(f"Nothing is at {arguments.path}.")
        return 1
    document.edit(changes)
    save(document, arguments)
    return 0
