import base64
from itertools import accumulate

import pytest
from google.protobuf import json_format

from genc_studio.inference.language import Language
from genc_studio.safety.findings import Assessment, deciding
from genc_studio.safety.policy import CONFIG_TYPE, Policy
from genc_studio.safety.scoring import run_checks
from genc_studio.safety.streaming import Gate
from genc_studio.schema.builtin import builtin_type
from genc_studio.schema.catalog import Catalog
from tests.support import DATA

CONFIG = builtin_type(CONFIG_TYPE).message_class


def stand_in(answers):
    def assess(text):
        answer = answers.get("by_text", {}).get(text) or answers["default"]
        scores, language = answer["scores"], answer.get("language")
        return Assessment(list(map(str, range(len(scores)))), scores, language and Language(**language))

    return lambda texts: list(map(assess, texts))


@pytest.fixture(scope="module")
def request_type():
    return Catalog([str(DATA / "safety_request.proto")]).require("Request").message_class


@pytest.mark.conformance
def test_vector(safety_vector, request_type):
    case, findings, released = safety_vector, [], []
    config = CONFIG.FromString(base64.b64decode(case["config_b64"]))
    assert config == json_format.ParseDict(case["config"], CONFIG())

    def judge(checks):
        findings.extend(new := run_checks(checks, stand_in(case["scorer"])))
        return new

    gate = Gate(
        Policy(config), json_format.ParseDict(case["request"], request_type()), judge, released.append
    )
    output = "".join(case["chunks"])
    passed = gate.begin() and all(map(gate.feed, case["chunks"])) and gate.end(output)
    assert case["expect"] == {
        "checks": [
            {
                "stage": each.check.stage,
                "index": each.check.number,
                "complete": each.check.tokens is None,
                "text": each.check.text,
                "failed": each.failed,
                "unsafe": each.unsafe,
                "unsupported_language": each.unsupported_language,
            }
            for each in findings
        ],
        "partials": list(accumulate(released)),
        "verdict": gate.verdict,
        "stopped_at": None if passed else deciding(findings).check.stage,
        "output": output if passed else None,
    }
