"""What every chat backend takes and gives."""

from collections.abc import Callable
from typing import NamedTuple

TIMEOUT, RETRIES = 120, 2
# Calls that one local model answers at once.
LOCAL_CALLS = 4

# Takes each piece of the answer as it comes, which may be empty, and returns True to stop it.
OnText = Callable[[str], bool]


class Usage(NamedTuple):
    prompt_tokens: int
    reply_tokens: int


class Reply(NamedTuple):
    text: str
    usage: Usage | None = None


class Options(NamedTuple):
    """None leaves the choice to the backend."""

    max_tokens: int | None = None
    temperature: float | None = None
    # Seconds for the whole answer.
    timeout: float = TIMEOUT
    retries: int = RETRIES
