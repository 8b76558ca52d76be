"""Running computations, against the recorded times of Google's C++ runtime."""

from collections.abc import Iterator
from pathlib import Path
from time import perf_counter

from benchmarks.measure import STUDIO, Contest

WORKLOADS = Path(__file__).with_name("workloads")
# Whole-process seconds of google/genc at 8d0f340, built with -O2, on a machine where `_yardstick` took 0.4 s.
_REFERENCE = {
    "chain_1000": 0.14,
    "block_10000": 1.64,
    "repeat_100000": 6.6,
    "map_1000": 0.09,
    "map_10000": 0.85,
}


def _yardstick() -> float:
    began = perf_counter()
    x = 0
    for i in range(10_000_000):
        x += i & 3
    return perf_counter() - began


def contests(_folder: Path) -> Iterator[Contest]:
    scale = min(_yardstick() for _ in range(3)) / 0.4
    for name, seconds in _REFERENCE.items():
        command = (*STUDIO, "run", WORKLOADS / f"{name}.pb", "--arg-file", WORKLOADS / f"{name}.arg.pb")
        yield Contest(f"`run` {name}", command, "C++ GenC (recorded, scaled)", seconds * scale)
