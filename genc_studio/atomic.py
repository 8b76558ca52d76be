"""Replacing a file so that a crash leaves either the old content or the new."""

import contextlib
import errno
import os
from collections.abc import Iterable
from pathlib import Path


def write_atomically(path: Path, chunks: Iterable[bytes]) -> None:
    """Follows symbolic links, and keeps the permissions, owner and extended attributes."""
    try:
        if path.exists() and not path.is_file():
            # A pipe or device cannot be replaced, only written to.
            with path.open("wb") as stream:
                stream.writelines(chunks)
        else:
            _replace(Path(os.path.realpath(path)), chunks)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error


def _replace(target: Path, chunks: Iterable[bytes]) -> None:
    import shutil

    old = target.stat() if target.exists() else None
    if old and not os.access(target, os.W_OK):
        raise PermissionError(errno.EACCES, "The file is read-only")
    draft = target.with_name(f".{target.name[:40]}.{os.urandom(6).hex()}.tmp")
    mode = 0o600 if old else 0o666
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as stream:
            stream.writelines(chunks)
            stream.flush()
            if old:
                _copy_owner(old, draft)
                shutil.copystat(target, draft)
                os.utime(draft)
            os.fsync(stream.fileno())
        draft.replace(target)
    except BaseException:
        with contextlib.suppress(OSError):
            draft.unlink()
        raise
    _sync_folder(target.parent)


def _copy_owner(old: os.stat_result, draft: Path) -> None:
    if os.name == "posix":
        # Only root may give a file away, but anyone may keep a group they belong to.
        for owner in (old.st_uid, -1):
            with contextlib.suppress(PermissionError):
                os.chown(draft, owner, old.st_gid)
                return


def _sync_folder(folder: Path) -> None:
    # Windows and some network file systems cannot sync a folder; the file itself is on disk already.
    with contextlib.suppress(OSError):
        handle = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(handle)
        finally:
            os.close(handle)
