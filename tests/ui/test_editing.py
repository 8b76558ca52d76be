import os
from pathlib import Path

import onnx
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QAbstractItemModelTester, QTest
from PySide6.QtWidgets import QApplication, QComboBox, QMessageBox

from genc_studio.ui.opening import recent_files
from genc_studio.ui.system_check import missing_library_advice
from genc_studio.wire import source
from genc_studio.wire.varint import encode_field
from tests.support import DATA, corpus, nested

Button = QMessageBox.StandardButton


@pytest.fixture
def editing(user, blob):
    """Opens bytes as a test.Everything, with Qt's model tester watching every change."""

    def open_bytes(content):
        path = blob(content)
        user.open(path, DATA / "everything.proto", "test.Everything")
        QAbstractItemModelTester(
            user.tree.rows, QAbstractItemModelTester.FailureReportingMode.Warning, user.tree
        )
        return path

    return open_bytes


def test_rename_a_node_of_an_onnx_model_save_and_undo(user, blob):
    original = corpus("onnx_resnet50_light.onnx").read_bytes()
    path = blob(original, "resnet.onnx")
    user.drop(path)
    assert "shown by number" in user.banner("type").label.text()
    with user.answering(Path(onnx.__file__).with_name("onnx.proto")):
        user.click(user.banner("type").buttons["Add Schema…"])
    assert user.session.document.type.name == "onnx.ModelProto"

    user.select("graph.node[400].name")
    assert "identifier" in user.inspector.comment.text()
    user.retype("a_longer_name_than_before")
    user.press("Ctrl+S")

    expected = onnx.load_from_string(original)
    expected.graph.node[400].name = "a_longer_name_than_before"
    assert onnx.load(path) == expected
    # This file is in the form that protobuf writes, so its output is exactly the least change.
    assert onnx.load_from_string(original).SerializeToString() == original
    assert path.read_bytes() == expected.SerializeToString()
    user.press("Ctrl+Z", "Ctrl+S")
    assert path.read_bytes() == original


def test_bad_input_is_explained_in_place_and_changes_nothing(user, editing):
    editing("28 05")
    user.press("Down")
    user.retype("3000000000")
    assert "out of range" in user.tree.editors.complaint.text()
    assert user.tree.editors.complaint.isVisible()
    assert (QApplication.focusWidget().text(), user.hex) == ("3000000000", "28 05")
    user.press("Escape")
    assert not user.tree.editors.complaint.isVisible()
    assert user.session.undo_stack.count() == 0


def test_each_type_has_its_editor(user, editing):
    editing("40 00 52 01 ff 80 01 01")
    user.press("Down", "F2")
    assert isinstance(QApplication.focusWidget(), QComboBox)
    user.press("Up", "Down")
    user.retype("00 7f")
    user.press("Down")
    user.retype("BLUE")
    assert user.rows("Value")[1:] == ["true", "00 7f", "BLUE"]
    user.press(*["Ctrl+Z"] * 3)
    assert user.hex == "40 00 52 01 ff 80 01 01"


def test_a_new_message_is_built_by_keyboard_and_saved(user, tmp_path):
    user.drop(DATA / "everything.proto")

    def choose(dialog):
        QTest.keyClicks(dialog.search, "everything")
        QTest.keyClick(dialog.search, Qt.Key.Key_Return)

    with user.answering(choose):
        user.press("Ctrl+N")
    for field, text in (("maybe", "0"), ("numbers", "-1"), ("counts", "apples")):
        user.press("Home", "Ins")
        user.pick(field)
        user.type(text)
        user.press("Return")
    user.retype("3")
    with user.answering(tmp_path / "new.binpb"):
        user.press("Ctrl+S")
    message = user.session.document.type.message_class.FromString((tmp_path / "new.binpb").read_bytes())
    assert (message.HasField("maybe"), message.numbers, dict(message.counts)) == (True, [-1], {"apples": 3})
    assert recent_files() == [tmp_path / "new.binpb"]


def test_unset_fields_can_be_shown_and_set(user, editing):
    editing("")
    user.press("Ctrl+U")
    assert ("a_double", "not set, reads as 0.0") in user.rows("Field", "Value")
    assert ("maybe", "not set") in user.rows("Field", "Value")
    user.press("Down")
    user.retype("2")
    assert (user.cell("Field"), user.hex) == ("a_double", "09 00 00 00 00 00 00 00 40")


def test_elements_are_moved_duplicated_cut_and_pasted_and_all_is_undone(user, editing):
    path = editing("b2 01 02 28 01 b2 01 02 28 02")
    user.select("children[0].a_int32")
    user.press("Up", "Alt+Down")
    assert user.rows("Value")[2:] == ["{a_int32: 2}", "{a_int32: 1}", "1"]
    assert user.cell("Field") == "[1]"
    user.press("Ctrl+D")
    assert user.cell("Field") == "[2]"
    user.select("children[0]")
    user.press("Ctrl+X", "End", "Ctrl+V")
    assert user.hex == "b2 01 02 28 01 b2 01 02 28 01 b2 01 02 28 02"
    user.press("Del", *["Ctrl+Z"] * 5)
    assert user.hex == path.read_bytes().hex(" ")
    assert not user.session.document.modified
    user.press("Ctrl+Y")
    assert user.hex == "b2 01 02 28 02 b2 01 02 28 01"


def test_a_paste_that_does_not_fit_is_refused(user, editing):
    editing("28 05 4a 01 78")
    user.press("End", "Ctrl+C", "Up", "Ctrl+V")
    assert "does not fit a_int32" in user.banner("refused").label.text()
    QApplication.clipboard().setText("7")
    user.press("Ctrl+V")
    assert user.hex == "28 07 4a 01 78"


def test_a_oneof_is_switched(user, editing):
    editing("d2 01 01 78 c8 01 05")
    assert user.rows("Type")[1:] == ["string, oneof choice, overridden", "int32, oneof choice"]
    user.press("End")
    user.do("edit.switch")
    user.pick("three")
    assert user.hex == "da 01 00"
    user.press("Ctrl+Z")
    assert user.hex == "d2 01 01 78 c8 01 05"


def test_the_hex_pane_shares_the_selection_and_its_edits_are_undone(user, editing):
    editing("28 05 8a 01 03 4a 01 78")
    pane = user.panes.hex_view
    user.press("Down")
    assert pane.caret == 0
    user.click(pane.viewport(), pane.byte_rect(7).center().toPoint())
    assert (user.cell("Field"), user.cell("Value")) == ("a_string", '"x"')
    pane.setFocus()
    user.type("79")
    assert '"y"' in user.rows("Value")
    user.press("Left", "Del")
    assert (
        "needs 3 bytes, 2 remain"
        in user.tree.rows.item(user.tree.rows.index(1, 0, user.tree.rows.index(0, 0))).problem
    )
    user.press("Ctrl+Z", "Ctrl+Z")
    assert user.hex == "28 05 8a 01 03 4a 01 78"


def test_bytes_are_exported_and_replaced(user, editing, blob, tmp_path):
    editing("8a 01 04 52 02 00 ff")
    user.select("child.a_bytes")
    with user.answering(tmp_path / "out.bin"):
        user.do("edit.export")
    assert (tmp_path / "out.bin").read_bytes() == b"\x00\xff"
    with user.answering(blob(b"\xff" * 200, "in.bin")):
        user.do("edit.import")
    assert user.hex == "8a 01 cb 01 52 c8 01" + " ff" * 200
    user.select("child")
    with user.answering(tmp_path / "in.bin"):
        user.do("edit.import")
    assert "not a message" in user.banner("refused").label.text()


def test_a_text_of_several_lines_keeps_what_was_not_typed_over(user, editing):
    text = "one\r\ntwo\u00a0\u2029three\u2028\n"
    path = editing(encode_field(0x4A, text.encode()))
    user.press("Down", "F2", "Ctrl+End")
    assert user.inspector.content.content.editor.hasFocus()
    user.type("!")
    user.press("Ctrl+S")
    assert path.read_bytes() == encode_field(0x4A, f"{text}!".encode())


def test_closing_asks_before_work_is_lost(user, editing):
    path = editing("28 05")
    user.press("Down", "F2")
    user.type("6")
    with user.answering(Button.Cancel):
        user.window.close()
    assert user.window.isVisible()
    assert user.window.workspace.tabText(0) == "blob.binpb*"
    with user.answering(Button.Save):
        user.press("Ctrl+W")
    assert (user.page, path.read_bytes()) == (None, b"\x28\x06")
    assert user.window.welcome.isVisible()


def test_each_tab_has_its_own_history(user, editing, blob):
    editing("28 05")
    user.press("Down", "Del")
    user.open(blob("28 06", "second.binpb"), type_name="test.Everything")
    assert not user.window.commands["edit.undo"].isEnabled()
    user.press("Ctrl+Tab", "Ctrl+Z")
    assert user.hex == "28 05"


def test_a_long_list_opens_at_once_and_folds_into_ranges(user, blob):
    record = encode_field(0xB2, b"\x28\x05")
    user.open(blob(record * 150_000), DATA / "everything.proto", "test.Everything")
    assert user.tree.rows.loading
    user.wait_until(lambda: not user.tree.rows.loading)
    assert user.rows("Value")[1] == "150,000 elements"
    user.select("children[149999].a_int32")
    user.retype("6")
    assert "[149,900 … 149,999]" in user.rows("Field")
    assert user.session.document.buffer.read()[-10:] == record + record[:-1] + b"\x06"


def test_a_message_over_two_gibibytes_gets_a_note(user, blob):
    path = blob("52 80 80 80 80 08")
    os.truncate(path, 6 + (1 << 31))
    user.open(path, DATA / "everything.proto", "test.Everything")
    assert user.banner("size")


def test_a_table_opened_during_indexing_ends_with_every_row(user, blob):
    user.open(blob(encode_field(0xB2, b"\x28\x05") * 150_000), DATA / "everything.proto", "test.Everything")
    table = user.page.show_view("Table")
    assert len(table.rows.order) < 150_000
    user.wait_until(lambda: not table.job.running)
    assert len(table.rows.order) == 150_000


def test_deep_nesting_is_edited(user, blob):
    user.open(blob(nested(b"\x08\x05", 0x2A, 1000)), DATA / "m.proto", "t.M")
    user.select("c." * 1000 + "a")
    user.retype("6")
    assert user.session.document.buffer.read() == nested(b"\x08\x06", 0x2A, 1000)


def test_a_large_file_that_is_truncated_while_open_gets_a_banner(user, blob, monkeypatch):
    monkeypatch.setattr(source, "IN_MEMORY_LIMIT", 0)
    path = blob(nested(b"\x08\x05" * 100_000, 0x2A, 3))
    user.open(path, DATA / "m.proto", "t.M")
    path.write_bytes(b"\x08\x07")
    user.tree.expandAll()
    user.wait_until(lambda: user.banner("source"))
    user.click(user.banner("source").buttons["Reload"])
    assert user.rows("Value")[1] == "7"


def test_markup_in_a_file_stays_text(user, editing):
    editing(encode_field(0x4A, b"<img src=x><b>bold and long enough for a tooltip</b>"))
    user.press("Down")
    assert "&lt;img" in user.cell("Value", Qt.ItemDataRole.ToolTipRole)


def test_no_two_actions_share_keys(user):
    commands = user.window.commands
    keys = [key.toString() for action_id in commands.declared for key in commands[action_id].shortcuts()]
    assert len(keys) == len(set(keys))


def test_a_missing_system_library_names_its_package():
    advice = missing_library_advice("libxcb-cursor.so.0: cannot open shared object file")
    assert "libxcb-cursor0" in advice.partition("sudo apt install")[2]
