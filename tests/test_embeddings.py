import base64
import json
import secrets

import numpy as np
import pytest
from google.protobuf import text_format

from genc_studio.errors import StudioError
from genc_studio.inference.install import install
from genc_studio.inference.local_embedding import embed
from genc_studio.inference.similarity import cosine
from genc_studio.inference.weights import CHAT, EMBEDDER
from genc_studio.inference.xllm_json import new_response
from tests.xllm import MODEL, Xllm, tensor_for, vector_for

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


@pytest.fixture
def embedding(cli):
    """Runs `embed`, and gives the response, or None, and what was said on standard error."""

    def run(*arguments):
        status, output, errors = cli("embed", *arguments)
        assert status == (0 if output else 2)
        return text_format.Parse(output, new_response()) if output else None, errors

    return run


def vectors_of(response):
    assert [item.index for item in response.data] == list(range(len(response.data)))
    return np.array([item.embedding for item in response.data], "f4")


def test_embed_writes_a_response_that_opens_as_one(embedder, cli, embedding, tmp_path):
    for name in ("out.binpb", "out.json", "out.txtpb"):
        assert cli("embed", CAT, KITTEN, "-o", tmp_path / name) == (0, "", "")
        assert json.loads(cli("info", tmp_path / name, "--json")[1])["type"] == "xllm.proto.EmbeddingResponse"
        assert float(cli("get", tmp_path / name, "data[0].embedding[0]")[1]) == pytest.approx(
            0.1265, abs=1e-4
        )
    cli("embed", CAT, KITTEN, "-o", tmp_path / "out.npy")
    assert np.array_equal(np.load(tmp_path / "out.npy"), embed([CAT, KITTEN]))
    response, notes = embedding(CAT, "--dimensions", "64", "--encoding-format", "base64")
    assert (response.usage.prompt_tokens, response.model) == (9, "all-MiniLM-L6-v2")
    assert cosine(vectors_of(response)[0], embed([CAT])[0, :64]) == pytest.approx(1)
    assert np.linalg.norm(vectors_of(response)) == pytest.approx(1)
    assert "encoding_format was ignored" in notes


def test_requests_and_lines_from_files(embedder, embedding, blob):
    request = blob(f'model: "other" input: "{CAT}" add_special_tokens: false'.encode(), "request.txtpb")
    response, notes = embedding("--request", request)
    assert response.usage.prompt_tokens == 7
    assert "in place of other" in notes
    assert embedding("--request", blob(b"\x12\x02Hi"))[0].usage.prompt_tokens == 3
    lines = blob(f"\ufeff{CAT}\r\n\r\n{KITTEN} \r\n".encode(), "lines.txt")
    assert vectors_of(embedding("--lines", lines)[0]) == pytest.approx(embed([CAT, KITTEN]))
    for arguments, reason in (
        (("--lines", blob(CAT.encode("utf-16"), "wide.txt")), "not UTF-8"),
        ((), "nothing to embed"),
        ((CAT, ""), "Text 2 is empty"),
        ((CAT, "--dimensions", "385"), "has 384"),
        ((CAT, "--dimensions", "0"), "at least 1"),
        ((CAT, "--model", "localhost:8010"), "starts with http"),
        (("--request", blob(b'messages { role: "user" }', "mm.txtpb")), "needs an xLLM server"),
        (("--request", blob(b'inptu: "x"', "typo.txtpb")), "inptu"),
    ):
        assert reason in embedding(*arguments)[1]


@pytest.fixture(scope="module")
def llama_server(models):
    import xllamacpp

    params = xllamacpp.CommonParams()
    params.model.path, params.n_ctx, params.verbosity = str(CHAT.folder / CHAT.gguf), 1024, -1
    params.embedding, params.pooling_type = True, xllamacpp.llama_pooling_type.LLAMA_POOLING_TYPE_MEAN
    params.cpuparams.n_threads = params.cpuparams_batch.n_threads = 1
    params.api_keys = [key := secrets.token_hex()]
    server = xllamacpp.Server(params)
    yield server, key


def test_a_real_llama_cpp_server(llama_server, embedding, monkeypatch):
    server, key = llama_server
    target = ("--model", server.listening_address)
    assert "answered 401" in embedding(CAT, *target)[1]
    monkeypatch.setenv(f"GENC_STUDIO_KEY_127_0_0_1_{server.listening_address.rpartition(':')[2]}", key)
    response, notes = embedding(CAT, KITTEN, RATES, *target)
    own = server.handle_embeddings({"input": [CAT, KITTEN, RATES]})
    for ours, theirs in zip(vectors_of(response), own["data"], strict=True):
        assert cosine(ours, theirs["embedding"]) > 0.999
    assert (response.usage.prompt_tokens, notes) == (own["usage"]["prompt_tokens"], "")
    packed, notes = embedding(CAT, *target, "--encoding-format", "base64", "--dimensions", "8")
    assert cosine(vectors_of(packed)[0], vectors_of(response)[0]) > 0.999
    assert notes == "The server ignored dimensions: 8 were asked for, and 576 came.\n"
    assert '"float" was asked for' in embedding(CAT, *target, "--encoding-format", "binary")[1]
    response, reason = embedding("1 " * 2000, *target)
    assert response is None
    assert "too large" in reason or "exceeds" in reason


def test_xllm_gets_one_text_in_each_request(serving, embedding):
    server = serving(Xllm(busy=1))
    texts = [f"text number {number} é" for number in range(20)]
    response, notes = embedding(*texts, "--model", f"{server.url}#{MODEL}")
    assert (vectors_of(response) == [vector_for(text) for text in texts]).all()
    assert (response.usage.total_tokens, response.usage.prompt_tokens_details.cached_tokens) == (80, 20)
    assert (response.id, notes, len(server.requests)) == ("embeddingcmpl-1", "", 21)
    response, notes = embedding(
        CAT, "--model", server.url, "--dimensions", "4", "--encoding-format", "base64"
    )
    assert response.model == MODEL
    assert "ignored dimensions: 4 were asked for, and 12 came" in notes
    assert 'ignored encoding_format "base64"' in notes


def test_xllm_errors_are_shown_and_not_tried_again(serving, embedding):
    server = serving(Xllm())
    reason = embedding(CAT, "a " * 99, "--model", f"{server.url}/v1/embeddings#{MODEL}")[1]
    assert reason.startswith("Text 2: ")
    assert "Prompt is too long" in reason
    assert len(server.requests) == 2
    assert f"It serves {MODEL}." in embedding(CAT, "--model", f"{server.url}#other")[1]


PICTURES = """
messages {
  role: "user"
  content { type: "text" text: "Compare these." }
  content { type: "image_url" image_url { url: "data:image/png;base64,AA==" headers { key: "a" value: "b" } } }
  content { type: "image_embedding" image_embedding {
    embedding { datatype: "FP16" shape: [1, 2] contents { bytes_contents: "\\000<\\000@" } }
    metadata { key: "grid" value { datatype: "INT64" shape: 1 contents { int64_contents: 9007199254740993 } } }
  } }
}"""


@pytest.mark.parametrize("datatype", ["FP32", "FP16", "BF16", "INT64"])
@pytest.mark.parametrize("encoding", ["float", "binary"])
def test_multimodal_tensors_come_inline_or_as_bytes(serving, cli, blob, tmp_path, datatype, encoding):
    server, reply = serving(Xllm(datatype)), tmp_path / "reply.binpb"
    options = ("--model", f"{server.url}#{MODEL}", "--encoding-format", encoding, "-o", reply)
    assert cli("embed", "--request", blob(PICTURES.encode(), "mm.txtpb"), *options) == (0, "", "")
    _, picture, given = json.loads(server.requests[0].body)["messages"][0]["content"]
    assert picture["image_url"]["headers"] == {"a": "b"}
    assert given["image_embedding"] == {
        "embedding": {"datatype": "FP16", "shape": [1, 2], "contents": {"bytes_contents": "ADwAQA=="}},
        "metadata": {
            "grid": {"datatype": "INT64", "shape": [1], "contents": {"int64_contents": [2**53 + 1]}}
        },
    }
    for number in range(2):
        cli("array", reply, f"data[0].mm_embeddings[{number}].embedding", "--export", tmp_path / "t.npy")
        assert np.load(tmp_path / "t.npy").tolist() == tensor_for(number, datatype).astype("f4").tolist()
    assert b"is_binary" not in reply.read_bytes()


def test_a_tensor_that_would_crash_xllm_is_never_sent(serving, embedding, blob):
    server = serving(Xllm("FP32"))
    for old, new in (('"INT64"', '"int64"'), ('datatype: "FP16"', ""), ("[1, 2]", "[3]")):
        request = blob(PICTURES.replace(old, new).encode(), "mm.txtpb")
        reason = embedding("--request", request, "--model", f"{server.url}#{MODEL}")[1]
        assert reason.startswith("messages[0].content[2].image_embedding.")
    assert not server.requests
    target = f"{serving(Xllm()).url}#{MODEL}"
    assert (
        "vision-language" in embedding("--request", blob(PICTURES.encode(), "mm.txtpb"), "--model", target)[1]
    )


def as_openai(request):
    body = json.loads(request.body)
    texts = [body["input"]] if isinstance(body["input"], str) else body["input"]
    packed = [base64.b64encode(vector_for(text)[: body["dimensions"]].tobytes()).decode() for text in texts]
    items = [{"object": "embedding", "index": n, "embedding": each} for n, each in enumerate(packed)]
    return {
        "object": "list",
        "data": items[::-1],
        "model": body["model"],
        "usage": {"prompt_tokens": len(texts)},
    }


def test_a_server_that_takes_lists_gets_batches_and_only_its_own_key(serving, embedding, monkeypatch):
    server, other = serving(as_openai), serving(as_openai)
    monkeypatch.setenv(f"GENC_STUDIO_KEY_127_0_0_1_{server.server_port}", "sk-own-secret")
    monkeypatch.setenv("OPENAI_API_KEY", "sk-for-openai")
    texts, options = (
        [f"t{number}" for number in range(300)],
        ("--dimensions", "5", "--encoding-format", "base64"),
    )
    response, notes = embedding(*texts, "--model", f"{server.url}/v1#small", *options)
    assert (vectors_of(response) == [vector_for(text)[:5] for text in texts]).all()
    assert (response.usage.prompt_tokens, notes, len(server.requests)) == (300, "", 4)
    assert {request.headers["Authorization"] for request in server.requests} == {"Bearer sk-own-secret"}
    embedding(CAT, "--model", f"{other.url}#small", *options)
    assert "Authorization" not in other.requests[0].headers
    server.answer = lambda request: (401, {}, {"error": {"message": request.headers["Authorization"]}})
    assert "Bearer *************" in embedding(CAT, "--model", server.url)[1]


BINARY = {"is_binary": {"bool_param": True}, "len": {"int64_param": 4}}


@pytest.mark.parametrize(
    ("answer", "reason"),
    [
        ("<html>", "not JSON"),
        ([{"embedding": [[1.0]]}], "not a list of embeddings"),
        ({"data": []}, "sent 0 embeddings for 1 input"),
        ({"data": [{"embedding": [1.0, None]}]}, "not a list of embeddings"),
        ({"data": [{"embedding": "AAA="}]}, "not a list of embeddings"),
        ({"data": [{"embedding": [1], "index": 3}]}, "not a list of embeddings"),
        ({"data": [{"mm_embeddings": [{"embedding": {"parameters": BINARY}}]}]}, "0 bytes of tensors"),
        ({"data": [{"embedding": [1]}]}, "did not report usage"),
    ],
)
def test_odd_answers_are_explained(serving, embedding, answer, reason):
    assert reason in embedding(CAT, "--model", serving(lambda _: answer).url)[1]
