from collections.abc import Callable

# Long work calls this with the share that is done. It may raise, to cancel the work.
Progress = Callable[[float], None]


def unwatched(_done: float) -> None:
    pass


class ReadHead:
    """How far into a large file the main thread read last. Work that goes through a file shows this as progress."""

    share = 0.0


read_head = ReadHead()
