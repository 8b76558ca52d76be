import pytest
from google.protobuf.descriptor_pb2 import FileDescriptorSet

from genc_studio.errors import StudioError
from genc_studio.schema.builtin import GENC_VALUE, builtin_type
from genc_studio.schema.catalog import Catalog
from genc_studio.schema.sources import load_source
from tests.support import corpus, document_of, value_bytes, vectors
from tools.build_resources import built_files


@pytest.fixture
def write(tmp_path):
    def write(name, body):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f'syntax = "proto3";\n{body}\n')
        return str(path)

    return write


def names(source):
    return sorted(each.name for each in source.types())


def test_the_committed_resources_match_their_sources():
    assert [path.name for path, content in built_files() if path.read_bytes() != content] == []


def test_comments_come_from_the_schema(catalog):
    assert catalog.find("test.Everything").by_name["child"].comment == "Another one, nested."
    assert "Counted from 0" in builtin_type("genc.v0.Selection").by_name["index"].comment
    assert "seconds" in builtin_type("google.protobuf.Timestamp").by_name["seconds"].comment


def test_the_import_root_is_inferred(write):
    write("api/v1/b.proto", "message B {}")
    source = load_source(write("api/v1/a.proto", 'import "api/v1/b.proto"; message A { B b = 1; }'))
    assert (names(source), source.problems) == (["A", "B"], [])


def test_a_missing_import_is_named_with_its_place(write):
    (problem, *_) = load_source(write("a.proto", 'import "gone/b.proto";')).problems
    assert "a.proto:2:1" in problem
    assert "gone/b.proto" in problem


def test_one_bad_file_does_not_spoil_a_folder_nor_do_clashing_names(write, tmp_path):
    write("good.proto", "message Good { int32 a = 1; }")
    write("other.proto", "message Good { string b = 1; } message Other {}")
    write("bad.proto", "message Bad { int32 = 1; }")
    source = load_source(str(tmp_path))
    assert names(source) == ["Good", "Good", "Other"]
    assert len(source.problems) == 1
    assert "bad.proto:2:" in source.problems[0]


def test_a_changed_import_is_compiled_again(write):
    write("b.proto", "message B {}")
    location = write("a.proto", 'import "b.proto";')
    assert names(load_source(location)) == ["B"]
    write("b.proto", "message C {}")
    assert names(load_source(location)) == ["C"]


def test_a_users_file_may_share_a_name_with_a_built_in_one(write):
    catalog = Catalog([write("xllm/common.proto", "package xllm.proto; message Usage { string mine = 1; }")])
    assert list(catalog.require("Usage").by_name) == ["mine"]
    assert catalog.require("EmbeddingResponse").by_name["usage"].message.by_number[1].name == "prompt_tokens"


def test_a_descriptor_set_needs_no_well_known_imports(catalog, blob):
    file = catalog.find("t.M").pool.files["m.proto"]
    assert names(load_source(str(blob(FileDescriptorSet(file=[file]).SerializeToString())))) == ["t.M"]
    assert "neither" in load_source(str(blob("08 05"))).problems[0]


def test_a_misspelled_type_gets_a_suggestion():
    with pytest.raises(StudioError, match=r"Did you mean genc\.v0\.Value"):
        Catalog().require("genc.v0.Valu")


def test_every_function_among_the_vectors_is_recognised_as_genc():
    for case in vectors("genc.jsonl"):
        if {"lambda", "intrinsic", "call", "block"} & set(case["computation"]) and case["expect"].get(
            "value"
        ):
            winner = document_of(Catalog(), value_bytes(case["computation"]), None).guess_type().winner
            assert winner is builtin_type(GENC_VALUE), case["name"]


def test_no_foreign_file_opens_under_a_built_in_type():
    for path in corpus("manifest.json").parent.iterdir():
        winner = document_of(Catalog(), path.read_bytes(), None).guess_type().winner
        assert winner is None or winner.name == "google.protobuf.FileDescriptorSet", path.name
