"""A sheet with its header found, and a tally of the rows that are left out of it."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

import numpy as np
import pandas as pd

from ..errors import InputError
from ..text import listing
from .account import Skipped
from .exports import Export, recognise
from .names import ROLES, is_named, key
from .sheet import Sheet

HEADER_ROWS = 30  # the header is among this many rows that are not empty
EMPTY = "The file is empty. Export it again."
Found = TypeVar("Found")
NUMBER = r"[+-]?\d+([.,]\d+)?"


class NotHereError(InputError):
    """A sheet lacks what is looked for, so another sheet may be the one."""


@dataclass
class Table:
    """Named columns of text without stray spaces, indexed by row number."""

    cells: pd.DataFrame
    sheet: Sheet
    export: Export
    rows: int
    skipped: list[Skipped] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def place(self, row: int) -> str:
        """A row, as a message begins with it."""
        return f"Row {row}" + (f" of sheet {self.sheet.name!r}" if self.sheet.name else "")

    def tally(self, rows: pd.Index, reason: str, unit: str = "row") -> None:
        """Count rows, or cells in those rows, as left out."""
        if len(rows):
            reason += f" in sheet {self.sheet.name!r}" if self.sheet.name else ""
            self.skipped.append(Skipped(len(rows), unit, reason, tuple(rows.unique()[:3].tolist())))

    def drop(self, unwanted: pd.Series | np.ndarray, reason: str) -> None:
        """Leave rows out, and count them."""
        if unwanted.any():
            self.tally(self.cells.index[unwanted], reason)
            self.cells = self.cells[~unwanted]

    def named(self, pattern: str) -> list[str]:
        """The columns whose whole name fits a pattern."""
        return [name for name in self.cells if is_named(name, pattern)]

    def column(self, wanted: str, option: str) -> str:
        """The column that the user named, in any case, and with or without a prefix such as "Answer."."""
        tests = (
            lambda name: name == wanted,
            lambda name: key(name) == key(wanted),
            lambda name: key(re.split("[.:]", name, maxsplit=1)[-1]) == key(wanted),
        )
        for test in tests:
            if len(found := list(filter(test, self.cells))) == 1:
                return found[0]
        names = quoted(self.cells.columns)
        raise NotHereError(f"No single column is called {wanted!r}. Pass `{option}=` with one of {names}.")


def listed(names: str | Sequence[str]) -> list[str]:
    """One name or several, as a list."""
    return [names] if isinstance(names, str) else list(dict.fromkeys(names))


def quoted(names: Collection[str], most: int = 30) -> str:
    """Names or cells, for a message."""
    return listing([repr(name if len(name) <= 60 else name[:57] + "...") for name in names], most)


def choose_tables(
    sheets: Sequence[Sheet],
    wanted: str | Sequence[str] | None,
    expected: Collection[str],
    search: Callable[[Table], Found],
    *,
    several: bool = True,
) -> list[tuple[Table, Found]]:
    """The tables of the ``wanted`` sheets or else of the one in which ``search`` finds what it needs."""
    names = [sheet.name for sheet in sheets]
    if wanted:
        by_name = {sheet.name.casefold(): sheet for sheet in sheets}
        keys = [name.casefold() for name in listed(wanted)]
        if not set(keys) <= set(by_name):
            step = f"Pass `sheet=` with one of {quoted(names)}" if any(names) else "Drop `sheet=`"
            raise InputError(f"The file lacks a sheet among {quoted(listed(wanted))}. {step}.")
        tables = [find_table(by_name[name], expected) for name in dict.fromkeys(keys)]
        return [(table, search(table)) for table in tables]

    found, faulty, passed = [], {}, {}
    for sheet in [sheet for sheet in sheets if not sheet.hidden and not sheet.cells.empty]:
        try:
            table = find_table(sheet, expected)
            found.append((table, search(table)))
        except NotHereError as error:
            passed[sheet.name] = error
        except InputError as error:
            faulty[sheet.name] = error
    rivals = [table.sheet.name for table, _ in found] + list(faulty)
    if len(rivals) > 1 and not (found and all(table.export.all_sheets for table, _ in found)):
        raise InputError(
            f"Sheets {quoted(rivals)} could each be the one to read. "
            f"Pass `sheet=` with one{', or with several to read them together' * several}."
        )
    if faulty or not found:
        lines = [
            f"Sheet {name!r}: " * (len(sheets) > 1) + str(why) for name, why in (faulty or passed).items()
        ]
        raise InputError("\n".join(lines[:5]) or EMPTY)
    if unread := [sheet.name for sheet in sheets if sheet.name not in rivals and not sheet.cells.empty]:
        found[0][0].notes.append(f"Sheets not read: {quoted(unread)}.")
    return found


def find_table(sheet: Sheet, expected: Collection[str] = ()) -> Table:
    """The table in a sheet. ``expected`` holds names that the user says are in its header."""
    cells = pd.DataFrame({place: column.str.strip() for place, column in sheet.cells.items()})
    cells = cells[(cells != "").any(axis=1)]
    if cells.empty:
        raise NotHereError(EMPTY)
    header = sheet.header
    if header is None:
        top = _header_row(cells.head(HEADER_ROWS), expected)
        header, number, cells = cells.iloc[top].tolist(), cells.index[top], cells.iloc[top + 1 :]
        if number <= len(sheet.fields):
            _refuse_spills(cells.iloc[:, sheet.fields[number - 1] :])
    kept = [place for place, name in enumerate(header) if name or (cells.iloc[:, place] != "").any()]
    names = _distinct([" ".join(header[place].split()) or f"column {place + 1}" for place in kept])
    cells = cells.iloc[:, kept].set_axis(names, axis=1)
    if cells.empty:
        raise NotHereError(f"There are no rows below the header, {quoted(names)}. Export the file again.")
    table = Table(cells, sheet, recognise(names), len(cells))
    repeats = [cells[name] == header[place] for name, place in zip(names[:3], kept, strict=False)]
    table.drop(np.logical_and.reduce(repeats), "repeating the header")
    _apply_export(table)
    return table


def _header_row(top: pd.DataFrame, expected: Collection[str]) -> int:
    """The first of the well-filled rows that name the most roles. Titles above it fill few cells."""
    rows = top.to_numpy().tolist()
    widths = [1 + sum(map(bool, row[1:])) for row in rows]  # a matrix's corner may be blank
    usual = float(np.median(widths[len(widths) // 2 :]))
    patterns = [ROLES[role][0] for role in ROLES] + [re.escape(key(name)) for name in expected]

    def merit(place: int) -> tuple[bool, int, int]:
        names = [name for name in rows[place][:60] if 0 < len(name) < 80 and not re.fullmatch(NUMBER, name)]
        known = sum(any(is_named(name, pattern) for name in names) for pattern in patterns)
        return widths[place] > usual / 2, known, widths[place]

    # The header cannot be below the first full row of data.
    data = (
        place
        for place, row in enumerate(rows)
        if widths[place] >= max(usual, 3) and any(re.fullmatch(NUMBER, cell) for cell in row)
    )
    return max(range(next(data, len(rows) - 1) + 1), key=merit)


def _refuse_spills(beyond: pd.DataFrame) -> None:
    spilt = beyond.index[(beyond != "").any(axis=1)]
    if len(spilt):
        raise InputError(
            f"Row {spilt[0]} has more cells than the header, so its values may be in the wrong columns. Name "
            'every column, and put quotation marks around a cell that holds the separator, such as "6,5".'
        )


def _distinct(names: list[str]) -> list[str]:
    seen: Counter[str] = Counter()
    distinct = []
    for name in names:
        while (label := f"{name} ({seen[name] + 1})" if seen[name] else name) in seen:
            seen[name] += 1
        seen[label] = 1
        distinct.append(label)
    return distinct


def _apply_export(table: Table) -> None:
    for pattern, unwanted in table.export.omit.items():
        for name in table.named(pattern):
            for value in table.cells[name].unique():
                if is_named(value, unwanted):
                    table.drop(table.cells[name] == value, f"whose {name} is {value!r}")
    for name in table.named(table.export.lines) if table.export.lines else ():
        lines = [dict(re.findall(r"(?m)^\s*(.+?): *(.*?)\s*$", cell)) for cell in table.cells[name]]
        parts = pd.DataFrame(lines, index=table.cells.index, dtype="str").fillna("")
        table.cells = table.cells.join(parts.add_prefix(f"{name}."))
