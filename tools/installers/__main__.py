"""Freezes the app, proves it with its self-test, and packs it for this platform into dist/."""

import os
import sys

from genc_studio import words
from tools.installers import linux, macos, windows
from tools.installers.product import ROOT, run

_LARGEST_DOWNLOAD = 150_000_000


def main() -> None:
    os.chdir(ROOT)
    # Every user of a machine must be able to read what is installed.
    os.umask(0o022)
    platform = {"linux": linux, "darwin": macos, "win32": windows}[sys.platform]
    platform.check_tools()
    run(sys.executable, "-m", "PyInstaller", "--noconfirm", "--clean", "--log-level=WARN", "build.spec")
    for download in platform.pack():
        size = download.stat().st_size
        print(f"{download.relative_to(ROOT)}: {words.size(size)}")
        if size > _LARGEST_DOWNLOAD:
            sys.exit(f"That is over the limit of {words.size(_LARGEST_DOWNLOAD)}.")


main()
