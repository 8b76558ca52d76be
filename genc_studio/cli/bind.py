import argparse
import getpass
import sys

from genc_studio.cli.hosting import positive
from genc_studio.cli.output import write
from genc_studio.errors import StudioError
from genc_studio.inference.keys import store_key
from genc_studio.inference.reply import TIMEOUT
from genc_studio.runtime.bindings import TARGET_FORMS, Binding, store_binding, stored_bindings

EXAMPLES = """examples:
  genc-studio bind
  genc-studio bind /cloud/large 'https://api.openai.com/v1#gpt-4o-mini' --key
  genc-studio bind /cloud/large --remove"""


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("uri", metavar="URI", nargs="?", help="a model URI; with none, the table is printed")
    parser.add_argument("target", metavar="TARGET", nargs="?", help=TARGET_FORMS)
    parser.add_argument(
        "--key", action="store_true", help="ask for the server's key, and keep it in the system keyring"
    )
    parser.add_argument("--parallel", type=positive, metavar="N", help="calls at once")
    parser.add_argument("--timeout", type=float, default=TIMEOUT, metavar="SECONDS", help="for each request")
    parser.add_argument("--max-tokens", type=positive, metavar="N", help="the longest reply")
    parser.add_argument(
        "--temperature", type=float, metavar="T", help="by default the server's own, or 0 locally"
    )
    parser.add_argument("--remove", action="store_true", help="remove the binding")


def execute(arguments: argparse.Namespace) -> int:
    if arguments.uri is None:
        write(f"{uri}={binding.target}\n" for uri, binding in stored_bindings().items())
    elif arguments.remove:
        store_binding(arguments.uri, None)
    elif arguments.target is None:
        raise StudioError(f"Say what answers {arguments.uri}: {TARGET_FORMS}.")
    else:
        binding = Binding(*(getattr(arguments, name) for name in Binding._fields))
        if arguments.key:
            if binding.address is None:
                raise StudioError("Only a server has a key.")
            key = (
                getpass.getpass(f"Key for {binding.address}: ")
                if sys.stdin.isatty()
                else sys.stdin.readline()
            )
            store_key(binding.address, key.strip())
        store_binding(arguments.uri, binding)
    return 0
