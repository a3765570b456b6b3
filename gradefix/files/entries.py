"""Any layout as one row an entry: who gave what which value."""

from functools import partial

import numpy as np
import pandas as pd

from ..errors import InputError
from ..text import count
from .cells import numbers
from .request import Layout, Request
from .spelling import clean_ids, clean_labels
from .table import Table, quoted
from .totals import TOTALS, find_totals

ROUNDED_ID = r"[1-9]([.,][0-9]{1,5})?E\+[1-9][0-9]"


def list_entries(table: Table, layout: Layout, request: Request) -> pd.DataFrame:
    """A column for each role, indexed by row number. What is left out is tallied in the table."""
    who, what, value = request.who, request.what, request.value
    entries = _stack(table, layout, request)
    totals = find_totals(table, entries, request, wide=layout.heading in (who, what))
    entries = _skip(table, entries, totals, TOTALS)
    entries = _skip(table, entries, (entries[who] == "") & (entries[what] == ""), f"with no {who} or {what}")
    everything = entries
    entries = _skip(table, entries, entries[value] == "", f"with a blank {value}")
    if value in request.numeric:
        texts = entries[value]
        entries = entries.assign(score=_numbers(table, layout, request, entries, value))
        marked = entries[value].isna()
        entries = _skip(table, entries, marked, f"marked {quoted(texts[marked].unique())}")
    for role in [role for role in layout.columns if role not in request.numeric]:
        _check_ids(table, layout, entries, role)
    if len(entries) < len(everything):
        _name_the_lost(table, everything[request.rows], entries[request.rows], request)
    if "weight" in entries:
        entries = entries.assign(weight=_weights(table, layout, request, entries))
    if request.keep_blanks:
        named = everything[(everything[who] != "") & (everything[what] != "")]
        entries = named.assign(score=entries.set_index("place").score.reindex(named.place).to_numpy())
    return entries[[role for role in request.roles if role in entries]]


def _stack(table: Table, layout: Layout, request: Request) -> pd.DataFrame:
    """One row for each cell of values, with its ``place`` in reading order."""
    cells, names = table.cells, layout.columns[request.value]
    places = np.arange(len(cells) * len(names))
    rows, slots = np.divmod(places, len(names))
    stacked = {"place": places}
    for role, own in layout.columns.items():
        clean = pd.array if role in request.numeric else clean_labels if role == "label" else clean_ids
        stacked[role] = clean(pd.concat([cells[name] for name in own]))
        if len(names) > 1:
            stacked[role] = stacked[role].take(rows + len(cells) * slots if len(own) > 1 else rows)
    if layout.heading:
        stacked[layout.heading] = clean_ids(pd.Series(layout.headings or names, dtype="str")).take(slots)
    return pd.DataFrame(stacked, index=cells.index[rows] if len(names) > 1 else cells.index, copy=False)


def _skip(table: Table, entries: pd.DataFrame, unwanted: pd.Series | np.ndarray, reason: str) -> pd.DataFrame:
    """Leave entries out, and count them as whole rows where nothing else of the row is left."""
    if not unwanted.any():
        return entries
    gone, kept = entries.index[unwanted], entries[~unwanted]
    whole = ~gone.isin(kept.index)
    table.tally(gone[whole].unique(), reason)
    table.tally(gone[~whole], reason, "cell")
    return kept


def _name_the_lost(table: Table, before: pd.Series, after: pd.Series, request: Request) -> None:
    """Tell which objects had rows but are left without a value."""
    ids = before.cat.categories
    had, has = (np.bincount(part.cat.codes, minlength=len(ids)) > 0 for part in (before, after))
    if len(lost := ids[had & ~has].drop("", errors="ignore")):
        where = f" in sheet {table.sheet.name!r}" if table.sheet.name else ""
        table.notes.append(
            f"No usable {request.value}{where} for {count(len(lost), request.rows)}: {quoted(lost)}."
        )


def _cell(table: Table, names: list[str], entries: pd.DataFrame, position: int) -> str:
    """Where an entry's cell is, among the columns ``names``, as a message begins."""
    name = names[entries.place.iloc[position] % len(names)]
    return f"{table.place(entries.index[position])}, column {name!r},"


def _numbers(table: Table, layout: Layout, request: Request, entries: pd.DataFrame, role: str) -> np.ndarray:
    """A role's cells as numbers. Each criterion may have a scale of its own."""
    groups = entries.groupby("criterion").indices.values() if "criterion" in entries else [slice(None)]
    values, notes = np.empty(len(entries)), []
    by_levels = bool(request.levels) and role == request.value
    for group in groups:
        part = entries.iloc[group]
        values[group], note = numbers(
            part[role],
            partial(_cell, table, layout.columns[role], part),
            scales=request.all_scales(table),
            captions=by_levels,
            decimal=request.decimal,
            usual_decimal=table.sheet.decimal,
        )
        notes += [note] if note else []
    if by_levels and not notes and not np.isnan(values).all():
        first = int(np.argmin(np.isnan(values)))
        raise InputError(
            f"{_cell(table, layout.columns[role], entries, first)} holds {entries[role].iloc[first]!r}, and "
            f"no {role} is one of the levels. Pass `levels=` with the file's own words, or drop it."
        )
    table.notes += notes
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


def _check_ids(table: Table, layout: Layout, entries: pd.DataFrame, role: str) -> None:
    ids = entries[role].cat.categories
    faults = {
        "": f"is blank beside a value. Fill in every {role}, or pass `{role}=` with another column.",
        "#(N/A|NV|[A-Z/0]+[!?])": f"holds a spreadsheet's error in place of the {role}. Mend the formula.",
        ROUNDED_ID: "holds a long id that a spreadsheet has rounded. Use the file as it was first exported.",
    }
    for pattern, fault in faults.items():
        if (wrong := entries[role].isin(ids[ids.str.fullmatch(pattern)])).any():
            raise InputError(f"{_cell(table, layout.columns[role], entries, wrong.argmax())} {fault}")
