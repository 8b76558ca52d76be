import argparse
import json
from collections import deque
from collections.abc import Iterator
from itertools import islice
from typing import Any

from genc_studio import words
from genc_studio.cli.output import reading_meter, tell, write
from genc_studio.cli.reading import add_file, open_with_options
from genc_studio.document.problems import problems
from genc_studio.document.sizes import SizeGroup

EXAMPLES = """examples:
  genc-studio info mystery.bin
  genc-studio info model.onnx --schema onnx.proto --sizes"""

_MOST_PROBLEMS = 1000
# Fields with less of the file than this are listed, but not broken down further.
_SMALL_SHARE = 0.1


def configure(parser: argparse.ArgumentParser) -> None:
    add_file(parser)
    parser.add_argument("--sizes", action="store_true", help="also say which fields take the room")
    parser.add_argument("--json", action="store_true", help="print JSON")


def execute(arguments: argparse.Namespace) -> int:
    document, guess, rivals = open_with_options(arguments, arguments.file)
    with reading_meter("Checking"):
        records = document.root.records
        found = list(islice(filter(None, problems(document)), _MOST_PROBLEMS))
    info: dict[str, Any] = {
        "container": document.container.name,
        "other_containers": list(rivals),
        "bytes": document.original.size,
        "content_bytes": document.buffer.size,
        "records": None if records is None else len(records),
        "type": document.type_name,
        "record_types": {str(position): each.name for position, each in document.exceptions.items()},
        "candidates": [
            {"type": c.type.name, "score": round(c.score, 1), "fit": round(c.fit, 2)}
            for c in (guess.candidates if guess else ())
        ],
        "problems": [{"path": p.path, "offset": p.offset, "text": p.text} for p in found],
    }
    if arguments.sizes:
        with reading_meter("Adding up"):
            info["sizes"] = list(_sizes(SizeGroup.of(document.root)))
    write([json.dumps(info, indent=2), "\n"] if arguments.json else (f"{line}\n" for line in _lines(info)))
    if note := document.size_note:
        tell(note)
    return 0


def _sizes(top: SizeGroup) -> Iterator[dict[str, Any]]:
    waiting = [("", top, 0)]
    while waiting:
        path, group, depth = waiting.pop()
        if depth:
            yield {"path": path, "bytes": group.size, "count": group.count}
        if group.holds_messages and group.size >= _SMALL_SHARE * top.size and depth < 12:
            deque(group.measure(), maxlen=0)
            waiting += (
                (f"{path}.{each.name}".lstrip("."), each, depth + 1) for each in reversed(group.ranked)
            )


def _lines(info: dict[str, Any]) -> Iterator[str]:
    others = f" (or {', '.join(info['other_containers'])})" if info["other_containers"] else ""
    yield f"Container:  {info['container']}{others}"
    unpacked = (
        f", {words.size(info['content_bytes'])} as plain binary"
        if info["content_bytes"] != info["bytes"]
        else ""
    )
    yield f"Size:       {words.size(info['bytes'])}{unpacked}"
    if info["records"] is not None:
        yield f"Records:    {info['records']}"
    yield f"Type:       {info['type'] or 'not known'}"
    yield from (
        f"            {name} for record {position}" for position, name in info["record_types"].items()
    )
    for number, candidate in enumerate(info["candidates"][:5]):
        heading = "" if number else "Candidates:"
        yield f"{heading:<12}{candidate['type']} (score {candidate['score']}, fits {candidate['fit']:.0%})"
    count = len(info["problems"])
    yield f"Problems:   {count or 'none'}{' or more' if count == _MOST_PROBLEMS else ''}"
    yield from (f"  {p['path'] or '(root)'}, offset {p['offset']}: {p['text']}" for p in info["problems"])
    for entry in info.get("sizes", ()):
        share = entry["bytes"] / info["content_bytes"]
        yield f"{words.size(entry['bytes']):>12} {share:6.1%} {entry['count']:>10,} × {entry['path']}"
