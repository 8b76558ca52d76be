"""The parts of the installers that are quick to check. `make installer` proves the rest, by its self-test."""

import os
import plistlib
import shutil
import subprocess
import sys

import pytest
from PIL import Image

from genc_studio.locations import child_command
from tests.support import DATA, ROOT
from tools.installers import icons, macos, windows
from tools.installers.freedesktop import write_share
from tools.installers.notices import notices


def needs(*programs):
    return pytest.mark.skipif(not all(map(shutil.which, programs)), reason=f"needs {', '.join(programs)}")


@pytest.fixture(scope="module")
def portable(tmp_path_factory):
    """The portable folder, without the program."""
    folder = tmp_path_factory.mktemp("portable") / "with space"
    write_share(folder / "share")
    (folder / "_internal").mkdir()
    (folder / "genc-studio").touch(0o755)
    shutil.copy(ROOT / "packaging/linux/register.sh", folder)
    return folder


@pytest.fixture
def as_user(tmp_path):
    def run(*command):
        environment = {"PATH": os.defpath, "HOME": str(tmp_path / "a user")}
        return subprocess.check_output(command, env=environment, text=True)

    return run


@needs("update-mime-database", "update-desktop-database", "desktop-file-validate", "gio")
def test_a_desktop_opens_our_files_with_studio_until_it_is_removed(portable, as_user, blob, tmp_path):
    def kind(content, name):
        return as_user("gio", "info", "-a", "standard::content-type", blob(content, name)).split()[-1]

    as_user(portable / "register.sh")
    trace = (DATA / "version_1.trace").read_bytes()
    for content, name, expected in [
        (b"\x08\x01", "a.binpb", "application/protobuf"),
        (b"a: 1\n", "a.textproto", "text/x-textproto"),
        (trace, "a.trace", "application/x-genc-studio-trace"),
    ]:
        assert kind(content, name) == expected
        assert "genc-studio.desktop" in as_user("gio", "mime", expected).splitlines()[0]
    assert kind(b"execve(...)\n", "other.trace") == "text/plain"
    launcher = tmp_path / "a user/.local/share/applications/genc-studio.desktop"
    assert as_user("desktop-file-validate", launcher) == ""

    as_user(portable / "register.sh", "--remove")
    assert not list((tmp_path / "a user").rglob("*genc-studio*"))


def test_registering_does_not_replace_pips_command(portable, as_user, tmp_path):
    (folder := tmp_path / "a user/.local/bin").mkdir(parents=True)
    (folder / "genc-studio").write_text("pip's")
    with pytest.raises(subprocess.CalledProcessError):
        as_user(portable / "register.sh")
    assert (folder / "genc-studio").read_text() == "pip's"


@needs("makensis")
def test_the_windows_installer_compiles_without_warnings(tmp_path):
    (app := tmp_path / "app").mkdir()
    (app / "genc-studio.exe").write_bytes(b"program")
    windows.compile_installer(app, tmp_path / "studio-setup.exe", tmp_path)
    assert (tmp_path / "studio-setup.exe").read_bytes().startswith(b"MZ")


def test_finder_is_told_of_each_type_that_studio_opens():
    info = plistlib.loads(plistlib.dumps(macos.info()))
    endings = {
        each["UTTypeIdentifier"]: each["UTTypeTagSpecification"]["public.filename-extension"]
        for each in info["UTImportedTypeDeclarations"]
    }
    claimed = [each for each in info["CFBundleDocumentTypes"] if each["LSHandlerRank"] == "Default"]
    opened = {ending for each in claimed for ending in endings[each["LSItemContentTypes"][0]]}
    assert {"binpb", "txtpb", "textproto"} <= opened
    assert "trace" not in opened


def test_icons_have_every_size(tmp_path):
    with Image.open(icons.write_ico(tmp_path)) as ico, Image.open(icons.write_icns(tmp_path)) as icns:
        assert {width for width, _ in ico.info["sizes"]} == set(icons.SIZES)
        assert icns.size == (1024, 1024)
        assert [ico.getpixel(place)[3] for place in ((0, 0), (128, 128))] == [0, 255]


def test_notices_cover_what_is_bundled_and_nothing_else():
    import PySide6
    import tokenizers

    text = notices([PySide6.__file__, tokenizers.__file__, os.__file__, str(ROOT / "LICENSE")])
    for wanted in ("GNU LESSER GENERAL PUBLIC LICENSE", "PYTHON SOFTWARE FOUNDATION", "Includes serde "):
        assert wanted in text
    assert "\nnumpy " not in text


def test_a_bundled_file_of_unknown_origin_stops_the_build(blob):
    with pytest.raises(SystemExit, match="its licence is not known"):
        notices([str(blob(b"", "libstray.so"))])


def test_the_windowed_program_starts_its_children_from_the_console_one(monkeypatch):
    for name, value in {"frozen": True, "platform": "win32", "executable": "/app/GenC Studio.exe"}.items():
        monkeypatch.setattr(sys, name, value, raising=False)
    assert child_command("worker") == ["/app/genc-studio.exe", "--child=worker"]
