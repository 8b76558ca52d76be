import gzip

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QAbstractItemModelTester, QTest
from PySide6.QtWidgets import QApplication, QLineEdit, QMessageBox

from genc_studio.document.paths import path_of
from genc_studio.ui.exporting import export_to
from genc_studio.ui.opening import recent_files
from tests.support import DATA, corpus

Button = QMessageBox.StandardButton
FRUIT = [
    {"a_string": "pear", "a_uint64": 2**64 - 1},
    {"a_string": "apple", "a_uint64": 9},
    {"a_string": "apricot", "a_uint64": 10},
]


@pytest.fixture
def opening(user, blob, catalog):
    def open_message(name="x.binpb", **fields):
        path = blob(catalog.find("test.Everything").message_class(**fields).SerializeToString(), name)
        user.open(path, DATA / "everything.proto", "test.Everything")
        return path

    return open_message


def choose_type(name):
    def choose(dialog):
        QTest.keyClicks(dialog.search, name)
        QTest.keyClick(dialog.search, Qt.Key.Key_Return)

    return choose


def listed(user, results, column=0):
    user.wait_until(lambda: not results.job.running)
    return [results.rows.index(row, column).data() for row in range(results.rows.rowCount())]


def test_a_dropped_stream_is_read_edited_and_saved_compressed(user, blob):
    path = blob(gzip.compress(bytes.fromhex("02 08 05 02 08 06")), "mystery")
    user.drop(path)
    assert user.rows("Field", "Value")[1:] == [("records", "2 records"), ("[0]", "{1: 5}"), ("[1]", "{1: 6}")]
    assert "gzip+delimited" in user.window.statusBar().place.text()
    user.select("[1].1")
    user.retype("300")
    user.press("Ctrl+S")
    assert gzip.decompress(path.read_bytes()).hex(" ") == "02 08 05 03 08 ac 02"


def test_the_choices_for_a_file_are_remembered(user, blob):
    path = blob("02 08 05 02 08 06")
    user.drop(DATA / "m.proto", path)
    with user.answering(choose_type("t.M")):
        user.press("Ctrl+T")
    user.select("[0]")
    with user.answering(choose_type("BoolValue")):
        user.do("schema.record")
    user.wait_until(recent_files)
    user.press("Ctrl+W")
    user.drop(path)
    assert user.rows("Value")[2:] == ["true", "{a: 6}"]


def test_pasted_text_opens_and_the_other_reading_is_offered(user):
    QApplication.clipboard().setText("0808")
    user.press("Ctrl+Shift+V")
    assert user.rows("Field", "Value")[1:] == [("1", "8")]
    user.click(user.banner("container").buttons["Read as plain"])
    assert (user.rows("Field")[1:], user.window.workspace.count()) == (["6"], 1)


def test_what_is_not_protobuf_says_so_and_can_be_overruled(user, blob):
    user.drop(blob(b"\x89PNG\r\n\x1a\n"))
    assert "a PNG picture" in user.banner("error").label.text()
    user.click(user.banner("error").buttons["Open as Protobuf Anyway"])
    assert user.hex.startswith("89 50")


def test_a_field_with_no_schema_is_retyped_and_renamed_everywhere(user, blob, tmp_path):
    user.drop(blob("12 04 0a 02 68 69 12 04 0a 02 68 6a"))
    user.select("2[0].1")
    assert user.cell("Value") == '"hi"'
    user.click(user.inspector.readings.content.buttons["message"])
    user.select("2[1].1.13")

    def rename(dialog):
        dialog.findChild(QLineEdit).setText("count")
        QTest.keyClick(dialog, Qt.Key.Key_Return)

    with user.answering(rename):
        user.press("F6")
    user.select("2[0].1.count")
    assert user.cell("Value") == "105"
    with user.answering(tmp_path / "out.proto"):
        user.do("file.export")
        user.pick("&Schema")
    assert "uint64 count = 13;" in (tmp_path / "out.proto").read_text()
    user.press("Ctrl+Z", "Ctrl+Z")
    assert user.cell("Value") == '"hi"'
    assert not user.session.document.modified


def test_a_number_that_shows_as_a_fraction_is_edited_as_one(user, blob):
    user.drop(blob("15 00 00 00 40"))
    user.press("Down")
    assert user.cell("Value") == "2.0 or 1073741824"
    user.retype("3")
    assert user.hex == "15 00 00 40 40"


def test_text_that_cannot_be_applied_does_not_trap_the_tab(user, opening):
    opening(a_int32=1)
    user.press("Ctrl+3")
    user.type("nme: ")
    with user.answering(Button.Discard):
        user.press("Ctrl+W")
    assert user.page is None


def test_a_number_shows_its_other_readings(user, blob):
    user.drop(blob("08 80 cc b9 ff 05"))
    user.select("1")
    assert [each.text() for each in user.inspector.readings.content.values] == [
        "1609459200",
        "804729600",
        "2021-01-01T00:00:00Z (s)",
    ]


def test_bytes_are_decoded_as_a_message_and_edited_in_place(user, opening):
    opening(a_bytes=b"\x08\x3c")
    user.press("Down")
    with user.answering(choose_type("google.protobuf.Duration")):
        user.do("schema.decode")
    user.select("a_bytes.seconds")
    user.retype("300")
    assert user.hex == "52 03 08 ac 02"


def test_times_and_structs_are_readable(user, blob):
    user.open(
        blob(b'{"when": "2021-01-01T00:00:00Z", "details": {"a": [true]}}', "x.json"),
        DATA / "everything.proto",
    )
    assert user.rows("Value")[1:] == ["2021-01-01T00:00:00Z", '{"a": [true]}']


def test_a_problem_is_listed_and_repaired_and_that_is_undone(user, blob):
    user.open(blob("08 05 0a"), DATA / "m.proto", "t.M")
    user.press("Ctrl+Shift+M")
    pane = user.panes.problems.content
    assert listed(user, pane.problems) == ["The field at offset 2 is cut short."]
    assert user.panes.tabText(user.panes.currentIndex()) == "Problems (1)"
    user.click(pane.repairs["Remove the Byte"])
    assert (listed(user, pane.problems), user.hex) == ([], "08 05")
    user.press("Ctrl+Z")
    assert user.hex == "08 05 0a"


def test_find_and_replace_as_one_step(user, opening):
    original = opening(children=FRUIT).read_bytes()
    user.press("Ctrl+F")
    user.type("AP")
    user.press("Return")
    pane = user.panes.finder.content
    assert listed(user, pane.matches) == ["children[1].a_string", "children[2].a_string"]
    user.press("F3", "F3")
    assert user.cell("Value") == '"apricot"'
    pane.replacement.setText("top")
    user.click(pane.replace_all)
    assert b"topple" in user.session.document.buffer.read()
    assert user.cell("Value") == '"topricot"'
    user.press("Ctrl+1", "Ctrl+Z")
    assert user.session.document.buffer.read() == original


def test_the_palette_runs_commands_and_goes_to_paths(user, opening):
    opening(children=FRUIT)
    user.press("Ctrl+G")
    QTest.keyClicks(QApplication.activePopupWidget().text, "children[2].a_s\r")
    assert user.cell("Value") == '"apricot"'
    user.press("Ctrl+Shift+P")
    QTest.keyClicks(QApplication.activePopupWidget().text, "edit remove\r")
    assert b"apricot" not in user.session.document.buffer.read()


def test_the_table_sorts_filters_edits_and_exports(user, opening, tmp_path):
    opening(children=FRUIT)
    table = user.page.show_view("Table")
    QAbstractItemModelTester(table.rows, QAbstractItemModelTester.FailureReportingMode.Warning, table)
    number = table.rows.columns.index("a_uint64")

    def values():
        user.wait_until(lambda: not table.job.running and not table._soon.isActive())
        return [table.rows.index(row, number).data() for row in range(table.rows.rowCount())]

    table.grid.horizontalHeader().setSortIndicator(number, Qt.SortOrder.AscendingOrder)
    assert values() == ["9", "10", "18446744073709551615"]
    table.filter.setText("ap")
    assert values() == ["9", "10"]
    table.grid.setCurrentIndex(table.rows.index(1, number))
    assert path_of(user.session.selected) == "children[2].a_uint64"
    user.retype("11")
    assert values() == ["9", "11"]
    with user.answering(tmp_path / "rows.jsonl"):
        user.click(table.exports[".jsonl"])
    assert (tmp_path / "rows.jsonl").read_text().splitlines() == [
        '{"aUint64": "9","aString": "apple"}',
        '{"aUint64": "11","aString": "apricot"}',
    ]


def test_the_text_view_changes_only_what_differs(user, blob):
    user.open(blob("70 09 12 01 7a 08 85 00"), DATA / "m.proto", "t.M")
    user.press("Ctrl+3")
    view = user.page.show_view("Text")
    assert view.editor.toPlainText() == 'a: 5\ns: "z"\n14: 9\n'
    user.press("Down", "End", "Left")
    user.type("z")
    user.press("Ctrl+End")
    user.type("nme: 1")
    user.press("Ctrl+1")
    assert view.isVisible()
    assert view.note.text().startswith("Line 4, column 1: t.M has no field nme")
    user.press("Shift+End", "Del", "Ctrl+Return")
    assert user.hex == "70 09 12 02 7a 7a 08 85 00"
    view.form.setCurrentText("JSON")
    assert view.editor.isReadOnly()


def test_sizes_open_along_the_heaviest_path(user):
    user.drop(corpus("onnx_resnet50_light.onnx"))
    view = user.page.show_view("Sizes")
    user.wait_until(lambda: not view.job.running)
    graph = view.tree.topLevelItem(0).child(0)
    assert (graph.text(0), graph.child(0).text(0), graph.child(0).text(2)) == ("7", "1", "415")


def test_two_files_are_compared_and_changes_copied_both_ways(user, opening):
    old = opening("old.binpb", children=FRUIT, a_int32=1)
    opening("new.binpb", children=[{"a_string": "fig"}, *FRUIT], a_int32=2)
    with user.answering(old):
        user.do("file.compare")
    view = user.page.show_view("Compare")
    assert listed(user, view.differences) == ["a_int32", "children[0]"]
    for button in (view.to_right, view.to_left):
        user.wait_until(lambda: not view.differences.job.running)
        view.differences.selectRow(0)
        user.click(button)
    assert listed(user, view.differences) == []
    assert user.session.neighbours()[0].document.buffer.read() == user.session.document.buffer.read()
    view.compare_with(None)
    assert (listed(user, view.differences, 1), listed(user, view.differences, 2)) == (["2"], ["1"])


def test_a_schema_is_reloaded_when_it_changes(user, blob):
    schema = blob(b'syntax = "proto3"; message A { int32 old = 1; }', "a.proto")
    user.open(blob("08 05"), schema, "A")
    schema.write_text('syntax = "proto3"; message A { int32 new = 1; }')
    user.wait_until(lambda: user.rows("Field")[1] == "new")


def test_a_missing_import_is_located(user, blob, tmp_path):
    (tmp_path / "far/lib").mkdir(parents=True)
    blob(b'syntax = "proto3"; message B {}', "far/lib/b.proto")
    user.drop(blob(b'syntax = "proto3"; import "lib/b.proto"; message A { B b = 1; }', "a.proto"))
    assert "lib/b.proto" in user.banner("schema").label.text()
    with user.answering(tmp_path / "far"):
        user.click(user.banner("schema").buttons["Locate the Import…"])
    assert user.window.workspace.catalog.find("A")


def test_saving_under_a_json_name_converts_and_asks_before_dropping(user, blob, tmp_path):
    user.open(blob("08 05"), DATA / "m.proto", "t.M")
    with user.answering(tmp_path / "x.json"):
        user.press("Ctrl+Shift+S")
    assert (user.session.name, (tmp_path / "x.json").read_text()) == ("x.json", '{\n  "a": 5\n}\n')
    user.open(blob("08 05 70 09", "unknown.binpb"), type_name="t.M")
    with user.answering(Button.Cancel):
        assert not export_to(user.page, user.session, tmp_path / "y.json")
    assert not (tmp_path / "y.json").exists()
