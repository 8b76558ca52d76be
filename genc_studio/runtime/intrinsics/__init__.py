"""The table of intrinsics. A new one is a module here and a line below."""

from __future__ import annotations

from genc_studio.runtime.failure import Code, Failure, invalid
from genc_studio.runtime.host import Host, Operation
from genc_studio.runtime.intrinsics import controls, models, simple, templates, web
from genc_studio.runtime.intrinsics.kinds import (
    ANYTHING,
    PRESENT,
    TEXT,
    ControlIntrinsic,
    LeafIntrinsic,
    failing,
    struct_of,
)
from genc_studio.runtime.value import INT, STR, Value

CONTROLS = {
    "conditional": ControlIntrinsic(
        struct_of("then", "else"),
        controls.conditional,
        "Called on a boolean, gives its `then` or its `else`. The other is not evaluated.",
    ),
    "serial_chain": ControlIntrinsic(
        struct_of("step", more=True), controls.serial_chain, "Passes its input through each step in turn."
    ),
    "breakable_chain": ControlIntrinsic(
        struct_of("step", more=True),
        controls.breakable_chain,
        "A chain that stops when a step gives true, and skips a step that gives false.",
    ),
    "repeat": ControlIntrinsic(
        struct_of("num_steps", "body", first=INT),
        controls.repeat,
        "Applies its body a fixed number of times.",
    ),
    "while": ControlIntrinsic(
        struct_of("condition", "body"),
        controls.while_loop,
        "Applies its body for as long as the condition gives true.",
    ),
    "repeated_conditional_chain": ControlIntrinsic(
        struct_of("num_steps", "step", more=True, first=INT),
        controls.repeated_conditional_chain,
        "Runs a breakable chain for up to num_steps rounds.",
    ),
    "fallback": ControlIntrinsic(
        ANYTHING._replace(parts=("candidate",)),
        controls.fallback,
        "Tries each candidate on its input, and gives the first result that is not a failure.",
    ),
    "parallel_map": ControlIntrinsic(
        PRESENT, controls.parallel_map, "Calls a function on each element of a struct. Model calls overlap."
    ),
    "delegate": ControlIntrinsic(
        struct_of("executor", "computation", more=True, first=STR),
        controls.delegate,
        "Runs a computation on a named remote executor.",
    ),
}
LEAVES = {
    "inja_template": LeafIntrinsic(
        TEXT, templates.inja_template, "Renders an inja template with the JSON text that it is given."
    ),
    "rest_call": LeafIntrinsic(
        struct_of("method", "uri", more=True)._replace(parts=("method", "uri", "api_key")),
        web.rest_call,
        "Sends a GET, or POSTs its input as JSON, and gives the body of the answer.",
        web.rest_address,
    ),
    "wolfram_alpha": LeafIntrinsic(
        TEXT, web.wolfram_alpha, "Asks Wolfram Alpha, with this app id.", web.wolfram_address
    ),
    "confidential_computation": LeafIntrinsic(
        web.COMPUTATION_AND_SERVER,
        web.confidential_computation,
        "Needs attestation, which Studio lacks, so it always fails.",
    ),
    "prompt_template": LeafIntrinsic(
        TEXT,
        templates.prompt_template,
        "Fills {placeholders}: one from a text, or several from a struct's labels.",
    ),
    "prompt_template_with_parameters": LeafIntrinsic(
        templates.TEMPLATE_AND_NAMES,
        templates.with_parameters,
        "Fills the named {placeholders} from a struct of texts, by position.",
    ),
    "regex_partial_match": LeafIntrinsic(
        TEXT, simple.regex_partial_match, "Whether an RE2 pattern matches anywhere in the text."
    ),
    "logical_not": LeafIntrinsic(ANYTHING, simple.logical_not, "Negates a boolean."),
    "logger": LeafIntrinsic(ANYTHING, simple.logger, "Logs its input, and passes it on."),
    "custom_function": LeafIntrinsic(
        TEXT, simple.custom_function, "Calls a function that the host has registered."
    ),
    "model_inference": LeafIntrinsic(
        TEXT,
        models.model_inference,
        "Asks a model. /studio/local runs on this machine, and test_model echoes its prompt.",
    ),
    "model_inference_with_config": LeafIntrinsic(
        struct_of("model_uri", more=True, first=STR)._replace(parts=("model_uri", "model_config")),
        models.model_inference,
        "Asks a model, with settings.",
        models.model_address,
    ),
}
INTRINSICS: dict[str, ControlIntrinsic | LeafIntrinsic] = {**CONTROLS, **LEAVES}


def check_intrinsic(node: Value) -> Failure | None:
    intrinsic = INTRINSICS.get(node.name)
    if intrinsic is None:
        return Failure(Code.NOT_FOUND, f'There is no intrinsic called "{node.name}".')
    if not intrinsic.static.accepts(node.argument):
        return invalid(f"The static parameter of {node.name} must be {intrinsic.static.wanted}.")
    return None


def prepare_leaf(node: Value, host: Host) -> Operation:
    """A function's result may be any intrinsic, so this one may never have been checked."""
    failure = check_intrinsic(node)
    if failure is None and node.name in LEAVES:
        # On a server, the node may have come with an earlier request.
        host.trace.secrets.add_from([node])
        return LEAVES[node.name].prepare(node.argument or Value(), host)
    failure = failure or invalid(f"{node.name} cannot be called once it has become data.")
    return failing(failure.code, failure.message)
