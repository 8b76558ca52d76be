"""Every fast path against the plain one. Tiny limits put small inputs through what huge ones meet."""

import contextlib
import json
import random
import re
import subprocess
import sys
from collections import deque

import pytest
from google.protobuf import text_encoding, text_format
from hypothesis import assume, given
from hypothesis import strategies as st

from genc_studio.cli.main import main
from genc_studio.document import (
    bulk,
    edits,
    likeness,
    map_keys,
    node,
    nodes,
    scalars,
    search,
    sizes,
    sorting,
    visit,
)
from genc_studio.document.anchors import anchor_of, find_again
from genc_studio.document.diff import changes_to_match, differences
from genc_studio.document.document import Document
from genc_studio.document.node import ScalarNode, node_at
from genc_studio.document.nodes import ListNode, MapNode
from genc_studio.document.paths import path_of
from genc_studio.document.problems import problems
from genc_studio.document.search import NAME, REGEX, VALUE, Query, find
from genc_studio.document.table import columns_of, to_json_lines
from genc_studio.document.text import print_json, print_text
from genc_studio.document.walk import Report
from genc_studio.schema.catalog import Catalog
from genc_studio.schema.types import Field
from genc_studio.wire import blocks, index, packed
from genc_studio.wire.buffer import Buffer
from genc_studio.wire.containers import STREAMS, Container
from genc_studio.wire.index import Index
from genc_studio.wire.records import RECORD
from genc_studio.wire.span import Damage, Span
from genc_studio.wire.varint import encode_field, encode_varint
from tests.support import DATA, document_of
from tests.test_against_protobuf import TYPES, all_nodes, by_protobuf, parsed
from tests.wire_strategies import encodings

CHILDREN, NUMBERS, COUNTS, BY_ID = 0xB2, 0x9A, 0xBA, 0xC2


@contextlib.contextmanager
def patched(**settings):
    modules = (blocks, index, packed, bulk, likeness, map_keys, node, nodes, search, sizes, sorting, visit)
    with pytest.MonkeyPatch.context() as patch:
        for name, value in settings.items():
            users = [module for module in (*modules, print_json, print_text) if hasattr(module, name)]
            assert users, name
            for module in users:
                patch.setattr(module, name, value)
        yield


@st.composite
def limits(draw):
    return patched(
        BLOCK_SIZE=draw(st.sampled_from([7, 40, 1000])),
        BULK_LIMIT=draw(st.sampled_from([30, 200, 1 << 20])),
        PIECE=draw(st.sampled_from([12, 999])),
        _MOST_SEARCHES=draw(st.sampled_from([0, 2, 99])),
        _BLOB=draw(st.sampled_from([10, 3000])),
        _MANY=1,
        _PARTS=2,
        _WHOLE=1,
        _IN_A_ROW=2,
        _WINDOWS=(3, 6),
    )


def plainly():
    """Protobuf's parser is never asked, and no bytes are passed over."""
    return patched(DeclaredType=type(None), bodies_of=lambda *_: None, _screen=lambda *_: None)


@st.composite
def long_documents(draw, catalog, damaged=False):
    """Makes fresh copies of a message or stream with long lists, since nodes remember what they found."""
    held = catalog.find(draw(TYPES))
    unknown = draw(st.booleans())
    bodies = draw(st.lists(encodings(catalog, held, depth=1, unknown=unknown), min_size=1, max_size=4))
    rows = draw(st.lists(st.sampled_from(bodies), min_size=3, max_size=12))
    form = draw(st.sampled_from(["plain", "plain", *STREAMS]))
    if form != "plain":
        data = b"".join(STREAMS[form].frame(RECORD, Buffer.of(row)).read() for row in rows)
    elif held.name == "test.Legacy" or draw(st.booleans()):
        data = b"".join(rows)
    elif draw(st.booleans()):
        data = b"".join(encode_field(CHILDREN, row) for row in rows)
    else:
        keys = st.sampled_from([b"", b"\x08\x00", b"\x08\x01", b"\x08\x81\x00", b"\x08\x02", b"\x08\x03"])
        data = b"".join(encode_field(BY_ID, draw(keys) + encode_field(0x12, row)) for row in rows)
    if damaged and data and draw(st.booleans()):
        at = draw(st.integers(0, len(data) - 1))
        data = data[:at] + draw(st.binary(max_size=1)) + data[at + 1 :]
    return lambda: Document(Buffer.of(data), catalog, held, Container((), form))


def agree(data, make, work):
    with data.draw(limits()):
        quick = work(make())
    with plainly():
        assert quick == work(make())


@given(data=st.data())
def test_scanning_finds_the_fields_that_reading_each_in_turn_does(data):
    chance = random.Random(data.draw(st.integers()))
    layout = data.draw(st.sampled_from([blocks.FIELDS] * 3 + list(STREAMS.values())))
    tag = data.draw(st.sampled_from([0x0A, 0x0A, CHILDREN, 0x4002]))
    # Bodies that look like the fields around them mislead the guess at a boundary.
    bodies = [b"", b"\n", b"\n\0\n\0\n\0", b"\n\x01\n" * 4, encode_field(tag, b"") * 5, bytes(130)]
    items = [layout.frame(tag, Buffer.of(chance.choice(bodies))).read() for _ in range(200)]
    for _ in range(data.draw(st.integers(0, 3))):
        odd = st.sampled_from([b"\x08\x01", b"\x12\0", b"\x8a\0\0", b"\x0b\x0c"]) | st.binary(max_size=3)
        items.insert(chance.randrange(200), data.draw(odd))
    buffer = Buffer.of(b"".join(items))
    whole, expected = Span.bare(0, buffer.size), []
    with contextlib.suppress(Damage):
        while (start := expected[-1].end if expected else 0) < buffer.size:
            expected.append(layout.read_span(buffer, start, whole))
    with patched(BLOCK_SIZE=data.draw(st.sampled_from([60, 400])), _MANY=1):
        found = Index(buffer, whole, layout=layout)
        found.advance()
    assert found.count == len(expected)
    assert [(span.tag, span.start) for span in found] == [(span.tag, span.start) for span in expected]
    assert (found.damage is None) == (start == buffer.size)


def test_a_long_list_is_counted_without_finding_each_element(catalog):
    rows = document_of(catalog, encode_field(CHILDREN, b"\x28\x05") * 100_000).root.get("children")
    counted = [block for _, block in rows.parent.indexes[0].blocks if callable(block._offsets)]
    assert sum(block.counts[CHILDREN] for block in counted) > 60_000
    assert (len(rows), rows[70_000].extent) == (100_000, (350_000, 350_005))


@given(data=st.data())
def test_lists_and_maps_know_their_elements(catalog, data):
    with data.draw(limits()):
        root = data.draw(long_documents(catalog, damaged=True))().root
        for each in (each for each in all_nodes(root) if isinstance(each, ListNode)):
            starts = [element.spans[0].start for element in each]
            assert [n for stretch in each.stretches() for n in stretch] == list(range(len(each)))
            for offset in {0, *starts, *(start + 1 for start in starts)}:
                assert each.count_before(offset) == sum(start < offset for start in starts)
            keys = [entry.key for entry in each] if isinstance(each, MapNode) else []
            for position, key in enumerate(keys):
                assert each[position].overridden == (key in keys[position + 1 :])
                assert each.positions_of(key) == [n for n, other in enumerate(keys) if other == key]


@given(data=st.data())
def test_printing(catalog, data):
    def printed(document):
        root, report = document.root, Report()
        # Protobuf sorts a small map, and spells some numbers in its own way.
        records = "".join(print_text.print_text(root, report)).split("# record ")
        pool, new = document.type.pool.descriptors, document.type.message_class
        texts = [
            text_format.Parse(f"#{text}" if n else text, new(), descriptor_pool=pool)
            for n, text in enumerate(records)
        ]
        lists = [each for each in root.children if isinstance(each, ListNode) and each.field.is_message]
        return (
            [by_protobuf(text) for text in texts],
            json.loads("".join(print_json.print_json(root, report))),
            [
                json.loads(line)
                for each in lists
                for line in "".join(to_json_lines(each, range(len(each)), report)).split("\n")[:-1]
            ],
            bool(report.unknown),
        )

    agree(data, data.draw(long_documents(catalog)), printed)


@given(data=st.data())
def test_json_is_laid_out_as_pythons(catalog, data):
    with data.draw(limits()):
        text = "".join(print_json.print_json(data.draw(long_documents(catalog))().root, Report()))
    assert text == json.dumps(json.loads(text), indent=2, ensure_ascii=False) + "\n"


def test_a_long_list_prints_as_protobuf_prints_it(catalog):
    rows = [{}, {"a_string": "a\0\n  ", "child": {"numbers": [1, -2]}}, {"child": {}}] * 30
    message = catalog.find("test.Everything").message_class(
        children=rows, numbers=range(-50, 50), names=["é"]
    )
    with patched(BULK_LIMIT=200, BLOCK_SIZE=40):
        root = document_of(catalog, message.SerializeToString()).root
        assert "".join(print_text.print_text(root, Report())) == str(message)


@pytest.fixture(scope="module")
def show_huge(catalog, tmp_path_factory):
    """Large enough for the printing to be shared among processes. Its last field is cut short."""
    rows = [{"a_int32": n, "a_string": "é" * (n % 99), "child": {"numbers": [n]}} for n in range(150_000)]
    message = catalog.find("test.Everything").message_class(children=rows, a_bytes=bytes(range(256)) * 9000)
    file = tmp_path_factory.mktemp("huge") / "x.binpb"
    file.write_bytes(message.SerializeToString() + b"\xfa\x07\x05")
    options = ("--schema", DATA / "everything.proto", "--type", "test.Everything")
    return [sys.executable, "-m", "genc_studio", "show", file, *options], str(message)


def test_processes_print_in_turn(show_huge):
    command, text = show_huge
    shown = subprocess.run(command, capture_output=True, encoding="utf-8")
    assert shown.stdout.startswith(text) and len(shown.stdout) < len(text) + 50
    assert (shown.returncode, shown.stderr.count("needs 5 bytes")) == (2, 1)


def test_processes_stop_quietly_when_the_reader_does(show_huge):
    with subprocess.Popen(show_huge[0], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.read(15_000_000)
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")
@pytest.mark.parametrize("room", [15_000_000, 15_400_000])
def test_a_write_that_fails_in_any_process_is_reported(show_huge, tmp_path, room):
    with (tmp_path / "out").open("wb") as output:
        limited = ["prlimit", f"--fsize={room}", *show_huge[0]]
        shown = subprocess.run(limited, stdout=output, stderr=subprocess.PIPE, text=True)
    assert shown.returncode and shown.stderr.startswith("File too large")


@given(st.binary(min_size=1, max_size=40), st.floats(width=32, allow_nan=False, allow_infinity=False))
def test_literals(data, number):
    assert (
        print_text.literal(Field(1, "bytes"), data * 201) == f'"{text_encoding.CEscape(data * 201, False)}"'
    )
    forms = (float(f"{number:.{digits}g}") for digits in range(1, 10))
    same = (
        f
        for f in forms
        if abs(f) < 3.40282356e38 and scalars.encode("float", f) == scalars.encode("float", number)
    )
    assert scalars.shortest_float32(number) == repr(next(same))


@given(data=st.data())
def test_finding(catalog, data):
    make = data.draw(long_documents(catalog, damaged=True))
    held = [each for each in all_nodes(make().root) if isinstance(each, ScalarNode)]
    mode = data.draw(st.sampled_from([VALUE, VALUE, REGEX, NAME]))
    if mode == REGEX:
        patterns = [
            "^a$",
            "^-?1",
            r"\Ab",
            r"x{130}\z",
            "^$",
            "(?-m:^2)",
            "RED|LARGE",
            "^t",
            r"\.",
            r"\bb\b",
            "[^ -~]",
        ]
    else:
        patterns = [
            each.field.name if mode == NAME else scalars.to_text(each.field, each.value) for each in held
        ]
    text = data.draw(st.sampled_from([*filter(None, patterns), "0", "re", "xxx"]))
    query = Query(text, mode, data.draw(st.booleans()))
    agree(data, make, lambda document: [each.extent for each in filter(None, find(document.root, query))])


@given(data=st.data())
def test_problems(catalog, data):
    def damaged(document):
        return any(
            problem and "UTF-8" not in problem.text and "not a value" not in problem.text
            for problem in problems(document)
        )

    agree(data, data.draw(long_documents(catalog, damaged=True)), damaged)


@given(data=st.data())
def test_getting_a_column(catalog, capsys, tmp_path, data):
    document = data.draw(long_documents(catalog))()
    (file := tmp_path / "x").write_bytes(document.buffer.read())
    held = [each for each in all_nodes(document.root) if isinstance(each, ScalarNode) and each.field.declared]
    paths = [
        re.sub(r'\[(".*"|.*?)\]', "[*]", path_of(each)) for each in held if each.parent.field.name != "by_id"
    ]
    path = data.draw(st.sampled_from([*paths, "1"]))
    schema = DATA / f"{document.type.short_name.lower()}.proto"
    options = ["--schema", str(schema), "--type", document.type.name, "--container", document.container.name]

    agree(data, list, lambda _: (main(["get", str(file), path, *options]), capsys.readouterr().out))


@given(data=st.data())
def test_the_keys_of_a_column(catalog, data):
    make = data.draw(long_documents(catalog))
    tables = [
        n for n, each in enumerate(make().root.children) if each.field.repeated and each.field.is_message
    ]
    assume(tables)
    number = data.draw(st.sampled_from(tables))
    name = data.draw(st.sampled_from([*columns_of(make().root.children[number]), "child.maybe"]))
    agree(
        data,
        make,
        lambda d: [key for keys in sorting.sort_keys(d.root.children[number], name) for key in keys],
    )


@given(
    st.lists(st.none() | st.integers(0, 5) | st.floats(0, 5) | st.text("ab", max_size=2), min_size=9),
    st.booleans(),
)
def test_sorting_in_pieces_is_one_stable_sort(keys, descending):
    def rank(row):
        return (2, 0) if keys[row] is None else (isinstance(keys[row], str), keys[row])

    rows = range(1, len(keys))
    with patched(_AT_ONCE=4, _SPACING=2):
        order = [row for part in sorting.sorted_rows(rows, keys, descending=descending) for row in part]
    assert order == sorted(rows, key=rank, reverse=descending)


@given(data=st.data())
def test_sizes(catalog, data):
    def sums(document):
        groups = [sizes.SizeGroup.of(document.root)]
        for group in groups:
            deque(group.measure(), maxlen=0)
            groups += group.ranked
        assert all(group.largest.field.name == group.name for group in groups)
        return sorted((group.name, group.size, group.count) for group in groups)

    agree(data, data.draw(long_documents(catalog, damaged=True)), sums)


@given(data=st.data())
def test_applying_the_differences_gives_the_other_message(catalog, data):
    def entry(key, value):
        return encode_field(COUNTS, encode_field(0x0A, b"%d" % key) + b"\x10" + encode_varint(value))

    write = data.draw(
        st.sampled_from(
            [
                lambda numbers: encode_field(NUMBERS, b"".join(encode_varint(n * 50) for n in numbers)),
                lambda numbers: b"".join(
                    encode_field(NUMBERS if n % 3 else 0x98, bytes([n])) for n in numbers
                ),
                lambda numbers: b"".join(
                    encode_field(CHILDREN, bytes([0x28, n]) * n) + b"\x28\x01" * (n % 2) for n in numbers
                ),
                lambda numbers: b"".join(entry(n // 2, n) for n in numbers),
            ]
        )
    )
    old = data.draw(st.lists(st.integers(0, 20), max_size=30))
    new = old[:]
    for _ in range(data.draw(st.integers(0, 3))):
        at = data.draw(st.integers(0, len(new)))
        new[at : at + data.draw(st.integers(0, 3))] = data.draw(st.lists(st.integers(0, 20), max_size=3))
    with data.draw(limits()):
        left, right = (document_of(catalog, write(numbers)) for numbers in (old, new))
        assert any(differences(left.root, right.root)) == (parsed(left) != parsed(right))
        left.edit(changes_to_match(left.root, right.root))
    assert parsed(left) == parsed(right)


@pytest.mark.parametrize("kinds", [3, 10**6])
def test_changes_far_apart_in_a_long_list_are_found_exactly(catalog, kinds):
    chance = random.Random(kinds)
    old = [chance.randrange(kinds) for _ in range(30_000)]
    new = [*old[:5], *[-1] * 40, *old[5:20_000], -2, *old[20_001:-1]]
    roots = (
        document_of(
            catalog, catalog.find("test.Everything").message_class(numbers=each).SerializeToString()
        ).root
        for each in (old, new)
    )
    found = [tuple(side and side.value for side in each[:2]) for each in filter(None, differences(*roots))]
    assert found == [*[(None, -1)] * 40, (old[20_000], -2), (old[-1], None)]


@pytest.mark.parametrize("field", ["children", "numbers"])
def test_an_edit_near_the_start_needs_no_scan_of_the_rest(catalog, field):
    rows = encode_field(CHILDREN, b"\x28\x05") * 400_000
    document = document_of(
        catalog, rows if field == "children" else encode_field(NUMBERS, b"\x0a" * 2_000_000)
    )
    element = document.root.children_so_far()[0][3]
    value = element.children[0] if field == "children" else element
    document.edit(edits.set_value(value, 300))
    found = find_again(document.root, anchor_of(value), provisional=True)
    assert (path_of(found), found.value) == (path_of(value), 300)
    assert not document.root.load(deadline=0)


def test_an_offset_leads_into_a_long_packed_list(catalog):
    root = document_of(catalog, encode_field(NUMBERS, b"\x80\x01\x02" * 100_000)).root
    assert path_of(node_at(root, 5 + 3 * 90_000 + 1)) == "numbers[180000]"


def test_required_fields_beside_a_list_do_not_make_its_elements_suspect(tmp_path):
    fields = "required int32 id = 1; repeated R row = 2; repeated E kind = 3; enum E { A = 1; }"
    (schema := tmp_path / "r.proto").write_text(f'syntax = "proto2"; message R {{ {fields} }}')
    rows = b"\x12\x02\x08\x01" * 20_000 + b"\x12\x00" + b"\x18\x01" * 20_000
    with patched(BULK_LIMIT=70_000):
        document = document_of(Catalog([str(schema)]), b"\x08\x01" + rows, "R")
        steps = list(problems(document))
        assert "".join(print_text.print_text(document.root, Report())) == str(parsed(document))
    assert [problem.path for problem in steps if problem] == ["row[20000].id"]
    assert len(steps) < 200


def test_a_message_over_two_gibibytes_is_edited_with_a_note(cli, tmp_path, catalog):
    with (file := tmp_path / "huge.binpb").open("wb") as sparse:
        sparse.write(b"\x52" + encode_varint(5 << 30))
        sparse.seek(5 << 30, 1)
        sparse.write(b"\x28\x05")
    options = ("--schema", DATA / "everything.proto", "--type", "test.Everything")
    assert cli("get", file, "a_int32", *options)[:2] == (0, "5\n")
    assert "other tools will refuse it" in cli("info", file, "--sizes", *options)[2]
    assert cli("delete", file, "a_bytes", *options) == (0, "", "")
    assert file.read_bytes() == b"\x28\x05"
