"""Times Studio beside a peer doing the same work, and prints a Markdown table.

`make bench` runs everything, and `make bench ONLY=window` the rows whose name has that word.
"""

import os
import platform
import sys
import tempfile
from pathlib import Path

from benchmarks import editor, runtime
from benchmarks.measure import compare

SUITES = (editor.contests, runtime.contests)


def main() -> None:
    wanted = " ".join(sys.argv[1:])
    print(f"{platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}\n")
    print(
        "| Work | Peer | Studio | Peer's time | Speed-up | Memory, Studio / peer |\n|---|---|--:|--:|--:|--:|"
    )
    with tempfile.TemporaryDirectory() as folder:
        os.environ["GENC_STUDIO_HOME"] = folder
        os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
        for suite in SUITES:
            for contest in suite(Path(folder)):
                if wanted in contest.work:
                    print(compare(contest), flush=True)


main()
