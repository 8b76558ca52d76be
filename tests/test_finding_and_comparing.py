import csv
import json
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from genc_studio.document import scalars, search
from genc_studio.document.node import ScalarNode
from genc_studio.document.search import Query, find
from tests.support import DATA, M
from tests.test_against_protobuf import all_nodes, any_document

EVERYTHING = ("--schema", DATA / "everything.proto", "--type", "test.Everything")


@pytest.fixture
def saved(catalog, blob):
    def save(name="x.binpb", **fields):
        return blob(catalog.find("test.Everything").message_class(**fields).SerializeToString(), name)

    return save


@given(data=st.data())
def test_skipping_bytes_never_misses_a_match(catalog, data):
    root = any_document(data, catalog).root
    texts = [scalars.to_text(n.field, n.value) for n in all_nodes(root) if isinstance(n, ScalarNode)]
    query = Query(
        data.draw(st.sampled_from([*filter(None, texts), "0", "re"])), ignore_case=data.draw(st.booleans())
    )
    quick = [node.id for node in filter(None, find(root, query))]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(search, "_screen", lambda *_: None)
        assert quick == [node.id for node in filter(None, find(root, query))]


@pytest.mark.parametrize(
    ("arguments", "paths"),
    [
        (["apple"], ["names[0]", 'counts["apples"]']),
        (["apple", "-i"], ["names[0]", "names[1]", 'counts["apples"]']),
        (["42"], ["numbers[1]", "children[0].a_uint64"]),
        (["BLU"], ["colour"]),
        (["^A.*e$", "--regex"], ["names[1]"]),
        (["uint", "--name"], ["children[0].a_uint64"]),
        (["pear"], []),
    ],
)
def test_find(cli, saved, arguments, paths):
    file = saved(
        colour="BLUE",
        numbers=[142, 42],
        names=["an apple", "Apple"],
        children=[{"a_uint64": 42}],
        counts={"apples": 1},
    )
    assert cli("find", file, *arguments, *EVERYTHING) == (
        0 if paths else 1,
        "".join(f"{p}\n" for p in paths),
        "",
    )


def test_replace(cli, saved):
    file = saved(names=["a-1", "b-2"], a_int32=7)
    cli("find", file, r"(\w)-(\d)", "--regex", "--replace", r"\2\1", *EVERYTHING)
    assert cli("get", file, "names", *EVERYTHING)[1] == "1a\n2b\n"
    assert "At a_int32" in cli("find", file, "7", "--replace", "x", *EVERYTHING)[2]


def test_diff_aligns_lists(cli, saved):
    children = [{"a_string": f"child {n}", "a_int32": n} for n in range(1, 6)]
    old = saved("a", children=children, counts={"x": 1, "y": 2}, one=1)
    changed = [{"a_string": "new"}, {**children[0], "a_int32": 9}, *children[1:3], children[4]]
    new = saved("b", children=changed, counts={"y": 3}, two="t")
    status, output, _ = cli("diff", old, new, *EVERYTHING)
    assert (status, output.splitlines()) == (
        1,
        [
            '+ children[0]: { a_string: "new" }',
            "~ children[1].a_int32: 1 -> 9",
            '- children[3]: { a_int32: 4 a_string: "child 4" }',
            *sorted(['- counts["x"]: 1', '~ counts["y"]: 2 -> 3'], key=output.index),
            "- one: 1",
            '+ two: "t"',
        ],
    )


def test_diff_does_not_line_lists_up_by_their_padding(cli, blob):
    padded, tidy = blob("aa 01 80 00 aa 01 00 aa 01 80 00", "a"), blob("aa 01 00 " * 3, "b")
    assert cli("diff", padded, tidy, "--container", "plain", *EVERYTHING) == (0, "", "")


def test_diff_ignores_encoding_and_container(cli, blob):
    assert cli(
        "diff", blob("12 01 7a 08 01 08 85 00", "a"), blob(b'{"a": 5, "s": "z", "u": 0}', "b"), *M
    ) == (0, "", "")


@pytest.mark.parametrize(
    ("damaged", "whole"),
    [
        ("4a 09 61 62", "4a 02 61 62"),
        ("9a 01 02 01 80", "9a 01 01 01"),
        ("aa 01 00 aa 01 09 61", "aa 01 00 aa 01 01 61"),
    ],
)
def test_damage_is_a_difference_and_is_not_converted_away(cli, blob, tmp_path, damaged, whole):
    status, output, _ = cli("diff", blob(damaged, "a"), blob(whole, "b"), "--container", "plain", *EVERYTHING)
    assert (status, "at offset" in output) == (1, True)
    for ending in ("csv", "json", "txtpb"):
        assert (
            "damaged"
            in cli("convert", tmp_path / "a", tmp_path / f"x.{ending}", "--container", "plain", *EVERYTHING)[
                2
            ]
        )


def test_a_list_exports_exactly_and_without_formulas(cli, saved, tmp_path):
    rows = [
        {"a_uint64": 2**64 - 1, "a_string": "=1+1", "a_int32": -5},
        {"child": {"names": ["a", "b"]}, "counts": {"k": 1}},
    ]
    file = saved(children=rows)
    for name in ("x.csv", "x.jsonl"):
        assert cli("convert", file, tmp_path / name, "--path", "children", *EVERYTHING) == (0, "", "")
    first, second = csv.DictReader((tmp_path / "x.csv").read_text().splitlines())
    assert (first["a_uint64"], first["a_string"], first["a_int32"]) == ("18446744073709551615", "'=1+1", "-5")
    assert (json.loads(second["child.names"]), second['counts["k"]']) == (["a", "b"], "1")
    assert json.loads((tmp_path / "x.jsonl").read_text().splitlines()[0])["aUint64"] == "18446744073709551615"


def test_sizes_say_what_takes_the_room(cli, saved):
    file = saved(a_int32=1, children=[{"a_bytes": bytes(100), "a_int32": 1}] * 10)
    sizes = json.loads(cli("info", file, "--sizes", "--json", *EVERYTHING)[1])["sizes"]
    assert [(each["path"], each["bytes"], each["count"]) for each in sizes] == [
        ("children", 1070, 10),
        ("children.a_bytes", 1020, 10),
        ("children.a_int32", 20, 10),
        ("a_int32", 2, 1),
    ]


def test_readings_export_as_a_proto_that_reads_the_file(cli, blob, tmp_path):
    file = blob("0a 02 68 69 12 05 0d 00 00 00 40 12 00 1a 02 01 02 23 08 03 24")
    readings = ("1=greeting:string", "2[0].1=weight:float", "3=packed int32", "4.1=delta:sint32")
    options = [option for reading in readings for option in ("--read", reading)]
    assert cli("convert", file, tmp_path / "x.proto", "--no-schema", *options) == (0, "", "")
    assert json.loads(
        cli("show", file, "--format", "json", "--schema", tmp_path / "x.proto", "--type", "Message")[1]
    ) == {
        "greeting": "hi",
        "field2": [{"weight": 2.0}, {}],
        "field3": [1, 2],
        "field4": {"delta": -2},
    }


def test_git_uses_studio_as_textconv(blob, tmp_path):
    def git(*arguments):
        identity = ("-c", "user.name=Test", "-c", "user.email=test@example.com")
        return subprocess.check_output(["git", *identity, *arguments], cwd=tmp_path, text=True)

    git("init", "-q")
    blob(b"*.binpb diff=protobuf\n", ".gitattributes")
    git(
        "config",
        "diff.protobuf.textconv",
        f"{sys.executable} -m genc_studio show --schema {DATA / 'm.proto'}",
    )
    blob("08 05")
    git("add", ".")
    blob("08 06")
    assert "-a: 5\n+a: 6\n" in git("diff")
