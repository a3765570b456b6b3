"""Read the small files that go with grades or votes: a value for each id, or pairs of ids."""

from collections.abc import Mapping, Sequence

import pandas as pd

from ..errors import InputError
from ..text import count
from . import columns
from .account import Account
from .cells import Levels, numbers
from .formats import Source, read_sheets
from .names import ROLES, is_bookkeeping, is_named, mentions
from .reader import describe_source
from .spelling import clean_ids, clean_labels
from .table import NotHereError, Table, choose_tables, quoted
from .totals import named_as_total

KEYS = [ROLES["task"][0], ROLES["object"][0], ROLES["grader"][0], *ROLES["task"][1:]]
VALUES = [
    "(gold|golden|true|truth|ground truth|right|correct|anchor|known) .*",
    *ROLES["label"],
    *ROLES["score"],
]


def read_keyed(
    path: Source,
    *,
    key: str | None = None,
    value: str | None = None,
    numeric: bool = False,
    levels: Levels | None = None,
    sheet: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
) -> pd.Series:
    """Read one value for each id, such as gold labels, right answers or anchor scores.

    Parameters
    ----------
    path, levels, sheet, decimal, encoding
        As in `read_grades`. The file has a header row.
    key, value : str, optional
        The columns to use. By default they are recognised by name, or are the file's only two.
    numeric : bool
        Read the values as numbers, not as labels.

    Returns
    -------
    Series
        By id, in file order, without the blank values. Ids and labels are text. ``attrs["account"]`` tells
        which columns were used.

    Raises
    ------
    InputError
        If the columns are unclear, or an id has two different values.
    """
    roles = ("object", "score") if numeric else ("task", "label")
    wanted = dict(zip(roles, [(key, KEYS), (value, VALUES)], strict=True))
    chosen, scales = value, [levels] if levels else []
    table, (key, value) = _two_columns(path, sheet, encoding, wanted)
    if not chosen and not is_named(value, VALUES[0]):
        taken = [key, value, *table.named("sid|e?mail")]
        rivals = columns.other_scores(table, taken, scales) if numeric else _labels(table, taken)
        columns.the_one([value, *rivals], roles[1])
    if numeric and named_as_total(table.cells[key].tail(1)).any():
        table.cells = table.cells.iloc[:-1]
    cells = table.cells[value]
    if numeric:
        values, _ = numbers(
            cells,
            lambda at: table.place(cells.index[at]),
            scales=scales,
            captions=True,
            decimal=decimal,
            usual_decimal=table.sheet.decimal,
        )
    else:
        values = pd.Series(clean_labels(cells), dtype="str").replace("", None).array
    rows = pd.DataFrame({"id": _ids(table, key), "value": values}).dropna().drop_duplicates()
    if rows.empty:
        raise InputError(f"Column {value!r} holds no values. Fill it in.")
    _refuse_blanks(table, rows[["id"]])
    if not rows.id.is_unique:
        twice = quoted(rows.id[rows.id.duplicated()].unique(), 5)
        raise InputError(f"The file gives different values for {twice}. Keep one for each.")
    known = rows.set_index("id").value.rename(value).rename_axis(key)
    known.attrs["account"] = Account(
        source=describe_source(path, [table]),
        columns=tuple(zip(roles, map(repr, (key, value)), strict=True)),
        rows=table.rows,
        used=len(known),
        values=count(len(known), f"known {roles[1]}"),
    )
    return known


def read_pairs(
    path: Source,
    *,
    grader: str | None = None,
    object: str | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
) -> list[tuple[str, str]]:
    """Read (grader, object) pairs, such as conflicts of interest.

    Parameters
    ----------
    path, grader, object, sheet, encoding
        As in `read_grades`. The file has a header row.

    Returns
    -------
    list of (str, str)
        The distinct pairs, in file order.
    """
    wanted = {"grader": (grader, [*ROLES["grader"], "e?mail"]), "object": (object, ROLES["object"])}
    table, names = _two_columns(path, sheet, encoding, wanted)
    pairs = pd.DataFrame({role: _ids(table, name) for role, name in zip(wanted, names, strict=True)})
    _refuse_blanks(table, pairs)
    return list(pairs.drop_duplicates().itertuples(index=False, name=None))


def _two_columns(
    path: Source,
    sheet: str | None,
    encoding: str | None,
    wanted: Mapping[str, tuple[str | None, Sequence[str]]],
) -> tuple[Table, list[str]]:
    """A table and two of its columns, each given as the user's name for it or else the usual names."""

    def search(table: Table) -> list[str]:
        found = {role: table.column(name, role) for role, (name, _) in wanted.items() if name}
        for role, (_, patterns) in wanted.items():
            if role not in found and len(fits := columns.candidates(table, patterns, found.values())) == 1:
                found[role] = fits[0]
        spare = [name for name in table.cells if name not in found.values()]
        first, second = wanted
        if list(found) == [first] and second in ("score", "label") and len(spare) > 1:
            raise NotHereError(f"The {second} could be any of {quoted(spare)}. Pass `{second}=` with one.")
        # With no name recognised, the first row may be data that would be lost as a header.
        if len(found) < 2 and (len(spare) != 1 or not found):
            raise NotHereError(
                f"The columns are {quoted(table.cells.columns)}. "
                f"Give the file a header row, and two columns named {' and '.join(wanted)}."
            )
        return [found.get(role) or spare[0] for role in wanted]

    expected = [name for name, _ in wanted.values() if name]
    return choose_tables(read_sheets(path, encoding), sheet, expected, search, several=False)[0]


def _labels(table: Table, taken: list[str]) -> list[str]:
    """The other columns that are named like labels."""
    free = columns.candidates(table, [".*"], taken)
    return [name for name in free if mentions(name, ROLES["label"][0]) and not is_bookkeeping(name)]


def _ids(table: Table, name: str) -> pd.Series:
    return pd.Series(clean_ids(table.cells[name]), index=table.cells.index, dtype="str")


def _refuse_blanks(table: Table, ids: pd.DataFrame) -> None:
    if (blank := (ids == "").any(axis=1)).any():
        raise InputError(f"{table.place(blank.idxmax())} lacks an id. Fill it in, or delete the row.")
