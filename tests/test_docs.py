"""The manual's commands are run as they stand, except that each server is one on loopback."""

import contextlib
import json
import re
import shlex
import shutil
import subprocess
import sys
from argparse import ArgumentParser
from importlib import import_module
from pathlib import Path

import numpy as np
import onnx
import pytest
import trustme
from onnx import helper, numpy_helper

from genc_studio.cli.main import COMMANDS
from genc_studio.inference.install import install
from genc_studio.inference.weights import EMBEDDER
from genc_studio.locations import RESOURCES
from genc_studio.wire.buffer import Buffer
from genc_studio.wire.records import TFRECORD
from genc_studio.wire.varint import encode_field
from tests.support import ROOT, model, value_bytes
from tests.xllm import Xllm

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
STUDIO = [sys.executable, "-m", "genc_studio"]
EVENTS = """syntax = "proto3";
message Event { double wall_time = 1; string file_version = 3; bytes graph_def = 4; }
message GraphDef { message Node { string name = 1; string op = 2; } repeated Node node = 1; }"""


def commands_in(page):
    blocks = re.findall(r"```sh\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)
    lines = (line for block in blocks for line in block.splitlines() if line.startswith("genc-studio "))
    return [shlex.split(re.split(r"\s+[#>] ", line)[0])[1:] for line in lines]


@pytest.fixture
def desk(models, tmp_path, monkeypatch, blob):
    """The files that the manual speaks of."""
    install(EMBEDDER, lambda _: None)
    monkeypatch.chdir(tmp_path)
    shutil.copytree(RESOURCES / "examples", tmp_path / "resources" / "examples")
    for file in (*RESOURCES.glob("examples/*.binpb"), Path(onnx.__file__).with_name("onnx.proto")):
        shutil.copy(file, tmp_path)
    questions = (ROOT / "docs" / "questions.jsonl").read_bytes()
    blob(questions, "questions.jsonl")
    blob(b"Why?\nHow?\n", "questions.txt")
    for name in ("mystery.bin", "pipeline.binpb"):
        blob(value_bytes(model()), name)
    floats = encode_field(0x1A, np.ones(2, "<f4").tobytes())
    blob(
        encode_field(0x0A, b"Ada") + encode_field(0x12, floats) + encode_field(0x22, bytes(2 * 768)),
        "blob.bin",
    )
    blob(
        b'messages { role: "user" content { type: "image_url" image_url { url: "cat.png" } } }',
        "picture.txtpb",
    )
    weights = numpy_helper.from_array(np.ones((8, 2), np.float32), "w")
    graph = helper.make_graph([helper.make_node("Relu", ["w"], ["y"], "first")], "g", [], [], [weights])
    onnx.save(helper.make_model(graph), "model.onnx")
    (tmp_path / "protos").mkdir()
    blob(EVENTS.encode(), "protos/event.proto")
    node = encode_field(0x0A, encode_field(0x12, b"Const"))
    records = (
        b"\x09" + bytes(8) + body for body in (encode_field(0x1A, b"brain.Event:2"), encode_field(0x22, node))
    )
    blob(b"".join(TFRECORD.frame(0x0A, Buffer.of(record)).read() for record in records), "events.tfevents")
    authority = trustme.CA()
    authority.cert_pem.write_to_path("ca.pem")
    issued = authority.issue_cert("127.0.0.1")
    issued.cert_chain_pems[0].write_to_path("chain.pem")
    issued.private_key_pem.write_to_path("key.pem")


def embeddings(request):
    given = json.loads(request.body)["input"]
    count = 1 if isinstance(given, str) else len(given)
    return {"object": "list", "data": [{"index": n, "embedding": [0.6, 0.8]} for n in range(count)]}


@pytest.mark.parametrize("page", [page for page in PAGES if commands_in(page)], ids=lambda page: page.name)
def test_the_commands_of_a_page_work(page, desk, cli, serving):
    hosts = {
        "https://api.openai.com": serving(embeddings).url,
        "http://localhost:8010": serving(Xllm("FP32")).url,
        "http://localhost:11434": serving(lambda _: "").url,
        "127.0.0.1:50051": "127.0.0.1:0",
    }
    with contextlib.ExitStack() as running:

        def start(*words):
            process = running.enter_context(
                subprocess.Popen([*STUDIO, *words], stdout=subprocess.PIPE, text=True)
            )
            running.callback(process.kill)
            return process

        for words in commands_in(page):
            if "--remote-ca" in words:
                secure = start(
                    "serve", "--listen", "127.0.0.1:0", "--tls-cert", "chain.pem", "--tls-key", "key.pem"
                )
                hosts["genc.example.com:443"] = secure.stdout.readline().split()[-1]
            for host, local in hosts.items():
                words = [word.replace(host, local) for word in words]
            assert not re.search(r"(https?|grpcs?)://(?!127\.0\.0\.1)", " ".join(words))
            if words[0] == "serve":
                hosts["127.0.0.1:50051"] = start(*words).stdout.readline().split()[-1]
            elif words[0] in COMMANDS:
                status, _, errors = cli(*words)
                # One of the questions is meant to fail, and one text to be flagged.
                assert status == ("questions.jsonl" in words or "idiot" in words[1]), errors
            elif words[0].startswith("--"):
                assert start(*words).communicate()[0]
            else:
                with pytest.raises(subprocess.TimeoutExpired):
                    start(*words).wait(2)


@pytest.mark.parametrize("name", COMMANDS)
def test_the_examples_in_the_help_are_valid(name):
    command, parser = import_module(f"genc_studio.cli.{name}"), ArgumentParser(exit_on_error=False)
    command.configure(parser)
    examples = re.findall(rf"genc-studio {name}\b(.*)", command.EXAMPLES)
    assert [parser.parse_intermixed_args(shlex.split(re.split(r"\s[#>] ", each)[0])) for each in examples]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, section in re.findall(
        r"\]\((?!http)([^)#]*)(?:#([^)]*))?\)", page.read_text(encoding="utf-8")
    ):
        file = page.parent / target if target else page
        assert file.exists()
        if section:
            headings = re.findall(r"^#+ (.*)", file.read_text(encoding="utf-8"), re.MULTILINE)
            assert section in [heading.lower().replace(" ", "-") for heading in headings]
