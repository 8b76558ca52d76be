"""Printing a huge file on several cores. Protobuf's printer keeps the interpreter's lock, so threads cannot.

Once the output has grown long, the process forks. Each copy walks the whole document, but makes only the
text of its own turns, and writes that when a baton comes round a ring of pipes.
"""

from __future__ import annotations

import errno
import os
import sys
from collections.abc import Iterable

from genc_studio.cli.output import write
from genc_studio.document.walk import Report
from genc_studio.errors import StudioError
from genc_studio.progress import Progress, unwatched

# In bytes of input.
_TURN = 200_000
_WORK_OF_A_PIECE = 20
_TURNS_ALONE = 20
_MOST_PROCESSES = 4


class Relay(Report):
    def __init__(self, progress: Progress) -> None:
        super().__init__(progress)
        self._work = self._turn = self._rank = 0
        self._processes = 1
        self._text: list[str] = []
        self._children: list[int] = []
        self._pipes: list[int] = []

    @property
    def _is_mine(self) -> bool:
        return self._turn % self._processes == self._rank

    def wants(self, work: int) -> bool:
        if self._work > _TURN:
            self._end_turn()
            self._work, self._turn = 0, self._turn + 1
            if self._turn == _TURNS_ALONE and sys.platform == "linux" and sys.stdout is sys.__stdout__:
                self._fork()
        self._work += work
        return self._is_mine

    def write(self, pieces: Iterable[str]) -> None:
        """Returns only in the first process, whose report is complete since it has walked everything."""
        status = errno.EIO
        try:
            for piece in pieces:
                if self._is_mine:
                    self._text.append(piece)
                self.wants(_WORK_OF_A_PIECE)
            self._end_turn()
            status = 0
        except StudioError:
            # All meet it at the same place. What came before is still printed.
            self._end_turn()
            raise
        except OSError as error:
            status = error.errno or status
            raise
        finally:
            if self._rank:
                os._exit(status)
            self._join()

    def _end_turn(self) -> None:
        if self._is_mine:
            if self._pipes and not os.read(self._pipes[0], 1):
                raise OSError(errno.EPIPE, os.strerror(errno.EPIPE))
            write(self._text)
            self._text = []
            if self._pipes:
                sys.stdout.flush()
                os.write(self._pipes[1], b".")

    def _fork(self) -> None:
        count = min(len(os.sched_getaffinity(0)), _MOST_PROCESSES)
        ring = [os.pipe() for _ in range(count)]
        sys.stdout.flush()
        os.write(ring[self._turn % count][1], b".")
        for rank in range(1, count):
            if not (child := os.fork()):
                self._rank, self.progress = rank, unwatched
                break
            self._children.append(child)
        # It also holds the next one's end, so that the baton can be passed to one that has finished.
        own, following = ring[self._rank], ring[(self._rank + 1) % count]
        self._processes, self._pipes = count, [*dict.fromkeys([own[0], following[1], following[0]])]
        for end in {end for pipe in ring for end in pipe} - set(self._pipes):
            os.close(end)

    def _join(self) -> None:
        """A process that stops closes its pipes, which stops the next. The one that failed first says why."""
        for end in self._pipes:
            os.close(end)
        codes = [os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) for child in self._children]
        if isinstance(sys.exception(), BrokenPipeError | None):
            for code in sorted(filter(None, codes), key=lambda code: code == errno.EPIPE):
                raise OSError(code, os.strerror(code if code > 0 else errno.EINTR))
