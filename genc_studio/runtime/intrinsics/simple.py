"""Leaf intrinsics of a few lines each."""

from __future__ import annotations

from functools import partial

from genc_studio.errors import StudioError
from genc_studio.patterns import compile_re2
from genc_studio.runtime.failure import Code, Failure, invalid
from genc_studio.runtime.host import Host, Operation
from genc_studio.runtime.intrinsics.kinds import failing
from genc_studio.runtime.intrinsics.studio_functions import STUDIO_FUNCTIONS, STUDIO_LANE
from genc_studio.runtime.stand_ins import play
from genc_studio.runtime.stock_functions import PURE_FUNCTIONS
from genc_studio.runtime.trace import Call
from genc_studio.runtime.value import BOOLEAN, STR, Value, describe_kind

_FALSE, _TRUE = Value(BOOLEAN, False), Value(BOOLEAN, True)


def regex_partial_match(static: Value, _host: Host) -> Operation:
    try:
        pattern = compile_re2(static.text)
    except StudioError as error:
        return failing(Code.INVALID_ARGUMENT, str(error))

    def match(argument: Value, _call: Call) -> Value:
        if argument.kind != STR:
            raise invalid(f"A pattern is matched against text, and was given {describe_kind(argument)}.")
        return _TRUE if pattern.search(argument.data) else _FALSE

    return Operation(match)


def logical_not(_static: Value, _host: Host) -> Operation:
    def negate(argument: Value, _call: Call) -> Value:
        if argument.kind != BOOLEAN:
            raise invalid(f"logical_not needs a boolean, and was given {describe_kind(argument)}.")
        return _FALSE if argument.data else _TRUE

    return Operation(negate)


def logger(_static: Value, host: Host) -> Operation:
    def log(argument: Value, call: Call) -> Value:
        host.trace.logged(call, argument)
        return argument

    return Operation(log, has_effect=True)


def custom_function(static: Value, host: Host) -> Operation:
    if static.text in STUDIO_FUNCTIONS and static.text not in host.functions:
        return Operation(partial(STUDIO_FUNCTIONS[static.text].run, host), STUDIO_LANE)
    function = host.find_function(static.text)
    if function is None:

        def stand_in(argument: Value, call: Call) -> Value:
            if record := host.stand_ins.find(call, argument):
                return play(record, call)
            raise Failure(Code.NOT_FOUND, f'No function is registered as "{static.text}".')

        return Operation(stand_in)
    if function is PURE_FUNCTIONS.get(static.text):
        return Operation(lambda argument, _: function(argument))

    def call(argument: Value, _call: Call) -> Value:
        with host.turns:
            return function(argument)

    return Operation(call, has_effect=True)
