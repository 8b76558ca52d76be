"""Prints the time to decode, run and encode a computation, with every node's results recorded.

Its arguments are the computation, its argument, and perhaps a target for the model /m.
"""

import gc
import sys
from pathlib import Path
from time import perf_counter

from genc_studio.runtime.bindings import Binding
from genc_studio.runtime.decode import decode
from genc_studio.runtime.run import run
from genc_studio.runtime.setup import HostFactory, Setup

computation, argument = (Path(name).read_bytes() for name in sys.argv[1:3])
hosts = HostFactory(Setup({"/m": Binding(sys.argv[3])} if sys.argv[3:] else {}))
# As the command line and the window's child process set it.
gc.set_threshold(700_000)
# The second run counts, as in a child process that is warm.
for _ in range(2):
    gc.collect()
    began = perf_counter()
    outcome = run(decode(computation, traced=True), decode(argument), hosts.host())
    seconds = perf_counter() - began
    assert outcome.error is None
print(seconds)
