import numpy as np
import pytest

from genc_studio.errors import StudioError
from genc_studio.inference.install import install
from genc_studio.inference.local_embedding import embed
from genc_studio.inference.similarity import cosine
from genc_studio.inference.weights import EMBEDDER

CAT, KITTEN, RATES = "A cat sits on the mat.", "A kitten is lying on a rug.", "Interest rates rose sharply."


@pytest.fixture(scope="session")
def embedder():
    install(EMBEDDER, lambda _: None)


def test_the_local_model_gives_its_reference_vectors(embedder):
    cat, kitten, rates = embed([CAT, KITTEN, RATES])
    assert cat[:4] == pytest.approx([0.1265, -0.0329, -0.0291, 0.0444], abs=1e-4)
    assert cosine(cat, kitten) == pytest.approx(0.569, abs=1e-3)
    assert cosine(cat, rates) == pytest.approx(0.036, abs=1e-3)
    assert embed([]).shape == (0, 384)


def test_a_vector_does_not_depend_on_its_batch_and_long_text_is_not_cut(embedder):
    long = f"{CAT} " * 100
    together = embed([long, CAT, "", long + f"{RATES} " * 100])
    assert together[1] == pytest.approx(embed([CAT])[0], abs=1e-5)
    assert np.linalg.norm(together, axis=1) == pytest.approx(1)
    (rates,) = embed([RATES])
    assert cosine(together[3], rates) > cosine(together[0], rates) + 0.15


def test_the_model_installs_from_a_folder(embedder, tmp_path, monkeypatch):
    source = EMBEDDER.folder
    monkeypatch.setenv("GENC_STUDIO_MODELS", str(tmp_path))
    with pytest.raises(StudioError, match="has not been downloaded"):
        embed([CAT])
    install(EMBEDDER, lambda _: None, source)
    assert embed([CAT]).shape == (1, 384)


def test_cosine_ignores_length_and_refuses_vectors_with_no_direction():
    assert cosine(np.float32([3e38, 3e38]), np.float32([1e-40, 0])) == pytest.approx(0.5**0.5)
    assert cosine([1, 2], [-2, -4]) == pytest.approx(-1)
    for other in ([0, 0], [1, np.nan], [np.inf, 1], [1, 2, 3]):
        with pytest.raises(StudioError):
            cosine([1, 2], other)
