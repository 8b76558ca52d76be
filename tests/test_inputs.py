"""Files as people really bring them."""

import base64
import binascii
import contextlib
import gzip
import json
import random
import struct
import zlib
from functools import partial
from itertools import islice

import google_crc32c
import pytest
import zstandard

from genc_studio.document import edits
from genc_studio.document.node import ScalarNode
from genc_studio.document.opening import open_bytes
from genc_studio.document.paths import parse_path, path_of, resolve
from genc_studio.document.problems import problems
from genc_studio.document.visit import visit
from genc_studio.errors import StudioError
from genc_studio.wire.buffer import Buffer
from genc_studio.wire.varint import encode_varint
from tests.support import DATA, M, corpus


def delimited(*records):
    return b"".join(encode_varint(len(record)) + record for record in records)


def grpc(*records, flags=0):
    return b"".join(struct.pack(">BI", flags, len(record)) + record for record in records)


def tfrecord(*records):
    def checked(data):
        crc = google_crc32c.value(data)
        return data + struct.pack("<I", (((crc >> 15) | (crc << 17)) + 0xA282EAD8) % 2**32)

    return b"".join(checked(struct.pack("<Q", len(record))) + checked(record) for record in records)


def info(cli, *arguments):
    return json.loads(cli("info", *arguments, "--json")[1])


FIVE, SIX, LONGER = b"\x08\x05", b"\x08\x06", b"\x08\xac\x02"
TRAILER = grpc(b"grpc-status: 0\r\n", flags=0x80)


def same(data):
    return data


@pytest.mark.parametrize(
    ("container", "pack", "unpack"),
    [
        ("delimited", lambda first: delimited(first, SIX), same),
        ("grpc", lambda first: grpc(first, SIX) + TRAILER, same),
        ("tfrecord", lambda first: tfrecord(first, SIX), same),
        ("gzip+tfrecord", lambda first: gzip.compress(tfrecord(first, SIX)), gzip.decompress),
        ("zstd+delimited", lambda first: zstandard.compress(delimited(first, SIX)), zstandard.decompress),
        ("base64+grpc", lambda first: base64.b64encode(grpc(first, SIX) + TRAILER), same),
    ],
)
def test_streams(cli, blob, container, pack, unpack):
    file = blob(pack(FIVE), "x.pbf")
    found = info(cli, file, *M)
    assert (found["container"], found["records"], found["problems"]) == (container, 2, [])
    assert cli("get", file, "[*].a", *M) == (0, "5\n6\n", "")
    assert json.loads(cli("show", file, "--format", "json", *M)[1]) == [{"a": 5}, {"a": 6}]
    assert cli("set", file, "[0].a", "300", *M)[0] == 0
    assert unpack(file.read_bytes()) == unpack(pack(LONGER))
    cli("set", file, "[2].a", "5", *M)
    cli("delete", file, "[0]", *M)
    assert cli("get", file, "[*].a", *M) == (0, "6\n5\n", "")


@pytest.mark.parametrize("codec", [gzip, zlib, zstandard])
def test_compression_that_the_name_does_not_show(cli, blob, codec):
    file = blob(codec.compress(FIVE), "x.pbf")
    cli("set", file, "a", "6", *M)
    assert codec.decompress(file.read_bytes()) == SIX


def test_compressed_frames_and_the_trailer(cli, blob):
    untouched = grpc(gzip.compress(SIX, mtime=1234), flags=1)
    file = blob(grpc(gzip.compress(FIVE), flags=1) + untouched + TRAILER)
    assert cli("get", file, "trailer", *M)[1] == "grpc-status: 0\r\n\n"
    cli("set", file, "[0].a", "300", *M)
    saved = file.read_bytes()
    assert saved.endswith(untouched + TRAILER)
    assert (saved[0], gzip.decompress(saved[5 : -len(untouched + TRAILER)])) == (1, LONGER)


def test_a_header_record_has_its_own_type(cli, blob):
    file = blob(delimited(b"\x0a\x03abc", FIVE, SIX))
    assert cli("get", file, "[0].value", "--read", "[0]=StringValue", *M)[1] == "abc\n"
    assert info(cli, file, "--schema", DATA / "m.proto")["type"] == "t.M"


@pytest.mark.parametrize(
    ("text", "edited"),
    [
        ("CAU=\n", "CAY=\n"),
        ("CAU", "CAY"),
        ('"CAU="', '"CAY="'),
        ("\ufeffCAU=\r\n", "\ufeffCAY=\r\n"),
        ("8 5", "08 06"),
        ("08:05", "08:06"),
        ("0x08, 0x05", "0x08, 0x06"),
        ("[0x08, 0x05]", "[0x08, 0x06]"),
        (r"\010\005", r"\010\006"),
        (r"b'\x08\x05'", r"b'\x08\x06'"),
    ],
)
def test_bytes_saved_as_text_stay_in_that_form(cli, blob, text, edited):
    file = blob(text.encode())
    assert cli("get", file, "a", *M) == (0, "5\n", "")
    cli("set", file, "a", "6", *M)
    assert file.read_bytes().decode() == edited


def test_url_safe_base64(cli, blob):
    assert cli("get", blob(base64.urlsafe_b64encode(b"\x08\xff\xff\xff\x07")), "a", *M)[1] == "16777215\n"


def test_text_that_is_also_protobuf_offers_both(cli, blob):
    file = blob(b"0808")
    assert (info(cli, file)["container"], info(cli, file)["other_containers"]) == ("hex", ["plain"])
    status, _, error = cli("set", file, "1", "9", "--no-schema")
    assert (status, "--container" in error) == (2, True)
    assert cli("get", file, "6[*]", "--container", "plain", "--no-schema")[1] == "56\n56\n"
    assert cli("get", blob(b"0805"), "a", *M)[1] == "5\n"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"\xff\xfe\x08\x00\x05\x00\r\x00\n\x00", "saved as UTF-16"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "a PNG picture"),
        (b"PK\x03\x04\x14\0\0\0", "a zip archive"),
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:ab\nsize 12\n", "Git LFS pointer"),
        (b"Dear reader, this is a letter.\n", "it is text"),
    ],
)
def test_what_is_not_protobuf_is_named(cli, blob, content, cause):
    status, _, error = cli("show", blob(content))
    assert status == 2
    assert cause in error


@pytest.mark.parametrize(
    "text", ["d41d8cd98f00b204e9800998ecf8427e", "#" * 35, 'name: "a prototxt held in a string"', "x" * 97]
)
@pytest.mark.parametrize("tag", [b"\n", b"J"])
def test_a_message_of_printable_bytes_is_still_a_message(cli, blob, tag, text):
    content = tag + bytes([len(text)]) + text.encode()
    assert cli("get", blob(content), tag[0] >> 3, "--no-schema")[:2] == (0, text + "\n")


def test_an_empty_file_is_an_empty_message(cli, blob):
    assert cli("show", blob(b""), "--format", "json", *M) == (0, "{}\n", "")


def test_a_number_of_unknown_kind_shows_both_readings(cli, blob):
    assert cli("show", blob("0d 00 00 00 40"), "--no-schema")[1] == "1: 0x40000000  # 2.0, 1073741824\n"


@pytest.mark.parametrize(
    ("content", "type_name", "path", "text", "repaired"),
    [
        ("08 05 12 09 61 62", "t.M", "s", "s at offset 2 needs 9 bytes, 2 remain.", "08 05 12 02 61 62"),
        ("08 05 0a", "t.M", "", "The field at offset 2 is cut short.", "08 05"),
        (
            "08 05 12 02 ff fe",
            "t.M",
            "s",
            "s at offset 2 is not valid UTF-8.",
            "08 05 12 06 ef bf bd ef bf bd",
        ),
        (
            "2a 03 08 05 0f 08 06",
            "t.M",
            "c",
            "The field at offset 4 has the impossible wire type 7.",
            "2a 02 08 05 08 06",
        ),
        ("12 01 61", "test.Strict", "id", "Strict lacks its required field id.", "08 00 12 01 61"),
        (
            "a2 01 05 00 00 00 40 01",
            "test.Everything",
            "weights",
            "weights has an unfinished element at offset 7.",
            "a2 01 04 00 00 00 40",
        ),
    ],
)
def test_problems_say_where_and_can_be_repaired(catalog, content, type_name, path, text, repaired):
    document = open_bytes(Buffer.of(bytes.fromhex(content)), catalog, catalog.find(type_name)).document
    (problem,) = filter(None, problems(document))
    assert (problem.path, problem.text) == (path, text)
    document.edit(next(iter(problem.repairs.values()))())
    assert document.buffer.read().hex(" ") == repaired
    assert not any(problems(document))


@pytest.mark.parametrize(("place", "records"), [(18 + 13, "5\n7\n5\n"), (18 + 1, "5\n5\n")])
def test_a_tfrecord_is_read_beyond_damage(cli, blob, place, records):
    damaged = bytearray(tfrecord(FIVE, SIX, FIVE))
    damaged[place] ^= 1
    (problem,) = info(cli, blob(damaged), *M)["problems"]
    assert problem["offset"] == 18
    assert cli("get", blob(damaged), "[*].a", *M)[1] == records


def test_a_cut_download_opens_as_far_as_it_goes_and_is_not_saved_over(cli, blob):
    whole = gzip.compress(delimited(*(b"\x08" + encode_varint(n * 7919) for n in range(1, 5000))))
    file = blob(whole[: len(whole) // 2])
    status, output, error = cli("get", file, "[1000].a", *M)
    assert (status, output, "cut short" in error) == (0, "7926919\n", True)
    assert cli("set", file, "[0].a", "1", *M)[0] == 2
    assert file.read_bytes() == whole[: len(whole) // 2]


def test_limits_refuse_and_a_huge_length_allocates_nothing(cli, blob, monkeypatch):
    monkeypatch.setenv("GENC_STUDIO_MAX_UNPACKED", "1000000")
    for codec in (gzip, zstandard):
        assert "limit of 1.0 MB" in cli("show", blob(codec.compress(bytes(2_000_000))))[2]
    (problem,) = info(cli, blob(FIVE + b"\x12" + encode_varint(1 << 60)), *M)["problems"]
    assert "0 remain" in problem["text"]


def test_a_message_inside_a_bytes_field(cli, blob):
    file = blob("52 02 08 05")
    options = ("--schema", DATA / "everything.proto", "--schema", DATA / "m.proto", "--type", "Everything")
    assert cli("set", file, "a_bytes.a", "300", "--read", "a_bytes=t.M", *options)[0] == 0
    assert file.read_bytes().hex(" ") == "52 03 08 ac 02"


@pytest.mark.parametrize("edition", ["2023", "2024"])
def test_editions(cli, blob, edition):
    schema = f'\ufeffedition = "{edition}";\r\n'
    schema += "message E { int32 a = 1; E g = 7 [features.message_encoding = DELIMITED]; }\r\n"
    options = ("--schema", blob(schema.encode(), "e.proto"))
    file = blob("3b 08 05 3c")
    assert cli("set", file, "g.g.a", "0", *options)[0] == 0
    assert file.read_bytes().hex(" ") == "3b 08 05 3b 08 00 3c 3c"


def test_every_real_file_is_recognised_and_saved_unchanged(catalog):
    for entry in json.loads(corpus("manifest.json").read_bytes()):
        data = corpus(entry["file"]).read_bytes()
        document, _, rivals = open_bytes(Buffer.of(data), catalog)
        expected = "+".join(filter(None, [entry.get("outer_compression"), entry["container"]]))
        records = document.root.records
        assert (document.container.name, list(rivals)) == (expected, []), entry["file"]
        assert (None if records is None else len(records)) == entry.get("records"), entry["file"]
        assert not any(problems(document)), entry["file"]
        assert b"".join(document.file_chunks()) == data


def test_every_real_binary_file_comes_back_after_an_edit_and_its_reverse(catalog):
    def saved_and_opened(document):
        return open_bytes(Buffer.of(b"".join(document.file_chunks())), catalog).document

    def uncompressed(data):
        return gzip.decompress(data) if data.startswith(b"\x1f\x8b") else data

    for entry in json.loads(corpus("manifest.json").read_bytes()):
        data = corpus(entry["file"]).read_bytes()
        document = open_bytes(Buffer.of(data), catalog).document
        if document.text:
            continue
        leaves = (
            node
            for node in visit(document.root)
            if isinstance(node, ScalarNode) and node.value and not node.field.enum
        )
        leaf = list(islice(leaves, 200))[-1]
        path, value = parse_path(path_of(leaf)), leaf.value
        other = value * 2 + value[:1] * 200 if isinstance(value, str | bytes) else type(value)(not value)
        document.edit(edits.set_value(leaf, other))
        assert document.buffer.read() != document.saved_root.revision.buffer.read(), entry["file"]
        reopened = saved_and_opened(document)
        reopened.edit(edits.set_value(next(resolve(reopened.root, path)), value))
        assert uncompressed(b"".join(reopened.file_chunks())) == uncompressed(data), entry["file"]


def test_damaged_wrappers_open_or_are_refused_and_lose_nothing(catalog):
    chance = random.Random(1)
    message = bytes.fromhex("0805 1203616263 1a04 08011000 23 0801 24 2d00008040 310000000000001040")
    framings = (
        same,
        *(lambda body, pack=pack: pack(body, SIX, body) for pack in (delimited, grpc, tfrecord)),
    )
    outer = (
        same,
        partial(gzip.compress, mtime=0),
        zlib.compress,
        zstandard.compress,
        base64.b64encode,
        binascii.hexlify,
    )

    def perhaps_damaged(data):
        start = chance.randrange(len(data) + 1)
        filling = chance.choice([b"", b"\xff" * 9, chance.randbytes(chance.randrange(1, 4))])
        return chance.choice(
            [data, data, data[:start], data[:start] + filling + data[start + chance.randrange(4) :]]
        )

    opened = 0
    for _ in range(1500):
        data = perhaps_damaged(message)
        for wrap in (chance.choice(framings), *chance.choices(outer, k=chance.randrange(3))):
            data = perhaps_damaged(wrap(data))
        with contextlib.suppress(StudioError):
            document = open_bytes(Buffer.of(data), catalog).document
            list(visit(document.root))
            list(problems(document))
            assert b"".join(document.file_chunks()) == data
            opened += 1
    assert opened > 750


def test_run_takes_a_container_and_schemas(cli, blob):
    pasted = blob(b"1a026869")
    assert cli("run", pasted, "--container", "hex")[:2] == (0, "hi\n")
    assert cli("run", pasted, "--container", "json")[0] == 2
    holding = blob(b"custom_value { [type.googleapis.com/t.M] { a: 5 } }", "any.txtpb")
    assert "is not loaded" in cli("run", holding)[2]
    assert cli("run", holding, "--schema", DATA / "m.proto")[0] == 0
