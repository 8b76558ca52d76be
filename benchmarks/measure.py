"""Whole-process time and peak memory."""

import os
import statistics
import subprocess
import sys
from collections.abc import Sequence
from time import perf_counter
from typing import NamedTuple

from genc_studio import words

PYTHON = (sys.executable,)
STUDIO = (*PYTHON, "-m", "genc_studio")
_MOST_RUNS, _SECONDS_EACH = 15, 6


class Contest(NamedTuple):
    work: str
    ours: Sequence[object]
    peer_name: str
    # A command; or seconds, for a peer that cannot be run here.
    peer: Sequence[object] | float
    # Whether our command prints the seconds to count, in place of its whole time.
    times_itself: bool = False


def _once(command: Sequence[object], *, times_itself: bool = False) -> tuple[float, int]:
    if times_itself:
        return float(subprocess.check_output(list(map(str, command)))), 0
    began = perf_counter()
    child = subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    child.returncode = os.waitstatus_to_exitcode(status)
    if child.returncode not in (0, 1):
        sys.exit(f"{command} ended with status {child.returncode}")
    return perf_counter() - began, usage.ru_maxrss


def compare(contest: Contest) -> str:
    """Medians of alternating runs."""
    ours, theirs = [], []
    began = perf_counter()
    while len(ours) < _MOST_RUNS and perf_counter() < began + _SECONDS_EACH:
        ours.append(_once(contest.ours, times_itself=contest.times_itself))
        theirs.append((contest.peer, 0) if isinstance(contest.peer, float) else _once(contest.peer))
    (our_time, our_memory), (peer_time, peer_memory) = (
        map(statistics.median, zip(*runs, strict=True)) for runs in (ours, theirs)
    )
    times = f"{words.duration(our_time)} | {words.duration(peer_time)} | {peer_time / our_time:.2f}×"
    memory = f"{our_memory / peer_memory:.2f}" if peer_memory and our_memory else ""
    return f"| {contest.work} | {contest.peer_name} | {times} | {memory} |"
