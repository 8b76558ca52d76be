"""What each leaf intrinsic takes and gives, and the mistakes that can be seen in its static parameter."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Container, Iterable, Sequence
from typing import NamedTuple

from genc_studio import words
from genc_studio.errors import StudioError
from genc_studio.patterns import compile_re2
from genc_studio.runtime.authoring.shapes import SOME_STRUCT, TEXT, TRUTH, Shape, describe
from genc_studio.runtime.configured_models import CONFIGURED_MODELS
from genc_studio.runtime.failure import Failure
from genc_studio.runtime.inja.data import InjaError
from genc_studio.runtime.inja.template import Template
from genc_studio.runtime.intrinsics.models import uri_and_config
from genc_studio.runtime.intrinsics.templates import PLACEHOLDER
from genc_studio.runtime.permissions import address_of
from genc_studio.runtime.records import UNBOUND
from genc_studio.runtime.stock_functions import PURE_FUNCTIONS
from genc_studio.runtime.value import STR, STRUCT, Value


class Remark(NamedTuple):
    text: str
    # False if a run would go on, though perhaps not as it was meant to.
    fails: bool = True
    # The name or URI that was probably meant.
    meant: str | None = None
    unbound_uri: str | None = None


class Known(NamedTuple):
    """The URIs that a run would find. None where only loading a plugin could tell."""

    models: Container[str] | None = None
    functions: Container[str] | None = None


class Signature(NamedTuple):
    parameter: Shape | None
    result: Shape | None
    remarks: Sequence[Remark] = ()
    # Those that it looks for in its input.
    labels: Sequence[str] = ()


def wants(wanted: Shape, given: Shape | None, subject: str) -> list[Remark]:
    if given is None or given.kind == wanted.kind:
        return []
    article = "" if wanted.kind == STR else "a "
    return [Remark(f"{subject} needs {article}{describe(wanted)}, and is given {describe(given)}.")]


def twice_in(names: Iterable[str]) -> str | None:
    return next((name for name, count in Counter(names).items() if count > 1), None)


def _reads_text(given: Shape | None) -> list[Remark]:
    """These take anything else for the empty text."""
    return [remark._replace(fails=False) for remark in wants(TEXT, given, "It")]


def _placeholders(template: str) -> list[str]:
    return list(dict.fromkeys(found[1:-1] for found in PLACEHOLDER.findall(template)))


def _never_filled(names: Iterable[str], reason: str) -> list[Remark]:
    listed = words.listing([f"{{{name}}}" for name in names])
    return [Remark(f"{listed} can never be filled: {reason}.", fails=False)] if listed else []


def _prompt_template(static: Value, given: Shape | None, _known: Known) -> Signature:
    names = _placeholders(static.text)
    if len(names) == 1:
        return Signature(TEXT, TEXT, wants(TEXT, given, "A template with one placeholder"))
    remarks = []
    if given is not None and given.kind != STRUCT:
        remarks = _never_filled(
            names, f"several placeholders need a labelled struct, and the input is {describe(given)}"
        )
    elif given is not None and given.labels is not None:
        labels = set(given.labels)
        remarks = _never_filled((name for name in names if name not in labels), "the input has no such label")
    return Signature(Shape(STRUCT, [TEXT] * len(names), names) if names else None, TEXT, remarks, names)


def _with_parameters(static: Value, given: Shape | None, _known: Known) -> Signature:
    template, names = static.elements[0].text, [name.text for name in static.elements[1].elements]
    listed = set(names)
    remarks = wants(SOME_STRUCT, given, "It")
    remarks += _never_filled(
        (name for name in _placeholders(template) if name not in listed), "it is not among the names"
    )
    if not template:
        remarks.append(Remark("The template is empty."))
    if twice := twice_in(names):
        remarks.append(Remark(f'The name "{twice}" is listed twice. The last one counts.', fails=False))
    if given and given.kind == STRUCT and given.parts is not None and len(given.parts) != len(names):
        remarks.append(Remark(f"It has {len(names)} names, and is given a struct of {len(given.parts)}."))
    return Signature(Shape(STRUCT, [TEXT] * len(names), names), TEXT, remarks, names)


def _inja_template(static: Value, given: Shape | None, _known: Known) -> Signature:
    remarks = wants(TEXT, given, "It")
    try:
        Template(static.text)
    except InjaError as error:
        remarks.append(Remark(f"The template is not valid: {error}."))
    except RecursionError:
        remarks.append(Remark("The template nests too deeply. 100 levels always fit."))
    return Signature(TEXT, TEXT, remarks)


def _regex(static: Value, given: Shape | None, _known: Known) -> Signature:
    remarks = wants(TEXT, given, "A pattern")
    try:
        compile_re2(static.text)
    except StudioError as error:
        remarks.append(Remark(str(error)))
    return Signature(TEXT, TRUTH, remarks)


def _model(static: Value, given: Shape | None, known: Known) -> Signature:
    uri, config = uri_and_config(static)
    configured = config is not None and uri in CONFIGURED_MODELS
    if known.models is None:
        # A plugin's model may take and give anything.
        return Signature(None, None)
    unbound = [] if configured or uri in known.models else [Remark(UNBOUND.format(uri), unbound_uri=uri)]
    return Signature(TEXT, TEXT, [*unbound, *_reads_text(given)])


def _custom_function(static: Value, given: Shape | None, known: Known) -> Signature:
    if known.functions is None:
        return Signature(None, None)
    if static.text in PURE_FUNCTIONS:
        return Signature(TEXT, TEXT, _reads_text(given))
    unknown = Remark(f'No function is registered as "{static.text}". A plugin can add it.')
    return Signature(None, None, [] if static.text in known.functions else [unknown])


def _rest_call(static: Value, given: Shape | None, _known: Known) -> Signature:
    method, url = static.elements[0].text, static.elements[1].text
    remarks = _reads_text(given) if method == "POST" else []
    if method not in ("GET", "POST"):
        remarks.append(Remark(f'The method must be GET or POST, and is "{method}".'))
    try:
        address_of(url)
    except Failure:
        # The URL itself is left out, since it may hold a key.
        remarks.append(Remark("The uri is not an http or https URL."))
    return Signature(TEXT, TEXT, remarks)


LEAF_RULES: dict[str, Callable[[Value, Shape | None, Known], Signature]] = {
    "prompt_template": _prompt_template,
    "prompt_template_with_parameters": _with_parameters,
    "inja_template": _inja_template,
    "regex_partial_match": _regex,
    "logical_not": lambda _static, given, _known: Signature(TRUTH, TRUTH, wants(TRUTH, given, "It")),
    "logger": lambda _static, given, _known: Signature(given, given),
    "custom_function": _custom_function,
    "model_inference": _model,
    "model_inference_with_config": _model,
    "rest_call": _rest_call,
    "wolfram_alpha": lambda _static, given, _known: Signature(TEXT, TEXT, _reads_text(given)),
}
