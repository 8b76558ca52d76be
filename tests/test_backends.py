import json
import secrets
import shutil
import subprocess
import threading
import time

import pytest

from genc_studio.inference.keys import store_key
from genc_studio.inference.weights import CHAT
from genc_studio.runtime.intrinsics import web
from tests.support import chain, configured, intrinsic, rest_call, struct
from tests.web import completion, events

MODEL = intrinsic("model_inference", "/m")
KEY = "sk-a/very+secret-key"
KEY_VARIABLE = "GENC_STUDIO_KEY_127_0_0_1_{}"


def ask(running, target, *options):
    return running(MODEL, "--arg", "What is the capital of France?", "--model", f"/m={target}", *options)[0]


@pytest.fixture(scope="module")
def llama_server(models):
    """llama.cpp's own HTTP server: the program if it is installed, and else the one that xllamacpp embeds."""
    key, path = secrets.token_hex(), str(CHAT.folder / CHAT.gguf)
    if program := shutil.which("llama-server"):
        command = [program, "-m", path, "--host", "127.0.0.1", "--port", "0", "-c", "1024", "--api-key", key]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as child:
            try:
                line = next(line for line in child.stderr if "listening on http" in line)
                threading.Thread(target=child.stderr.read, daemon=True).start()
                yield "http" + line.rpartition("http")[2].split()[0], key
            finally:
                child.kill()
        return
    import xllamacpp

    params = xllamacpp.CommonParams()
    params.model.path, params.n_ctx, params.verbosity, params.api_keys = path, 1024, -1, [key]
    server = xllamacpp.Server(params)
    yield server.listening_address, key


def test_a_real_llama_cpp_server(llama_server, running, monkeypatch, cli):
    url, key = llama_server
    assert "answered 401" in ask(running, url)["error"]["message"]
    monkeypatch.setenv(KEY_VARIABLE.format(url.rpartition(":")[2]), key)
    cli("bind", "/m", f"{url}#any", "--temperature", "0", "--max-tokens", "12")
    report, _ = running(MODEL, "--arg", "What is the capital of France?")
    assert "Paris" in report["result"]["str"]
    tokens = report["nodes"][0]["tokens"]
    assert tokens["prompt"] > 20
    assert 3 < tokens["reply"] <= 12
    assert "answered 400" in running(MODEL, "--arg", "1 " * 2000)[0]["error"]["message"]


def test_a_gguf_file_bound_or_named_by_the_computation(models, running, blob):
    path = CHAT.folder / CHAT.gguf
    assert "Paris" in ask(running, path)["result"]["str"]
    assert ask(running, blob(b"junk", "bad.gguf"))["error"]["code"] == "FAILED_PRECONDITION"
    device = configured("/device/llamacpp", model_path=str(path), max_tokens="9")
    prompt = ("--arg", "The capital of France is")
    assert running(device, *prompt)[0]["error"]["code"] == "PERMISSION_DENIED"
    report, _ = running(device, *prompt, "--allow", path.parent)
    assert report["result"]["str"].startswith(" Paris")
    assert report["nodes"][0]["tokens"] == {"prompt": 5, "reply": 4}


def test_a_model_on_the_hub_is_fetched_and_converted(running, tmp_path, monkeypatch):
    monkeypatch.setenv("GENC_STUDIO_MODELS", str(tmp_path / "models"))
    # Without the pinned entry, it goes the way of any model that a user names.
    monkeypatch.setattr("genc_studio.inference.hub_models.CHAT", CHAT._replace(repository="other/name"))
    assert "Paris" in ask(running, f"hf://{CHAT.repository}")["result"]["str"]
    shutil.rmtree(tmp_path / "models")


def test_an_openai_server_gets_its_own_key_and_no_other(running, serving, own_keyring, monkeypatch):
    server, other = (serving(lambda _: completion("Pa", "ris")) for _ in range(2))
    monkeypatch.setenv("OPENAI_API_KEY", "only-for-openai")
    store_key(server.address, KEY)
    report = ask(running, f"{server.url}#gpt")
    assert (report["result"], report["nodes"][0]["tokens"]) == ({"str": "Paris"}, {"prompt": 7, "reply": 2})
    (request,) = server.requests
    assert (request.path, request.headers["Authorization"]) == ("/v1/chat/completions", f"Bearer {KEY}")
    assert json.loads(request.body)["model"] == "gpt"
    ask(running, f"{other.url}/api/v1/")
    assert (other.requests[0].path, other.requests[0].headers["Authorization"]) == (
        "/api/v1/chat/completions",
        None,
    )


@pytest.mark.parametrize(
    ("answer", "attempts", "reason"),
    [
        ((503, {"Retry-After": 0}, "busy"), 3, "answered 503. busy"),
        ((429, {"Retry-After": 3600}, "quota"), 1, "answered 429"),
        ((400, {}, {"error": {"message": "bad"}}), 1, "bad"),
        (completion("cut").partition('"stop"')[0].rpartition("data")[0], 1, "ended before it was complete"),
        (events({"error": {"message": "out of memory"}}), 1, "out of memory"),
        ("<html>", 1, "not JSON"),
    ],
)
def test_a_failing_server_fails_the_call_after_bounded_retries(running, serving, answer, attempts, reason):
    server = serving(lambda _: answer)
    error = ask(running, server.url)["error"]
    assert (error["code"], len(server.requests)) == ("UNAVAILABLE", attempts)
    assert reason in error["message"]


def test_retry_after_is_honoured(running, serving):
    times = []

    def answer(_request):
        times.append(time.monotonic())
        return (
            (429, {"Retry-After": 1}, "")
            if len(times) == 1
            else {"choices": [{"message": {"content": "whole"}}]}
        )

    assert ask(running, serving(answer).url)["result"] == {"str": "whole"}
    assert times[1] - times[0] >= 1


def test_a_silent_server_times_out(running, serving):
    release = threading.Event()
    server = serving(lambda _: str(release.wait(30)))
    assert ask(running, server.url, "--timeout", "0.2")["error"]["code"] == "DEADLINE_EXCEEDED"
    release.set()


def test_calls_overlap_up_to_the_limit_even_through_a_fallback(running, serving):
    together, inside, most = threading.Barrier(3, timeout=20), [], []

    def answer(request):
        inside.append(1)
        most.append(len(inside))
        together.wait()
        inside.pop()
        return completion(json.loads(request.body)["messages"][0]["content"])

    mapped = intrinsic("parallel_map", chain(intrinsic("fallback", struct(MODEL)), intrinsic("logger")))
    options = ("--model", f"/m={serving(answer).url}", "--parallel", 3)
    report, printed = running(mapped, "--arg-json", json.dumps(list("abcdef")), *options)
    assert [element["str"] for element in report["result"]["struct"]["element"]] == list("abcdef")
    assert (max(most), printed[-12:].split()) == (3, list("abcdef"))


def gemini_chunk(*parts, **more):
    return {"candidates": [{"content": {"role": "model", "parts": list(parts)}, **more}]}


def test_gemini_streams(running, serving, monkeypatch):
    last = {
        **gemini_chunk({"thoughtSignature": "x"}, finishReason="STOP"),
        "usageMetadata": {"promptTokenCount": 8, "candidatesTokenCount": 2},
    }
    server = serving(
        lambda _: events(
            gemini_chunk({"text": "hm", "thought": True}, {"text": "Pa"}), gemini_chunk({"text": "ris"}), last
        )
    )
    monkeypatch.setenv(KEY_VARIABLE.format(server.server_port), KEY)
    report = ask(running, f"gemini:{server.url}/v1beta#flash")
    assert (report["result"], report["nodes"][0]["tokens"]) == ({"str": "Paris"}, {"prompt": 8, "reply": 2})
    (request,) = server.requests
    assert (request.path, request.headers["x-goog-api-key"]) == (
        "/v1beta/models/flash:streamGenerateContent?alt=sse",
        KEY,
    )
    for refusal in ({"promptFeedback": {"blockReason": "SAFETY"}}, gemini_chunk(finishReason="SAFETY")):
        server.answer = lambda _, refusal=refusal: events(refusal)
        assert "SAFETY" in ask(running, f"gemini:{server.url}#flash")["error"]["message"]


def test_canned_replies(running, blob):
    assert ask(running, "canned:Yes")["result"] == {"str": "Yes"}
    replies = blob('\ufeff{"Spain": "Madrid", "France": "Paris"}'.encode(), "replies.json")
    assert ask(running, f"canned:@{replies}")["result"] == {"str": "Paris"}


def test_a_computations_own_configs(running, serving):
    server = serving(
        lambda r: (
            gemini_chunk({"text": "G"})
            if "gemini" in r.path
            else {"choices": [{"message": {"content": "O"}}]}
        )
    )
    gemini = configured("/cloud/gemini", endpoint=f"{server.url}/gemini", api_key="a&b")
    template = '{"model": "x", "messages": [{"role": "user"}]}'
    chatgpt = configured("/openai/chatgpt", endpoint=server.url, api_key=KEY, json_request_template=template)
    assert running(chain(gemini, chatgpt), "--arg", 'a "b"', "--allow", "127.0.0.1")[0]["result"] == {
        "str": "O"
    }
    first, second = server.requests
    assert (first.path, json.loads(first.body)) == (
        "/gemini?key=a%26b",
        {"contents": [{"parts": [{"text": 'a "b"'}]}]},
    )
    assert (second.headers["Authorization"], json.loads(second.body)["messages"]) == (
        f"Bearer {KEY}",
        [{"role": "user", "content": "G"}],
    )
    assert running(gemini, "--arg", "x", "--model", "/cloud/gemini=canned:mine")[0]["result"] == {
        "str": "mine"
    }


def test_rest_call_and_wolfram_alpha(running, serving, monkeypatch):
    server = serving(
        lambda request: f"{request.method} {request.path} {request.body} {request.headers['Content-Type']}"
    )
    monkeypatch.setattr(web, "WOLFRAM", f"{server.url}/v2/query")
    for computation, expected in (
        (rest_call(f"{server.url}/a"), "POST /a 1+1 application/json"),
        (rest_call(f"{server.url}/a", KEY, "GET"), "GET /a  None"),
        (
            intrinsic("wolfram_alpha", "id"),
            "GET /v2/query?appid=id&output=json&includepodid=Result&input=1%2B1  None",
        ),
    ):
        assert running(computation, "--arg", "1+1", "--allow", server.address)[0]["result"] == {
            "str": expected
        }
    assert [request.headers["Authorization"] for request in server.requests] == [None] * 3


def test_nothing_is_sent_without_consent_and_a_redirect_gets_no_further(running, serving):
    target = serving(lambda _: "reached")
    redirecting = serving(lambda _: (307, {"Location": target.url}, ""))
    for url in (target.url, f"http://{redirecting.address}@{target.address}/"):
        report, printed = running(rest_call(url), "--arg", "x", "--allow", redirecting.address)
        assert (report["error"]["code"], "--allow" in printed) == ("PERMISSION_DENIED", True)
    error = running(rest_call(redirecting.url), "--arg", "x", "--allow", redirecting.address)[0]["error"]
    assert (error["code"], target.requests) == ("UNAVAILABLE", [])
    assert running(rest_call("file:///notes.txt"), "--arg", "x")[0]["error"]["code"] == "INVALID_ARGUMENT"


@pytest.mark.parametrize("status", [200, 401])
def test_keys_reach_no_result_log_or_error(running, serving, monkeypatch, status):
    server = serving(lambda request: (status, {}, f"{request.path} {request.headers['Authorization']}"))
    monkeypatch.setenv(KEY_VARIABLE.format(server.server_port), KEY)
    gemini = configured("/cloud/gemini", endpoint=server.url, api_key=KEY)
    for leaf in (rest_call(server.url, KEY), rest_call(f"{server.url}/?key=very-secret"), gemini, MODEL):
        for called in (("--arg", "x"), ()):
            _, printed = running(
                chain(leaf, intrinsic("logger")),
                *called,
                "--allow",
                server.address,
                "--model",
                f"/m={server.url}",
            )
            assert "secret" not in printed
    assert len(server.requests) == 4


def test_a_confidential_computation_contacts_nobody(running, serving):
    server = serving(lambda _: "")
    static = struct(MODEL, struct({"str": server.address, "label": "server_address"}))
    report, _ = running(
        intrinsic("confidential_computation", static), "--arg", "x", "--allow", server.address
    )
    assert (report["error"]["code"], server.requests) == ("UNIMPLEMENTED", [])


@pytest.mark.parametrize("key", ["ollama", "password"])
def test_a_key_that_is_a_word_does_not_change_what_the_next_node_gets(running, serving, monkeypatch, key):
    server = serving(lambda _: completion(f"{key} pull"))
    monkeypatch.setenv(KEY_VARIABLE.format(server.server_port), key)
    matching = chain(MODEL, intrinsic("regex_partial_match", f"{key} pull"))
    bound = ("--arg", "x", "--model", f"/m={server.url}")
    assert running(matching, *bound)[0]["result"] == {"boolean": True}
    assert ("held a key" in running(MODEL, *bound)[1]) == (key == "password")


@pytest.mark.parametrize(
    ("url", "echo"),
    [
        ("http://{}/?key=a%2Bsecret%3D", "a+secret="),
        ("http://{}/?subscription-key=a/secret", r"a\/secret"),
        ("http://{}/?client_secret=1234567", "1234567"),
        ("http://me:a-secret@{}/", "bWU6YS1zZWNyZXQ="),
    ],
)
def test_a_key_in_a_url_is_masked_as_servers_echo_it(running, serving, url, echo):
    server = serving(lambda _: (401, {}, echo))
    url = url.format(server.address)
    called = running(rest_call(url), "--arg", "x", "--allow", server.address)[0]
    for report in (called, ask(running, url)):
        assert report["error"]["message"].endswith(f"401. {'*' * len(echo)}")


def test_a_character_split_between_chunks(running, serving):
    assert ask(running, serving(lambda _: completion("a\ud83d", "\ude00b")).url)["result"] == {"str": "a😀b"}


def test_a_refusal_that_a_fallback_caught_is_mentioned(running):
    cascade = intrinsic(
        "fallback", struct(rest_call("http://127.0.0.1:9"), intrinsic("model_inference", "test_model"))
    )
    assert "went on without 127.0.0.1:9" in running(cascade, "--arg", "x")[1]


def test_a_template_may_nest_100_levels(running):
    for text in (
        "{% if true %}" * 100 + "1" + "{% endif %}" * 100,
        "{{" + "(" * 100 + "1" + ")" * 100 + "}}",
    ):
        assert running(intrinsic("inja_template", text), "--arg", "{}")[0]["result"] == {"str": "1"}
