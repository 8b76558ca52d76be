from itertools import combinations

import pytest

from genc_studio.errors import StudioError
from genc_studio.runtime.authoring import restructuring
from genc_studio.runtime.authoring.analysis import Analysis
from genc_studio.runtime.authoring.flow import flow_of
from genc_studio.runtime.authoring.flow_layout import place
from genc_studio.runtime.authoring.leaf_rules import Known
from genc_studio.runtime.authoring.shapes import contradicts, describe
from genc_studio.runtime.authoring.starters import starters
from genc_studio.runtime.decode import decode
from genc_studio.runtime.intrinsics import INTRINSICS
from genc_studio.runtime.intrinsics.studio_functions import STUDIO_FUNCTIONS
from genc_studio.runtime.run import run
from genc_studio.wire.buffer import Buffer
from genc_studio.wire.varint import encode_field
from tests.support import (
    block,
    call,
    chain,
    document_of,
    function,
    intrinsic,
    model,
    reference,
    rest_call,
    struct,
    template,
    texts,
    value_bytes,
    value_message,
    vectors,
)
from tests.test_genc_vectors import vector_host

KNOWN = Known({"test_model", "/studio/local"}, {"/react/format_observation", *STUDIO_FUNCTIONS})
X, HI = reference("x"), {"str": "hi"}


def analysed(computation, known=KNOWN):
    data = computation if isinstance(computation, bytes) else value_bytes(computation)
    return Analysis(decode(data, traced=True), known)


def selection(source, index):
    return {"selection": {"source": source, "index": index}}


@pytest.mark.parametrize(
    ("computation", "where", "words"),
    [
        (function("question", reference("qestion")), "reference", 'Nothing here is called "qestion"'),
        (block(X, x=X), "reference", "Nothing here"),
        (function("x", intrinsic("delegate", struct({"str": "far"}, X))), "reference", "Nothing here"),
        ({"block": {"local": [{"name": "x", "value": HI}] * 2, "result": X}}, "str", "bound twice"),
        (struct(HI | {"label": "a"}, HI | {"label": "a"}), "struct", "occurs twice"),
        (intrinsic("serial_chains"), "serial_chains", "no intrinsic"),
        (model("/nowhere"), "model_inference", "No model is bound"),
        (intrinsic("custom_function", "/nothing"), "custom_function", "No function"),
        (intrinsic("repeat", struct(HI, model())), "repeat", "must be a struct"),
        (intrinsic("regex_partial_match", "(a"), "regex_partial_match", "not valid RE2"),
        (intrinsic("inja_template", "{% if a %}"), "inja_template", "endif is missing"),
        (rest_call("http://localhost/", method="PUT"), "rest_call", "GET or POST"),
        (chain(model(), template("{a} {b}")), "prompt_template", "{a}, {b} can never be filled"),
        (call(template("{a} {b}"), texts(a="1")), "prompt_template", "{b} can never be filled"),
        (
            intrinsic("prompt_template_with_parameters", struct({"str": "{a}{c}"}, texts("a", "b"))),
            "prompt_template_with_parameters",
            "{c} can",
        ),
        (
            chain(intrinsic("regex_partial_match", "a"), template("{a}")),
            "prompt_template",
            "needs text, and is given boolean",
        ),
        (block(selection(X, 2), x=texts("a", "b")), "selection", "no element 2 in a struct of 2"),
        (HI | {"type": {"scalar": "SCALAR_TYPE_INT32"}}, "str", "declared as integer, but it is text"),
        (
            function("x", call(template("{a} {b}"), struct(X | {"label": "a"}, HI))),
            "reference",
            '"a" is dropped',
        ),
        (chain(HI), "str", "A function is needed"),
        (chain({}), "empty", "still empty"),
    ],
)
def test_problems_are_found_on_their_node(computation, where, words):
    ((node, remark),) = analysed(computation).remarks
    assert node.title == where
    assert words in remark.text


def test_what_the_vectors_do_agrees_with_what_is_inferred():
    """Where a run succeeds with no failure in it, nothing is said to fail, and the result has the inferred type."""
    typed = foreseen = 0
    for case in vectors("genc.jsonl"):
        whole = call(case["computation"], case["argument"]) if case["argument"] else case["computation"]
        analysis, host = analysed(whole, Known()), vector_host()
        outcome = run(analysis.computation, None, host, call=False)
        doomed = [node for node, remark in analysis.remarks if remark.fails]
        ran = dict(host.trace.updates())
        if all(each.output for update in ran.values() for each in update.calls):
            assert not ran.keys() & doomed, case["name"]
        foreseen += bool(outcome.error and doomed)
        if (
            outcome.result
            and (inferred := analysis.shapes.get(analysis.computation))
            and inferred.kind != "function"
        ):
            result = analysed(outcome.result)
            assert not contradicts(inferred, result.shapes[result.computation]), case["name"]
            typed += 1
    assert typed > 50
    assert foreseen > 20


def test_inferred_types_and_wanted_labels():
    analysis = analysed(chain(template("{name} of {town}"), model(), intrinsic("regex_partial_match", "a")))
    assert (
        describe(analysis.shapes[analysis.computation.argument.elements[0]])
        == "<name: text, town: text> → text"
    )
    assert describe(analysis.shapes[analysis.computation]).endswith("→ boolean")
    assert analysis.wanted_labels == ["name", "town"]


def test_depth_is_no_obstacle():
    deep, logger = value_bytes(HI), encode_field(0x0A, value_bytes(intrinsic("logger")))
    for _ in range(2000):
        deep = encode_field(0x3A, logger + encode_field(0x12, deep))
    analysis = analysed(deep)
    assert describe(analysis.shapes[analysis.computation]) == "text"
    assert len(flow_of(analysis, lambda _: False).boxes) == 2002


def test_every_starter_has_the_right_shape():
    assert set(INTRINSICS) <= {starter.name for starter in starters()}
    for starter in starters():
        remarks = {remark.text for _, remark in analysed(starter.encoded).remarks}
        assert remarks <= {"This is still empty.", 'Nothing here is called "x".'}, starter.name


class Program:
    def __init__(self, catalog, computation):
        self.document = document_of(catalog, value_bytes(computation), "genc.v0.Value")
        self.analysis = analysed(computation)

    def value(self, title):
        return min(
            (node for node in self.analysis.computation.descendants() if node.title == title),
            key=lambda n: n.offset,
        )

    def becomes(self, changes, expected):
        self.document.edit(changes)
        wanted = value_message(expected)
        return type(wanted).FromString(self.document.buffer.read()) == wanted


LOG, NOT = intrinsic("logger"), intrinsic("logical_not")


@pytest.mark.parametrize(
    ("before", "row", "after"),
    [
        ({}, "empty", NOT),
        (LOG, "logger", chain(LOG, NOT)),
        (chain(LOG, model()), "logger", chain(LOG, NOT, model())),
        (chain(LOG, model()), "serial_chain", chain(LOG, model(), NOT)),
        (chain(LOG, {}), "empty", chain(LOG, NOT)),
        (call(LOG, HI), "call", call(chain(LOG, NOT), HI)),
        (
            intrinsic("repeat", struct({"int32": 2}, LOG)),
            "logger",
            intrinsic("repeat", struct({"int32": 2}, chain(LOG, NOT))),
        ),
        (block(X, x=HI), "str", block(X, x=HI, v_1=NOT)),
        (function("x", X), "reference", function("x", NOT)),
    ],
)
def test_a_new_step_goes_where_it_makes_sense(catalog, before, row, after):
    program = Program(catalog, before)
    root, value = program.document.root, program.value(row)
    place = restructuring.place_for(root, restructuring.node_of(root, value), value)
    assert program.becomes(place.changes(Buffer.of(value_bytes(NOT))), after)


@pytest.mark.parametrize(
    ("uri", "static"),
    [
        ("serial_chain", struct(LOG)),
        ("fallback", struct(LOG, {})),
        ("parallel_map", LOG),
        ("repeat", struct({"int32": 3}, LOG)),
        ("while", struct({}, LOG)),
    ],
)
def test_a_wrapped_node_keeps_its_identity(catalog, uri, static):
    program = Program(catalog, chain(NOT, LOG, NOT))
    root = program.document.root
    identity = restructuring.node_of(root, program.value("logger")).id
    assert program.becomes(
        restructuring.wrap(root, program.value("logger"), uri), chain(NOT, intrinsic(uri, static), NOT)
    )
    now = analysed(program.document.buffer.read()).computation.descendants()
    assert next(node.offset for node in now if node.title == "logger") == program.document.buffer.offset_of(
        identity
    )


def test_renaming_takes_its_references_along_and_refuses_capture(catalog):
    def named(name):
        return function(name, struct(reference(name), function("x", X), function("y", reference(name))))

    program = Program(catalog, named("x"))
    root, analysis = program.document.root, program.analysis
    with pytest.raises(StudioError, match="already in use"):
        restructuring.rename(root, analysis, analysis.computation, "y")
    assert program.becomes(
        restructuring.rename(root, analysis, analysis.computation, "question"), named("question")
    )


def test_boxes_never_overlap_and_arrows_point_right():
    def check(flow):
        sizes = [(40 + 37 * (n % 3), 20 + 45 * (n % 4)) for n in range(len(flow.boxes))]
        edges = {
            (flow.boxes.index(arrow.source), flow.boxes.index(arrow.target)): 10 for arrow in flow.arrows
        }
        at = place(sizes, edges).centres
        assert all(at[source][0] < at[target][0] for source, target in edges)
        for a, b in combinations(range(len(sizes)), 2):
            assert any(
                abs(at[a][axis] - at[b][axis]) >= (sizes[a][axis] + sizes[b][axis]) / 2 for axis in (0, 1)
            )
        return len(sizes) + sum(check(box.inner) for box in flow.boxes if box.inner)

    assert (
        sum(check(flow_of(analysed(case["computation"]), lambda _: False)) for case in vectors("genc.jsonl"))
        > 800
    )
