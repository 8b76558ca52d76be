"""Times Studio beside a peer doing the same work, and prints a Markdown table.

`make bench` runs everything, and `make bench ONLY=window` the rows whose name has that word.
"""

import compileall
import os
import platform
import sys
import tempfile
from pathlib import Path

from benchmarks import editor, runtime
from benchmarks.measure import compare

SUITES = (editor.contests, runtime.contests)


def main() -> None:
    # pip does this when it installs a package, as it did for the peers.
    compileall.compile_dir(Path(__file__).parent.parent / "genc_studio", quiet=1)
    wanted = " ".join(sys.argv[1:])
    print(f"{platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}\n")
    print(
        "| Work | Peer | Studio | Peer's time | Speed-up | Memory, Studio / peer |\n|---|---|--:|--:|--:|--:|"
    )
    with tempfile.TemporaryDirectory() as folder:
        os.environ["GENC_STUDIO_HOME"] = folder
        if sys.platform == "linux" and not (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")):
            os.environ["QT_QPA_PLATFORM"] = "offscreen"
        os.environ["QT_LOGGING_RULES"] = "default.warning=false"
        for suite in SUITES:
            for contest in suite(Path(folder)):
                if wanted in contest.work:
                    print(compare(contest), flush=True)


main()
