"""Users' regular expressions. RE2 takes linear time, so no pattern can hang a search or a run."""

from typing import Any

from genc_studio.errors import StudioError


def compile_re2(pattern: str | bytes, *, ignore_case: bool = False) -> Any:
    import re2

    options = re2.Options()
    options.log_errors, options.case_sensitive = False, not ignore_case
    try:
        return re2.compile(pattern, options)
    except re2.error as error:
        reason = error.args[0].decode(errors="replace") if isinstance(error.args[0], bytes) else error
        raise StudioError(f"The pattern is not valid RE2: {reason}.") from None
