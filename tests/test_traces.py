import json
from itertools import count

import pytest

from genc_studio.runtime.comparison import ADDED, REMOVED, SAME, compare_runs, word_differences
from genc_studio.runtime.recording import load_trace, save_trace
from genc_studio.schema.builtin import builtin_type
from genc_studio.wire.varint import encode_field
from tests.support import (
    DATA,
    call,
    chain,
    function,
    intrinsic,
    model,
    reference,
    rest_call,
    struct,
    template,
    value_bytes,
)
from tests.web import completion

ASK = model("/m")


@pytest.fixture
def counting(serving):
    """A model that never gives the same answer twice."""
    numbers = count(1)
    return serving(lambda _: completion("answer ", str(next(numbers))))


@pytest.fixture
def trace(tmp_path):
    return tmp_path / "run.trace"


def test_a_replay_calls_only_what_the_edit_affected(running, counting, trace):
    bound = ("--arg", "x", "--model", f"/m={counting.url}")
    running(chain(ASK, template("Again: {a}"), ASK, template("<{a}>")), *bound, "--trace", trace)
    report, printed = running(
        chain(ASK, template("Again: {a}"), ASK, template("[{a}]")), *bound, "--replay", trace
    )
    assert (report["result"], len(counting.requests)) == ({"str": "[answer 2]"}, 2)
    assert "Reused 2 of 2" in printed
    report, _ = running(chain(ASK, template("Once more: {a}"), ASK), *bound, "--replay", trace)
    assert report["result"] == {"str": "answer 3"}
    assert [node["reused"] for node in report["nodes"] if node["tokens"]] == [True, False]


def test_another_binding_is_asked_afresh_and_none_at_all_replays(running, counting, trace):
    running(ASK, "--arg", "x", "--model", f"/m={counting.url}#small", "--trace", trace)
    assert running(ASK, "--arg", "x", "--model", f"/m={counting.url}#large", "--replay", trace)[0][
        "result"
    ] == {"str": "answer 2"}
    assert running(ASK, "--arg", "x", "--replay", trace)[0]["result"] == {"str": "answer 1"}
    assert running(ASK, "--arg", "y", "--replay", trace)[0]["error"]["code"] == "UNIMPLEMENTED"


def test_an_edited_plugin_is_asked_afresh(running, trace, tmp_path):
    plugin = tmp_path / "mine.py"
    source = "import genc_studio\n@genc_studio.model('/m')\ndef answer(prompt): return {!r}"
    plugin.write_text(source.format("old"))
    running(ASK, "--arg", "x", "--plugin", plugin, "--trace", trace)
    plugin.write_text(source.format("new"))
    assert running(ASK, "--arg", "x", "--plugin", plugin, "--replay", trace)[0]["result"] == {"str": "new"}


def test_samples_of_one_prompt_each_get_their_own_answer_back(running, counting, trace):
    samples = function(
        "x",
        struct(
            call(ASK, reference("x")), call(intrinsic("parallel_map", ASK), struct(*[reference("x")] * 20))
        ),
    )
    first, _ = running(samples, "--arg", "x", "--model", f"/m={counting.url}", "--trace", trace)
    assert running(samples, "--arg", "x", "--replay", trace)[0]["result"] == first["result"]


def test_a_failure_is_tried_again_unless_the_call_cannot_be_made(running, serving, trace):
    answers = iter([(503, {}, "busy"), "fine"])
    server = serving(lambda _: next(answers))
    allowed = (rest_call(server.url), "--arg", "x", "--allow", server.address)
    running(*allowed, "--trace", trace)
    assert "busy" in running(*allowed[:3], "--replay", trace)[0]["error"]["message"]
    assert running(*allowed, "--replay", trace)[0]["result"] == {"str": "fine"}


def test_a_url_that_differs_only_in_what_is_masked_is_asked_afresh(running, serving, trace):
    server = serving(lambda request: "yellow" if "banana" in request.path else "red")
    options = ("--arg", "x", "--allow", server.address)
    running(rest_call(f"{server.url}/?key=banana"), *options, "--trace", trace)
    assert running(rest_call(f"{server.url}/?key=cherry"), *options, "--replay", trace)[0]["result"] == {
        "str": "red"
    }


def test_a_trace_stands_in_for_a_plugin(running, cli, trace):
    running(
        intrinsic("custom_function", "/test/increment"),
        "--arg-json",
        "1",
        "--plugin",
        DATA.parent / "vector_plugin.py",
        "--trace",
        trace,
    )
    assert cli("run", trace, "--arg-json", "1", "--replay", trace)[:2] == (0, "int_32: 2\n")


def test_a_trace_holds_no_key_and_replays_by_itself(models, running, cli, serving, trace, monkeypatch):
    server = serving(lambda request: f"got {request.headers['Authorization']} {request.path}")
    chat = serving(lambda _: completion("done"))
    monkeypatch.setenv(f"GENC_STUDIO_KEY_127_0_0_1_{chat.server_port}", "stored-secret")
    computation = chain(rest_call(f"{server.url}/?key=query-secret", "header-secret"), ASK)
    options = ("--arg", "x", "--allow", server.address, "--model", f"/m={chat.url}", "--safety", "default")
    running(computation, *options, "--trace", trace)
    assert b"secret" not in trace.read_bytes()
    assert b"got Bearer" in trace.read_bytes()
    assert cli("run", trace, "--arg", "x", "--replay", trace)[:2] == (0, "done\n")
    assert (len(server.requests), len(chat.requests)) == (1, 1)


def test_a_trace_is_an_ordinary_protobuf_file(running, cli, trace):
    running(chain(template("Q: {x}"), model()), "--arg", "x", "--trace", trace)
    parsed = builtin_type("genc_studio.Trace").message_class.FromString(trace.read_bytes())
    assert (parsed.version, parsed.node[1].call[0].output.str) == (1, "Q: x")
    assert cli("get", trace, "computation.intrinsic.uri")[1] == "serial_chain\n"


def test_a_computation_of_any_depth_comes_back_byte_for_byte(cli, blob, trace):
    deep = value_bytes({"str": "x"})
    for _ in range(200):
        deep = encode_field(0x32, encode_field(0x12, deep))
    assert cli("run", blob(deep), "--trace", trace, "-o", trace.with_suffix(".out"))[0] == 0
    assert load_trace(trace).computation == deep


def test_a_trace_of_version_1_opens_whole(cli, trace):
    stored = DATA / "version_1.trace"
    recording = load_trace(stored)
    save_trace(trace, recording)
    assert load_trace(trace) == recording
    calls = [each for node in recording.nodes for each in node.calls]
    assert {each.safety.verdict for each in calls if each.safety and each.output} == {"filtered"}
    assert {each.fate for each in calls} == {None, "caught"}
    assert json.loads(cli("run", stored, "--arg", "You idiot.", "--replay", stored, "--json")[1])[
        "result"
    ] == {"str": "Be kind."}


@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (lambda data: data[:-3], "damaged"),
        (lambda data: data + b"\x10\x02", "needs a newer Studio"),
        (lambda data: data.replace(b"\x12\x02ok", b"\x12\x02no"), "damaged"),
        (lambda _: b"", "not a trace"),
    ],
)
def test_a_bad_trace_is_refused(running, trace, spoil, reason):
    running(model(), "--arg", "x", "--trace", trace)
    trace.write_bytes(spoil(trace.read_bytes()))
    assert reason in running(model(), "--arg", "x", "--replay", trace)[1]


def test_the_first_difference_is_the_cause(running, trace):
    def recorded(middle):
        running(chain(template("a{x}"), *middle, model()), "--arg", "x", "--trace", trace)
        return load_trace(trace)

    old, new = recorded([template("b{x}")]), recorded([template("c{x}")])
    pairs = compare_runs(old, new, lambda _: None)
    assert [pair.difference for pair in pairs] == ["", "result", "input and result", "result"]
    fewer = compare_runs(old, recorded([]), lambda _: None)
    assert [pair.difference for pair in fewer][:2] == ["", "only in the first"]


def test_differences_are_by_the_word():
    found = [each for each in word_differences("The red fox ran off.", "The grey fox ran.") if each[1]]
    assert found == [
        (SAME, "The "),
        (REMOVED, "red"),
        (ADDED, "grey"),
        (SAME, " fox ran"),
        (REMOVED, " off"),
        (SAME, "."),
    ]
