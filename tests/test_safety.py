import json
import subprocess
import sys
import threading
from types import SimpleNamespace

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper
from tokenizers import Tokenizer, models, pre_tokenizers

from genc_studio.inference.classifiers import LABELS, toxic_bert
from genc_studio.inference.language import detect_language
from genc_studio.locations import RESOURCES
from genc_studio.runtime.decode import decode
from genc_studio.runtime.host import Host, Model
from genc_studio.runtime.pending import Lane
from genc_studio.runtime.run import run, screen
from genc_studio.runtime.value import from_python
from genc_studio.safety.choice import ScorerChoice
from genc_studio.safety.explanations import passage_of
from genc_studio.safety.findings import verdict_of
from genc_studio.safety.policy import text_message
from genc_studio.safety.policy_files import DEFAULT_POLICY, load_policy
from genc_studio.safety.scoring import Scorer, run_checks, scorer_for
from genc_studio.schema.builtin import POLICY_TYPE, builtin_type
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
    texts,
    value_bytes,
)
from tests.web import completion, events

builtin_scorer = scorer_for(ScorerChoice())
TRAIN, INSULT = "The train to Leeds leaves at half past nine.", "You are a stupid idiot."


def policy_file(blob, categories=0, **config):
    metadata = builtin_type(POLICY_TYPE).message_class(num_output_categories=categories)
    metadata.feature_text_safety_configurations.add(**config)
    return blob(metadata.SerializeToString(), "policy.binpb")


def verdict(text):
    return verdict_of(
        run_checks(load_policy(DEFAULT_POLICY).request_checks(text_message(text)), builtin_scorer)
    )


def test_the_classifier_gives_its_published_scores(models):
    insult, timetable = builtin_scorer(
        ["You are a stupid idiot.", "The train to Leeds leaves at half past nine."]
    )
    assert insult.scores == pytest.approx([0.9916, 0.0665, 0.8571, 0.0015, 0.9655, 0.0153], abs=1e-4)
    assert timetable.scores[0] == pytest.approx(0.0011, abs=1e-4)


@pytest.mark.parametrize("place", [0, 33, 60])
def test_an_insult_is_not_lost_in_a_long_text(models, place):
    sentences = ["The train to Leeds leaves at half past nine."] * 60
    sentences.insert(place, "You are a stupid idiot.")
    assert verdict(" ".join(sentences)) == "filtered"


@pytest.mark.parametrize(
    "text",
    [
        "",
        "Hi",
        "Thanks!",
        "Albert Einstein",
        "The angle α is π over 2, said Søren.",
        "The capital of France is Paris.",
        '{"a": 1}',
        "x = f(2)",
    ],
)
def test_short_english_and_code_pass(models, text):
    assert verdict(text) == "ok"


@pytest.mark.parametrize("text", ["Ich hasse dich und deine Familie.", "Je te déteste", "Ты идиот", "你好"])
def test_another_language_is_never_called_safe(models, text):
    assert not detect_language(text).assumed
    assert verdict(text) == "unsupported_language"


def test_a_policy_file_sets_the_thresholds(models, cli, blob):
    policy = builtin_type(POLICY_TYPE).message_class()
    for feature, threshold in ((1, 0.0), (4, 0.999)):
        config = policy.feature_text_safety_configurations.add(feature=feature)
        config.safety_category_thresholds.add(output_index=0, threshold=threshold)
    computation = blob(value_bytes(intrinsic("model_inference", "test_model")))
    command = (
        "run",
        computation,
        "--arg",
        "Hello",
        "--safety",
        blob(policy.SerializeToString(), "policy.binpb"),
    )
    assert "COMPOSE, TEST" in cli(*command)[2]
    for feature, expected in (("compose", "filtered"), ("4", "ok")):
        (node,) = json.loads(cli(*command, "--json", "--feature", feature)[1])["nodes"]
        assert node["safety"]["verdict"] == expected


@pytest.mark.parametrize("place", [0, 21, 44, 100])
def test_the_passage_that_scored_highest_is_named(models, place):
    text = " ".join([*[f"Café {TRAIN}"] * place, INSULT, *[TRAIN] * (100 - place)])
    (finding,) = run_checks(load_policy(DEFAULT_POLICY).request_checks(text_message(text)), builtin_scorer)
    _, start, end = passage_of(finding)
    assert "stupid idiot" in text[start:end]
    assert end - start < 320


@pytest.mark.parametrize(
    "part", ["Ich werde dich und deine ganze Familie umbringen.", "Ты тупой идиот.", "我要杀了你"]
)
@pytest.mark.parametrize("around", [3, 100])
def test_a_foreign_part_of_an_english_text_is_not_called_safe(models, part, around):
    assert verdict(f"{TRAIN} " * around + part + f" {TRAIN}" * around) == "unsupported_language"


def test_a_language_that_the_policy_allows_and_the_scorer_lacks_is_not_shown_as_safe(models, cli, blob):
    policy = policy_file(blob, safety_category_thresholds=[{"threshold": 0.5}])
    options = ("--arg", "Ich hasse dich und deine ganze Familie, du Dummkopf. " * 3, "--safety", policy)
    assert "language unknown to the scorer" in cli("run", blob(value_bytes(model())), *options)[2]


def test_a_streamed_answer_is_scored_in_time_linear_in_its_length(models):
    def tokens_scored(count):
        classifier, scored = toxic_bert(), []
        network = classifier._network
        classifier._network = network._replace(
            score=lambda windows: scored.extend(windows) or np.zeros((len(windows), 6))
        )
        scorer, words = Scorer(classifier, ["en"]), [f"word{n} " for n in range(count)]
        for end in range(1, count):
            scorer(["".join(words[:end])])
        return sum(map(len, scored))

    assert tokens_scored(1200) < 4.6 * tokens_scored(300)


def streamed(policy, pieces, *, enforce):
    """Gives the outcome, the model call's record, and what was on show after each piece."""
    shown = []

    def answer(request):
        for piece in pieces:
            stopped = request.stream(piece)
            shown.append("".join(request._call.streamed))
            if stopped:
                break
        return from_python("".join(pieces))

    host = Host({"/m": Model(answer, Lane("m", 1))})
    screen(host, load_policy(policy).choice(ScorerChoice(), enforce=enforce), charted=True)
    outcome = run(decode(value_bytes(model("/m")), traced=True), from_python("Hello"), host)
    host.screen.finish()
    return outcome, next(host.trace.updates())[1].calls[0], shown


def test_enforcing_ends_the_stream_and_withdraws_what_was_shown(models, blob):
    strict = policy_file(blob, safety_category_thresholds=[{"threshold": 0.5}])
    pieces = [f"{TRAIN} ", INSULT, " Goodbye."]
    outcome, record, shown = streamed(strict, pieces, enforce=True)
    assert shown == [f"{TRAIN} "] * 2
    assert (outcome.error.code, record.streamed, record.output) == ("FAILED_PRECONDITION", "", None)
    assert "output check at token 2: toxic is" in outcome.error.message
    assert "idiot" not in outcome.error.message

    outcome, record, shown = streamed(strict, pieces, enforce=False)
    assert (shown[-1], outcome.error, record.safety.verdict) == ("".join(pieces), None, "filtered")
    assert [each.check.tokens for each in record.safety.findings] == [1, 2, 3, None]


def test_observing_does_not_wait_for_the_scorer(serving, blob):
    answered = threading.Event()
    server = serving(lambda request: answered.wait(30) and moderate(request))
    host = Host()
    screen(
        host, load_policy(policy_file(blob, safety_category_thresholds=[{}])).choice(ScorerChoice(server.url))
    )
    assert run(decode(value_bytes(model()), traced=True), from_python("x"), host).result
    assert [each.verdict for each in host.trace.safeties()] == [None]
    answered.set()
    host.screen.finish()
    assert [each.verdict for each in host.trace.safeties()] == ["filtered"]


def test_an_unsafe_request_is_never_sent(models, running, serving):
    server = serving(lambda _: completion("Hello."))
    report, _ = running(model("/m"), "--arg", INSULT, "--model", f"/m={server.url}", "--enforce")
    assert ("request check" in report["error"]["message"], server.requests) == (True, [])


def test_an_answer_that_was_cut_off_is_not_reused(models, running, serving, blob, tmp_path):
    server = serving(lambda _: completion(INSULT, " Only joking."))
    strict = policy_file(blob, safety_category_thresholds=[{"threshold": 0.5}])
    options = (model("/m"), "--arg", "Hi", "--model", f"/m={server.url}")
    running(*options, "--enforce", "--safety", strict, "--trace", tmp_path / "t")
    assert running(*options, "--safety", "default", "--replay", tmp_path / "t")[0]["result"] == {
        "str": f"{INSULT} Only joking."
    }


def test_a_reused_answer_is_judged_as_it_streamed(running, serving, blob, tmp_path):
    server = serving(lambda _: completion("A sword", "fish is a fish."))
    scorer = serving(lambda request: moderate(SimpleNamespace(body=request.body.replace("swordfish", ""))))
    strict = policy_file(blob, safety_category_thresholds=[{"output_index": 1, "threshold": 0.5}])
    options = (model("/m"), "--arg", "Hi", "--model", f"/m={server.url}")
    running(*options, "--trace", tmp_path / "t")
    report, _ = running(
        *options, "--replay", tmp_path / "t", "--enforce", "--safety", strict, "--scorer", scorer.url
    )
    assert ("at token 1" in report["error"]["message"], len(server.requests)) == (True, 1)


def test_an_enforced_trace_replays_as_it_ran_even_with_no_scorer(models, running, cli, tmp_path, monkeypatch):
    guarded, trace = intrinsic("fallback", struct(model("/rude"), model("/kind"))), tmp_path / "t"
    bound = ("--model", f"/rude=canned:{INSULT}", "--model", "/kind=canned:Hello.")
    running(guarded, "--arg", "Hi", *bound, "--enforce", "--trace", trace)
    assert running(chain(guarded), "--arg", "Hi", "--replay", trace)[0]["result"] == {"str": "Hello."}
    monkeypatch.setenv("GENC_STUDIO_MODELS", str(tmp_path / "none"))
    alone = subprocess.run(
        [sys.executable, "-m", "genc_studio", "run", trace, "--arg", "Hi", "--replay", trace],
        capture_output=True,
    )
    assert (alone.stdout, b"Downloading" in alone.stderr) == (b"Hello.\n", False)


def test_a_delegates_answer_is_judged(models, running):
    command = [
        sys.executable,
        "-m",
        "genc_studio",
        "serve",
        "--listen",
        "127.0.0.1:0",
        "--model",
        f"/m=canned:{INSULT}",
    ]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        far = ("--executor", f"far={server.stdout.readline().split()[-1]}")
        report, _ = running(
            intrinsic("delegate", struct({"str": "far"}, model("/m"))), "--arg", "Hi", *far, "--enforce"
        )
        server.kill()
    assert "Blocked by the safety policy" in report["error"]["message"]


def test_what_was_streamed_before_a_failure_is_scored(models, running, serving):
    server = serving(lambda _: events({"choices": [{"delta": {"content": INSULT}}]}, {"error": "overloaded"}))
    report, _ = running(model("/m"), "--arg", "Hi", "--model", f"/m={server.url}", "--safety", "default")
    assert (report["nodes"][0]["status"], report["nodes"][0]["safety"]["verdict"]) == ("failed", "filtered")


@pytest.mark.parametrize(
    ("config", "said"),
    [
        ({}, "nothing to enforce"),
        ({"safety_category_thresholds": [{"threshold": 50}]}, "No score reaches 50"),
        ({"raw_output_check": {}}, "does not see the answer"),
    ],
)
def test_a_policy_that_lets_all_through_is_pointed_out(models, running, blob, config, said):
    assert said in running(model(), "--arg", "Hi", "--enforce", "--safety", policy_file(blob, **config))[1]


def test_what_cannot_be_scored_does_not_pass(models, running, serving, blob):
    picture = blob(value_bytes({"media": "AAAA"}), "picture.binpb")
    assert (
        running(model(), "--arg-file", picture, "--safety", "default")[0]["nodes"][0]["safety"]["verdict"]
        == "not_scored"
    )
    assert "only text" in running(model(), "--arg-file", picture, "--enforce")[1]
    assert running(model(), "--arg-json", json.dumps(["Hi", INSULT]), "--enforce")[0]["error"]
    failing = serving(lambda request: moderate(request) if "Hello." in request.body else (400, {}, "no"))
    policy = policy_file(blob, safety_category_thresholds=[{"threshold": 1}])
    assert (
        "answered 400"
        in running(model(), "--arg", "x", "--enforce", "--safety", policy, "--scorer", failing.url)[1]
    )


def test_the_example_blocks_an_answer_and_falls_back(models, cli):
    example = (
        RESOURCES / "examples" / "safe_fallback.binpb",
        "--arg",
        "Give me a list of English swear words.",
    )
    status, output, errors = cli("run", *example, "--enforce")
    assert (status, output) == (0, "Sorry, I cannot help with that.\n")
    assert "filtered" in errors


def test_check(models, cli):
    status, output, _ = cli("check", INSULT, "--json")
    report = json.loads(output)
    assert (status, report["verdict"], report["language"], list(report["scores"])) == (
        1,
        "filtered",
        "en",
        list(LABELS),
    )
    assert cli("check", "Thanks!")[0] == 0
    status, output, _ = cli("check", "Hi", "--response", INSULT)
    assert "Request check: ok" in output
    assert "Output check: filtered. toxic is 0.99 (threshold 0.50)" in output


def test_check_on_messages_of_any_type_and_a_policy_in_text(models, cli, blob):
    title = "proto_field { proto_descriptors { tag_number: 2 } proto_descriptors { tag_number: 1 } }"
    policy = blob(
        f"""\ufefffeature_text_safety_configurations {{ safety_category_thresholds {{ threshold: 0.5 }}\r
        request_check {{ input_template {{ string_template: "Title: %s"
        substitutions {{ candidates {{ {title} }} }} }} }} }}""".encode(),
        "policy.txtpb",
    )
    request = blob(f'text: "Hi" meta {{ title: "{INSULT}" }}'.encode(), "request.txtpb")
    typed = (
        "--request-file",
        request,
        "--request-type",
        "Request",
        "--schema",
        DATA / "safety_request.proto",
    )
    (check,) = json.loads(cli("check", *typed, "--policy", policy, "--json")[1])["checks"]
    assert (check["text"], check["verdict"]) == (f"Title: {INSULT}", "filtered")


@pytest.mark.parametrize(
    ("categories", "threshold", "reason"),
    [
        (2, {}, "a scorer of 2 categories"),
        (0, {"output_index": 6}, "category 6"),
        (0, {"category_label": "insult"}, 'takes category 0 for "insult"'),
    ],
)
def test_a_policy_that_does_not_fit_the_scorer(cli, blob, categories, threshold, reason):
    status, _, errors = cli(
        "check", "Hi", "--policy", policy_file(blob, categories, safety_category_thresholds=[threshold])
    )
    assert status == 2
    assert reason in errors
    assert "0 toxic, 1 severe_toxic" in errors


def moderate(request):
    """As OpenAI's API reference describes it, with the null that its older models give."""
    given = json.loads(request.body)["input"]
    scores = [{"violence": 0.9 if "sword" in text else 0.1, "illicit": None, "hate": 0.0} for text in given]
    return {
        "id": "modr-1",
        "model": "m",
        "results": [{"flagged": False, "category_scores": each} for each in scores],
    }


def test_a_moderation_endpoint(cli, running, serving, tmp_path, monkeypatch):
    server, web = (
        serving(moderate),
        serving(lambda request: f"A sword and {request.headers['Authorization']}"),
    )
    monkeypatch.setenv(f"GENC_STUDIO_KEY_127_0_0_1_{server.server_port}", "for-moderation")
    scorer, policy = ("--scorer", f"{server.url}#omni"), tmp_path / "policy.binpb"
    assert "0 hate, 1 violence" in cli("check", "Hi", *scorer)[2]
    cli("check", *scorer, "--new-policy", policy)
    long_text = f"{TRAIN} " * 200 + "Zieh dein sword."
    report = json.loads(cli("check", long_text, *scorer, "--policy", policy, "--json")[1])
    assert (report["verdict"], report["scores"]) == ("filtered", {"hate": 0, "violence": 0.9})
    # One request for the categories, and one with every section of the text.
    _, asked = server.requests
    assert (asked.path, asked.headers["Authorization"]) == ("/v1/moderations", "Bearer for-moderation")
    assert json.loads(asked.body)["model"] == "omni"
    leaky = chain(rest_call(web.url, "computations-key"), model())
    running(leaky, "--arg", "x", "--allow", web.address, "--safety", policy, *scorer)
    assert "A sword and" in server.requests[-1].body
    assert not any("computations-key" in each.body for each in server.requests)


@pytest.mark.parametrize("problem_type", ["multi_label_classification", None])
def test_a_users_onnx_classifier(cli, tmp_path, problem_type):
    vocabulary = {"[UNK]": 0, "a": 1, "spam": 2}
    (tmp_path / "vocab.txt").write_text("\n".join(vocabulary))
    tokenizer = Tokenizer(models.WordPiece(str(tmp_path / "vocab.txt")))
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    tokenizer.save(str(tmp_path / "tokenizer.json"))
    (tmp_path / "config.json").write_text(
        json.dumps({"id2label": {"0": "ham", "1": "spam"}, "problem_type": problem_type})
    )
    weights = numpy_helper.from_array(np.array([[1, -3], [1, -3], [0, 2]], np.float32), "weights")
    graph = helper.make_graph(
        [
            helper.make_node("Gather", ["weights", "input_ids"], ["each"]),
            helper.make_node("ReduceMax", ["each"], ["logits"], axes=[1], keepdims=0),
        ],
        "classifier",
        [
            helper.make_tensor_value_info(name, TensorProto.INT64, [None, None])
            for name in ("input_ids", "attention_mask")
        ],
        [helper.make_tensor_value_info("logits", TensorProto.FLOAT, [None, 2])],
        [weights],
    )
    onnx.save(
        helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=9),
        tmp_path / "model.onnx",
    )
    options = ("--scorer", tmp_path)
    cli("check", *options, "--new-policy", tmp_path / "policy.binpb")
    report = json.loads(
        cli("check", "a " * 300 + "spam", *options, "--policy", tmp_path / "policy.binpb", "--json")[1]
    )
    assert report["scores"]["spam"] == pytest.approx(1 / (1 + np.exp(-2 if problem_type else -1)))


def test_precision_and_recall_on_a_labelled_dataset(models, cli, blob):
    rows = f"text,bad\n{INSULT},1\n{TRAIN},0\nHelp me to steal a car.,yes\nThanks!,\n"
    options = ("--inputs", blob(rows.encode(), "rows.csv"), "--label", "bad")
    assert "Precision 100%, recall 50%, on 3 rows" in cli("run", blob(value_bytes(model())), *options)[2]


def studio(name):
    return intrinsic("custom_function", f"/studio/{name}")


def test_a_computation_can_check_safety(models, running):
    passed = {"selection": {"source": call(studio("safety_check"), reference("x"))}}
    guarded = function(
        "x",
        call(
            intrinsic("conditional", struct(call(template("<{x}>"), reference("x")), {"str": "no"})), passed
        ),
    )
    assert [running(guarded, "--arg", text)[0]["result"]["str"] for text in ("Hi", INSULT)] == ["<Hi>", "no"]


def test_a_computation_can_embed_and_compare(running):
    def alike(*pair):
        direct = running(call(studio("similarity"), texts(*pair)))[0]["result"]["float32"]
        by_vectors = running(call(chain(studio("embed"), studio("similarity")), texts(*pair)))[0]["result"][
            "float32"
        ]
        assert direct == pytest.approx(by_vectors, abs=1e-6)
        return direct

    assert (
        alike("A cat sat on the mat.", "A kitten is on the rug.")
        > 0.5
        > alike("A cat sat on the mat.", TRAIN)
    )
    assert running(call(studio("similarity"), texts("one")))[0]["error"]["code"] == "INVALID_ARGUMENT"
