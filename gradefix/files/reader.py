"""The steps from a file to its entries and their account, which every reader shares."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import pandas as pd

from ..errors import InputError
from ..text import count, listing
from .account import Account
from .cells import rough_numbers
from .entries import list_entries
from .formats import Source, read_sheets
from .layouts import find_layout
from .request import Layout, Request
from .spelling import lookalikes
from .table import Table, choose_tables, quoted

EXACT_NUMBER = r"(-?(0|[1-9][0-9]{0,14})(\.[0-9]{1,17})?)?"


def read_entries(
    path: Source, request: Request, noun: str, *, sheet: str | Sequence[str] | None, encoding: str | None
) -> pd.DataFrame:
    """A file's entries in order, then its own columns, with the account in ``attrs``."""
    expected = [name for names in request.choices.values() for name in names]
    search = partial(find_layout, request=request)
    found = choose_tables(read_sheets(path, encoding), sheet, expected, search)
    tables, parts, used = [table for table, _ in found], [], 0
    for table, layout in found:
        entries = list_entries(table, layout, request)
        used += entries.index[entries[request.value].notna()].nunique()
        own = _originals(table, layout, request).reindex(entries.index)
        if len(found) > 1:
            own["sheet"] = table.sheet.name
        parts.append(pd.concat([entries, own], axis=1))
    frame = pd.concat(parts, ignore_index=True)
    if not used:
        raise InputError(f"Every {request.value} in the file is blank or skipped. Fill them in.")

    alike = []
    for role in [role for role in request.roles if role in frame and role not in request.numeric]:
        coded = frame[role].astype("category").array
        frame[role] = coded.categories.array.take(coded.codes, allow_fill=True)
        alike += [(role, ids) for ids in lookalikes(coded.categories[pd.unique(coded.codes)])]
    frame.attrs["account"] = Account(
        source=describe_source(path, tables),
        columns=tuple(dict.fromkeys(pair for _, layout in found for pair in _columns(layout, request))),
        rows=sum(table.rows for table in tables),
        used=used,
        values=count(int(frame[request.value].count()), noun),
        skipped=tuple(skipped for table in tables for skipped in table.skipped),
        lookalikes=tuple(alike),
        notes=tuple(dict.fromkeys(note for table in tables for note in table.notes)),
    )
    return frame


def _originals(table: Table, layout: Layout, request: Request) -> pd.DataFrame:
    """The file's own columns, except those that the entries repeat. Plain numbers become numbers."""
    spread = {name for names in layout.columns.values() if len(names) > 1 for name in names}
    ids = {names[0] for role, names in layout.columns.items() if role not in request.numeric}
    kept = {}
    for name in [name for name in table.cells if name not in spread]:
        cells = table.cells[name]
        numeric = name not in ids and _is_numbers(cells)
        if layout.columns.get(name) == [name] and (numeric or name in ids):
            continue
        if numeric:
            cells = rough_numbers(cells)
            cells = cells.astype("int64") if (cells % 1 == 0).all() else cells
        kept[f"{name} (original)" if name in request.roles else name] = cells
    return pd.DataFrame(kept, index=table.cells.index)


def _is_numbers(cells: pd.Series) -> bool:
    first_few_then_all = (part.str.fullmatch(EXACT_NUMBER).all() for part in (cells.head(20), cells))
    return all(first_few_then_all) and (cells != "").any()


def _columns(layout: Layout, request: Request) -> list[tuple[str, str]]:
    names = {role: listing(list(map(repr, own)), 8) for role, own in layout.columns.items()}
    if layout.heading:
        names[layout.heading] = f"the names of the {request.value} columns"
    return [(role, names[role]) for role in request.roles if role in names]


def describe_source(path: Source, tables: list[Table]) -> str:
    """The file, with the sheets that were read and the tool that wrote it."""
    sheets = [table.sheet.name for table in tables if table.sheet.name]
    details = [
        f"{tables[0].export.tool} export" if tables[0].export.tool else "",
        f"sheet{'s' * (len(sheets) > 1)} {quoted(sheets)}" if sheets else "",
        "taken as Windows-1252 text" if "1252" in tables[0].sheet.encoding else "",
    ]
    name, told = "standard input" if path == "-" else Path(path).name, ", ".join(filter(None, details))
    return f"{name} ({told})" if told else name
