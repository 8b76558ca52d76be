"""Sizes, times and counts as people read them."""


def count(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def size(length: float) -> str:
    if length < 10_000:
        return count(int(length), "byte")
    for unit in ("kB", "MB", "GB"):  # noqa: B007
        length /= 1000
        if length < 1000:
            break
    return f"{length:.{0 if length >= 100 else 1}f} {unit}"


def duration(seconds: float) -> str:
    if seconds >= 1:
        return f"{seconds:.2f} s"
    return f"{seconds * 1000:.{0 if seconds >= 0.01 else 2}f} ms"


def listing(names: list[str], most: int = 8) -> str:
    shown = ", ".join(names[:most])
    return f"{shown} and {len(names) - most:,} more" if len(names) > most else shown
