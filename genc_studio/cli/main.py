"""Chooses a command, or the window. Only the chosen one is imported."""

from __future__ import annotations

import argparse
import gc
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from genc_studio import __version__
from genc_studio.cli.output import tell
from genc_studio.errors import StudioError, explain

# Each is a module of this package, with `configure(parser)` and `execute(arguments)`.
COMMANDS = {
    "info": "Say what a file is, and what is wrong with it",
    "show": "Print a file as text format or JSON",
    "get": "Print the values at a path",
    "set": "Change or add a value",
    "delete": "Remove a field or an element",
    "find": "Print the path of each value that matches",
    "convert": "Write a file in another form",
    "diff": "Print the fields that differ between two files",
    "array": "Summarise a tensor or other array, or exchange it with a .npy file",
    "embed": "Make an xllm.proto.EmbeddingResponse from texts or a request",
    "run": "Run a GenC computation",
    "check": "Score a text, and explain the safety verdict",
    "bind": "Say which backend answers a model URI",
    "serve": "Serve genc.v0.Executor over gRPC",
    "completion": "Print the script that completes these commands in a shell",
}
_EXAMPLES = """examples:
  genc-studio mystery.bin
  genc-studio model.onnx --schema onnx.proto
  genc-studio info mystery.bin"""
# What `locations.child_command` starts.
_CHILDREN = {"--child=protoc": "genc_studio.schema.protoc", "--child=worker": "genc_studio.runtime.worker"}


def main(arguments: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if arguments is None else arguments)
    # Start-up, scans and runs make many objects and little garbage, so the collector would mostly waste time.
    gc.set_threshold(700_000)
    # gRPC would add its own lines to our errors.
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")
    if words and words[0] in _CHILDREN:
        return int(import_module(_CHILDREN[words[0]]).serve())
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Text format and JSON are UTF-8, whatever the locale.
        sys.stdout.reconfigure(encoding="utf-8", newline="\n", write_through=False)
    try:
        status = _dispatch(words)
        if sys.stdout:
            sys.stdout.flush()
    except BrokenPipeError:
        # The reader, such as `head`, has all it wants. This keeps Python from complaining at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except (StudioError, OSError) as error:
        tell(explain(error))
        return 2
    except KeyboardInterrupt:
        return 130
    return status


def exit_with_main() -> None:
    status = main()
    # Python's last collection would walk everything that a large job made, only to free it at exit.
    gc.freeze()
    sys.exit(status)


def parser_for(name: str | None) -> argparse.ArgumentParser:
    """Of a command, or with no name of the window. Parsing gives the `execute` to call."""
    command = import_module(f"genc_studio.cli.{name or 'window'}")
    about = COMMANDS[name] if name else "Open protobuf files in a window, or use one of the commands below"
    parser = argparse.ArgumentParser(
        prog=f"genc-studio {name}" if name else "genc-studio",
        description=f"{about}.",
        epilog=command.EXAMPLES if name else _command_list(),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.set_defaults(execute=command.execute)
    if not name:
        parser.add_argument("--version", action="version", version=f"GenC Studio {__version__}")
        parser.add_argument(
            "--self-test",
            action="store_const",
            dest="execute",
            const=_self_test,
            help="check that every part of this installation works",
        )
    command.configure(parser)
    return parser


def _dispatch(words: list[str]) -> int:
    name = words.pop(0) if words and words[0] in COMMANDS else None
    if not name:
        from genc_studio.ui.preload import preload_qt

        preload_qt()
    arguments = parser_for(name).parse_intermixed_args(words)
    return int(arguments.execute(arguments))


def _self_test(_arguments: argparse.Namespace) -> int:
    from genc_studio.cli.self_test import run_checks

    return run_checks()


def _command_list() -> str:
    lines = "".join(f"  {name:<12}{about}\n" for name, about in COMMANDS.items())
    return f"commands:\n{lines}\n{_EXAMPLES}\n\nFor a command's options: genc-studio COMMAND --help"
