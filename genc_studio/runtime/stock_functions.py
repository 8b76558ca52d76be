"""The custom functions that Google's sample runtime registers. None of them runs the code that it extracts."""

from __future__ import annotations

import json
import re
from collections import deque
from collections.abc import Callable

from genc_studio.runtime.failure import Code, Failure
from genc_studio.runtime.value import Value, text_value

Function = Callable[[Value], Value]
_CACHE_ENTRIES = 200


def _first(pattern: str, text: str, flags: int = 0) -> str:
    found = re.search(pattern, text, re.ASCII | flags)
    return found[1] if found else ""


def _thought_and_action(text: str) -> str:
    text = text.partition("Observation")[0]
    thought = _first(r"Thought:\s*([^\n]*)\n", text)
    action = (
        _first(r"Action:\s*([^\n]*)", text) if "Action:" in text else _first(r"(Finish\[[^\]\n]*\])", text)
    )
    return f"Thought: {thought}\nAction: {action}\n"


def top_candidate_text(text: str | bytes) -> str:
    try:
        candidates = json.loads(text)["candidates"]
        return "".join(part["text"] for part in candidates[0]["content"]["parts"]) if candidates else ""
    except (ValueError, LookupError, TypeError, RecursionError) as error:
        raise Failure(Code.INTERNAL, f"The text is not a Gemini response: {error!r}.") from None


_ON_TEXT: dict[str, Callable[[str], str]] = {
    "/react/parse_thought_action": _thought_and_action,
    "/react/extract_math_question": lambda text: _first(r"Math\[([^\]\n]*)\]", text),
    "/react/format_observation": lambda text: f"Observation: {text}\n",
    "/react/extract_python_code": lambda text: (
        _first("```python(.*?)```", text, re.DOTALL) + "result = compute()\nprint(result)\n"
    ),
    "/react/extract_js_code": lambda text: (
        _first("```(?:javascript|js)?(.*?)```", text, re.DOTALL)
        + "let resultValue = compute();\nresultValue.toString()"
    ),
    "/gemini_parser/get_top_candidate_as_text": top_candidate_text,
    "/gemini_parser/wrap_text_as_input_json": lambda text: json.dumps(
        {"contents": [{"parts": [{"text": text}]}]}, ensure_ascii=False
    ),
}


def _on_values(function: Callable[[str], str]) -> Function:
    return lambda value: text_value(function(value.text))


# These have no side effects, so they need not wait their turn.
PURE_FUNCTIONS = {uri: _on_values(function) for uri, function in _ON_TEXT.items()}


def local_cache() -> dict[str, Function]:
    """The three functions, around a new empty list."""
    entries: deque[str] = deque(maxlen=_CACHE_ENTRIES)

    def write(value: Value) -> Value:
        entries.append(value.text)
        return value

    def remove(value: Value) -> Value:
        entries.clear()
        return value

    def read(_value: Value) -> Value:
        return text_value("".join(f"{entry}\n" for entry in list(entries)))

    return {"/local_cache/write": write, "/local_cache/read": read, "/local_cache/remove": remove}
