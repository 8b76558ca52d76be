"""Completion in the real shells, where they are installed."""

import os
import re
import shlex
import shutil
import subprocess
import sys

import pytest

from genc_studio.cli.completion import script_for
from genc_studio.cli.main import COMMANDS, parser_for

# Each prints what it would offer at the end of the line in $LINE.
_ASKING = {
    "bash": """
        source genc-studio.bash
        read -ra COMP_WORDS <<<"$LINE"
        [[ $LINE == *" " ]] && COMP_WORDS+=("")
        COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
        _shtab_genc_studio
        printf '%s\\n' "${COMPREPLY[@]}"
    """,
    "fish": "function genc-studio; end; source genc-studio.fish; complete -C $LINE",
    "zsh": """
        zmodload zsh/zpty
        zpty shell zsh -f
        zpty -w shell 'fpath=($PWD $fpath); autoload compinit; compinit -uD; genc-studio() { print -l -- $@ }'
        zpty -n -w shell "$LINE"$'\\t\\n'
        zpty -w shell exit
        zpty -r shell
    """,
}
_SCRIPTS = {"bash": "genc-studio.bash", "zsh": "_genc-studio", "fish": "genc-studio.fish"}


@pytest.mark.parametrize("shell", _ASKING)
@pytest.mark.parametrize(
    ("line", "offered"),
    [
        ("conv", "convert"),
        ("myst", "mystery.bin"),
        ("a.bin myst", "mystery.bin"),
        ("--self", "--self-test"),
        ("run myst", "mystery.bin"),
        ("run a.bin --enf", "--enforce"),
        ("get a.bin --schema myst", "mystery.bin"),
        ("set a.bin 1 2 --as sint6", "sint64"),
    ],
)
def test_a_shell_completes(shell, line, offered, tmp_path):
    if not shutil.which(shell):
        pytest.skip(f"{shell} is not installed")
    (tmp_path / _SCRIPTS[shell]).write_text(script_for(shell))
    (tmp_path / "mystery.bin").touch()
    environment = {"PATH": os.defpath, "HOME": str(tmp_path), "TERM": "xterm", "LINE": f"genc-studio {line}"}
    command = [shutil.which(shell), "-c", _ASKING[shell]]
    assert offered in subprocess.check_output(command, cwd=tmp_path, env=environment, text=True, timeout=20)


def test_other_commands_do_not_load_the_completer(blob):
    code = "import sys; from genc_studio.cli.main import main; main(sys.argv[1:]); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code, "info", blob("0801")], text=True).split()
    assert "genc_studio.cli.info" in loaded
    assert not {"shtab", "genc_studio.cli.completion", "genc_studio.cli.self_test"} & set(loaded)


def test_the_main_help_has_examples_that_parse():
    examples = re.findall(r"^  genc-studio (.*)", parser_for(None).epilog, re.MULTILINE)
    assert examples
    for words in map(shlex.split, examples):
        name = words.pop(0) if words[0] in COMMANDS else None
        assert callable(parser_for(name).parse_intermixed_args(words).execute)
