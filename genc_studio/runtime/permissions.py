"""The hosts and files that a computation may reach. It has none until the user allows them."""

from __future__ import annotations

import os
from collections.abc import Iterable
from pathlib import Path
from urllib.parse import urlsplit

from genc_studio.errors import StudioError
from genc_studio.runtime.failure import Code, Failure, invalid


def is_path(grant: str) -> bool:
    return "://" not in grant and ("/" in grant or os.sep in grant or grant == "." or grant.endswith(".gguf"))


def address_of(url: str) -> str:
    """HOST:PORT."""
    from genc_studio.inference.http import origin_of

    try:
        return origin_of(url).address
    except StudioError as error:
        raise invalid(str(error)) from None


class Permissions:
    def __init__(self, grants: Iterable[str] = ()) -> None:
        """Each is HOST for any of its ports, HOST:PORT, a URL for its host and port, or a file or folder."""
        self._paths = [Path(grant).expanduser().resolve() for grant in grants if is_path(grant)]
        self._hosts = {self._host(grant) for grant in grants if not is_path(grant)}

    @staticmethod
    def _host(grant: str) -> tuple[str, int | None]:
        try:
            parts = urlsplit(grant if "://" in grant else f"//{grant}")
            host = (parts.hostname or "").encode("idna").decode()
            return host, parts.port or {"http": 80, "https": 443}.get(parts.scheme)
        except ValueError:
            raise StudioError(f"{grant} is not HOST, HOST:PORT or a path.") from None

    def allows(self, wanted: str) -> bool:
        """`wanted` is HOST:PORT or an absolute path."""
        if is_path(wanted):
            return any(Path(wanted).resolve().is_relative_to(path) for path in self._paths)
        host, _, port = wanted.rpartition(":")
        return any((host.strip("[]"), allowed) in self._hosts for allowed in (None, int(port)))

    def require(self, wanted: str) -> None:
        if not self.allows(wanted):
            raise Failure(Code.PERMISSION_DENIED, f"The computation has not been allowed to reach {wanted}.")
