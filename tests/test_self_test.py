import os
import subprocess
import sys

import pytest

from genc_studio.errors import StudioError
from genc_studio.locations import RESOURCES
from genc_studio.ui.self_test import paint
from genc_studio.ui.tree.view import DocumentTree
from tests.support import ROOT


def self_test(home, *, before=()):
    """With no variable that points Studio away from the user's own folders."""
    kept = {k: v for k, v in os.environ.items() if not k.startswith(("GENC_", "XDG_", "ORT_", "HF_"))}
    environment = {**kept, "HOME": str(home), "PYTHONPATH": os.pathsep.join(map(str, [*before, ROOT]))}
    # Nothing listens here, so a call that went through a proxy would fail.
    environment |= {"http_proxy": "http://127.0.0.1:1", "no_proxy": ""}
    command = [sys.executable, "-m", "genc_studio", "--self-test"]
    done = subprocess.run(command, env=environment, cwd=home, capture_output=True, text=True)
    return done.returncode, done.stdout


@pytest.fixture
def home(tmp_path):
    (settings := tmp_path / "home/.config/genc-studio").mkdir(parents=True)
    (settings / "settings.json").write_text("damaged")
    return tmp_path / "home"


def test_it_passes_and_leaves_the_users_folders_alone(home):
    status, output = self_test(home)
    assert (status, output.splitlines()[-1]) == (0, "Every check passed."), output
    # Fontconfig keeps a cache for any program that draws text.
    files = {path.name: path.read_bytes() for path in home.rglob("*") if path.is_file()}
    assert {name: each for name, each in files.items() if "cache-" not in name} == {
        "settings.json": b"damaged"
    }


def test_each_broken_part_fails_its_own_check(home, tmp_path):
    (broken := tmp_path / "broken").mkdir()
    (broken / "xllamacpp.py").write_text("raise ImportError('libgomp.so.1: cannot open')")
    (broken / "zstandard.py").write_text("compress = decompress = bytes.upper")
    (broken / "sitecustomize.py").write_text(
        "import os, sys\nif any(word.startswith('--child') for word in sys.orig_argv): os._exit(3)"
    )
    status, output = self_test(home, before=[broken])
    failed = {line.partition("  ")[0] for line in output.splitlines() if "FAILED" in line}
    assert status == 1
    assert failed == {
        "Compile a .proto, edit and save",
        "Run in a child process",
        "Use zstandard",
        "Use llama.cpp",
    }
    assert "libgomp.so.1" in output


def test_a_window_that_draws_nothing_fails(qapp, monkeypatch):
    monkeypatch.setattr(DocumentTree, "paintEvent", lambda *_: None, raising=False)
    with pytest.raises(StudioError, match="The tree was not drawn"):
        paint(RESOURCES / "examples/prompt_chain.binpb")


def test_a_missing_view_fails(qapp, monkeypatch):
    monkeypatch.setitem(sys.modules, "genc_studio.ui.views.graph_view", None)
    with pytest.raises(ImportError, match="graph_view"):
        paint(RESOURCES / "examples/prompt_chain.binpb")
