"""Getting a model's weights from the hub or from a folder, checked before they are used."""

from __future__ import annotations

import hashlib
import logging
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

from genc_studio.errors import StudioError
from genc_studio.inference.weights import CHAT, EMBEDDER, SCORER, WeightFile, Weights

# Takes the bytes fetched so far.
Progress = Callable[[int], None]


def install(weights: Weights, progress: Progress, folder: Path | None = None) -> None:
    """Copies from `folder` if there is one. A kill at any point leaves nothing that looks installed."""
    from filelock import FileLock

    staging = weights.folder / "incoming"
    weights.folder.mkdir(parents=True, exist_ok=True)
    with FileLock(weights.folder / "install.lock"):
        if weights.installed:
            return
        staging.mkdir(exist_ok=True)
        done = 0
        for file in weights.files:
            (staging / file.name).parent.mkdir(exist_ok=True)
            if folder:
                shutil.copyfile(_find(weights, file, folder), staging / file.name)
            else:
                _download(weights, file, staging, done, progress)
            _verify(weights, file, staging / file.name)
            done += file.size
            progress(done)
        names = [file.name for file in weights.files]
        if weights.gguf:
            from genc_studio.inference.gguf_convert import convert_llama

            names = [weights.gguf]
            convert_llama(staging, staging / weights.gguf)
        for name in names:
            (weights.folder / name).parent.mkdir(exist_ok=True)
            (staging / name).replace(weights.folder / name)
        shutil.rmtree(staging)


def folder_holding(weights: Weights, folder: Path) -> Path | None:
    """The folder itself, or one a few levels below it as in the hub's cache, with all the files."""
    first = weights.files[0].name
    for depth in range(5):
        for found in folder.glob("*/" * depth + first):
            files = [(found.parent / file.name, file.size) for file in weights.files]
            if all(path.is_file() and path.stat().st_size == size for path, size in files):
                return found.parent
    return None


def _find(weights: Weights, file: WeightFile, folder: Path) -> Path:
    holder = folder_holding(weights, folder)
    if holder is None:
        names = ", ".join(each.name for each in weights.files)
        raise StudioError(f"{folder} does not hold {weights.repository}, which is the files {names}.")
    return holder / file.name


def _download(weights: Weights, file: WeightFile, staging: Path, done: int, progress: Progress) -> None:
    from huggingface_hub import hf_hub_download
    from tqdm import tqdm

    class Meter(tqdm):  # type: ignore[misc]
        def __init__(self, **options: Any) -> None:
            super().__init__(disable=True)
            self.fetched = options.get("initial", 0)

        def update(self, n: float | None = 1) -> None:
            self.fetched += int(n or 0)
            progress(done + min(self.fetched, file.size))

    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
    try:
        hf_hub_download(
            weights.repository,
            file.name,
            revision=weights.revision,
            local_dir=staging,
            # The built-in models are public. One that the user names may need their login.
            token=False if weights in (CHAT, SCORER, EMBEDDER) else None,
            tqdm_class=Meter,
        )
    except Exception as error:
        # The hub's client raises its own errors, those of its HTTP library, and OSError.
        cause = str(error.__cause__ or error).partition("\n")[0].rstrip(".")
        raise StudioError(f"Could not download {weights.title}: {cause}.") from error


def _verify(weights: Weights, file: WeightFile, path: Path) -> None:
    with path.open("rb") as stream:
        digest = hashlib.file_digest(stream, "sha256").hexdigest()
    # For its small files the hub gives a git object id instead.
    if len(file.sha256) == len(digest) and digest != file.sha256:
        path.unlink()
        raise StudioError(f"{file.name} of {weights.repository} failed its checksum, and was not installed.")
