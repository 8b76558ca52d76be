"""The types that need no set-up: GenC, xLLM, the safety policy and protobuf's own."""

from functools import cache

from genc_studio.locations import RESOURCES
from genc_studio.schema.pool import WELL_KNOWN_FILES, TypePool
from genc_studio.schema.sources import read_descriptor_set
from genc_studio.schema.types import DeclaredType

GENC_VALUE = "genc.v0.Value"
POLICY_TYPE = "optimization_guide.proto.TextSafetyModelMetadata"
EMBEDDING_REQUESTS = ("xllm.proto.EmbeddingRequest", "xllm.proto.MMEmbeddingRequest")


@cache
def builtin_pool() -> TypePool:
    available = {file.name: file for file in read_descriptor_set(RESOURCES / "builtin.binpb")}
    pool = TypePool()
    for name in [*available, *WELL_KNOWN_FILES]:
        pool.add(name, available)
    return pool


def builtin_type(name: str) -> DeclaredType:
    found = builtin_pool().find(name)
    assert found is not None, name
    return found
