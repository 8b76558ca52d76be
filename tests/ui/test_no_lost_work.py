import gzip
import os
import resource
import shutil
import socket
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

import pytest
from PySide6.QtWidgets import QMessageBox

from genc_studio import settings
from genc_studio.document.recovery import recovery_folder
from genc_studio.locations import config_folder
from genc_studio.runtime.bindings import Binding, store_binding
from genc_studio.ui.lifecycle.attendant import Attendant
from genc_studio.ui.lifecycle.faults import log_file, report_fault
from genc_studio.wire.varint import encode_field
from tests.hub import hub
from tests.support import DATA, ROOT, model

SMALL = bytes.fromhex("08 05 12 02 68 69")
LARGE = b"\x08\x05" + encode_field(0x12, b"x" * (20 << 20))
TEXT = b"# Keep me.\r\na: 5  # And me.\r\n"


def edited(content):
    return content.replace(b"a: 5", b"a: 77") if content == TEXT else b"\x08\x4d" + content[2:]


@pytest.fixture
def attend(user):
    """As at a start of the program."""
    attendants = []
    user.window.schemas.add_sources([DATA / "m.proto"])

    def start():
        attendants.append(Attendant(user.window, answers_launches=False))
        return attendants[-1]

    yield start
    for attendant in attendants:
        attendant.backups.shut_down()
    shutil.rmtree(recovery_folder(), ignore_errors=True)


def crash(path, *then, meanwhile=lambda: None):
    command = [sys.executable, "-m", "tests.ui.crashing", path, *then]
    with subprocess.Popen(command, stdout=subprocess.PIPE, cwd=ROOT) as process:
        try:
            assert process.stdout.readline() == b"ready\n"
            meanwhile()
        finally:
            process.kill()


def offers(user):
    return [each for each in user.window.workspace.banners.shown.values() if "Restore" in each.buttons]


@pytest.mark.parametrize("fate", ["left alone", "changed", "deleted"])
@pytest.mark.parametrize(
    ("content", "name"),
    [(SMALL, "m.binpb"), (LARGE, "m.binpb"), (SMALL, "m.binpb.gz"), (TEXT, "m.txtpb")],
    ids=["small", "large", "gzip", "text"],
)
def test_unsaved_edits_survive_a_kill(user, attend, blob, content, name, fate):
    pack, unpack = (gzip.compress, gzip.decompress) if name.endswith(".gz") else (bytes, bytes)
    path = blob(pack(content), name)
    crash(path)
    assert all(
        each.stat().st_mode & 0o077 == 0 for each in recovery_folder().glob("*/*") if each.name != "lock"
    )
    if fate != "left alone":
        path.write_bytes(b"\x08\x01") if fate == "changed" else path.unlink()
    backups = attend().backups
    (offer,) = offers(user)
    user.click(offer.buttons["Restore"])
    assert user.session.document.modified
    if fate == "changed":
        with user.answering(QMessageBox.StandardButton.Save):
            user.press("Ctrl+S")
    else:
        user.press("Ctrl+S")
    assert unpack(path.read_bytes()) == edited(content)
    user.wait_until(lambda: backups.settled)
    assert list(recovery_folder().iterdir()) == []


def test_a_kill_during_a_save_leaves_the_original_and_the_edits(user, attend, blob):
    crash(path := blob(LARGE), "save")
    assert path.read_bytes() == LARGE
    attend()
    user.click(offers(user)[0].buttons["Restore"])
    assert user.session.document.buffer.read() == edited(LARGE)
    user.press("Ctrl+Z")
    assert not user.session.document.modified


def test_the_edits_of_a_window_that_still_runs_are_not_offered(user, attend, blob):
    crash(blob(SMALL), meanwhile=attend)
    assert offers(user) == []
    assert len(list(recovery_folder().glob("*/edits"))) == 1


def test_a_damaged_copy_is_never_restored_as_if_it_were_whole(user, attend, blob):
    crash(path := blob(LARGE))
    path.unlink()
    with next(recovery_folder().glob("*/*.copy")).open("r+b") as copy:
        copy.seek(9999)
        copy.write(b"y")
    attend()
    user.click(offers(user)[0].buttons["Restore"])
    assert ("is damaged" in offers(user)[0].label.text(), user.page) == (True, None)


def test_edits_of_format_version_1_are_restored(user, attend):
    (recovery_folder() / "old").mkdir(parents=True)
    shutil.copy(DATA / "version_1.edits", recovery_folder() / "old" / "edits")
    attend()
    user.click(offers(user)[0].buttons["Restore"])
    assert (user.session.name, user.session.document.type_name, user.hex) == (
        "m.binpb",
        "t.M",
        "08 4d 12 02 68 69",
    )


@pytest.fixture
def changing(user, attend):
    def open_and_edit(path):
        user.open(path, type_name="t.M")
        user.select("a")
        user.retype("77")
        return path

    attend()
    return open_and_edit


def test_a_file_that_another_program_changed_is_compared_and_overwritten_only_by_choice(user, changing, blob):
    path = changing(blob(SMALL))
    path.write_bytes(b"\x08\x01")
    user.wait_until(lambda: user.banner("source"))
    mine = user.page
    user.click(user.banner("source").buttons["Compare"])
    assert [page.session.document.buffer.read() for page in user.window.workspace.pages] == [
        edited(SMALL),
        b"\x08\x01",
    ]
    assert (user.page, path.read_bytes()) == (mine, b"\x08\x01")
    user.click(user.banner("source").buttons["Keep Mine"])
    user.press("Ctrl+S")
    assert path.read_bytes() == edited(SMALL)


def test_a_truncated_file_is_reloaded(user, changing, blob):
    os.truncate(changing(blob(SMALL)), 2)
    user.wait_until(lambda: user.banner("source"))
    with user.answering(QMessageBox.StandardButton.Discard):
        user.click(user.banner("source").buttons["Reload"])
    assert user.hex == "08 05"


def test_a_deleted_file_is_kept(user, attend, blob):
    attend()
    user.open(path := blob(LARGE), type_name="t.M")
    path.unlink()
    user.wait_until(lambda: user.banner("source"))
    user.click(user.banner("source").buttons["Keep Mine"])
    assert user.session.document.modified
    user.press("Ctrl+S")
    assert path.read_bytes() == LARGE


def test_a_write_that_runs_out_of_room_leaves_the_original_and_the_edits(user, changing, blob, tmp_path):
    path = changing(blob(LARGE))
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (10 << 20, limits[1]))
    try:
        user.press("Ctrl+S")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert "Your edits are still here" in user.banner("save").label.text()
    assert (path.read_bytes(), list(tmp_path.iterdir())) == (LARGE, [path])
    user.press("Ctrl+S")
    assert path.read_bytes() == edited(LARGE)


def test_a_read_only_folder_leaves_the_original_and_the_edits(user, changing):
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "m.binpb")).write_bytes(SMALL)
        changing(path)
        path.chmod(0o666)
        Path(folder).chmod(0o555)
        # Permissions do not hold root back.
        me = os.geteuid()
        os.seteuid(me or 65534)
        try:
            user.window.files.save(user.page)
        finally:
            os.seteuid(me)
        assert "Permission denied" in user.banner("save").label.text()
        assert (path.read_bytes(), user.session.document.modified) == (SMALL, True)


def test_damaged_settings_are_set_aside_and_that_is_said(user, attend):
    (config_folder() / "settings.json").write_text('{"theme": "da')
    attend()
    assert "settings.damaged" in user.banner("settings").label.text()
    settings.remember("theme", "dark")
    assert (config_folder() / "settings.damaged").read_text() == '{"theme": "da'


def test_a_dropped_connection_fails_its_call_and_the_next_run_works(no_models, user, computing):
    with socket.create_server(("127.0.0.1", 0)) as server:

        def answer_half():
            with server.accept()[0] as caller:
                caller.recv(1 << 16)
                caller.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: 999\r\n\r\n")
                caller.sendall(b'data: {"choices": [{"delta": {"content": "Hal"}}]}\n\n')

        threading.Thread(target=answer_half).start()
        store_binding("/m", Binding(f"http://127.0.0.1:{server.getsockname()[1]}"))
        computing(model("/m"))
        user.run()
    assert user.cell("Result").startswith("UNAVAILABLE: The connection to 127.0.0.1")
    store_binding("/m", Binding("canned:Whole"))
    user.run()
    assert user.cell("Result") == '"Whole"'


def test_an_interrupted_download_is_explained_and_offered_again(no_models, user, computing, monkeypatch):
    with hub(monkeypatch, "stalls") as server:
        computing(model())
        user.run()
        user.click(user.banner("weights").buttons["Download 438 MB"])
        user.wait_until(server.asked.is_set)
        server.behaviour = "refuses"
        server.closing.set()
        user.wait_until(lambda: "Download 438 MB" in user.banner("weights").buttons)
    assert user.banner("weights").label.text().startswith("Could not download the safety scorer")
    user.run()
    assert "test model" in user.cell("Result")


def test_an_unexpected_exception_is_logged_and_shown(user, changing, blob, monkeypatch):
    changing(blob(SMALL))
    monkeypatch.setattr(sys, "excepthook", lambda _, error, __: report_fault(user.window.workspace, error))
    monkeypatch.setattr(user.tree, "edit_value", lambda: 1 / 0)
    user.press("F2")
    assert "ZeroDivisionError" in user.banner("error").label.text()
    assert "Traceback" in log_file().read_text()
    assert user.session.document.buffer.read() == edited(SMALL)
