import argparse

from genc_studio.cli.main import COMMANDS, parser_for
from genc_studio.cli.output import write

EXAMPLES = """examples:
  genc-studio completion bash > ~/.local/share/bash-completion/completions/genc-studio
  genc-studio completion zsh > ~/.zfunc/_genc-studio
  genc-studio completion fish > ~/.config/fish/completions/genc-studio.fish"""

# Arguments that are shown with these names can be files.
_FILES = {
    "FILE",
    "OUT",
    "SOURCE",
    "A",
    "B",
    "NEW",
    "NPY",
    "SCORER",
    "TARGET",
    "default|FILE",
    "HOST[:PORT]|PATH",
}
# Files to open stand where a command does, which a parser cannot say. These lines follow shtab's.
_FILES_TO_OPEN = {
    "bash": "_shtab_genc_studio_pos_0_COMPGEN=_shtab_compgen_files\n_shtab_genc_studio_pos_0_nargs='*'",
    "zsh": f"[[ $words[2] == ({'|'.join(COMMANDS)}) && $CURRENT -gt 2 ]] || _files",
    "fish": "complete -c genc-studio -n _shtab_genc_studio_using -F",
}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("shell", metavar="SHELL", choices=list(_FILES_TO_OPEN), help="bash, zsh or fish")


def execute(arguments: argparse.Namespace) -> int:
    write([script_for(arguments.shell)])
    return 0


def script_for(shell: str) -> str:
    """It holds every option, so completing never starts Studio."""
    import shtab

    root = parser_for(None)
    root._actions[:] = [action for action in root._actions if action.option_strings]
    commands = root.add_subparsers()
    for name, about in COMMANDS.items():
        commands.add_parser(name, help=about, description=about, parents=[parser_for(name)], add_help=False)
    for parser in (root, *commands.choices.values()):
        for action in parser._actions:
            if action.metavar in _FILES:
                vars(action)["complete"] = shtab.FILE
    return f"{shtab.complete(root, shell)}\n{_FILES_TO_OPEN[shell]}\n"
