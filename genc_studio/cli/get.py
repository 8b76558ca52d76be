import argparse
from collections.abc import Iterator, Sequence

from genc_studio.cli.output import tell, write
from genc_studio.cli.reading import add_file, add_path, damage_on_path, open_document
from genc_studio.document import scalars
from genc_studio.document.columns import column_fields, column_values
from genc_studio.document.node import Node, UnsetNode
from genc_studio.document.nodes import EntryNode, ListNode, RootNode
from genc_studio.document.paths import Step, parse_path, resolve, walk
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

    def printed(start: Node, path: Sequence[Step]) -> Iterator[str]:
        nonlocal matches
        for found, rest in walk(start, path):
            if not rest and _has_value(found, trust_absence=not damage):
                for node in found if isinstance(found, ListNode) and not found.field.is_map else [found]:
                    cut_short = not node.field.is_message and node.spans and node.spans[-1].missing
                    if not node.overridden and not cut_short:
                        matches += 1
                        yield from print_value(node, report)

    def lines() -> Iterator[str]:
        nonlocal matches
        star = max((number for number, step in enumerate(steps) if step.is_all), default=None)
        if star is None or damage:
            yield from printed(document.root, steps)
            return
        for found in resolve(document.root, steps[:star]):
            elements = (found.records or found) if isinstance(found, RootNode) else found
            fields = column_fields(elements, steps[star + 1 :])
            if fields is None or not isinstance(elements, ListNode):
                yield from printed(found, steps[star:])
                continue
            for positions, values in column_values(elements, fields):
                for position in positions if values is None else ():
                    yield from printed(elements[position], steps[star + 1 :])
                texts = [scalars.to_text(fields[-1], value) for value in values or () if value is not None]
                matches += len(texts)
                yield "\n".join([*texts, ""])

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
