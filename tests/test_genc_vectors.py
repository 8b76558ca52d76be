import pytest

from genc_studio.runtime.decode import decode
from genc_studio.runtime.failure import Code, Failure, invalid
from genc_studio.runtime.host import Host, Model
from genc_studio.runtime.pending import Lane
from genc_studio.runtime.run import run
from genc_studio.runtime.value import BOOLEAN, INT, STRUCT, Value
from tests.support import value_bytes, value_message


def integer(value):
    if value.kind != INT:
        raise invalid("not an integer")
    return value.data


def unavailable(_request):
    raise Failure(Code.UNAVAILABLE, "down")


def vector_host():
    return Host(
        functions={
            "/test/increment": lambda value: Value(INT, integer(value) + 1),
            "/test/less_than_five": lambda value: Value(BOOLEAN, integer(value) < 5),
        },
        models={
            "/test/unavailable_model": Model(unavailable, Lane("waiting", 2)),
            "/test/config_model": Model(lambda request: Value(STRUCT, [request.config, request.prompt])),
        },
    )


@pytest.mark.conformance
def test_vector(genc_vector):
    case, host = genc_vector, vector_host()
    argument = None if case["argument"] is None else decode(value_bytes(case["argument"]))
    outcome = run(
        decode(value_bytes(case["computation"]), traced=True), argument, host, call=argument is not None
    )
    if "error" in case["expect"]:
        assert outcome.error.code == case["expect"]["error"]
    else:
        expected = value_message(case["expect"]["value"])
        assert outcome.error is None
        assert type(expected).FromString(outcome.result) == expected
