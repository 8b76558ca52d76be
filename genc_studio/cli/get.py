import argparse
from collections.abc import Iterator

from genc_studio.cli.output import tell, write
from genc_studio.cli.reading import add_file, add_path, damage_on_path, open_document
from genc_studio.document.node import Node, UnsetNode
from genc_studio.document.nodes import EntryNode, ListNode
from genc_studio.document.paths import parse_path, walk
from genc_studio.document.text.print_text import print_value
from genc_studio.document.walk import Report

EXAMPLES = """examples:
  genc-studio get pipeline.binpb intrinsic.uri
  genc-studio get model.onnx 'graph.node[*].op_type' --schema onnx.proto"""


def configure(parser: argparse.ArgumentParser) -> None:
    add_file(parser)
    add_path(parser)


def execute(arguments: argparse.Namespace) -> int:
    steps = parse_path(arguments.path)
    document = open_document(arguments)
    damage = damage_on_path(document, steps)
    report = Report()
    matches = 0

    def lines() -> Iterator[str]:
        nonlocal matches
        for found, rest in walk(document.root, steps):
            if not rest and _has_value(found, trust_absence=not damage):
                for node in found if isinstance(found, ListNode) and not found.field.is_map else [found]:
                    if not node.overridden and (
                        node.field.is_message or not node.spans or not node.spans[-1].missing
                    ):
                        matches += 1
                        yield from print_value(node, report)

    write(lines())
    for problem in dict.fromkeys(filter(None, [damage, *report.problems])):
        tell(f"Warning: {problem}" if matches else problem)
    if not matches and not damage:
        tell(f"Nothing is at {arguments.path}.")
    return 0 if matches else 2 if damage else 1


def _has_value(node: Node, *, trust_absence: bool) -> bool:
    """A field without presence has a value even when absent: its default."""
    if not isinstance(node, UnsetNode):
        return True
    implied = not node.field.has_presence and not node.field.repeated
    return trust_absence and (implied or isinstance(node.parent, EntryNode))
