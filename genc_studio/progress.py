from collections.abc import Callable

# Long work calls this with the share that is done. It may raise, to cancel the work.
Progress = Callable[[float], None]


def unwatched(_done: float) -> None:
    pass
