import contextlib
import json
import os
from pathlib import Path

import keyring.backend
import pytest
from hypothesis import HealthCheck, settings

from genc_studio.cli.main import main
from genc_studio.inference.install import install
from genc_studio.inference.weights import CHAT, SCORER
from genc_studio.locations import models_folder
from genc_studio.schema.catalog import Catalog
from tests.support import DATA, value_bytes, vectors
from tests.web import web_server

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
# Weights are shared with the user's own Studio, so they download once. Nothing else is.
os.environ["GENC_STUDIO_MODELS"] = str(models_folder())

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=int(os.environ.get("EXAMPLES", "200")),
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def pytest_generate_tests(metafunc):
    """A test that takes a `safety_vector` or a `genc_vector` gets every one of that kind."""
    folder = Path(metafunc.config.getoption("--vectors") or DATA)
    for name, telling_key, id_key in (
        ("safety_vector", "config", "id"),
        ("genc_vector", "computation", "name"),
    ):
        if name in metafunc.fixturenames:
            if not (files := sorted(folder.rglob("*.jsonl"))):
                raise pytest.UsageError(f"{folder} holds no .jsonl files.")
            cases = [case for file in files for case in vectors(file) if telling_key in case]
            metafunc.parametrize(name, cases, ids=[case[id_key] for case in cases])


@pytest.fixture(scope="session", autouse=True)
def session_home(tmp_path_factory):
    os.environ["GENC_STUDIO_HOME"] = str(tmp_path_factory.mktemp("home"))


@pytest.fixture(autouse=True)
def fresh_settings(session_home):
    Path(os.environ["GENC_STUDIO_HOME"], "config", "settings.json").unlink(missing_ok=True)


@pytest.fixture(scope="session")
def catalog(session_home):
    return Catalog([str(DATA / name) for name in ("everything.proto", "legacy.proto", "m.proto")])


@pytest.fixture(scope="session")
def models():
    for weights in (CHAT, SCORER):
        install(weights, lambda _: None)


@pytest.fixture
def no_models(tmp_path, monkeypatch):
    monkeypatch.setenv("GENC_STUDIO_MODELS", str(tmp_path / "models"))


@pytest.fixture
def cli(capsys):
    """Runs a command, and gives its exit status, output and errors."""

    def run(*arguments):
        status = main([str(argument) for argument in arguments])
        return status, *capsys.readouterr()

    return run


@pytest.fixture
def blob(tmp_path):
    def write(content, name="blob.binpb"):
        path = tmp_path / name
        path.write_bytes(bytes.fromhex(content) if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def serving():
    """Starts web servers that stop with the test."""
    with contextlib.ExitStack() as servers:
        yield lambda answer: servers.enter_context(web_server(answer))


@pytest.fixture
def running(cli, blob):
    """Runs a computation, and gives its JSON report and all that was printed."""

    def run(computation, *options):
        _, output, errors = cli("run", blob(value_bytes(computation)), "--json", *options)
        return json.loads(output or "null"), output + errors

    return run


@pytest.fixture
def own_keyring():
    class InMemory(keyring.backend.KeyringBackend):
        priority = 1

        def get_password(self, service, username):
            return stored.get(username)

        def set_password(self, service, username, password):
            stored[username] = password

    stored = {}
    keyring.set_keyring(InMemory())
    return stored
