"""Rows and columns of totals and averages, told from graders and objects who happen to have such a name."""

import numpy as np
import pandas as pd

from .cells import rough_numbers
from .names import MAYBE_TOTAL, TOTAL, mentions
from .request import Request
from .table import Table


def named_as_total(ids: pd.Series | pd.Index, pattern: str = TOTAL) -> np.ndarray:
    """Which ids are words such as "Total" or "Average score:"."""
    spaced = pattern.replace(" ", r"[\W_]*")
    return np.asarray(ids.str.fullmatch(rf"(?:{spaced})[\W_]*(?:\(.*\))?", case=False), dtype=bool)


def find_totals(table: Table, entries: pd.DataFrame, request: Request) -> np.ndarray:
    """Which entries sum up others. The entries' ids are categories."""
    totals = np.zeros(len(entries), dtype=bool)
    blank = ((entries[request.who] == "") | (entries[request.what] == "")).to_numpy()
    if blank.any():
        cells = table.cells.loc[entries.index[blank & (entries[request.value] != "")].unique()[:10_000]]
        labelled = cells.map(lambda cell: len(cell) < 60 and mentions(cell, TOTAL.replace(" ", " ?"), "sum"))
        totals |= blank & entries.index.isin(cells.index[labelled.any(axis=1)])
    if request.value == "label":
        return totals
    if "criterion" in entries and len(request.choices.get("score", ())) < 2:
        criteria = entries.criterion.cat.categories
        totals |= entries.criterion.isin(criteria[named_as_total(criteria)]).to_numpy()
    for role in (request.who, request.what):
        ids = entries[role].cat.categories
        suspects = ids[named_as_total(ids, f"{TOTAL}|{MAYBE_TOTAL}|")]
        if suspects.empty:
            continue
        others = entries[~entries[role].isin(suspects) & ~totals]
        for name, surely in zip(suspects, named_as_total(suspects), strict=True):
            own = (entries[role] == name).to_numpy()
            at_the_edge = entries.index[own].min() > others.index.max() or role == request.who
            in_a_margin = name or entries.index[own].nunique() == 1 < own.sum()
            if (surely and at_the_edge) or (in_a_margin and _sums_up(entries[own], others, request, role)):
                totals |= own
            elif surely and (own & ~totals).any():
                table.notes.append(
                    f"{name!r} does not sum up the rest, so it was read as one of the {role}s."
                )
    return totals


def _sums_up(own: pd.DataFrame, others: pd.DataFrame, request: Request, role: str) -> bool:
    """Whether nearly all of these values are, to rounding, one statistic of the others beside them."""
    beside = request.other(role)
    values = rough_numbers(own[request.value]).set_axis(own[beside]).dropna()
    groups = rough_numbers(others[request.value]).groupby(others[beside].array)
    name = own[role].iloc[0].casefold()[:3]
    statistics = [name] if name in ("max", "min", "sum") else ["mean", "sum", "median", "std", "count"]
    gaps = np.abs(
        groups.agg(statistics).reindex(values.index).to_numpy(dtype=float) - values.to_numpy()[:, None]
    )
    return len(values) > 1 and bool(((gaps < 0.051).mean(axis=0) > 0.9).any())
