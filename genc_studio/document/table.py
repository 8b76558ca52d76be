"""A list of messages as rows, with a column for each value that they hold."""

from __future__ import annotations

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from genc_studio.document import scalars
from genc_studio.document.node import FaultNode, Node, ScalarNode, UnsetNode, lineage
from genc_studio.document.nodes import EntryNode, ListNode, MapNode, MessageNode
from genc_studio.document.paths import key_text
from genc_studio.document.text.print_json import SPECIAL_TYPES, json_line, print_json_lines
from genc_studio.document.walk import Report

_DEEPEST_COLUMN = 6
# A map with more keys than this is data, not a set of named columns.
_MOST_KEY_COLUMNS = 100


def table_near(node: Node) -> ListNode | None:
    """The list of messages that the node is or lies in; failing that, the longest one a little below it."""
    for each in reversed(lineage(node)):
        if _is_table(each) and (each is node or not each.field.is_map):
            assert isinstance(each, ListNode)
            return each
    nearby: list[Node] = [next(each for each in reversed(lineage(node)) if isinstance(each, MessageNode))]
    for each in nearby:
        if isinstance(each, MessageNode) and len(nearby) < 200:
            nearby += each.children_so_far()
    return max(
        (each for each in nearby if isinstance(each, ListNode) and _is_table(each)), key=len, default=None
    )


def _is_table(node: Node) -> bool:
    return isinstance(node, ListNode) and node.field.is_message and not node.overridden


def cells(row: Node, only: str | None = None) -> dict[str, Node]:
    """By column. A field that is absent has a cell only if it still has a value."""
    if not isinstance(row, MessageNode):
        return {"value": row}
    found: dict[str, Node] = {}
    waiting: list[tuple[str, Node, int]] = [("", row, 0)]
    while waiting:
        name, node, depth = waiting.pop()
        inner: list[tuple[str, Node]] = []
        if depth < _DEEPEST_COLUMN and isinstance(node, MapNode) and len(node) <= _MOST_KEY_COLUMNS:
            entries = map(node.entry, range(len(node)))
            inner = sorted(
                ((f"{name}[{key_text(e)}]", e.value_node) for e in entries if not e.overridden),
                key=lambda pair: pair[0],
            )
        elif (
            depth < _DEEPEST_COLUMN
            and isinstance(node, MessageNode)
            and (not depth or node.type.name not in SPECIAL_TYPES)
        ):
            held = [child for child in node.children if not child.overridden]
            numbers = {child.field.number for child in held}
            implied = (
                f
                for f in node.type.fields
                if (not f.has_presence or isinstance(node, EntryNode))
                and not f.repeated
                and f.number not in numbers
            )
            fields = sorted(
                [*held, *(UnsetNode(node, field) for field in implied)], key=lambda child: child.field.number
            )
            inner = [(f"{name}.{child.field.name}".lstrip("."), child) for child in fields]
        if inner or not depth:
            waiting += (
                (path, child, depth + 1)
                for path, child in reversed(inner)
                if only is None or only.startswith(path)
            )
        else:
            # A list of one scalar, as in a tf.Example, reads best as that scalar.
            single = isinstance(node, ListNode) and len(node) == 1 and not node.field.is_message
            found[name] = node.children[0] if single and not node.problem else node
    return found


def columns_of(rows: Iterable[Node]) -> list[str]:
    """A column that turns up late goes after the one that it followed there."""
    columns: list[str] = []
    known: set[str] = set()
    filled: set[str] = set()
    for row in rows:
        previous = None
        for name, node in cells(row).items():
            if node.spans and node.spans[0].length:
                filled.add(name)
            if name not in known:
                known.add(name)
                columns.insert(0 if previous is None else columns.index(previous) + 1, name)
            previous = name
    # A message is a column only where it is empty. If others of its kind have fields, those say enough.
    parents = {name[:end] for name in columns for end, character in enumerate(name) if character == "."}
    return [name for name in columns if name in filled or name not in parents]


def cell_text(node: Node | None, report: Report) -> str:
    """Exact, for export. Bytes are base64, and lists and messages are JSON."""
    if node is None or (isinstance(node, UnsetNode) and node.field.is_message):
        return ""
    if isinstance(node, ScalarNode | UnsetNode):
        return scalars.to_text(node.field, node.value)
    if isinstance(node, FaultNode):
        return node.problem
    text = json_line(node, report)
    return text[1:-1] if text.startswith('"') and "\\" not in text else text


def _rows(
    table: Sequence[Node], positions: Sequence[int], report: Report, start: float, share: float
) -> Iterator[Node]:
    for done, position in enumerate(positions):
        report.progress(start + share * done / len(positions))
        if not (row := table[position]).overridden:
            report.check(row)
            yield row


def to_json_lines(table: Sequence[Node], positions: Sequence[int], report: Report) -> Iterator[str]:
    if isinstance(table, ListNode) and positions == range(len(table)):
        return print_json_lines(table, report)
    return (json_line(row, report) + "\n" for row in _rows(table, positions, report, 0, 1))


def to_csv(table: Sequence[Node], positions: Sequence[int], report: Report) -> Iterator[str]:
    columns = columns_of(_rows(table, positions, report, 0, 0.4))
    output = io.StringIO()
    writer = csv.writer(output)
    writer.writerow(map(spreadsheet_text, columns))
    rows = map(cells, _rows(table, positions, report, 0.4, 0.6))
    while True:
        writer.writerows([_csv_cell(row.get(name), report) for name in columns] for row in islice(rows, 500))
        if not output.tell():
            return
        yield output.getvalue()
        output.seek(0)
        output.truncate()


def _csv_cell(node: Node | None, report: Report) -> str:
    if node is not None:
        report.check(node)
    text = cell_text(node, report)
    is_number = isinstance(node, ScalarNode | UnsetNode) and node.field.kind not in ("string", "bytes")
    return text if is_number else spreadsheet_text(text)


def spreadsheet_text(text: str) -> str:
    """A spreadsheet would run these as formulas."""
    return f"'{text}" if text.lstrip(" ").startswith(("=", "+", "-", "@", "\t", "\r")) else text
