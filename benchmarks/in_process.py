"""Prints the best time of decoding, running and encoding a workload, with every node's results recorded."""

import gc
import sys
from pathlib import Path
from time import perf_counter

from genc_studio.runtime.decode import decode
from genc_studio.runtime.host import Host
from genc_studio.runtime.run import run

computation, argument = (Path(name).read_bytes() for name in sys.argv[1:])
# As the command line and the window's child process set it.
gc.set_threshold(700_000)
times = []
for _ in range(5):
    gc.collect()
    began = perf_counter()
    host = Host()
    outcome = run(decode(computation, traced=True), decode(argument), host)
    times.append(perf_counter() - began)
    assert outcome.error is None
    del host
print(min(times))
