"""Hiding a computation's keys in every pane until the user reveals them."""

from __future__ import annotations

import contextlib
from typing import TYPE_CHECKING

from genc_studio.errors import StudioError
from genc_studio.wire.buffer import Buffer

if TYPE_CHECKING:
    from genc_studio.runtime.secrets import Secrets


class KeyMask:
    def __init__(self) -> None:
        self.revealed = False
        # Keys that were edited away stay in it, since undo and Compare still show them.
        self._secrets: Secrets | None = None

    @property
    def has_keys(self) -> bool:
        return bool(self._secrets and self._secrets.keys)

    def look_in(self, computation: Buffer) -> None:
        from genc_studio.runtime.decode import decode
        from genc_studio.runtime.secrets import KEY_HOLDERS, Secrets

        self._secrets = self._secrets or Secrets()
        with contextlib.suppress(StudioError):
            data = computation.read()
            if any(uri.encode() in data for uri in KEY_HOLDERS):
                self._secrets.add_from(decode(data).intrinsics)

    def __call__(self, data: bytes) -> bytes:
        """The mask is as long as the key."""
        return data if self.revealed else self.always(data)

    def always(self, data: bytes) -> bytes:
        return data if self._secrets is None else self._secrets.mask(data)
