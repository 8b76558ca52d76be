"""Fetching weights that a command needs, with a line saying so."""

import sys

from genc_studio import words
from genc_studio.cli.output import tell
from genc_studio.inference.weights import Weights


def fetch(weights: Weights) -> None:
    from tqdm import tqdm

    from genc_studio.inference.install import install

    tell(
        f"Downloading {weights.title} ({weights.repository}, {words.size(weights.size)}) to {weights.folder}."
    )
    with tqdm(
        total=weights.size, unit="B", unit_scale=True, leave=False, disable=not sys.stderr.isatty()
    ) as bar:
        install(weights, lambda done: bar.update(done - bar.n))
