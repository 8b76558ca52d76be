import argparse

from genc_studio.cli.output import reading_meter, tell, write
from genc_studio.cli.reading import add_file, add_output, damage_on_path, open_document, save
from genc_studio.document.node import Node
from genc_studio.document.paths import path_of
from genc_studio.document.search import NAME, REGEX, VALUE, Query, find, replace

EXAMPLES = """examples:
  genc-studio find model.onnx conv1 --schema onnx.proto
  genc-studio find model.onnx '^gpu_0/(.*)' --regex --replace '\\1' --schema onnx.proto -o renamed.onnx"""


def configure(parser: argparse.ArgumentParser) -> None:
    add_file(parser)
    parser.add_argument(
        "text", metavar="TEXT", help="part of a string, bytes or enum name, or a whole number"
    )
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument(
        "--regex", dest="mode", action="store_const", const=REGEX, help="TEXT is an RE2 pattern"
    )
    mode.add_argument("--name", dest="mode", action="store_const", const=NAME, help="match field names")
    parser.add_argument(
        "-i", "--ignore-case", action="store_true", help="take upper and lower case as the same"
    )
    parser.add_argument("--replace", metavar="NEW", help="replace what is found, and save")
    add_output(parser)


def execute(arguments: argparse.Namespace) -> int:
    replacing = arguments.replace is not None
    document = open_document(arguments, writing=replacing)
    query = Query(arguments.text, arguments.mode or VALUE, arguments.ignore_case)
    found: list[Node] = []
    with reading_meter("Searching"):
        for node in filter(None, find(document.root, query)):
            if replacing or not found:
                found.append(node)
            if not replacing:
                write([path_of(node), "\n"])
    if damage := damage_on_path(document, []):
        tell(f"Warning: {damage}")
    if replacing and found:
        document.edit(replace(found, query, arguments.replace))
        save(document, arguments)
    return 0 if found else 1
