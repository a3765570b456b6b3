"""Any layout as one row an entry: who gave what which value."""

import unicodedata
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from ..errors import InputError
from ..text import count, listing
from .account import Account, lookalikes
from .cells import numbers
from .formats import Source, read_sheets
from .layouts import find_layout
from .request import Layout, Request
from .table import Table, choose_tables, quoted
from .totals import find_totals

NO_LABEL = ["", "NaN", "nan", "NULL", "null", "#N/A"]
EXACT_NUMBER = r"(-?(0|[1-9][0-9]{0,14})(\.[0-9]{1,17})?)?"


def read_entries(
    path: Source,
    request: Request,
    noun: str,
    *,
    sheet: str | Sequence[str] | None = None,
    encoding: str | None = None,
    keep_blanks: bool = False,
) -> pd.DataFrame:
    """A file's entries in order, then its own columns, with the account in ``attrs``."""
    expected = [name for names in request.choices.values() for name in names]
    found = choose_tables(
        read_sheets(path, encoding), sheet, expected, lambda table: find_layout(table, request)
    )
    roles = [request.who, request.what, request.value, "criterion", "weight"]
    parts, frames = [], []
    for table, layout in found:
        part = _entries(table, layout, request, keep_blanks)
        part = part[[role for role in roles if role in part]]
        parts.append(part)
        own = [] if keep_blanks else [_originals(table, layout, part, roles)]
        frames.append(pd.concat([frame.reset_index(drop=True) for frame in (part, *own)], axis=1))
    frame = frames[0]
    if len(frames) > 1:
        named = [part.assign(sheet=table.sheet.name) for part, (table, _) in zip(frames, found, strict=True)]
        frame = pd.concat(named, ignore_index=True)
    if not frame[request.value].notna().any():
        raise InputError(
            f"Every {request.value} in the file is blank or skipped. Fill them in, or export it again."
        )

    textual = [role for role in roles if role in frame and frame[role].dtype.kind != "f"]
    alike = [(role, ids) for role in textual for ids in lookalikes(_distinct(frame[role]))]
    frame = frame.astype(dict.fromkeys(textual, "str"))
    frame.attrs["account"] = Account(
        source=_source(path, [table for table, _ in found]),
        columns=tuple(
            dict.fromkeys(pair for _, layout in found for pair in _columns(layout, request, roles))
        ),
        rows=sum(table.rows for table, _ in found),
        used=sum(part.index[part[request.value].notna()].nunique() for part in parts),
        values=count(int(frame[request.value].count()), noun),
        skipped=tuple(skipped for table, _ in found for skipped in table.skipped),
        lookalikes=tuple(alike),
        notes=tuple(dict.fromkeys(note for table, _ in found for note in table.notes)),
    )
    return frame


def clean_ids(cells: pd.Series) -> pd.Categorical:
    """Ids without what cannot be seen: odd spaces, split accents, and a spreadsheet's protective quote."""
    codes, ids = pd.factorize(cells)
    odd = ids.str.contains(r"[^ -~]|  |^'")
    if odd.any():
        names = pd.Series(ids)
        names[odd] = [" ".join(unicodedata.normalize("NFC", name).split()) for name in ids[odd].tolist()]
        names = names.str.replace("[\u200b\u200e\u200f\ufeff]", "", regex=True)
        merged, ids = pd.factorize(names.str.replace("^'([-=+@])", r"\1", regex=True))
        codes = merged[codes]
    return pd.Categorical.from_codes(codes, ids, validate=False)


def clean_labels(cells: pd.Series) -> pd.Categorical:
    """Labels as text, "" where there is none. 1.0 is the label 1."""
    return clean_ids(cells.mask(cells.isin(NO_LABEL), "").str.replace(r"^(-?\d+)\.0+$", r"\1", regex=True))


def _distinct(ids: pd.Series) -> pd.Index:
    coded = ids.astype("category").cat
    return coded.categories[coded.codes[coded.codes >= 0].unique()]


def _stack(table: Table, layout: Layout, request: Request) -> pd.DataFrame:
    """One row for each cell of values, in reading order and indexed by row number."""
    cells, names = table.cells, layout.columns[request.value]
    rows, slots = np.divmod(np.arange(len(cells) * len(names)), len(names))
    stacked = {"slot": slots}
    for role, own in layout.columns.items():
        column = pd.concat([cells[name] for name in own])
        clean = {"label": clean_labels, "score": pd.array, "weight": pd.array}.get(role, clean_ids)
        stacked[role] = clean(column)
        if len(names) > 1:
            stacked[role] = stacked[role].take(rows + len(cells) * slots if len(own) > 1 else rows)
    if layout.heading:
        stacked[layout.heading] = clean_ids(pd.Series(layout.headings or names, dtype="str")).take(slots)
    return pd.DataFrame(stacked, index=cells.index[rows] if len(names) > 1 else cells.index, copy=False)


def _entries(table: Table, layout: Layout, request: Request, keep_blanks: bool) -> pd.DataFrame:
    entries, value = _stack(table, layout, request), request.value
    width = len(layout.columns[value])

    def skip(unwanted: pd.Series | np.ndarray, reason: str) -> pd.DataFrame:
        """Count what goes, as whole rows where nothing else of the row is left."""
        if not unwanted.any():
            return entries
        gone, kept = entries.index[unwanted], entries[~unwanted]
        whole = ~gone.isin(kept.index)
        table.tally(gone[whole].unique(), reason)
        table.tally(gone[~whole], reason, "cell")
        return kept

    entries = skip(find_totals(table, entries, request), "of totals or averages")
    nameless = (entries[request.who] == "") & (entries[request.what] == "")
    entries = skip(nameless, f"with no {request.who} and no {request.what}")
    if width > 1 and not keep_blanks:
        entries = skip(entries[value] == "", f"with a blank {value}")
    texts = entries[value]
    if value != "label":
        entries = entries.assign(**{value: _numbers(table, layout, request, entries, value)})
    absent = (texts == "" if value == "label" else entries[value].isna()).to_numpy()
    _refuse_nameless(table, layout, entries, ~absent)
    marked = absent & (texts != "").to_numpy()
    kept = entries[(entries[request.who] != "") & (entries[request.what] != "")] if keep_blanks else None
    entries = skip(marked, f"marked {quoted(texts[marked].unique())}")
    entries = skip(absent[~marked], f"with a blank {value}")
    if "weight" in entries:
        entries = entries.assign(weight=_weights(table, layout, request, entries))
    return entries if kept is None else kept


def _numbers(table: Table, layout: Layout, request: Request, entries: pd.DataFrame, role: str) -> np.ndarray:
    """A role's cells as numbers. Each criterion may have a scale of its own."""
    names = layout.columns[role]
    scales = request.all_scales(table)
    groups = entries.groupby("criterion").indices.values() if "criterion" in entries else [slice(None)]
    values = np.empty(len(entries))
    for group in groups:
        part = entries.iloc[group]

        def place(position: int, part: pd.DataFrame = part) -> str:
            name = names[part.slot.iloc[position] % len(names)]
            return f"{table.place(part.index[position])}, column {name!r},"

        values[group], note = numbers(
            part[role], place, scales=scales, decimal=request.decimal, usual_decimal=table.sheet.decimal
        )
        table.notes.extend(filter(None, [note]))
    return values


def _weights(table: Table, layout: Layout, request: Request, entries: pd.DataFrame) -> pd.Series:
    weights = pd.Series(_numbers(table, layout, request, entries, "weight"), index=entries.index)
    if (weights < 0).any():
        raise InputError(
            f"{table.place(weights.idxmin())} has a negative weight. Correct it, or drop `weight=`."
        )
    if len(weights) and weights.isna().all():
        raise InputError(f"Column {quoted(layout.columns['weight'])} holds no weights. Drop `weight=`.")
    if blanks := int(weights.isna().sum()):
        table.notes.append(f"{count(blanks, 'blank weight')} took the median, {weights.median():g}.")
    return weights.fillna(weights.median())


def _refuse_nameless(table: Table, layout: Layout, entries: pd.DataFrame, valued: np.ndarray) -> None:
    for role, names in layout.columns.items():
        if (
            role not in ("score", "label", "weight")
            and (lost := valued & (entries[role] == "").to_numpy()).any()
        ):
            more = f", as do {lost.sum() - 1:,} more" if lost.sum() > 1 else ""
            name = names[entries.slot.iloc[lost.argmax()] % len(names)]
            raise InputError(
                f"{table.place(entries.index[lost][0])} has a value but no {role} in column {name!r}{more}. "
                f"Fill in the {role}, or delete the value."
            )


def _originals(table: Table, layout: Layout, entries: pd.DataFrame, roles: list[str]) -> pd.DataFrame:
    """The file's own columns beside each entry, except those that the entries already repeat."""
    spread = {name for names in layout.columns.values() if len(names) > 1 for name in names}
    ids = {
        name for role, names in layout.columns.items() if role not in ("score", "weight") for name in names
    }
    kept = {}
    for name, cells in table.cells.items():
        if name in spread or (layout.columns.get(name) == [name] and (name in ids or _is_numbers(cells))):
            continue
        if name not in ids and _is_numbers(cells):
            cells = cells.mask(cells == "").astype(float)
            cells = cells.astype("int64") if (cells % 1 == 0).all() else cells
        kept[f"{name} (original)" if name in roles else name] = cells
    return pd.DataFrame(kept, index=table.cells.index).reindex(entries.index)


def _is_numbers(cells: pd.Series) -> bool:
    return (
        all(part.str.fullmatch(EXACT_NUMBER).all() for part in (cells.head(20), cells))
        and (cells != "").any()
    )


def _columns(layout: Layout, request: Request, roles: list[str]) -> list[tuple[str, str]]:
    names = {role: listing(list(map(repr, own)), 8) for role, own in layout.columns.items()}
    if layout.heading:
        names[layout.heading] = f"the names of the {request.value} columns"
    return [(role, names[role]) for role in roles if role in names]


def _source(path: Source, tables: list[Table]) -> str:
    sheets = [table.sheet.name for table in tables if table.sheet.name]
    details = [
        f"{tables[0].export.tool} export" if tables[0].export.tool else "",
        f"sheet{'s' * (len(sheets) > 1)} {quoted(sheets)}" if sheets else "",
        "taken as Windows-1252 text" if "1252" in tables[0].sheet.encoding else "",
    ]
    name, told = "standard input" if path == "-" else Path(path).name, ", ".join(filter(None, details))
    return f"{name} ({told})" if told else name
