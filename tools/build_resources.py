"""Builds the binary files in resources/ from their sources. Run it with `make resources`."""

from collections.abc import Iterator
from pathlib import Path

from google.protobuf import text_format
from google.protobuf.descriptor_pb2 import FileDescriptorSet

from genc_studio.inference.install import install
from genc_studio.inference.weights import SCORER
from genc_studio.locations import PROTO, RESOURCES
from genc_studio.schema.builtin import builtin_type
from genc_studio.schema.pool import WELL_KNOWN_FILES
from genc_studio.schema.protoc import compile_here
from tools.scorer_graph import scorer_graph


def builtin_schemas() -> bytes:
    names = sorted(path.relative_to(PROTO).as_posix() for path in PROTO.rglob("*.proto"))
    compiled = FileDescriptorSet.FromString(compile_here([str(PROTO)], names) or b"")
    own = FileDescriptorSet(file=[file for file in compiled.file if file.name not in WELL_KNOWN_FILES])
    for file in own.file:
        commented = [place for place in file.source_code_info.location if place.leading_comments]
        file.ClearField("source_code_info")
        file.source_code_info.location.extend(commented)
    return own.SerializeToString()


def built_files() -> Iterator[tuple[Path, bytes]]:
    yield RESOURCES / "builtin.binpb", builtin_schemas()
    for source in sorted(RESOURCES.rglob("*.txtpb")):
        text = source.read_text(encoding="utf-8")
        type_name = text.partition("# proto-message:")[2].split()[0]
        message = text_format.Parse(text, builtin_type(type_name).message_class())
        yield source.with_suffix(".binpb"), message.SerializeToString()
    install(SCORER, lambda _: None)
    yield RESOURCES / "toxic_bert.onnx", scorer_graph(SCORER.folder / "model.safetensors")


if __name__ == "__main__":
    for path, content in built_files():
        path.write_bytes(content)
