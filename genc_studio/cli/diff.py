import argparse
import json
from pathlib import Path

from genc_studio.cli.output import reading_meter, tell, write
from genc_studio.cli.reading import (
    add_readings,
    add_schema_options,
    check_guesses,
    load_catalog,
    open_with_options,
)
from genc_studio.document.diff import Difference, differences, share_type
from genc_studio.document.node import FaultNode, Node
from genc_studio.document.nodes import EntryNode, ListNode
from genc_studio.document.paths import path_of
from genc_studio.document.text.print_text import print_inline

EXAMPLES = """examples:
  genc-studio diff old.binpb new.binpb
  genc-studio diff old.onnx new.onnx --schema onnx.proto --window"""


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("left", metavar="A", help="the old file")
    parser.add_argument("right", metavar="B", help="the new file")
    add_schema_options(parser)
    add_readings(parser)
    parser.add_argument("--json", action="store_true", help="print a line of JSON for each difference")
    parser.add_argument("--window", action="store_true", help="show them side by side in the window")


def execute(arguments: argparse.Namespace) -> int:
    if arguments.window:
        from genc_studio.cli import window

        arguments.files = [Path(arguments.left), Path(arguments.right)]
        return window.execute(arguments, compare=True)
    catalog = load_catalog(arguments)
    left, right = (open_with_options(arguments, name, catalog) for name in (arguments.left, arguments.right))
    share_type(left.document, right.document)
    check_guesses(left, writing=False, needs_type=not left.document.type.descriptor)
    for damage in filter(None, (left.document.container.damage, right.document.container.damage)):
        tell(f"Warning: {damage}")
    differs = left.document.container.damage != right.document.container.damage
    with reading_meter("Comparing"):
        for difference in filter(None, differences(left.document.root, right.document.root)):
            differs = True
            write([_json(difference) if arguments.json else _line(difference), "\n"])
    return int(differs)


def _text(node: Node | None) -> str | None:
    if node is not None and node.problem and (isinstance(node, FaultNode | ListNode) or node.badly_framed):
        return f"({node.problem})"
    return None if node is None else print_inline(node.value_node if isinstance(node, EntryNode) else node)


def _path(difference: Difference) -> str:
    return path_of(difference.right or difference.left or difference.left_parent) or "(root)"


def _line(difference: Difference) -> str:
    old, new = _text(difference.left), _text(difference.right)
    if old is None or new is None:
        return f"{'+' if old is None else '-'} {_path(difference)}: {new or old}"
    return f"~ {_path(difference)}: {old} -> {new}"


def _json(difference: Difference) -> str:
    return json.dumps(
        {"path": _path(difference), "old": _text(difference.left), "new": _text(difference.right)}
    )
