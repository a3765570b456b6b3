"""What every format is turned into."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest

import pandas as pd


@dataclass(frozen=True)
class Sheet:
    """Cells of text, "" where empty, indexed by the row numbers that their author sees."""

    cells: pd.DataFrame
    name: str = ""
    header: Sequence[str] | None = None  # for a format that names its columns; otherwise it is a row
    fields: Sequence[int] = ()  # how many fields each of the first lines of a text file has
    decimal: str = "."  # the decimal mark that goes with the format
    encoding: str = ""
    hidden: bool = False


def as_text(value: object) -> str:
    """A stored value as its author would type it: the number 12.0 is "12"."""
    if isinstance(value, float):
        return "" if value != value else repr(value).removesuffix(".0")
    return "" if value is None else str(value)


def grid(rows: Sequence[Sequence[object]], first: int = 1) -> pd.DataFrame:
    """Stored rows as cells of text, numbered from ``first``."""
    columns = (pd.array(list(map(as_text, column)), dtype="str") for column in zip_longest(*rows))
    return pd.DataFrame(dict(enumerate(columns)), index=range(first, first + len(rows)))
