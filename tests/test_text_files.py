import json

import pytest
from google.protobuf import json_format, text_format
from hypothesis import given
from hypothesis import strategies as st

from genc_studio.document.diff import changes_to_match, differences
from genc_studio.document.opening import open_bytes, open_file
from genc_studio.document.revision import Revision
from genc_studio.document.text.encode import encode_text
from genc_studio.schema.catalog import Catalog
from genc_studio.wire.buffer import Buffer
from tests.support import DATA, M, corpus, document_of, nested
from tests.test_against_protobuf import EDITS, all_nodes, any_document, by_protobuf, in_force, parsed
from tests.wire_strategies import encodings

EVERYTHING = ("--schema", DATA / "everything.proto", "--type", "test.Everything")
WELL_KNOWN = ("--schema", DATA / "everything.proto", "--type", "test.WellKnown")
COMMENTED = """# A header.

a_int32: 0x10  # hex, and a comment
child <
    # About the name.
    a_string: 'one' "two"
>
numbers: [1, 2, 3]
names: "x"  # first
names: "y"  # second
"""


def printers(data, message):
    options = {
        "use_short_repeated_primitives": st.booleans(),
        "as_one_line": st.booleans(),
        "pointy_brackets": st.booleans(),
    }
    if data.draw(st.booleans()):
        return "text", text_format.MessageToString(message, **data.draw(st.fixed_dictionaries(options)))
    indent, own_names = data.draw(st.sampled_from([None, 2, 4])), data.draw(st.booleans())
    return "json", json_format.MessageToJson(message, indent=indent, preserving_proto_field_name=own_names)


@given(data=st.data())
def test_what_protobuf_prints_is_read_as_protobuf_would_write_it(catalog, data):
    document = any_document(data, catalog, unknown=False)
    form, text = printers(data, parsed(document))
    encoded = encode_text(text, form, document.type, Revision(Buffer(), catalog))
    assert by_protobuf(document.type.message_class.FromString(encoded)) == by_protobuf(parsed(document))


@given(data=st.data())
def test_any_edits_to_a_text_file_are_saved(catalog, data):
    source = any_document(data, catalog, unknown=False)
    form, text = printers(data, parsed(source))
    document = open_bytes(Buffer.of(text.encode()), catalog, source.type, form).document
    usable = [edit for edit in EDITS if edit.__name__ != "replace_a_message"]
    for _ in range(data.draw(st.integers(1, 3))):
        nodes = all_nodes(document.root, in_force)
        edit = data.draw(st.sampled_from([edit for edit in usable if any(map(EDITS[edit], nodes))]))
        document.edit(
            edit(data, data.draw(st.sampled_from(list(filter(EDITS[edit], nodes)))), parsed(document))
        )
    saved = b"".join(document.file_chunks()).decode()
    if "3.4028235e+38" not in saved:
        parse = text_format.Parse if form == "text" else json_format.Parse
        again = parse(saved, source.type.message_class(), descriptor_pool=source.type.pool.descriptors)
        assert by_protobuf(again) == by_protobuf(parsed(document))


@given(data=st.data())
def test_differences_are_those_of_meaning_and_can_all_be_copied_across(catalog, data):
    left = any_document(data, catalog, unknown=False)
    tidy = document_of(catalog, parsed(left).SerializeToString(), left.type.name)
    assert not any(differences(left.root, tidy.root))
    extra = data.draw(encodings(catalog, left.type, unknown=False))
    right = document_of(
        catalog,
        data.draw(st.sampled_from([extra, extra + tidy.buffer.read(), tidy.buffer.read() + extra])),
        left.type.name,
    )
    left.edit(changes_to_match(left.root, right.root))
    assert by_protobuf(parsed(left)) == by_protobuf(parsed(right))


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("command", "old", "new"),
    [
        (("set", "a_int32", "7"), "0x10", "7"),
        (("set", "child.a_string", 'a"b'), "'one' \"two\"", r'"a\"b"'),
        (("set", "child.a_bytes", "AA=="), '"two"\n', '"two"\n    a_bytes: "\\000"\n'),
        (("set", "numbers[1]", "-5"), "2,", "-5,"),
        (("set", "numbers[3]", "4"), "3]", "3, 4]"),
        (("delete", "numbers[0]"), "[1, ", "["),
        (("delete", "names[0]"), 'names: "x"  # first\n', ""),
        (("set", "three.one", "1"), "# second\n", "# second\nthree {\n    one: 1\n}\n"),
        (("delete", "a_int32"), "a_int32: 0x10  # hex, and a comment\n", ""),
    ],
)
def test_an_edit_keeps_comments_and_layout(cli, blob, newline, command, old, new):
    file = blob(("\ufeff" + COMMENTED).replace("\n", newline).encode(), "x.txtpb")
    assert cli(command[0], file, *command[1:], *EVERYTHING) == (0, "", "")
    assert file.read_bytes().decode() == ("\ufeff" + COMMENTED.replace(old, new)).replace("\n", newline)


def test_json_keeps_its_layout(cli, blob):
    text = '{\n\t"a_int64": 1e3,\n\t"counts": {"a":1},\n\t"names": []\n}\n'
    file = blob(text.encode(), "x.json")
    for path, value in (('counts["b"]', "2"), ("names[0]", "n"), ("one", "5")):
        assert cli("set", file, path, value, *EVERYTHING)[0] == 0
    assert (
        file.read_text()
        == '{\n\t"a_int64": 1e3,\n\t"counts": {"a":1,"b": 2},\n\t"names": ["n"],\n\t"one": 5\n}\n'
    )


@pytest.mark.parametrize(
    "text",
    [
        "payload { [x/test.Everything] { one: 5 # kept\n } }\nwhen { seconds: 60 }",
        '{"payload": {"one": 5, "@type": "x/test.Everything"}, "when": "1970-01-01T00:01:00Z"}',
    ],
)
def test_well_known_types(cli, blob, text):
    file = blob(text.encode(), "x")
    assert cli("set", file, "payload.one", "6", *WELL_KNOWN)[0] == 0
    assert cli("set", file, "when", "1970-01-01T00:02:00Z", *WELL_KNOWN)[0] == 0
    assert file.read_text() == text.replace("5", "6").replace("60", "120").replace(":01:", ":02:")


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ('a: 1\n  nme: "x"', "Line 2, column 3: t.M has no field nme."),
        ('{"a": 1,\n "nme": "x"}', "Line 2, column 2: t.M has no field nme."),
        ("a: 1 a: 2", "Line 1, column 6: a is given twice."),
        ("c { a: 1", "Expected a field name or }, but found the end."),
        ('s: "open', "a quote that is not closed"),
        ("a: 3000000000", "Line 1, column 4: 3000000000 is out of range"),
        ('{"a": 1,}', "Line 1, column 9"),
    ],
)
def test_errors_give_line_and_column(cli, blob, text, reason):
    status, _, error = cli("show", blob(text.encode()), *M)
    assert status == 2
    assert reason in error


def test_headers_pick_the_schema(cli, blob):
    blob((DATA / "m.proto").read_bytes(), "mine.proto")
    file = blob("# proto-file: mine.proto\n# proto-message: M\nu: 1\n".encode("utf-16"))
    assert cli("show", file, "--format", "json") == (0, '{\n  "u": "1"\n}\n', "")


def test_one_files_header_does_not_decide_anothers_type(blob):
    blob((DATA / "m.proto").read_bytes(), "mine.proto")
    catalog = Catalog()
    assert (
        open_file(blob(b"# proto-file: mine.proto\n# proto-message: M\nu: 1\n"), catalog).document.type_name
        == "t.M"
    )
    assert open_file(blob(b"speed: 1", "other.txtpb"), catalog).document.type_name is None


def test_keys_that_are_not_names_do_not_convert_to_text_format(cli, blob, tmp_path):
    assert "my-key" in cli("convert", blob(b'{"my-key": 2}'), tmp_path / "x.txtpb")[2]


def test_a_text_file_is_edited_without_any_schema(cli, blob, tmp_path):
    original = corpus("caffe_lenet_solver.prototxt").read_bytes()
    file = blob(original, "solver.prototxt")
    assert cli("get", file, "solver_mode")[1] == "GPU\n"
    assert cli("set", file, "net_param.layers[0].data_param.batch_size", "32")[0] == 0
    assert file.read_bytes() == original.replace(b"batch_size: 64", b"batch_size: 32", 1)
    assert (
        cli("diff", corpus("caffe_lenet_solver.prototxt"), file)[1]
        == "~ net_param.layers[0].data_param.batch_size: 64 -> 32\n"
    )
    assert cli("set", file, "solver_mode", "CPU")[0] == 0
    assert b"solver_mode: CPU\n" in file.read_bytes()
    assert "needs a schema" in cli("convert", file, tmp_path / "out.binpb")[2]


@pytest.mark.parametrize("ending", ["txtpb", "json", "json.gz", "b64", "hex", "binpb.zst"])
@pytest.mark.parametrize(
    "content",
    [bytes.fromhex("0805 18ffffffffffffffffff01 22050a016b1007"), nested(b"\x08\x05", 0x2A, 1200)],
    ids=["flat", "deep"],
)
def test_conversion_there_and_back(cli, blob, tmp_path, ending, content):
    assert cli("convert", blob(content), tmp_path / f"x.{ending}", *M) == (0, "", "")
    assert cli("convert", tmp_path / f"x.{ending}", tmp_path / "back.binpb", *M) == (0, "", "")
    assert (tmp_path / "back.binpb").read_bytes() == content


@pytest.mark.parametrize("ending", ["txtpb", "json", "jsonl", "tfrecord.gz", "grpc"])
def test_streams_convert_and_stay_editable(cli, blob, tmp_path, ending):
    other = tmp_path / f"x.{ending}"
    assert cli("convert", blob("02 08 05 02 08 06"), other, *M)[0] == 0
    for path in ("[0].a", "[2].a"):
        assert cli("set", other, path, "7", *M) == (0, "", "")
    assert cli("convert", other, tmp_path / "back", "--to", "delimited", *M)[0] == 0
    assert (tmp_path / "back").read_bytes().hex(" ") == "02 08 07 02 08 06 02 08 07"
    assert "3 records" in cli("convert", other, tmp_path / "one.binpb", *M)[2]


@pytest.mark.parametrize("ending", ["json", "txtpb"])
def test_a_conversion_that_would_lose_data_is_refused(cli, blob, tmp_path, ending):
    output = tmp_path / f"x.{ending}"
    status, _, error = cli("convert", blob("08 05 2a 02 70 09"), output, *M)
    assert (status, "c.14" in error, output.exists()) == (2, True, False)
    assert 'm["a"].3' in cli("convert", blob("22 07 0a 01 61 10 01 18 01"), output, *M)[2]
    assert cli("convert", blob("08 05 70 09"), output, "--drop-unknown", *M)[0] == 0
    assert json.loads(cli("show", output, "--format", "json", *M)[1]) == {"a": 5}


def test_text_without_a_schema_converts_back_exactly(cli, blob, tmp_path):
    original = corpus("golden_message.binpb")
    cli("convert", original, tmp_path / "x.txtpb", "--no-schema")
    cli("convert", tmp_path / "x.txtpb", tmp_path / "back.binpb", "--no-schema")
    assert (tmp_path / "back.binpb").read_bytes() == original.read_bytes()
