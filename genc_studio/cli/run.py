from __future__ import annotations

import argparse
import sys
from pathlib import Path

from genc_studio.atomic import write_atomically
from genc_studio.cli.downloads import fetch
from genc_studio.cli.output import tell, write
from genc_studio.cli.reading import read_file
from genc_studio.cli.run_report import json_report, safety_lines
from genc_studio.errors import StudioError
from genc_studio.runtime.decode import decode
from genc_studio.runtime.encode import encode
from genc_studio.runtime.host import Host
from genc_studio.runtime.printing import value_text
from genc_studio.runtime.run import missing_weights, run, standard_host
from genc_studio.runtime.value import Value, from_json, from_python
from genc_studio.schema.builtin import GENC_VALUE, builtin_type
from genc_studio.schema.catalog import Catalog

EXAMPLES = """examples:
  genc-studio run prompt_chain.binpb --arg 'Why is the sky blue?'
  genc-studio run parallel_map.binpb --arg-json '["a volcano", "a violin"]' --safety default --json"""


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="a genc.v0.Value, or - for standard input")
    argument = parser.add_mutually_exclusive_group()
    argument.add_argument("--arg", metavar="TEXT", help="call the computation on this text")
    argument.add_argument(
        "--arg-json", metavar="JSON", help="on plain JSON; lists and objects become structs"
    )
    argument.add_argument("--arg-file", metavar="FILE", help="on the Value in this file")
    argument.add_argument("--call", action="store_true", help="on nothing; with no option it is not called")
    parser.add_argument("-o", "--output", metavar="OUT", help="write the result as a binary Value")
    parser.add_argument("--json", action="store_true", help="print the result and every node's calls as JSON")
    parser.add_argument("--safety", metavar="default|FILE", help="score each model call under this policy")
    parser.add_argument("--feature", metavar="NAME", help="which of the policy file's features to use")
    parser.add_argument(
        "--max-calls", type=int, default=Host.max_calls, metavar="N", help="end the run after this many calls"
    )
    parser.add_argument(
        "--max-depth", type=int, default=Host.max_depth, metavar="N", help="or when calls nest this deeply"
    )


def execute(arguments: argparse.Namespace) -> int:
    computation = _read_value(arguments.file, traced=True)
    argument = _argument(arguments)
    host = _host(arguments, computation)
    try:
        outcome = run(computation, argument, host, call=arguments.call or argument is not None)
        if host.observer:
            host.observer.finish()
    finally:
        host.stop.set()

    if outcome.result is not None and arguments.output == "-":
        sys.stdout.buffer.write(outcome.result)
    elif outcome.result is not None and arguments.output:
        write_atomically(Path(arguments.output), [outcome.result])
    if arguments.json:
        write(json_report(outcome, host.trace))
    elif outcome.result is not None and not arguments.output:
        write([value_text(outcome.result), "\n"])
    if arguments.safety and not arguments.json:
        write(safety_lines(host.trace), sys.stderr)
    if error := outcome.error:
        place = "the argument" if error.offset is None else error.path or "the root"
        tell(f"{error.code} at {place}: {error.message}")
    return 1 if error else 0


def _host(arguments: argparse.Namespace, computation: Value) -> Host:
    policy = None
    if arguments.safety:
        from genc_studio.safety.policy import DEFAULT_POLICY, load_policy

        path = DEFAULT_POLICY if arguments.safety == "default" else Path(arguments.safety)
        policy = load_policy(path, arguments.feature)
    for weights in missing_weights(computation, scored=policy is not None):
        try:
            fetch(weights)
        except StudioError as error:
            # A fallback may still find an answer, and calls that were not scored say so.
            tell(str(error))
    host = standard_host(policy, on_log=lambda value: tell(value_text(encode(value))))
    host.max_calls, host.max_depth = arguments.max_calls, arguments.max_depth
    return host


def _argument(arguments: argparse.Namespace) -> Value | None:
    if arguments.arg is not None:
        return from_python(arguments.arg)
    if arguments.arg_json is not None:
        return from_json(arguments.arg_json)
    return None if arguments.arg_file is None else _read_value(arguments.arg_file)


def _read_value(name: str, *, traced: bool = False) -> Value:
    data = read_file(name, Catalog(), builtin_type(GENC_VALUE)).document.buffer.read()
    try:
        value = decode(data, traced=traced)
    except StudioError as error:
        raise StudioError(f"{name}: {error}") from None
    if value.extra and not value.kind:
        raise StudioError(f"{name} does not hold a genc.v0.Value.")
    return value
