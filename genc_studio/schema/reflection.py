"""Schemas from a gRPC server's reflection service."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any
from urllib.parse import quote

from google.protobuf.descriptor_pb2 import FileDescriptorProto, FileDescriptorSet

from genc_studio.atomic import write_atomically
from genc_studio.errors import StudioError
from genc_studio.locations import cache_folder

_TIMEOUT = 15
# The two versions of the service have the same messages. Servers offer either or both.
_SERVICES = ("grpc.reflection.v1.ServerReflection", "grpc.reflection.v1alpha.ServerReflection")


def reflected_files(location: str, *, offline: bool) -> Sequence[FileDescriptorProto]:
    """With `offline`, what the server said when it was last asked."""
    cached = cache_folder() / "schemas" / quote(location, safe="")
    if offline:
        if not cached.exists():
            raise StudioError(f"The schemas of {location} are no longer cached. Add the server again.")
        return FileDescriptorSet.FromString(cached.read_bytes()).file
    files = _fetch(location)
    cached.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
    write_atomically(cached, [FileDescriptorSet(file=files).SerializeToString()])
    return files


def _fetch(location: str) -> list[FileDescriptorProto]:
    import grpc

    scheme, _, address = location.rstrip("/").partition("://")
    secure = scheme == "grpcs"
    options = [("grpc.max_receive_message_length", 64 << 20)]
    with (
        grpc.secure_channel(address, grpc.ssl_channel_credentials(), options)
        if secure
        else grpc.insecure_channel(address, options)
    ) as channel:
        for service in _SERVICES:
            try:
                return _files(channel, service)
            except grpc.RpcError as error:
                if error.code() != grpc.StatusCode.UNIMPLEMENTED:
                    raise StudioError(f"{location} answered {error.code().name}: {error.details()}") from None
    raise StudioError(f"{location} does not offer server reflection.")


def _files(channel: Any, service: str) -> list[FileDescriptorProto]:
    from grpc_reflection.v1alpha.reflection_pb2 import ServerReflectionRequest, ServerReflectionResponse

    call = channel.stream_stream(
        f"/{service}/ServerReflectionInfo",
        request_serializer=ServerReflectionRequest.SerializeToString,
        response_deserializer=ServerReflectionResponse.FromString,
    )

    def ask(kind: str, subjects: Sequence[str]) -> list[Any]:
        return list(
            call((ServerReflectionRequest(**{kind: subject}) for subject in subjects), timeout=_TIMEOUT)
        )

    listed = [
        each.name for answer in ask("list_services", [""]) for each in answer.list_services_response.service
    ]
    answers = ask("file_containing_symbol", [name for name in listed if name not in _SERVICES])
    files: dict[str, FileDescriptorProto] = {}
    asked: set[str] = set()
    while answers:
        for answer in answers:
            for file in map(
                FileDescriptorProto.FromString, answer.file_descriptor_response.file_descriptor_proto
            ):
                files[file.name] = file
        # A server may send a file's imports along with it, or wait to be asked.
        lacking = {name for file in files.values() for name in file.dependency} - files.keys() - asked
        asked |= lacking
        answers = ask("file_by_filename", sorted(lacking)) if lacking else []
    return list(files.values())
