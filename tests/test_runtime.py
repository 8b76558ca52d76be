import json
import threading

import pytest
from hypothesis import given
from hypothesis import strategies as st

from genc_studio.errors import StudioError
from genc_studio.runtime.decode import decode
from genc_studio.runtime.encode import encode
from genc_studio.runtime.host import Host, Model
from genc_studio.runtime.pending import Lane
from genc_studio.runtime.records import FIRST_CALLS, LAST_CALLS
from genc_studio.runtime.run import run
from genc_studio.runtime.trace import Trace
from genc_studio.runtime.value import from_python
from genc_studio.schema.builtin import GENC_VALUE, builtin_type
from genc_studio.schema.catalog import Catalog
from genc_studio.wire.varint import encode_field
from tests.support import call, chain, endless_loop, function, intrinsic, reference, struct, value_bytes
from tests.wire_strategies import encodings

GONE = intrinsic("model_inference", "/gone")
TEST_MODEL = intrinsic("model_inference", "test_model")
WAITING = intrinsic("model_inference", "/waiting")
STEP = "intrinsic.static_parameter.struct.element"


def outcome_of(computation, argument, host=None):
    return run(decode(value_bytes(computation), traced=True), from_python(argument), host or Host())


@pytest.fixture
def report(cli, blob):
    def report(computation, *options):
        status, output, _ = cli("run", blob(value_bytes(computation)), "--json", *options)
        plain = json.loads(output)
        return status, plain, {node["path"]: node for node in plain["nodes"]}

    return report


@given(data=st.data())
def test_values_survive_decoding_as_protobuf_reads_them(data):
    value = builtin_type(GENC_VALUE)
    encoded = data.draw(encodings(Catalog(), value, depth=3, unknown=False))
    assert value.message_class.FromString(encode(decode(encoded))) == value.message_class.FromString(encoded)


def test_merging_into_one_of_two_equal_leaves_leaves_the_other_alone():
    leaf, change = value_bytes(TEST_MODEL), value_bytes({"intrinsic": {"staticParameter": {"str": "other"}}})
    elements = (leaf + change, leaf, leaf + change, leaf)
    decoded = decode(encode_field(0x32, b"".join(encode_field(0x12, each) for each in elements)))
    assert [each.argument.text for each in decoded.elements] == ["other", "test_model"] * 2


def test_a_damaged_computation_is_refused_with_its_offset():
    with pytest.raises(StudioError, match="offset 0 is cut short"):
        decode(value_bytes(TEST_MODEL)[:-2])


def test_nesting_goes_far_beyond_protobufs_limit():
    negate, body = value_bytes(intrinsic("logical_not")), value_bytes({"boolean": True})
    for _ in range(2001):
        body = encode_field(0x3A, encode_field(0x0A, negate) + encode_field(0x12, body))
    assert run(decode(body), None, Host(), call=False).result == value_bytes({"boolean": False})


def test_the_failure_is_marked_on_the_node_that_caused_it(report):
    status, plain, nodes = report(chain(TEST_MODEL, GONE, TEST_MODEL), "--arg", "x")
    assert (status, plain["error"]["code"], plain["error"]["path"]) == (1, "UNIMPLEMENTED", f"{STEP}[1]")
    assert [nodes[f"{STEP}[{n}]"]["status"] for n in range(3)] == ["ok", "failed", "propagated"]
    assert nodes[f"{STEP}[1]"]["fate"] == "fatal"


def test_failures_that_do_no_harm_are_told_apart(report):
    ignored = chain(GONE, function("x", {"str": "fine"}))
    status, plain, nodes = report(intrinsic("fallback", struct(GONE, ignored)), "--arg", "x")
    assert (status, plain["result"]) == (0, {"str": "fine"})
    assert (nodes[f"{STEP}[0]"]["fate"], nodes[f"{STEP}[1].{STEP}[0]"]["fate"]) == ("caught", "unused")


def test_waiting_calls_overlap_and_effects_keep_their_order():
    all_in = threading.Barrier(3, timeout=10)
    last_is_done = threading.Event()

    def answer(request):
        all_in.wait()
        if request.prompt.text == "c":
            last_is_done.set()
        assert last_is_done.wait(10)
        return request.prompt

    logged = []
    host = Host(
        models={"/waiting": Model(answer, Lane("test", 3))},
        trace=Trace(lambda v: logged.append(decode(v).text)),
    )
    outcome = outcome_of(
        intrinsic("parallel_map", chain(WAITING, intrinsic("logger"))), ["a", "b", "c"], host
    )
    assert [element.text for element in decode(outcome.result).elements] == logged == ["a", "b", "c"]


def test_a_long_loop_keeps_its_first_and_last_calls():
    host = Host()
    outcome_of(intrinsic("repeat", struct({"int32": 5000}, intrinsic("logical_not"))), True, host)
    body = max((update for _, update in host.trace.updates()), key=lambda update: update.total)
    assert body.total == 5000
    assert [call.number for call in body.calls] == [*range(FIRST_CALLS), *range(5000 - LAST_CALLS, 5000)]


def test_limits_end_what_would_never_end_and_fallback_does_not_catch_them():
    itself = function("f", call(reference("f"), reference("f")))
    recursion = function("x", call(itself, itself))
    for endless in (endless_loop(), recursion):
        guarded = intrinsic("fallback", struct(endless, TEST_MODEL))
        assert (
            outcome_of(guarded, "x", Host(max_calls=20_000, max_depth=5000)).error.code
            == "RESOURCE_EXHAUSTED"
        )


@pytest.mark.parametrize(
    "doubling",
    [intrinsic("prompt_template", "{x}{x}"), function("x", struct(reference("x"), reference("x")))],
)
def test_a_value_that_keeps_doubling_is_refused(doubling):
    assert (
        outcome_of(intrinsic("repeat", struct({"int32": 60}, doubling)), "x").error.code
        == "RESOURCE_EXHAUSTED"
    )


def test_stop_cancels():
    host = Host()
    host.stop.set()
    assert outcome_of(endless_loop(), "x", host).error.code == "CANCELLED"


@pytest.mark.parametrize(
    ("computation", "argument", "code"),
    [
        (intrinsic("custom_function", "/gone"), "x", "NOT_FOUND"),
        (intrinsic("regex_partial_match", r"(a)\1"), "x", "INVALID_ARGUMENT"),
        (intrinsic("repeat", struct({"str": "3"}, TEST_MODEL)), "x", "INVALID_ARGUMENT"),
        (intrinsic("parallel_map", TEST_MODEL), "x", "INVALID_ARGUMENT"),
        (intrinsic("model_inference_with_config", struct()), "x", "INVALID_ARGUMENT"),
    ],
)
def test_where_googles_runtime_is_silent_or_crashes_there_is_an_error(computation, argument, code):
    assert outcome_of(computation, argument).error.code == code


def test_a_closure_in_a_mapped_struct_keeps_its_scope():
    closures = call(function("y", struct(function("_", reference("y")))), {"str": "own"})
    mapped = call(intrinsic("parallel_map", function("f", call(reference("f"), {"str": ""}))), closures)
    assert outcome_of(function("y", mapped), "outer").result == value_bytes(struct({"str": "own"}))


def test_the_command_takes_each_kind_of_argument(cli, blob, tmp_path):
    template = blob(value_bytes(chain(intrinsic("prompt_template", "{a} {b}"), intrinsic("logger"))))
    assert cli("run", template, "--arg-json", '{"a": "1", "b": "2"}') == (0, "1 2\n", "1 2\n")
    identity = blob(value_bytes(function("x", reference("x"))), "identity.pb")
    assert cli("run", identity, "--arg-json", "[1, 0.5]", "-o", tmp_path / "out.pb") == (0, "", "")
    assert (tmp_path / "out.pb").read_bytes() == value_bytes(struct({"int32": 1}, {"float32": 0.5}))
    assert "float_32: 0.5" in cli("run", identity, "--arg-file", tmp_path / "out.pb")[1]
    assert cli("run", identity)[1].startswith("lambda {")
    assert cli("run", identity, "--call") == (
        1,
        "",
        'NOT_FOUND at lambda.result: Nothing here is called "x".\n',
    )
    assert cli("run", identity, "--arg-json", "[null]") == (2, "", "GenC has no value for null.\n")
