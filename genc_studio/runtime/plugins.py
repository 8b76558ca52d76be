"""Users' own functions and models, in Python. They come from files that the user names, or from entry points."""

from __future__ import annotations

import inspect
import runpy
import sys
import traceback
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from genc_studio.errors import StudioError
from genc_studio.runtime.failure import Code, Failure
from genc_studio.runtime.host import Model, ModelRequest
from genc_studio.runtime.pending import Lane
from genc_studio.runtime.stock_functions import Function
from genc_studio.runtime.value import Value, from_python, text_value, to_python

ENTRY_POINT_GROUP = "genc_studio.plugins"
Marked = TypeVar("Marked", bound=Callable[..., Any])
_MARKS = "_genc_studio_marks"
_OWN_FOLDER, _STANDARD_LIBRARY = str(Path(__file__).parent), Path(traceback.__file__).parent


def function(uri: str) -> Callable[[Marked], Marked]:
    """Marks a function of one argument as the `custom_function` with this URI."""
    return _marker(uri, None)


def model(uri: str, *, parallel: int = 1) -> Callable[[Marked], Marked]:
    """Marks a function as the model with this URI. Up to `parallel` calls run at once, in threads.

    It takes the prompt and, if it has a second parameter, the config. It returns the answer, or yields it in pieces.
    """
    return _marker(uri, max(parallel, 1))


def _marker(uri: str, parallel: int | None) -> Callable[[Marked], Marked]:
    if not isinstance(uri, str):
        raise TypeError('Give the URI, as in @genc_studio.function("/my/function").')

    def mark(marked: Marked) -> Marked:
        setattr(marked, _MARKS, [*getattr(marked, _MARKS, ()), (uri, parallel)])
        return marked

    return mark


class Plugins:
    def __init__(self) -> None:
        self.functions: dict[str, Function] = {}
        self.models: dict[str, Model] = {}

    def add(self, members: Iterable[object]) -> None:
        for member in members:
            for uri, parallel in inspect.getattr_static(member, _MARKS, ()) if callable(member) else ():
                assert callable(member)
                if parallel is None:
                    self.functions[uri] = as_function(member)
                else:
                    self.models[uri] = as_model(member, Lane(uri, parallel))

    def load(self, path: Path) -> None:
        if not path.is_file():
            raise StudioError(f"There is no plugin at {path}.")
        # As when Python runs a script, it may import the modules beside it.
        if (folder := str(path.absolute().parent)) not in sys.path:
            sys.path.append(folder)
        try:
            self.add(runpy.run_path(str(path), run_name=path.stem).values())
        except (Exception, SystemExit) as error:
            raise StudioError(f"The plugin {path} could not be loaded. {_described(error)}") from None


@cache
def installed_plugins() -> Plugins:
    from importlib.metadata import entry_points

    plugins = Plugins()
    for entry in entry_points(group=ENTRY_POINT_GROUP):
        try:
            loaded = entry.load()
        except Exception as error:
            print(f"The plugin {entry.name} could not be loaded. {_described(error)}", file=sys.stderr)
        else:
            plugins.add(vars(loaded).values() if inspect.ismodule(loaded) else [loaded])
    return plugins


def _described(error: BaseException) -> str:
    frames = [
        f
        for f in traceback.extract_tb(error.__traceback__)
        if not f.filename.startswith((_OWN_FOLDER, "<frozen"))
        and Path(f.filename).parent != _STANDARD_LIBRARY
    ]
    place = f" ({Path(frames[-1].filename).name}, line {frames[-1].lineno})" if frames else ""
    return f"{type(error).__name__}: {error}{place}"


def _guarded(work: Callable[[], Value]) -> Value:
    try:
        return work()
    except Failure as failure:
        # The same object may be raised many times, but each failure belongs to one call.
        raise Failure(failure.code, failure.message) from None
    except (Exception, SystemExit) as error:
        raise Failure(
            Code.INTERNAL, str(error) if isinstance(error, StudioError) else _described(error)
        ) from None


def as_function(user_function: Callable[[Any], Any]) -> Function:
    def call(value: Value) -> Value:
        plain = to_python(value)
        return from_python(user_function(plain), given=[(plain, value)])

    return lambda value: _guarded(lambda: call(value))


def as_model(user_function: Callable[..., Any], lane: Lane) -> Model:
    try:
        takes_config = (
            sum(
                p.default is p.empty or p.name == "config"
                for p in inspect.signature(user_function).parameters.values()
            )
            > 1
        )
    except ValueError:
        takes_config = False

    def answer(request: ModelRequest) -> Value:
        given = [(to_python(each), each) for each in (request.prompt, request.config) if each]
        config = [given[1][0] if request.config else None] if takes_config else []
        result = user_function(given[0][0], *config)
        if not isinstance(result, Iterator):
            return from_python(result, given=given)
        pieces = []
        for piece in result:
            pieces.append(text_value(piece).text)
            if request.stream(pieces[-1]):
                break
        return text_value("".join(pieces))

    return Model(
        lambda request: _guarded(lambda: answer(request)),
        lane,
        settings=cache(lambda: _source_digest(user_function)),
    )


def _source_digest(user_function: Callable[..., Any]) -> str:
    """Of the whole file, so that a model is asked afresh once its plugin has been edited."""
    from hashlib import sha256

    try:
        return sha256(Path(inspect.getfile(inspect.unwrap(user_function))).read_bytes()).hexdigest()
    except (TypeError, OSError):
        return ""
