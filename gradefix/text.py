"""Small phrases that messages and summaries share."""

from collections.abc import Collection
from itertools import islice


def count(number: int, noun: str, plural: str | None = None) -> str:
    """``count(1200, "grade")`` is "1,200 grades"."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def listing(items: Collection[object], most: int = 5) -> str:
    """``listing("abcd", 2)`` is "a, b and 2 more"."""
    words = [str(item) for item in islice(items, most)]
    if len(items) > most:
        words.append(f"{len(items) - most:,} more")
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))
