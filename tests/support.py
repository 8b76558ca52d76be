import json
from pathlib import Path

import pytest
from google.protobuf import json_format

from genc_studio.document.document import Document
from genc_studio.schema.builtin import GENC_VALUE, builtin_type
from genc_studio.wire.buffer import Buffer
from genc_studio.wire.varint import encode_field

ROOT = Path(__file__).parent.parent
DATA = ROOT / "tests" / "data"
M = ("--schema", DATA / "m.proto", "--type", "t.M")


def corpus(name):
    """Public files from other projects, which are not part of this one."""
    path = ROOT.parent / "shared" / "corpus" / name
    if not path.exists():
        pytest.skip("the corpus of real files is not beside the checkout")
    return path


def vectors(name):
    return [json.loads(line) for line in (DATA / name).read_bytes().splitlines() if line.strip()]


def document_of(catalog, data, type_name="test.Everything"):
    return Document(Buffer.of(data), catalog, catalog.find(type_name) if type_name else None)


def nested(body, tag, levels):
    for _ in range(levels):
        body = encode_field(tag, body)
    return body


def value_message(plain):
    value = builtin_type(GENC_VALUE)
    return json_format.ParseDict(plain, value.message_class(), descriptor_pool=value.pool.descriptors)


def value_bytes(plain):
    return value_message(plain).SerializeToString()


def struct(*elements):
    return {"struct": {"element": list(elements)}}


def intrinsic(uri, static=None):
    static = {"str": static} if isinstance(static, str) else static
    return {"intrinsic": {"uri": uri, **({} if static is None else {"staticParameter": static})}}


def chain(*steps):
    return intrinsic("serial_chain", struct(*steps))


def call(function, argument):
    return {"call": {"function": function, "argument": argument}}


def function(name, body):
    return {"lambda": {"parameterName": name, "result": body}}


def reference(name):
    return {"reference": {"name": name}}


def block(result, **named):
    return {
        "block": {
            "local": [{"name": name, "value": value} for name, value in named.items()],
            "result": result,
        }
    }


def template(text):
    return intrinsic("prompt_template", text)


def model(uri="test_model"):
    return intrinsic("model_inference", uri)


def endless_loop():
    return intrinsic("while", struct(function("x", {"boolean": True}), function("x", reference("x"))))


def texts(*contents, **labelled):
    return struct(
        *({"str": text} for text in contents), *({"str": v, "label": k} for k, v in labelled.items())
    )


def rest_call(url, key="", method="POST"):
    return intrinsic("rest_call", texts(method, url, key))


def configured(uri, **config):
    return intrinsic("model_inference_with_config", struct({"str": uri}, texts(**config)))
