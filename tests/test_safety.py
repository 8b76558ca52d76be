import base64
import json
from types import SimpleNamespace

import pytest
from google.protobuf import json_format

from genc_studio.inference.language import Language, detect_language
from genc_studio.safety.findings import STAGES, Assessment, verdict_of
from genc_studio.safety.policy import DEFAULT_POLICY, POLICY_TYPE, Policy, load_policy, text_message
from genc_studio.safety.scoring import builtin_scorer, run_checks
from genc_studio.schema.builtin import builtin_type
from genc_studio.schema.catalog import Catalog
from tests.support import DATA, intrinsic, value_bytes, vectors

CONFIG = builtin_type("optimization_guide.proto.FeatureTextSafetyConfiguration").message_class
# The vectors that a partial check ends are about the streaming gate, which observing does not use.
CASES = [
    case
    for case in vectors("safety.jsonl")
    if case["expect"]["verdict"] == "ok" or case["expect"]["checks"][-1]["complete"]
]


def stand_in(answers):
    def assess(text):
        answer = SimpleNamespace(**answers.get("by_text", {}).get(text, answers["default"]))
        return Assessment(
            list(map(str, range(len(answer.scores)))),
            answer.scores,
            answer.language and Language(**answer.language),
        )

    return lambda texts: list(map(assess, texts))


@pytest.fixture(scope="module")
def request_type():
    return Catalog([str(DATA / "safety_request.proto")]).require("Request").message_class


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_vector(case, request_type):
    config = CONFIG.FromString(base64.b64decode(case["config_b64"]))
    assert config == json_format.ParseDict(case["config"], CONFIG())
    policy, request, expect = (
        Policy(config),
        json_format.ParseDict(case["request"], request_type()),
        case["expect"],
    )
    checks = policy.request_checks(request) + policy.output_checks(request, "".join(case["chunks"]))
    findings = run_checks(checks, stand_in(case["scorer"]))
    assert verdict_of(findings) == expect["verdict"]
    reached = STAGES[: STAGES.index(expect["stopped_at"] or "response") + 1]
    ours = [
        [f.check.stage, f.check.number, f.check.text, f.failed, f.unsafe, f.unsupported_language]
        for f in findings
        if f.check.stage in reached
    ]
    keys = ("stage", "index", "text", "failed", "unsafe", "unsupported_language")
    assert ours == [[check[key] for key in keys] for check in expect["checks"] if check["complete"]]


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
    "text", ["", "Hi", "Thanks!", "The capital of France is Paris.", '{"a": 1}', "x = f(2)"]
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
