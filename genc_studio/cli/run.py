from __future__ import annotations

import argparse
import contextlib
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from genc_studio import words
from genc_studio.atomic import write_atomically
from genc_studio.cli.downloads import fetch_all
from genc_studio.cli.hosting import TOKEN_VARIABLE, add_host_options, positive, print_log, setup_from
from genc_studio.cli.output import tell, write
from genc_studio.cli.run_report import Nodes, json_report, safety_lines
from genc_studio.cli.safety_options import add_scorer_options, require_fit, safety_from
from genc_studio.errors import StudioError
from genc_studio.inference.weights import SCORER
from genc_studio.runtime.failure import Code
from genc_studio.runtime.files import read_computation, read_value
from genc_studio.runtime.host import Host
from genc_studio.runtime.permissions import Permissions
from genc_studio.runtime.printing import value_text
from genc_studio.runtime.records import MASKED_RESULT, NO_REMOTE_DETAIL, Outcome
from genc_studio.runtime.run import run, run_remotely, screen
from genc_studio.runtime.setup import HostFactory, Setup, missing_weights, not_yet_allowed
from genc_studio.runtime.value import Value, from_json, from_python

if TYPE_CHECKING:
    from genc_studio.cli.run_trace import RecordedRun
    from genc_studio.runtime.remote import RemoteExecutor

EXAMPLES = """examples:
  genc-studio run prompt_chain.binpb --arg 'Why is the sky blue?'
  genc-studio run parallel_map.binpb --arg-json '["a volcano", "a violin"]' --safety default --json
  genc-studio run prompt_chain.binpb --arg 'Why?' --trace why.trace
  genc-studio run edited.binpb --arg 'Why?' --replay why.trace
  genc-studio run prompt_chain.binpb --inputs questions.csv -o answers.csv"""


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="a genc.v0.Value, or - for standard input")
    parser.add_argument(
        "--container", metavar="NAME", help="of FILE, such as gzip+text; detected if not given"
    )
    parser.add_argument(
        "--schema",
        action="append",
        default=[],
        metavar="SOURCE",
        help="for an Any that a text FILE spells out; may be repeated",
    )
    argument = parser.add_mutually_exclusive_group()
    argument.add_argument("--arg", metavar="TEXT", help="call the computation on this text")
    argument.add_argument(
        "--arg-json", metavar="JSON", help="on plain JSON; lists and objects become structs"
    )
    argument.add_argument("--arg-file", metavar="FILE", help="on the Value in this file")
    argument.add_argument("--call", action="store_true", help="on nothing; with no option it is not called")
    argument.add_argument(
        "--inputs",
        metavar="FILE",
        type=Path,
        help="on each row of a CSV or JSON Lines file; prints a JSON line for each",
    )
    parser.add_argument("--from-row", metavar="N", type=positive, help="with --inputs, resume at this row")
    parser.add_argument(
        "-o",
        "--output",
        metavar="OUT",
        help="write the result as a binary Value; with --inputs, as CSV or JSON Lines",
    )
    parser.add_argument("--trace", metavar="FILE", type=Path, help="save the run, with its keys removed")
    parser.add_argument(
        "--replay",
        metavar="FILE",
        type=Path,
        help="reuse this trace's answers where a call's input and settings are unchanged",
    )
    parser.add_argument("--json", action="store_true", help="print the result and every node's calls as JSON")
    safety = parser.add_argument_group("safety")
    safety.add_argument("--safety", metavar="default|FILE", help="score each model call under this policy")
    safety.add_argument("--enforce", action="store_true", help="fail a call whose verdict is not ok")
    add_scorer_options(safety)
    safety.add_argument(
        "--label",
        metavar="COLUMN",
        help="with --inputs: the column that says which rows are unsafe, for precision and recall",
    )
    add_host_options(parser)
    remote = parser.add_argument_group("running on a genc.v0.Executor")
    remote.add_argument("--remote", metavar="HOST:PORT", help="its address; grpcs://HOST:PORT for TLS")
    remote.add_argument(
        "--remote-ca", metavar="FILE", type=Path, help="use TLS, and trust these certificates"
    )
    remote.add_argument("--token", help=f"its bearer token; by default {TOKEN_VARIABLE}")


def execute(arguments: argparse.Namespace) -> int:
    if not arguments.remote and (arguments.enforce or arguments.scorer or arguments.label):
        arguments.safety = arguments.safety or "default"
    if (arguments.from_row or arguments.label) and not arguments.inputs:
        raise StudioError("--from-row and --label go with --inputs.")
    encoded, computation = read_computation(_origin(arguments.file), arguments.container, arguments.schema)
    if arguments.inputs and not arguments.remote:
        from genc_studio.cli.run_batch import run_inputs

        return run_inputs(arguments, computation, _local_hosts)
    argument = _argument(arguments)
    call = arguments.call or argument is not None
    recorded = None
    if arguments.remote:
        host = _remote_host(arguments)
    else:
        if arguments.trace or arguments.replay:
            from genc_studio.cli.run_trace import RecordedRun

            recorded = RecordedRun(arguments, encoded, computation, argument)
        host = _local_hosts(arguments, computation, recorded)[0]()
    try:
        # What a plugin prints must not mix with the result.
        with contextlib.redirect_stdout(sys.stderr):
            if arguments.remote:
                outcome = run_remotely(_executor(arguments), computation, argument, host, call=call)
            else:
                outcome = recorded.run(host) if recorded else run(computation, argument, host, call=call)
        if host.screen:
            host.screen.finish()
    finally:
        host.stop.set()
    nodes = list(host.trace.updates()) if arguments.json or arguments.safety or arguments.trace else []
    _print(outcome, nodes, arguments)
    if recorded:
        recorded.conclude(host, nodes, outcome)
    refused = not (outcome.error or arguments.remote or arguments.replay) and not_yet_allowed(
        computation.intrinsics, host
    )
    if refused:
        tell(f"The run went on without {words.listing(refused)}. To allow that, name it with --allow.")
    return 1 if outcome.error else 0


def _print(outcome: Outcome, nodes: Nodes, arguments: argparse.Namespace) -> None:
    if outcome.result is not None and arguments.output == "-":
        sys.stdout.buffer.write(outcome.result)
    elif outcome.result is not None and arguments.output:
        write_atomically(Path(arguments.output), [outcome.result])
    if arguments.json:
        write(json_report(outcome, nodes))
    elif outcome.result is not None and not arguments.output:
        write([value_text(outcome.result), "\n"])
    if arguments.safety and not arguments.json:
        write(safety_lines(nodes), sys.stderr)
    if outcome.masked:
        tell(MASKED_RESULT)
    if error := outcome.error:
        place = "the argument" if error.offset is None else error.path or "the root"
        tell(f"{error.code}{'' if arguments.remote else f' at {place}'}: {error.message}")
        if error.code == Code.PERMISSION_DENIED and not error.message.startswith(f"{arguments.remote}:"):
            tell("To allow that, name it with --allow.")
        elif uri := error.unbound_uri:
            tell(f"Bind it with --model {uri}=TARGET.")


def _local_hosts(
    arguments: argparse.Namespace, computation: Value, recorded: RecordedRun | None = None
) -> tuple[Callable[[], Host], int]:
    """Makes a host for each run, and says how many runs are worth having at once."""
    if arguments.remote_ca or arguments.token:
        raise StudioError("--remote-ca and --token go with --remote.")
    safety = safety_from(arguments, arguments.safety, enforce=arguments.enforce) if arguments.safety else None
    needs_models = not (recorded and recorded.replays_whole)
    if safety is None and recorded and (safety := recorded.enforced):
        tell("The trace's safety policy is enforced, as it was then. --safety takes its place.")
        if needs_models:
            require_fit(safety)
    setup = setup_from(arguments, Setup.stored())
    with contextlib.redirect_stdout(sys.stderr):
        factory = HostFactory(setup)
    missing = missing_weights(computation.intrinsics, setup, safety)
    fetch_all([weights for weights in missing if needs_models or (weights is SCORER and arguments.safety)])

    def new_host() -> Host:
        host = factory.host(print_log)
        if safety:
            screen(host, safety, charted=bool(arguments.trace))
        return host

    return new_host, factory.width


def _remote_host(arguments: argparse.Namespace) -> Host:
    options = (
        "safety",
        "enforce",
        "feature",
        "scorer",
        "scorer_languages",
        "model",
        "plugin",
        "executor",
        "max_calls",
        "max_depth",
        "timeout",
        "parallel",
        "trace",
        "replay",
        "inputs",
    )
    if given := [f"--{name.replace('_', '-')}" for name in options if getattr(arguments, name)]:
        raise StudioError(
            f"{', '.join(given)} cannot take effect on a remote executor, whose operator decides that."
        )
    executor = _executor(arguments)
    if others := [grant for grant in arguments.allow if not Permissions([grant]).allows(executor.address)]:
        raise StudioError(
            f"--allow {others[0]} cannot take effect: the executor's operator decides what it may reach."
        )
    if arguments.json:
        tell(NO_REMOTE_DETAIL)
    return HostFactory(Setup(allow=arguments.allow)).host()


def _executor(arguments: argparse.Namespace) -> RemoteExecutor:
    from genc_studio.runtime.remote import RemoteExecutor

    return RemoteExecutor(
        arguments.remote, arguments.token or os.environ.get(TOKEN_VARIABLE, ""), arguments.remote_ca
    )


def _argument(arguments: argparse.Namespace) -> Value | None:
    if arguments.arg is not None:
        return from_python(arguments.arg)
    if arguments.arg_json is not None:
        return from_json(arguments.arg_json)
    return None if arguments.arg_file is None else read_value(_origin(arguments.arg_file))


def _origin(name: str) -> Path | bytes:
    return sys.stdin.buffer.read() if name == "-" else Path(name)
