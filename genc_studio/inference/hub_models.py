"""A chat model that the user names on the hub: hf://OWNER/NAME/FILE.gguf, or hf://OWNER/NAME to convert."""

from __future__ import annotations

import re

from genc_studio.errors import StudioError
from genc_studio.inference.weights import CHAT, WeightFile, Weights

_TARGET = re.compile(r"hf://(\w[\w.-]*/\w[\w.-]*)(?:/(\w[\w.-]*\.gguf))?")


def hub_weights(target: str) -> Weights:
    """Enough to find the model on disk. `describe` adds what a download needs."""
    named = _TARGET.fullmatch(target)
    if named is None:
        raise StudioError(f"{target} should be hf://OWNER/NAME/FILE.gguf, or hf://OWNER/NAME.")
    repository, file = named.groups()
    if repository == CHAT.repository and not file:
        return CHAT
    names = [file] if file else [each.name for each in CHAT.files]
    return Weights(
        repository,
        repository,
        "",
        tuple(WeightFile(name, 0, "") for name in names),
        None if file else CHAT.gguf,
    )


def describe(weights: Weights) -> Weights:
    """Asks the hub for the revision, sizes and checksums, unless they are known."""
    if weights.revision:
        return weights
    from huggingface_hub import get_hf_file_metadata, hf_hub_url

    try:
        found = [get_hf_file_metadata(hf_hub_url(weights.repository, file.name)) for file in weights.files]
    except Exception as error:
        # The hub's client raises its own errors, and those of its HTTP library.
        raise StudioError(
            f"{weights.repository} could not be found on the hub: {str(error).partition(chr(10))[0]}"
        ) from None
    files = (
        WeightFile(f.name, each.size or 0, each.etag or "")
        for f, each in zip(weights.files, found, strict=True)
    )
    return weights._replace(revision=found[0].commit_hash or "main", files=tuple(files))
