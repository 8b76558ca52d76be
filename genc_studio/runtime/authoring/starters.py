"""Every construct and intrinsic as a new node, with its shape filled in. An empty value marks a place to fill."""

from __future__ import annotations

from typing import NamedTuple

from google.protobuf import text_format

from genc_studio.runtime.intrinsics import INTRINSICS
from genc_studio.runtime.intrinsics.studio_functions import STUDIO_FUNCTIONS
from genc_studio.schema.builtin import GENC_VALUE, builtin_type


class Starter(NamedTuple):
    name: str
    about: str
    # A genc.v0.Value in text format.
    source: str

    @property
    def encoded(self) -> bytes:
        return text_format.Parse(self.source, builtin_type(GENC_VALUE).message_class()).SerializeToString()


def _struct(*elements: str) -> str:
    return "struct { " + " ".join(f"element {{ {element} }}" for element in elements) + " }"


def _texts(*texts: str, **labelled: str) -> str:
    return _struct(
        *(f'str: "{text}"' for text in texts), *(f'str: "{t}" label: "{k}"' for k, t in labelled.items())
    )


_STATICS = {
    "prompt_template": 'str: "{input}"',
    "model_inference": 'str: "/studio/local"',
    "serial_chain": _struct(""),
    "regex_partial_match": 'str: "(?i)yes"',
    "conditional": _struct("", ""),
    "fallback": _struct("", ""),
    "parallel_map": "",
    "repeat": _struct("int_32: 3", ""),
    "while": _struct("", ""),
    "breakable_chain": _struct(""),
    "repeated_conditional_chain": _struct("int_32: 3", ""),
    "prompt_template_with_parameters": _struct('str: "{first} {second}"', _texts("first", "second")),
    "inja_template": 'str: "{{ name }}"',
    "custom_function": 'str: "/react/format_observation"',
    "model_inference_with_config": _struct(
        'str: "/cloud/gemini"',
        _texts(
            endpoint="https://generativelanguage.googleapis.com/v1beta/models/gemini-2.5-flash:generateContent",
            api_key="",
        ),
    ),
    "rest_call": _texts("POST", "http://localhost:8000/", ""),
    "wolfram_alpha": 'str: ""',
    "delegate": _struct('str: "remote"', ""),
    "confidential_computation": _struct("", _texts(server_address="localhost:8000")),
}
_CONSTRUCTS = (
    Starter(
        "lambda",
        "A function of one named parameter.",
        'lambda { parameter_name: "x" result { reference { name: "x" } } }',
    ),
    Starter("call", "Calls a function on an argument.", "call { function {} argument {} }"),
    Starter("reference", "The value of a parameter or local, by name.", 'reference { name: "x" }'),
    Starter(
        "block",
        "Named locals, in order, and then a result.",
        'block { local { name: "x" value {} } result {} }',
    ),
    Starter("struct", "A list of values.", _struct("")),
    Starter("selection", "One element of a struct, by position.", "selection { source {} }"),
    Starter("str", "A text.", 'str: ""'),
    Starter("int_32", "A whole number.", "int_32: 0"),
    Starter("float_32", "A number.", "float_32: 0"),
    Starter("boolean", "True or false.", "boolean: true"),
    Starter("media", "Bytes, such as a picture.", 'media: ""'),
    Starter(
        "tensor", "A TensorFlow tensor.", 'tensor { type_url: "type.googleapis.com/tensorflow.TensorProto" }'
    ),
    Starter("custom_value", "Any protobuf message.", "custom_value {}"),
)


def starters() -> list[Starter]:
    """The most used first."""

    def intrinsic(uri: str) -> Starter:
        static = f"static_parameter {{ {_STATICS[uri]} }}" if uri in _STATICS else ""
        return Starter(uri, INTRINSICS[uri].about, f'intrinsic {{ uri: "{uri}" {static} }}')

    functions = (
        Starter(
            uri, each.about, f'intrinsic {{ uri: "custom_function" static_parameter {{ str: "{uri}" }} }}'
        )
        for uri, each in STUDIO_FUNCTIONS.items()
    )
    return [*map(intrinsic, {**_STATICS, **INTRINSICS}), *_CONSTRUCTS, *functions]
