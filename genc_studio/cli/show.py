import argparse

from genc_studio import words
from genc_studio.cli.output import meter, tell, write
from genc_studio.cli.reading import add_file, open_document
from genc_studio.document.paths import path_of
from genc_studio.document.text.print_json import print_json
from genc_studio.document.text.print_text import print_text
from genc_studio.document.walk import Report
from genc_studio.wire.source import IN_MEMORY_LIMIT

EXAMPLES = """examples:
  genc-studio show pipeline.binpb
  genc-studio show model.onnx --schema onnx.proto --format json"""


def configure(parser: argparse.ArgumentParser) -> None:
    add_file(parser)
    parser.add_argument(
        "--format",
        choices=["text", "json", "raw"],
        default="text",
        help="raw ignores the schema (default: text)",
    )


def execute(arguments: argparse.Namespace) -> int:
    if arguments.format == "raw":
        arguments.type, arguments.no_schema = None, True
    document = open_document(arguments)
    printer = print_json if arguments.format == "json" else print_text
    with meter("Printing", beside_output=True) as progress:
        if printer is print_text and document.type.descriptor and document.buffer.size > IN_MEMORY_LIMIT:
            from genc_studio.cli.relay import Relay

            report: Report = (relay := Relay(progress))
            relay.write(print_text(document.root, relay))
        else:
            write(printer(document.root, report := Report(progress)))
    report.problems += filter(None, [document.container.damage])
    if report.unknown and arguments.format == "json":
        tell(
            f"Warning: JSON has no place for unknown fields: {words.listing(list(map(path_of, report.unknown)))}."
        )
    for url in sorted(report.unresolved):
        tell(f"Warning: the type {url} is not loaded, so its Any is shown as bytes.")
    for problem in report.problems:
        tell(problem)
    return 2 if report.problems else 0
