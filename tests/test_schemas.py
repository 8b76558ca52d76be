import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import grpc
import onnx
import pytest
from google.protobuf.descriptor_pb2 import FileDescriptorSet
from grpc_reflection.v1alpha import reflection

from genc_studio.document.opening import guess_for
from genc_studio.errors import StudioError
from genc_studio.schema.builtin import GENC_VALUE, builtin_type
from genc_studio.schema.catalog import Catalog
from genc_studio.schema.sources import load_source
from tests.support import DATA, corpus, document_of, value_bytes, vectors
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
            winner = guess_for(document_of(Catalog(), value_bytes(case["computation"]), None)).winner
            assert winner is builtin_type(GENC_VALUE), case["name"]


def test_no_foreign_file_opens_under_a_built_in_type():
    for path in corpus("manifest.json").parent.iterdir():
        winner = guess_for(document_of(Catalog(), path.read_bytes(), None)).winner
        assert winner is None or winner.name == "google.protobuf.FileDescriptorSet", path.name


def generate_python(folder, *files):
    command = [
        sys.executable,
        "-m",
        "grpc_tools.protoc",
        f"-I{folder}",
        f"--python_out={folder / 'out'}",
        *files,
    ]
    (folder / "out").mkdir()
    subprocess.run(command, check=True)
    return folder / "out"


def test_generated_python_is_read_with_its_imports_and_never_run(write, tmp_path):
    write("lib/b-b.proto", "message B {}")
    write("api/a.proto", 'import "lib/b-b.proto"; message A { B b = 1; }')
    module = generate_python(tmp_path, "api/a.proto", "lib/b-b.proto") / "api/a_pb2.py"
    module.write_text(f"open({str(tmp_path / 'ran')!r}, 'w')\n{module.read_text()}")
    for location in (module, tmp_path / "out"):
        assert names(load_source(str(location))) == ["A", "B"]
    assert not (tmp_path / "ran").exists()


def test_old_generated_python(catalog, blob):
    descriptor = catalog.find("t.M").descriptor.file.serialized_pb.decode("latin-1")
    source = f"DESCRIPTOR = _descriptor.FileDescriptor(\n  name='m.proto',\n  serialized_pb=_b({descriptor!a})\n  ,)"
    assert names(load_source(str(blob(source.encode(), "m_pb2.py")))) == ["t.M"]


def test_an_extension_is_named_once_its_file_is_added(cli, blob, tmp_path):
    base = blob(b'syntax = "proto2"; message Base { extensions 9; }', "base.proto")
    extra = blob(
        b'syntax = "proto2"; package x; import "base.proto"; extend Base { optional int32 more = 9; }',
        "more.proto",
    )
    assert cli("show", blob("48 05"), "--type", "Base", "--schema", base)[1] == "# 9: 5\n"
    assert (
        cli("get", blob("48 05"), "(more)", "--type", "Base", "--schema", base, "--schema", extra)[1] == "5\n"
    )


def test_a_server_is_asked_by_reflection_and_not_again_unasked(cli, blob):
    server = grpc.server(ThreadPoolExecutor(2))
    pool = Catalog([str(DATA / "m.proto")]).find("t.M").pool.descriptors
    reflection.enable_server_reflection(["t.M"], server, pool)
    location = f"grpc://127.0.0.1:{server.add_insecure_port('127.0.0.1:0')}"
    server.start()
    try:
        assert cli("get", blob("08 05"), "a", "--schema", location) == (0, "5\n", "")
    finally:
        server.stop(None).wait()
    assert Catalog(library=[location]).find("t.M")
    assert "UNAVAILABLE" in cli("show", blob("08 05"), "--schema", location)[2]


def test_the_right_type_stands_out_among_many():
    catalog = Catalog(
        library=[
            str(Path(onnx.__file__).with_name("onnx_ml_pb2.py")),
            str(corpus("descriptor_set_unittest.binpb")),
        ]
    )
    for name in ("onnx_resnet50_light.onnx", "onnx_conv3d_groups.onnx"):
        assert (
            guess_for(document_of(catalog, corpus(name).read_bytes(), None)).winner.name == "onnx.ModelProto"
        )
    assert guess_for(document_of(catalog, corpus("otlp_traces.pb").read_bytes(), None)).winner is None
