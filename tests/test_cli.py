import io
import json
import os
import subprocess
import sys

import pytest
from google.protobuf import text_format
from grpc_tools import protoc

from genc_studio.cli.output import write
from genc_studio.examples import examples
from tests.support import DATA, M, corpus, nested

EVERYTHING = ("--schema", DATA / "everything.proto", "--type", "test.Everything")
LEGACY = ("--schema", DATA / "legacy.proto", "--type", "Legacy")


@pytest.mark.parametrize(
    ("before", "path", "value", "after"),
    [
        ("12 01 7a 08 05", "a", "6", "12 01 7a 08 06"),
        ("08 85 00 12 01 7a", "s", "yz", "08 85 00 12 02 79 7a"),
        ("08 85 00", "a", "5", "08 85 00"),
        ("08 05 70 09", "14", "10", "08 05 70 0a"),
        ("08 01 08 02", "a", "3", "08 01 08 03"),
        ("2a 82 80 00 08 01", "c.a", "300", "2a 83 80 00 08 ac 02"),
        ("", "c.c.s", "x", "2a 05 2a 03 12 01 78"),
        ("08 01 18 01", "s", "x", "08 01 12 01 78 18 01"),
        ("", 'm["k"]', "7", "22 05 0a 01 6b 10 07"),
        ("22 03 0a 01 6b", 'm["k"]', "7", "22 05 0a 01 6b 10 07"),
        ("", "u", "18446744073709551615", "18 ff ff ff ff ff ff ff ff ff 01"),
        ("08 05 12 02 ff fe", "a", "-1", "08 ff ff ff ff ff ff ff ff ff 01 12 02 ff fe"),
        ("", "c", "a: 1 s: 'x'", "2a 05 08 01 12 01 78"),
    ],
)
def test_set_changes_only_what_it_must(cli, blob, before, path, value, after):
    file = blob(before)
    assert cli("set", file, path, value, *M) == (0, "", "")
    assert file.read_bytes().hex(" ") == after


@pytest.mark.parametrize(
    ("path", "value"),
    [
        ("a_double", "-1e-07"),
        ("a_float", "0.1"),
        ("a_float", "3.4028235e+38"),
        ("a_float", "-inf"),
        ("a_sint64", "-9223372036854775808"),
        ("a_bool", "true"),
        ("a_bytes", "AP8="),
        ("a_string", "é\n世界"),
        ("colour", "BLUE"),
        ("colour", "77"),
        ("numbers[0]", "-3"),
        ("children[0].names[0]", "x"),
        ("by_id[-7].one", "0"),
        ('counts["a.b[*]"]', "1"),
    ],
)
def test_get_prints_what_set_took(cli, blob, path, value):
    file = blob("")
    assert cli("set", file, path, value, *EVERYTHING)[0] == 0
    assert cli("get", file, path, *EVERYTHING) == (0, value + "\n", "")


@pytest.mark.parametrize(
    ("path", "value", "reason"),
    [
        ("a_int32", "2147483648", "out of range: int32 holds -2147483648 to 2147483647"),
        ("a_uint64", "-1", "out of range"),
        ("a_int32", "1.5", "not a whole number"),
        ("a_float", "1e39", "too large for a float"),
        ("a_float", "1,5", "not a number"),
        ("a_bool", "maybe", "neither true nor false"),
        ("a_bytes", "!!", "not base64"),
        ("colour", "GREEN", "NONE, RED, BLUE"),
        ("nme", "x", "test.Everything has no field nme"),
        ("names", "x", "Name an element"),
        ("names[3]", "x", "To add one, set names[0]"),
        ("a_int32.x", "1", "has no"),
        ("a_int32[", "1", "cannot be read at character 8"),
        ("99", "1", "--as"),
    ],
)
def test_bad_input_is_explained_and_changes_nothing(cli, blob, path, value, reason):
    file = blob("28 01")
    status, _, error = cli("set", file, path, value, *EVERYTHING)
    assert (status, file.read_bytes()) == (2, b"\x28\x01")
    assert reason in error


def test_setting_a_oneof_member_removes_its_rivals(cli, blob):
    file = blob("c8 01 01 d2 01 01 78 c8 01 02")
    cli("set", file, "three.a_int32", "5", *EVERYTHING)
    assert file.read_bytes().hex(" ") == "da 01 02 28 05"


def test_delete_takes_overridden_values_too(cli, blob, tmp_path):
    file, output = blob("08 01 12 01 7a 08 02"), tmp_path / "out"
    assert cli("delete", file, "a", "-o", output, *M)[0] == 0
    assert (output.read_bytes(), len(file.read_bytes())) == (b"\x12\x01z", 7)
    assert cli("delete", output, "a", *M)[0] == 1


def test_absent_is_not_zero(cli, blob):
    assert cli("get", blob(""), "maybe", *EVERYTHING)[:2] == (1, "")
    assert cli("get", blob("90 01 00"), "maybe", *EVERYTHING)[:2] == (0, "0\n")
    assert cli("get", blob(""), "a_int32", *EVERYTHING)[:2] == (0, "0\n")


def test_every_element_can_be_read_set_and_deleted(cli, blob):
    file = blob("b2 01 02 28 01 b2 01 00 b2 01 02 28 03")
    assert cli("get", file, "children[*].a_int32", *EVERYTHING)[1] == "1\n0\n3\n"
    cli("set", file, "children[*].a_int32", "9", *EVERYTHING)
    assert cli("get", file, "children[-2].a_int32", *EVERYTHING)[1] == "9\n"
    cli("delete", file, "children[*]", *EVERYTHING)
    assert file.read_bytes() == b""


def test_groups_and_extensions(cli, blob):
    file = blob("23 0a 01 78 24")
    cli("set", file, "(note)", "hi", *LEGACY)
    cli("set", file, "box.inner.size", "large", *LEGACY)
    expected = 'Box {\n  label: "x"\n  inner {\n    size: LARGE\n  }\n}\n[test.note]: "hi"\n'
    assert cli("show", file, *LEGACY) == (0, expected, "")


def test_a_path_steps_through_an_any(cli, blob):
    file = blob(b"\x32\x0b\x0a\x05x/t.M\x12\x02\x08\x05")
    cli("set", file, "y.a", "6", *M)
    assert cli("get", file, "y.a", *M)[1] == "6\n"
    assert json.loads(cli("show", file, "--format", "json", *M)[1]) == {"y": {"@type": "x/t.M", "a": 6}}


def test_without_a_schema(cli, blob):
    file = blob("0a 02 68 69 10 ff ff ff ff ff ff ff ff ff 01 3a 02 08 05")
    assert cli("show", file, "--format", "raw")[1] == '1: "hi"\n2: 18446744073709551615\n7 {\n  1: 5\n}\n'
    assert cli("get", file, "7[0].1", "--no-schema")[1] == "5\n"
    assert cli("set", file, "7.2", "-1", "--as", "sint32", "--no-schema")[0] == 0
    assert file.read_bytes().endswith(bytes.fromhex("3a 04 08 05 10 01"))


def test_a_guess_is_never_written(cli, blob):
    file = blob("08 05")
    status, _, error = cli("set", file, "value", "6")
    assert (status, file.read_bytes()) == (2, b"\x08\x05")
    assert "Candidates: " in error


def test_genc_files_are_recognised(cli):
    for example in examples():
        status, output, error = cli("show", example.path)
        assert (status, error) == (0, "")
        assert 'uri: "model_inference"' in output


def test_unknown_fields_are_comments_that_protoc_accepts(cli, blob):
    text = cli("show", blob("70 09 08 05 2a 06 7a 02 08 01 08 07"), *M)[1]
    assert text == "a: 5\nc {\n  a: 7\n  # 15 {\n  #   1: 1\n  # }\n}\n# 14: 9\n"
    command = [sys.executable, "-m", protoc.__name__, f"-I{DATA}", "m.proto", "--encode=t.M"]
    assert subprocess.run(command, input=text.encode(), capture_output=True).stdout.hex() == "08052a020807"
    assert "unknown fields: 14" in cli("show", blob("70 09"), "--format", "json", *M)[2]


def test_a_value_before_the_damage_is_still_printed(cli, blob):
    file = blob("08 05 12 09 61 62")
    assert cli("get", file, "a", *M) == (0, "5\n", "Warning: s at offset 2 needs 9 bytes, 2 remain.\n")
    assert cli("get", file, "s", *M)[:2] == (2, "")
    assert cli("get", file, "u", *M)[:2] == (2, "")


def test_deep_nesting(cli, blob):
    file, path = blob(nested(b"\x08\x05", 0x2A, 1500)), "c." * 1500 + "a"
    assert cli("set", file, path, "300", *M)[0] == 0
    assert file.read_bytes() == nested(b"\x08\xac\x02", 0x2A, 1500)
    assert " a: 300\n" in cli("show", file, *M)[1]
    assert '"a": 300' in cli("show", file, "--format", "json", *M)[1]
    status, _, error = cli("show", blob(nested(b"\x08\x05", 0x2A, 5300)), *M)
    assert status == 2
    assert "deeper than the limit of 5,000" in error


def test_large_lists_print_as_protobuf_reads_them(cli, blob, catalog):
    message = catalog.find("test.Everything").message_class()
    for number in range(5000):
        message.children.add(a_string="x" * 900, a_int32=number)
    text = cli("show", blob(message.SerializeToString()), *EVERYTHING)[1]
    assert text == text_format.MessageToString(message)


@pytest.mark.parametrize(
    ("name", "path", "value"),
    [
        ("golden_message.binpb", "46[1].47", "317"),
        ("golden_message_maps.binpb", "1[0].1", "18446744071590980321"),
        ("descriptor_set_unittest.binpb", "file[0].message_type[0].field[15].type", "TYPE_GROUP"),
    ],
)
def test_real_files(cli, name, path, value):
    assert cli("get", corpus(name), path)[:2] == (0, value + "\n")


def test_pipes_and_light_imports():
    command = [sys.executable, "-X", "importtime", "-m", "genc_studio", "set", "-", "a", "6", *M]
    child = subprocess.run(command, input=b"\x08\x05", capture_output=True, check=True)
    assert child.stdout == b"\x08\x06"
    assert not [heavy for heavy in (b"PySide6", b"numpy", b"grpc", b"onnxruntime") if heavy in child.stderr]


def test_a_missing_file_is_a_sentence(cli, tmp_path):
    assert cli("show", tmp_path / "gone") == (2, "", f"{tmp_path / 'gone'}: {os.strerror(2)}.\n")


def test_a_terminal_gets_no_escape_sequences():
    class Terminal(io.StringIO):
        def isatty(self):
            return True

    write(["a\x1b[2J\x9bb\n"], terminal := Terminal())
    assert terminal.getvalue() == "a\\u001b[2J\\u009bb\n"
