"""The account of how a file was read."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import pandas as pd

from ..text import count, listing
from .names import words

MOST_SPELLINGS = 3_000  # more ids than this are compared for case and spacing only


class Skipped(NamedTuple):
    """Rows or cells that were left out for one reason, and the first few of their row numbers."""

    number: int
    unit: str
    reason: str
    rows: tuple[int, ...] = ()

    def __str__(self) -> str:
        rows = ", ".join(map(str, self.rows)) + (", ..." if self.number > len(self.rows) > 2 else "")
        place = f" (row{'s' * (len(self.rows) > 1)} {rows})" if rows else ""
        return f"{count(self.number, self.unit)} {self.reason}{place}"


class Account(NamedTuple):
    """How a file was read. Print it for the whole story.

    Attributes
    ----------
    source : str
        The file, its sheets and the tool that wrote it.
    columns : tuple of (str, str)
        Each role, and the columns that filled it.
    rows, used : int
        The rows below the header, and how many of them gave a value.
    values : str
        What those rows gave, such as "78 grades".
    skipped : tuple of Skipped
        The number, unit ("row" or "cell") and reason of everything left out.
    lookalikes : tuple of (str, tuple of str)
        A role, and ids of that role that differ only in case or spelling.
    notes : tuple of str
        Any other choice that was made.
    """

    source: str
    columns: tuple[tuple[str, str], ...]
    rows: int
    used: int
    values: str
    skipped: tuple[Skipped, ...] = ()
    lookalikes: tuple[tuple[str, tuple[str, ...]], ...] = ()
    notes: tuple[str, ...] = ()

    def __str__(self) -> str:
        lines = [
            f"Read {self.values} from {self.source}: {self.used:,} of {count(self.rows, 'row')} used.",
            "Columns: " + "; ".join(f"{role} = {names}" for role, names in self.columns) + ".",
            *(f"Skipped {skipped}." for skipped in self.skipped),
            *self.notes,
        ]
        for role in dict.fromkeys(role for role, _ in self.lookalikes):
            alike = [" / ".join(map(repr, ids)) for kind, ids in self.lookalikes if kind == role]
            lines.append(f"These {role}s look alike and were kept apart: {listing(alike)}.")
        return "\n".join(lines)

    def __deepcopy__(self, memo: object) -> "Account":
        return self  # pandas copies a frame's attrs at every step


def lookalikes(ids: pd.Index) -> list[tuple[str, ...]]:
    """Groups of distinct ids that differ only in case, spacing, accents, word order or one letter."""
    if len(ids) > MOST_SPELLINGS:
        folded = ids.str.lower().str.replace(" ", "").str.lstrip("0")
        shared = folded.duplicated(keep=False)
        pairs = list(zip(folded[shared], ids[shared], strict=True))
    else:
        pairs = [(spelling, name) for name in ids.tolist() for spelling in set(_spellings(name))]
    groups = defaultdict(list)
    for spelling, name in pairs:
        groups[spelling].append(name)
    # Many ids one letter apart are a series, such as TeamA, TeamB and TeamC.
    alike = [group for spelling, group in groups.items() if 1 < len(group) <= (2 if "\0" in spelling else 99)]
    return sorted({tuple(sorted(group)) for group in alike})


def _spellings(name: str) -> Iterator[str]:
    plain = re.sub(r"\b0+(?=\d)", "", words(name.lower().removesuffix(".0"))) or name
    yield re.sub(r"(?<!\d) | (?!\d)", "", plain)
    if not re.search(r"\d", plain):
        yield "".join(sorted(plain.split()))
    yield "\0" + plain
    for word in re.finditer(r"[^\W\d]{4,}", plain):
        yield from ("\0" + plain[:place] + plain[place + 1 :] for place in range(*word.span()))
