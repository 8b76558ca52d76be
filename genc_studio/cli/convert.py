import argparse
import sys
from pathlib import Path

from genc_studio.atomic import write_atomically
from genc_studio.cli.output import meter, tell
from genc_studio.cli.reading import add_file, check_guesses, open_with_options
from genc_studio.document.convert import CSV, TARGETS, DataLossError, convert, target_for
from genc_studio.document.paths import parse_path, resolve
from genc_studio.errors import StudioError
from genc_studio.wire.containers import PLAIN, TEXTUAL
from genc_studio.wire.wrappers.base import collect

EXAMPLES = """examples:
  genc-studio convert pipeline.binpb pipeline.txtpb
  genc-studio convert examples.tfrecord.gz examples.jsonl --schema example.proto
  genc-studio convert model.onnx nodes.csv --path graph.node --schema onnx.proto"""


def configure(parser: argparse.ArgumentParser) -> None:
    add_file(parser)
    parser.add_argument("output", metavar="OUT", help="the file to write, or - for standard output")
    parser.add_argument(
        "--to",
        metavar="FORM",
        help=f"one of {', '.join(TARGETS)}, after any wrappers, as in gzip+json; by default from the ending of OUT",
    )
    parser.add_argument("--path", help="write only this message, or this list as records")
    parser.add_argument(
        "--drop-unknown", action="store_true", help="leave out fields that the form cannot hold"
    )


def execute(arguments: argparse.Namespace) -> int:
    opened = open_with_options(arguments, arguments.file)
    document = opened.document
    target = target_for(document, Path(arguments.output), arguments.to)
    check_guesses(opened, writing=True, needs_type=target.format in (*TEXTUAL, CSV) or bool(arguments.path))
    part = None
    if arguments.path:
        found = list(resolve(document.root, parse_path(arguments.path)))
        if len(found) != 1 or not found[0].field.is_message:
            raise StudioError(f"{arguments.path} is not one message or one list of messages.")
        part = found[0]
    try:
        with meter("Converting") as progress:
            chunks = convert(document, target, part, drop_unknown=arguments.drop_unknown, progress=progress)
            if arguments.output == "-":
                # Nothing is printed of a conversion that is then refused.
                sys.stdout.buffer.writelines(collect(chunks).chunks())
            else:
                write_atomically(Path(arguments.output), chunks)
    except DataLossError as error:
        raise StudioError(f"{error} To leave them out, add --drop-unknown.") from None
    if target.format == PLAIN and part is None and (note := document.size_note):
        tell(note)
    return 0
