"""Running a computation from a script. The package itself gives these names."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

from genc_studio.runtime import run as running
from genc_studio.runtime.bindings import Binding, backend_for
from genc_studio.runtime.decode import decode
from genc_studio.runtime.failure import Code, Failure
from genc_studio.runtime.files import read_value
from genc_studio.runtime.pending import Lane
from genc_studio.runtime.plugins import as_function, as_model, function, model
from genc_studio.runtime.setup import HostFactory, Setup
from genc_studio.runtime.value import from_python, to_python

__all__ = ["Code", "Failure", "function", "model", "run"]

PathText = str | os.PathLike[str]


def run(
    computation: PathText | bytes,
    argument: Any = None,
    *,
    functions: Mapping[str, Callable[[Any], Any]] | None = None,
    models: Mapping[str, str | Callable[..., Any]] | None = None,
    plugins: PathText | Iterable[PathText] = (),
    allow: PathText | Iterable[PathText] = (),
) -> Any:
    """Calls a computation, given as a file or as its bytes, and returns its result as a Python value.

    A model is a Python function, or a target as `--model` takes it. A failed run raises `Failure`.
    The window's settings play no part, so a script behaves the same on every machine.
    """
    # Read letter by letter, a path would allow "/".
    allow = [allow] if isinstance(allow, str | os.PathLike) else allow
    plugins = [plugins] if isinstance(plugins, str | os.PathLike) else plugins
    bindings = {uri: Binding(target) for uri, target in (models or {}).items() if isinstance(target, str)}
    for binding in bindings.values():
        backend_for(binding)
    host = HostFactory(
        Setup(bindings, [os.fspath(path) for path in plugins], allow=[os.fspath(each) for each in allow])
    ).host()
    host.functions |= {uri: as_function(each) for uri, each in (functions or {}).items()}
    host.models |= {
        uri: as_model(each, Lane(uri, 1)) for uri, each in (models or {}).items() if callable(each)
    }
    value = read_value(computation if isinstance(computation, bytes) else Path(computation), traced=True)
    try:
        outcome = running.run(value, None if argument is None else from_python(argument), host)
    finally:
        host.stop.set()
    if outcome.error:
        failure = Failure(outcome.error.code, outcome.error.message)
        failure.path = outcome.error.path
        raise failure
    return to_python(decode(outcome.result or b""))
