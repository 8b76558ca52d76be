"""Whole-process time and peak memory."""

import statistics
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
print(time.perf_counter() - began, usage.ru_maxrss)
sys.exit(os.waitstatus_to_exitcode(status) not in (0, 1))
"""
_MOST_RUNS, _SECONDS_EACH = 21, 10


class Contest(NamedTuple):
    work: str
    ours: Sequence[object]
    peer_name: str
    # A command; or what gives the seconds, for a peer that cannot be run here.
    peer: Sequence[object] | Callable[[], float]
    # Whether our command prints the seconds to count, in place of its whole time.
    times_itself: bool = False


def _once(command: Sequence[object], *, times_itself: bool = False) -> tuple[float, float]:
    # A child's peak memory starts from its parent's, so a small process stands between.
    launcher = () if times_itself else (*PYTHON, "-S", "-c", _LAUNCHER)
    seconds, memory, *_ = (*subprocess.check_output(list(map(str, (*launcher, *command)))).split(), 0)
    return float(seconds), float(memory)


def compare(contest: Contest) -> str:
    """Medians of alternating runs. The speed-up is the median over pairs, which a busy machine disturbs least."""
    ours, theirs = [], []
    began = perf_counter()
    while len(ours) < _MOST_RUNS and perf_counter() < began + _SECONDS_EACH:
        ours.append(_once(contest.ours, times_itself=contest.times_itself))
        theirs.append((contest.peer(), 0) if callable(contest.peer) else _once(contest.peer))
    (our_time, our_memory), (peer_time, peer_memory) = (
        map(statistics.median, zip(*runs, strict=True)) for runs in (ours, theirs)
    )
    speed_up = statistics.median(peer[0] / own[0] for own, peer in zip(ours, theirs, strict=True))
    times = f"{words.duration(our_time)} | {words.duration(peer_time)} | {speed_up:.2f}×"
    memory = f"{our_memory / peer_memory:.2f}" if peer_memory and our_memory else ""
    return f"| {contest.work} | {contest.peer_name} | {times} | {memory} |"
