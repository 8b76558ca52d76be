"""Fetching weights that a command needs, with a line saying so."""

import sys

from genc_studio import words
from genc_studio.cli.output import tell
from genc_studio.errors import StudioError
from genc_studio.inference.weights import Weights


def fetch_all(missing: list[Weights]) -> None:
    for weights in missing:
        try:
            _fetch(weights)
        except StudioError as error:
            # A fallback may still find an answer, and calls that were not scored say so.
            tell(str(error))


def _fetch(weights: Weights) -> None:
    from tqdm import tqdm

    from genc_studio.inference.hub_models import describe
    from genc_studio.inference.install import install

    weights = describe(weights)
    tell(
        f"Downloading {weights.title} ({weights.repository}, {words.size(weights.size)}) to {weights.folder}."
    )
    with tqdm(
        total=weights.size, unit="B", unit_scale=True, leave=False, disable=not sys.stderr.isatty()
    ) as bar:
        install(weights, lambda done: bar.update(done - bar.n))
