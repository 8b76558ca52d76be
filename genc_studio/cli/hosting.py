"""The options that `run` and `serve` share: models, plugins, consent and limits."""

from __future__ import annotations

import argparse

from genc_studio import settings
from genc_studio.cli.output import tell
from genc_studio.errors import StudioError
from genc_studio.inference.reply import TIMEOUT
from genc_studio.runtime.bindings import TARGET_FORMS, Binding, check_binding
from genc_studio.runtime.host import MAX_CALLS, MAX_DEPTH
from genc_studio.runtime.printing import value_text
from genc_studio.runtime.setup import Setup

TOKEN_VARIABLE = "GENC_STUDIO_TOKEN"


def positive(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError(f"{text} is not a whole number above 0")
    return int(text)


def add_host_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("what the computation may use; the first four may be repeated")
    for option, metavar, about in (
        ("--model", "URI=TARGET", f"bind a model URI to {TARGET_FORMS}"),
        ("--plugin", "FILE", "load Python functions and models from this file"),
        ("--allow", "HOST[:PORT]|PATH", "let it reach a host or file that it names"),
        ("--executor", "NAME=HOST:PORT", "name a remote executor for delegate"),
    ):
        group.add_argument(option, action="append", default=[], metavar=metavar, help=about)
    group.add_argument(
        "--parallel",
        type=positive,
        metavar="N",
        help="calls at once to each bound model (default: 8, local 4)",
    )
    group.add_argument(
        "--timeout", type=float, metavar="SECONDS", help=f"for each request (default: {TIMEOUT:g})"
    )
    group.add_argument(
        "--max-calls", type=positive, metavar="N", help=f"end a run after N calls (default: {MAX_CALLS:,})"
    )
    group.add_argument(
        "--max-depth", type=positive, metavar="N", help=f"or N nested steps (default: {MAX_DEPTH:,})"
    )


def setup_from(arguments: argparse.Namespace, base: Setup) -> Setup:
    if trouble := settings.set_aside_if_damaged():
        tell(trouble)
    given = {uri: Binding(target) for uri, target in _pairs("--model", arguments.model).items()}
    for uri, binding in given.items():
        check_binding(uri, binding)
    each = {name: value for name in ("parallel", "timeout") if (value := getattr(arguments, name))}
    return Setup(
        {uri: binding._replace(**each) for uri, binding in {**base.bindings, **given}.items()},
        [*base.plugins, *arguments.plugin],
        {**base.executors, **_pairs("--executor", arguments.executor)},
        arguments.allow,
        arguments.max_calls or base.max_calls,
        arguments.max_depth or base.max_depth,
        arguments.timeout or base.timeout,
    )


def _pairs(option: str, values: list[str]) -> dict[str, str]:
    for value in values:
        if "=" not in value:
            raise StudioError(f"{option} {value} needs a name, =, and what it stands for.")
    return dict(value.split("=", 1) for value in values)


def print_log(encoded: bytes) -> None:
    tell(value_text(encoded))
