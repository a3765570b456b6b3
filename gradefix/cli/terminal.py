"""Everything that reaches the terminal goes through here, so that users' text stays text."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, TextIO

from ..text import printable

if TYPE_CHECKING:
    import pandas as pd

WIDEST_CELL = 40


def say(text: str = "", stream: TextIO | None = None) -> None:
    """Print lines of a result."""
    stream = stream or sys.stdout
    encoding = stream.encoding or "utf-8"
    safe = "\n".join(printable(line) for line in text.split("\n"))
    print(safe.encode(encoding, "backslashreplace").decode(encoding), file=stream)


def warn(text: str) -> None:
    """Print lines that are not the result."""
    say(text, sys.stderr)


def tell(parts: Iterable[object], output: str | None) -> None:
    """Print the account of a run, on standard error if standard output is to hold the CSV alone."""
    (warn if output == "-" else say)("\n".join(map(str, parts)))


def show(title: str, table: pd.DataFrame, digits: int = 2) -> None:
    """Print a titled table without its index: text to the left, numbers to the right."""
    columns = []
    for name, values in table.items():
        decimal = values.dtype.kind == "f"
        cells = [f"{value:z.{digits}f}" if decimal else printable(value) for value in values]
        cells = [cell if len(cell) <= WIDEST_CELL else cell[: WIDEST_CELL - 3] + "..." for cell in cells]
        cells.insert(0, printable(name).replace("_", " "))
        align = str.rjust if values.dtype.kind in "fiu" else str.ljust
        width = max(map(len, cells))
        columns.append([align(cell, width) for cell in cells])
    rows = ["  " + "  ".join(row).rstrip() for row in zip(*columns, strict=True)]
    say("\n".join(["", title, *rows]))


@contextmanager
def progress(step: str) -> Iterator[None]:
    """On a terminal, show a spinner and the time taken until the step ends."""
    if not sys.stderr.isatty():
        yield
        return
    from rich.console import Console
    from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

    columns = SpinnerColumn(), TextColumn("{task.description}", markup=False), TimeElapsedColumn()
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        bar.add_task(printable(step))
        yield
