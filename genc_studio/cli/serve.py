import argparse
import gc
import os
import signal
from pathlib import Path

from genc_studio.cli.downloads import fetch_all
from genc_studio.cli.hosting import TOKEN_VARIABLE, add_host_options, positive, print_log, setup_from
from genc_studio.errors import StudioError
from genc_studio.runtime.server import ServerOptions, start_server
from genc_studio.runtime.setup import HostFactory, Setup

EXAMPLES = f"""examples:
  genc-studio serve --listen 127.0.0.1:50051 --model /cloud/large=http://localhost:11434#llama3.2
  {TOKEN_VARIABLE}=... genc-studio serve --listen 0.0.0.0:50051 --tls-cert chain.pem --tls-key key.pem"""

_LIMITS = {
    "max_values": "values stored",
    "max_stored_bytes": "bytes stored",
    "max_message": "bytes in a message",
}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--listen",
        default="127.0.0.1:50051",
        metavar="HOST:PORT",
        help="port 0 picks one (default: %(default)s)",
    )
    parser.add_argument(
        "--token", help=f"the bearer token that clients must send; by default {TOKEN_VARIABLE}"
    )
    parser.add_argument("--tls-cert", type=Path, metavar="FILE", help="the certificate chain, as PEM")
    parser.add_argument("--tls-key", type=Path, metavar="FILE", help="its private key")
    parser.add_argument(
        "--reflection",
        action=argparse.BooleanOptionalAction,
        default=True,
        help="describe the service to clients",
    )
    for name, about in _LIMITS.items():
        default = ServerOptions._field_defaults[name]
        parser.add_argument(
            f"--{name.replace('_', '-')}",
            type=positive,
            default=default,
            metavar="N",
            help=f"most {about} (default: {default:,})",
        )
    add_host_options(parser)


def execute(arguments: argparse.Namespace) -> int:
    if bool(arguments.tls_cert) != bool(arguments.tls_key):
        raise StudioError("TLS needs both --tls-cert and --tls-key.")
    options = ServerOptions(
        arguments.listen,
        arguments.token or os.environ.get(TOKEN_VARIABLE, ""),
        (arguments.tls_cert, arguments.tls_key) if arguments.tls_cert else None,
        arguments.reflection,
        **{name: getattr(arguments, name) for name in _LIMITS},
    )
    # Clients get what this command names, and none of the models, keys or plugins set up in the window.
    setup = setup_from(arguments, Setup())
    fetch_all(
        [
            weights
            for binding in setup.bindings.values()
            if (weights := binding.weights) and not weights.installed
        ]
    )
    server, address = start_server(options, HostFactory(setup), print_log)
    # Unlike a command that soon exits, a server must keep collecting its garbage.
    gc.freeze()
    gc.set_threshold(700)
    print(f"Serving genc.v0.Executor on {address}", flush=True)
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: server.stop(grace=1))
    server.wait_for_termination()
    return 0
