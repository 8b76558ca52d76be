"""Times Studio beside a peer doing the same work, and prints Markdown tables.

`make bench` runs everything, and `make bench ONLY="diff map"` what has all those words in its work, shape
or size. With FILES=folder, generated files are kept there for the next time.
"""

import compileall
import os
import platform
import sys
import tempfile
from pathlib import Path

from benchmarks import arrays, debugging, editor, large_files, runtime
from benchmarks.measure import compare

SUITES = (editor.contests, runtime.contests, arrays.contests, debugging.contests)


def wanted(name: str) -> bool:
    return all(word in name for word in sys.argv[1:])


def main() -> None:
    # pip does this when it installs a package, as it did for the peers.
    compileall.compile_dir(Path(__file__).parent.parent / "genc_studio", quiet=1)
    print(f"{platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}")
    with tempfile.TemporaryDirectory() as folder:
        os.environ["GENC_STUDIO_HOME"] = folder
        if sys.platform == "linux" and not (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")):
            os.environ["QT_QPA_PLATFORM"] = "offscreen"
        # For the peers that load it themselves.
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        os.environ["QT_LOGGING_RULES"] = "default.warning=false"
        for table in large_files.tables(Path(folder), wanted):
            print(f"\n{table}", flush=True)
        print("\n| Work | Peer | Studio | Peer's time | Speed-up | Memory, Studio / peer |")
        print("|---|---|--:|--:|--:|--:|")
        for suite in SUITES:
            for contest in suite(Path(folder)):
                if wanted(contest.work):
                    print(compare(contest), flush=True)


main()
