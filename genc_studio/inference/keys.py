"""API keys, from the environment or the system keyring. Each belongs to one host, and goes to no other."""

from __future__ import annotations

import contextlib
import os
import re

from genc_studio import settings
from genc_studio.errors import StudioError

_SERVICE = "genc-studio"
_USUAL_VARIABLES = {
    "api.openai.com:443": ("OPENAI_API_KEY",),
    "generativelanguage.googleapis.com:443": ("GEMINI_API_KEY", "GOOGLE_API_KEY"),
}


def variables_for(address: str) -> tuple[str, ...]:
    """`address` is HOST:PORT."""
    return *_USUAL_VARIABLES.get(address, ()), "GENC_STUDIO_KEY_" + re.sub(r"\W+", "_", address).strip(
        "_"
    ).upper()


def key_for(address: str) -> str:
    for variable in variables_for(address):
        if key := os.environ.get(variable, "").strip():
            return key
    # Asking the keyring is slow, and may put up a prompt, so the settings list which hosts have a key there.
    if not has_stored_key(address):
        return ""
    import keyring

    try:
        return keyring.get_password(_SERVICE, address) or ""
    except keyring.errors.KeyringError as error:
        raise StudioError(f"The key for {address} could not be read from the keyring: {error}") from None


def has_stored_key(address: str) -> bool:
    return address in settings.recall("keys", [])


def store_key(address: str, key: str) -> None:
    """An empty key removes the stored one."""
    import keyring

    others = [other for other in settings.recall("keys", []) if other != address]
    try:
        if key:
            keyring.set_password(_SERVICE, address, key)
        else:
            with contextlib.suppress(keyring.errors.PasswordDeleteError):
                keyring.delete_password(_SERVICE, address)
    except keyring.errors.KeyringError:
        raise StudioError(
            f"This system has no usable keyring. Set {variables_for(address)[0]} instead."
        ) from None
    settings.remember("keys", [*others, address] if key else others)
