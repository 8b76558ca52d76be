import time
from queue import SimpleQueue

import pytest

from genc_studio.runtime.amendments import Amendments
from genc_studio.runtime.debugger import Debugger
from genc_studio.runtime.debugging import Breakpoint, Go, Motion, Reason, Watch
from genc_studio.runtime.decode import decode
from genc_studio.runtime.encode import encode
from genc_studio.runtime.printing import value_text
from genc_studio.runtime.records import Origin, Status
from genc_studio.runtime.run import run, screen
from genc_studio.runtime.value import from_python
from genc_studio.safety.choice import ScorerChoice
from genc_studio.safety.policy_files import DEFAULT_POLICY, load_policy
from tests.support import (
    block,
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
    vectors,
)
from tests.test_genc_vectors import vector_host

DOWN = model("/test/unavailable_model")


class Debugged:
    """A run in which `script` is given each pause, and says how to go on."""

    def __init__(self, computation):
        self.root = decode(value_bytes(computation), traced=True)
        self.host = vector_host()
        self.pauses = []

    def offset(self, title, nth=0):
        return sorted(node.offset for node in self.root.descendants() if node.title == title)[nth]

    def run(self, argument="x", watch=None, go=None, script=lambda _: Go(), earlier=()):
        orders = SimpleQueue()

        def on_pause(pause):
            self.pauses.append(pause)
            orders.put(script(pause))

        self.amendments = Amendments(self.root, earlier)
        debugger = Debugger(self.host, watch or Watch(), self.amendments, go, orders, on_pause)
        given = None if argument is None else from_python(argument)
        self.outcome = run(self.root, given, self.host, call=given is not None, evaluator=debugger)
        self.calls = {node.offset: update.calls for node, update in self.host.trace.updates()}
        return self.outcome.error.code if self.outcome.error else value_text(self.outcome.result)

    @property
    def stops(self):
        return [("after " if pause.after else "") + pause.frames[0].title for pause in self.pauses]


def text(content):
    return encode(from_python(content))


def test_pausing_everywhere_changes_no_result():
    paused = 0
    for case in vectors("genc.jsonl"):
        argument = case["argument"] and decode(value_bytes(case["argument"]))
        debugged = Debugged(case["computation"])
        everywhere = {node.offset: Breakpoint() for node in debugged.root.descendants()}
        debugged.run(argument, Watch(everywhere, on_failure=True), Go(Motion.INTO), lambda _: Go(Motion.INTO))
        plain = run(debugged.root, argument, vector_host(), call=argument is not None)
        assert debugged.outcome[:2] == plain[:2], case["name"]
        paused += len(debugged.pauses)
    assert paused > 1000


NESTED = chain(chain(template("a{x}"), model()), intrinsic("logger"))


@pytest.mark.parametrize(
    ("motions", "stops"),
    [
        (
            "into " * 4,
            ["serial_chain", "serial_chain", "prompt_template", "after prompt_template", "model_inference"],
        ),
        ("over " * 3, ["serial_chain", "serial_chain", "logger", "after serial_chain"]),
        (
            "into into over out out",
            ["serial_chain"] * 2 + ["prompt_template", "model_inference"] + ["after serial_chain"] * 2,
        ),
    ],
)
def test_stepping(motions, stops):
    debugged, moves = Debugged(NESTED), iter(motions.split())
    debugged.run(go=Go(Motion.INTO), script=lambda _: Go(Motion(next(moves, "continue"))))
    assert debugged.stops == stops


def test_run_to_here_pauses_once():
    debugged = Debugged(intrinsic("repeat", struct({"int32": 3}, template("{x}!"))))
    assert debugged.run(go=Go(target=debugged.offset("prompt_template"))) == "x!!!"
    assert debugged.stops == ["prompt_template"]


@pytest.mark.parametrize(
    ("point", "inputs"),
    [
        (Breakpoint(), ["ant", "bee", "cat"]),
        (Breakpoint(call=2), ["bee"]),
        (Breakpoint(pattern="(?i)T$"), ["ant", "cat"]),
        (Breakpoint(pattern="t$", call=2), []),
        (Breakpoint(pattern="<b", after=True), ["bee"]),
    ],
)
def test_conditions(point, inputs):
    debugged = Debugged(intrinsic("parallel_map", template("<{x}>")))
    debugged.run(["ant", "bee", "cat"], Watch({debugged.offset("prompt_template"): point}))
    assert [value_text(pause.frames[0].input) for pause in debugged.pauses] == inputs


def test_a_pause_shows_the_stack_and_only_the_names_in_scope():
    body = block(reference("later"), x={"str": "inner"}, b=call(model(), reference("x")), later={"str": "z"})
    debugged = Debugged(function("q", block(body, x={"str": "outer"})))
    debugged.run("asked", Watch({debugged.offset("model_inference"): Breakpoint()}))
    (pause,) = debugged.pauses
    assert [frame.title for frame in pause.frames] == ["model_inference", "call", "block", "block", "lambda"]
    shown = [{name: value_text(value) for name, value in frame.names} for frame in pause.frames]
    assert shown[0] == {"x": "inner", "q": "asked"}
    assert shown[3] == {"x": "outer", "q": "asked"}


def test_a_changed_prompt_is_sent_and_is_changed_again_only_while_the_original_is_the_same():
    debugged = Debugged(chain(template("Q: {x}"), model()))
    asked = debugged.offset("model_inference")
    assert '"other"' in debugged.run(
        watch=Watch({asked: Breakpoint()}), script=lambda _: Go(replacement=text("other"))
    )
    assert debugged.calls[asked][0].origin == Origin.CHANGED_INPUT
    changes = debugged.amendments.recorded
    longer = chain(intrinsic("logger"), template("Q: {x}"), model())
    assert '"other"' in Debugged(longer).run(earlier=changes)
    assert '"Q: y"' in Debugged(longer).run("y", earlier=changes)


def test_a_change_stays_with_its_node_where_another_gets_the_same_input():
    pair = function("x", struct(call(model(), reference("x")), call(model(), reference("x"))))
    debugged = Debugged(pair)
    watch = Watch({debugged.offset("model_inference", 1): Breakpoint()})
    first = debugged.run(watch=watch, script=lambda _: Go(replacement=text("other")))
    assert Debugged(pair).run(earlier=debugged.amendments.recorded) == first


def test_a_failure_pauses_once_at_its_cause_and_can_be_replaced():
    failing = chain(chain(DOWN), template("<{x}>"))
    debugged = Debugged(failing)
    assert debugged.run(watch=Watch(on_failure=True)) == "UNAVAILABLE"
    assert debugged.stops == ["after model_inference"]
    mended = Debugged(failing)
    assert mended.run(watch=Watch(on_failure=True), script=lambda _: Go(replacement=text("mine"))) == "<mine>"
    (record,) = mended.calls[mended.offset("model_inference")]
    assert (record.status, record.origin) == (Status.OK, Origin.CHANGED_RESULT)


def test_a_flag_pauses_and_a_replaced_result_is_scored_afresh(models):
    debugged = Debugged(intrinsic("parallel_map", model()))
    screen(debugged.host, load_policy(DEFAULT_POLICY).choice(ScorerChoice()))
    debugged.run(
        ["Good morning.", "You stupid idiot."],
        Watch(on_flag=True),
        script=lambda _: Go(replacement=text("Sorry.")),
    )
    debugged.host.screen.finish()
    assert [(pause.reason, pause.frames[0].number) for pause in debugged.pauses] == [(Reason.FLAG, 1)]
    findings = list(debugged.host.trace.safeties())[1].findings
    assert [(each.check.text, each.verdict) for each in findings] == [
        ("You stupid idiot.", "filtered"),
        ("Sorry.", "ok"),
    ]


def test_a_pinned_node_is_not_run():
    debugged = Debugged(chain(DOWN, template("<{x}>")))
    assert debugged.run(watch=Watch(pins={debugged.offset("model_inference"): text("held")})) == "<held>"


@pytest.mark.parametrize("title", ["model_inference", "serial_chain"])
def test_a_pin_does_not_get_past_the_policy(models, title):
    debugged = Debugged(intrinsic("fallback", struct(chain(model()), template("no"))))
    screen(debugged.host, load_policy(DEFAULT_POLICY).choice(ScorerChoice(), enforce=True))
    assert debugged.run(watch=Watch(pins={debugged.offset(title): text("You stupid idiot.")})) == "no"


def test_a_key_that_was_masked_in_a_pin_is_put_back():
    debugged = Debugged(
        chain(rest_call("http://127.0.0.1:9/", "hunter22"), intrinsic("regex_partial_match", "a hunter22 b"))
    )
    assert (
        debugged.run(watch=Watch(pins={debugged.offset("rest_call"): text("a ******** b")}))
        == "boolean: true"
    )


def test_the_runs_clock_stands_still_while_it_is_paused():
    debugged = Debugged(NESTED)
    began = time.perf_counter()
    debugged.run(
        watch=Watch({debugged.offset("logger"): Breakpoint()}), script=lambda _: time.sleep(0.3) or Go()
    )
    assert debugged.outcome.seconds <= time.perf_counter() - began - 0.3
    assert debugged.calls[-1][0].seconds <= debugged.outcome.seconds
