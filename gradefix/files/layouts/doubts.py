"""Layouts that fit the header, but that a column left unused calls into doubt."""

import pandas as pd

from ...errors import InputError
from .. import columns
from ..cells import could_be_scores
from ..names import AFFILIATION, CONTEST, FORM, OUTCOME, is_bookkeeping, is_named
from ..request import Layout, Request
from ..table import Table, quoted


def refuse_constant(table: Table, layout: Layout, request: Request) -> None:
    """Refuse a score that never varies, as in a quiz form's export, if another column may be the real one."""
    names = layout.columns[request.value]
    if request.value not in request.numeric or request.value in request.choices or len(names) > 1:
        return
    cells = table.cells[names[0]]
    if any(part[part != ""].nunique() > 1 for part in (cells.head(100), cells)):
        return
    others = columns.other_scores(table, layout.used, request.all_scales(table))
    others = [name for name in others if table.cells[name].nunique() > 1]
    if others or cells.max() == "0 / 0":
        rest = others or list(table.cells.columns.drop(list(layout.used)))
        raise InputError(
            f"Column {names[0]!r} holds {quoted([cells.max()])} throughout. "
            f"Pass `{request.value}=` with one of {quoted(rest + names)}."
        )


def refuse_namesakes(table: Table, layout: Layout, request: Request) -> None:
    """Refuse to merge rows that share an id while another column tells them apart, unless the user chose."""
    single = [role for role in (request.what, request.who) if len(layout.columns.get(role, ())) == 1]
    role, cells = single[0], table.cells
    ids = layout.columns[role][0]
    people = layout.columns[request.who][0] if len(single) > 1 else None
    unused = list(cells.columns.drop(list(layout.used)))
    suspects = [name for name in unused if is_named(name, f"{CONTEST}|{AFFILIATION}")]
    if unused and not people and "criterion" not in layout.columns:  # one row an id, so any text may tell
        if cells[ids].is_unique:
            return
        suspects += [name for name in unused if name not in suspects and _is_text(table, request, name)]
    for name in suspects:
        if not len(shared := _told_apart(cells, ids, name, people)):
            continue
        cause = f"Column {name!r} differs between rows whose {ids!r} is {quoted(shared, 3)}."
        if role in request.choices:
            table.notes.append(f"{cause} Such rows were read as one {role}.")
            continue
        raise InputError(
            f'{cause} To keep them apart, pass both `{role}="{ids}"` and `{role}="{name}"`. '
            f'If they are one {role}, pass `{role}="{ids}"` alone.'
        )


def _is_text(table: Table, request: Request, name: str) -> bool:
    """Whether a column holds words that are not remarks, verdicts or scores."""
    aside = is_bookkeeping(name) or is_named(name, f"{FORM}|{OUTCOME}")
    return not aside and not could_be_scores(table.cells[name], request.all_scales(table))


def _told_apart(cells: pd.DataFrame, ids: str, name: str, people: str | None) -> pd.Index:
    """The ids that a column splits. ``people`` is the column of graders, where each row is one grade."""
    kinds = _kinds(cells[ids], cells[name])
    if people:
        own_to_the_row = cells[name].is_unique and len(cells) > 2
        graders_own = not is_named(name, CONTEST) and _kinds(cells[people], cells[name]).max() == 1
        if own_to_the_row or (graders_own and (kinds > 1).mean() > 0.5):
            return pd.Index([])
    return kinds.index[kinds > 1]


def _kinds(ids: pd.Series, column: pd.Series) -> pd.Series:
    """How many different values a column has for each id."""
    return columns.distinct_pairs(column, ids).what.value_counts(sort=False)
