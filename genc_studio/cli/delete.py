import argparse

from genc_studio.cli.output import tell
from genc_studio.cli.reading import add_file, add_output, add_path, damage_on_path, open_document, save
from genc_studio.document.path_edits import delete_at
from genc_studio.document.paths import parse_path

EXAMPLES = """examples:
  genc-studio delete model.onnx 'graph.node[*].doc_string' --schema onnx.proto
  genc-studio delete blob.bin '2[0]' --no-schema -o changed.bin"""


def configure(parser: argparse.ArgumentParser) -> None:
    add_file(parser)
    add_path(parser)
    add_output(parser)


def execute(arguments: argparse.Namespace) -> int:
    steps = parse_path(arguments.path)
    document = open_document(arguments, writing=True)
    if damage := damage_on_path(document, steps):
        tell(f"Warning: {damage}")
    changes = delete_at(document.root, steps)
    if not changes:
        tell(f"Nothing is at {arguments.path}.")
        return 1
    document.edit(changes)
    save(document, arguments)
    return 0
