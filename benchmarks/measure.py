"""Whole-process time and peak memory."""

import subprocess
import sys
from collections.abc import Callable, Sequence
from time import perf_counter
from typing import NamedTuple

from genc_studio import words

PYTHON = (sys.executable,)
STUDIO = (*PYTHON, "-m", "genc_studio")
_LAUNCHER = """
import os, sys, time
began = time.perf_counter()
quiet = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ, file_actions=quiet), 0)
print(time.perf_counter() - began, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024))
sys.exit(os.waitstatus_to_exitcode(status) not in (0, 1))
"""
_MOST_RUNS, _SECONDS_EACH = 11, 3


class Contest(NamedTuple):
    work: str
    ours: Sequence[object]
    peer_name: str
    # A command; or what gives the seconds, for a peer that cannot be run here; or none.
    peer: Sequence[object] | Callable[[], float] | None
    # Whether our command prints the seconds to count, in place of its whole time.
    times_itself: bool = False


class Result(NamedTuple):
    seconds: float
    memory: float
    peer_seconds: float
    peer_memory: float
    speed_up: float


def _once(command: Sequence[object], *, times_itself: bool = False) -> tuple[float, float]:
    # A child's peak memory starts from its parent's, so a small process stands between.
    launcher = () if times_itself else (*PYTHON, "-S", "-c", _LAUNCHER)
    seconds, memory, *_ = (*subprocess.check_output(list(map(str, (*launcher, *command)))).split(), 0)
    return float(seconds), float(memory)


def measure(contest: Contest) -> Result:
    """The best of alternating runs, since a busy machine only ever adds time. The peer's figures may be 0."""
    ours, theirs = [], []
    began, peer = perf_counter(), contest.peer
    while len(ours) < _MOST_RUNS and perf_counter() < began + _SECONDS_EACH:
        ours.append(_once(contest.ours, times_itself=contest.times_itself))
        theirs.append((0, 0) if peer is None else (peer(), 0) if callable(peer) else _once(peer))
    return Result(*min(ours), *min(theirs), min(theirs)[0] / min(ours)[0])


def compare(contest: Contest) -> str:
    result = measure(contest)
    times = (
        f"{words.duration(result.seconds)} | {words.duration(result.peer_seconds)} | {result.speed_up:.2f}×"
    )
    memory = f"{result.memory / result.peer_memory:.2f}" if result.peer_memory and result.memory else ""
    return f"| {contest.work} | {contest.peer_name} | {times} | {memory} |"
