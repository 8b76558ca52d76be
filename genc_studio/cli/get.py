import argparse
from collections.abc import Iterator, Sequence

from genc_studio.cli.output import meter, tell, write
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
    matches = 0

    def printed(start: Node, path: Sequence[Step]) -> Iterator[str]:
        nonlocal matches
        for node, rest in walk(start, path):
            if rest or not _has_value(node, trust_absence=not damage):
                continue
            if isinstance(node, ListNode) and not node.field.is_map:
                yield from each_of(node, [])
            elif not node.overridden and (
                node.field.is_message or not (node.spans and node.spans[-1].missing)
            ):
                matches += 1
                yield from print_value(node, report)

    def each_of(elements: ListNode, path: Sequence[Step]) -> Iterator[str]:
        nonlocal matches
        fields = None if damage else column_fields(elements, path)
        stretches = (
            column_values(elements, fields) if fields else ((each, None) for each in elements.stretches())
        )
        for positions, values in stretches:
            report.reached(elements, positions.start)
            if fields and values is not None:
                held = [value for value in values if value is not None] if fields[1:] else values
                matches += len(held)
                yield scalars.to_lines(fields[-1], held)  # type: ignore[arg-type]
                continue
            for element in map(elements.__getitem__, positions):
                if not element.overridden:
                    yield from printed(
                        element.value_node if isinstance(element, EntryNode) else element, path
                    )

    def lines() -> Iterator[str]:
        star = max((number for number, step in enumerate(steps) if step.is_all), default=None)
        if star is None:
            yield from printed(document.root, steps)
            return
        for found in resolve(document.root, steps[:star]):
            elements = (found.records or found) if isinstance(found, RootNode) else found
            if isinstance(elements, ListNode):
                yield from each_of(elements, steps[star + 1 :])
            else:
                yield from printed(found, steps[star:])

    with meter("Reading", beside_output=True) as progress:
        report = Report(progress)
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
