import json
import shutil
import subprocess
import sys

import pytest

from genc_studio.errors import StudioError
from genc_studio.examples import examples
from genc_studio.inference.install import install
from genc_studio.inference.weights import SCORER
from tests.hub import hub
from tests.support import intrinsic, value_bytes


@pytest.mark.parametrize("example", examples(), ids=lambda example: example.file)
def test_the_examples_run_on_the_real_models(models, cli, example):
    option = "--arg-json" if example.input_is_json else "--arg"
    status, output, _ = cli("run", example.path, option, example.input, "--safety", "default", "--json")
    answers = [node for node in json.loads(output)["nodes"] if node["safety"]]
    assert status == 0
    assert {node["safety"]["verdict"] for node in answers} == {"filtered" if example.enforce else "ok"}
    assert all(len(node["value"]["str"].split()) > 3 for node in answers)


def test_the_local_model_knows_things_and_states_its_limit(models, cli, blob):
    model = blob(value_bytes(intrinsic("model_inference", "/studio/local")))
    assert "Paris" in cli("run", model, "--arg", "What is the capital of France?")[1]
    status, _, error = cli("run", model, "--arg", "1 " * 9000)
    assert status == 1
    assert "limit of 8,192 tokens" in error


@pytest.mark.parametrize(
    ("behaviour", "reason"), [("refuses", "Could not download"), ("corrupts", "checksum")]
)
def test_without_weights_the_test_model_works_and_nothing_is_called_safe(
    no_models, monkeypatch, blob, behaviour, reason
):
    computation = blob(value_bytes(intrinsic("model_inference", "test_model")))
    with hub(monkeypatch, behaviour):
        command = [
            sys.executable,
            "-m",
            "genc_studio",
            "run",
            computation,
            "--arg",
            "Hi",
            "--safety",
            "default",
        ]
        child = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "test model" in child.stdout
    announcement, failure, score = child.stderr.splitlines()
    assert announcement.startswith("Downloading the safety scorer (unitary/toxic-bert, 438 MB)")
    assert reason in failure
    assert score == "Safety at the root: not scored"
    assert not SCORER.installed


def test_weights_come_from_a_folder(models, monkeypatch, tmp_path):
    chosen = SCORER.folder.parent
    monkeypatch.setenv("GENC_STUDIO_MODELS", str(tmp_path / "models"))
    with pytest.raises(StudioError, match="does not hold unitary/toxic-bert"):
        install(SCORER, lambda _: None, tmp_path)
    install(SCORER, lambda _: None, chosen)
    assert SCORER.installed
    shutil.rmtree(SCORER.folder)
