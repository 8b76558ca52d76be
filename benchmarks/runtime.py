"""Running computations, against the recorded times of Google's C++ runtime."""

import math
from collections.abc import Iterator
from functools import partial
from operator import mul
from pathlib import Path
from time import perf_counter, sleep

from benchmarks.measure import PYTHON, STUDIO, Contest
from tests.support import intrinsic, struct, texts, value_bytes
from tests.web import completion, web_server

_CALLS, _AT_ONCE, _LATENCY = 100, 8, 0.1
WORKLOADS = Path(__file__).with_name("workloads")
# Whole-process seconds of google/genc at 8d0f340, built with -O2, on a machine where the loop below took 0.4 s.
_REFERENCE = {
    "chain_1000": 0.14,
    "block_10000": 1.64,
    "repeat_100000": 6.6,
    "map_1000": 0.09,
    "map_10000": 0.85,
}


def _scaled(seconds: float) -> float:
    began = perf_counter()
    x = 0
    for i in range(10_000_000):
        x += i & 3
    return seconds * (perf_counter() - began) / 0.4


def _slow_answer(_request: object) -> str:
    sleep(_LATENCY)
    return completion("done")


def contests(folder: Path) -> Iterator[Contest]:
    peer = "C++ GenC, recorded"
    for name, seconds in _REFERENCE.items():
        files = WORKLOADS / f"{name}.pb", WORKLOADS / f"{name}.arg.pb"
        scaled = partial(_scaled, seconds)
        yield Contest(
            f"run {name}, in process", (*PYTHON, "-m", "benchmarks.in_process", *files), peer, scaled, True
        )
        yield Contest(f"`run` {name}", (*STUDIO, "run", files[0], "--arg-file", files[1]), peer, scaled)

    mapped, million = folder / "mapped.pb", folder / "million.pb"
    mapped.write_bytes(
        value_bytes(
            intrinsic("parallel_map", intrinsic("fallback", struct(intrinsic("model_inference", "/m"))))
        )
    )
    argument = folder / "texts.pb"
    argument.write_bytes(value_bytes(texts(*["x"] * _CALLS)))
    with web_server(_slow_answer) as server:
        work, ideal = (
            f"{_CALLS} calls of 100 ms, {_AT_ONCE} at once",
            partial(mul, math.ceil(_CALLS / _AT_ONCE), _LATENCY),
        )
        timed = (*PYTHON, "-m", "benchmarks.in_process", mapped, argument, server.url)
        yield Contest(f"run {work}, in process", timed, "what the limit allows", ideal, True)
        command = (*STUDIO, "run", mapped, "--arg-file", argument, "--model", f"/m={server.url}")
        yield Contest(f"`run` {work}", command, "what the limit allows", ideal)

    def loop(file: Path, steps: int) -> tuple[object, ...]:
        file.write_bytes(value_bytes(intrinsic("repeat", struct({"int32": steps}, intrinsic("logical_not")))))
        return *STUDIO, "run", file, "--arg-json", "true"

    yield Contest(
        "`run` a million loop steps",
        loop(million, 10**6),
        "Studio, 10,000 steps",
        loop(folder / "few.pb", 10**4),
    )
