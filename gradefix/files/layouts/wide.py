"""A matrix: one column of ids, then a column of values for each grader, or for each object."""

import re

import numpy as np
import pandas as pd

from ...errors import InputError
from .. import columns, names
from ..cells import could_be_scores, rough_numbers
from ..names import ROLES, is_named, mentions, words
from ..request import Layout, Request
from ..table import Table, quoted
from ..totals import named_as_total


def wide_layout(table: Table, request: Request, found: dict[str, list[str]]) -> Layout:
    """The layout of a table that lacks a column for some role. ``found`` holds those that it has."""
    role = _row_role(table, request, found)
    heading = request.other(role)
    vague = [] if role in request.choices else [name for name in found[heading] if not _surely(name, heading)]
    ids = found[role] or vague or [table.cells.columns[0]]
    criterion = {part: found[part] for part in ["criterion"] if part in found}
    criterion = criterion or columns.criterion(table, request, ids, ids)
    keys = ids + criterion.get("criterion", [])
    picked = request.value in request.choices
    values = found[request.value] if picked else _value_columns(table, request, role, keys)

    if not request.wide and (picked or not _is_matrix(table, request, found, keys, values)):
        lacking = next(part for part in (request.who, request.what, request.value) if not found[part])
        words_too = "" if values else ", and `levels=` for words or letters"
        hint = f" If each {heading} has a column, pass `wide=True`{words_too}."
        taken = [name for known in found.values() for name in known]
        raise columns.missing(
            table, lacking, taken, hint * (len(table.cells.columns) > 2 and not table.export.tool)
        )
    if not values:
        raise InputError(f"No column but {ids[0]!r} holds numbers. For words or letters, pass `levels=`.")
    if "weight" in found:
        raise InputError(
            f"A table with a column for each {heading} has no place for weights. Drop `weight=`."
        )
    if twice := [name for name in values if name.endswith(" (2)") and name.removesuffix(" (2)") in values]:
        raise InputError(
            f"Two columns are called {twice[0][:-4]!r}. Give each {heading} one column and name."
        )
    if not picked and request.who == "grader":
        _refuse_strays(table, values, heading)
    if unused := list(table.cells.columns.difference(keys + values, sort=False)):
        table.notes.append(f"Not read as {heading}s: {quoted(unused, 8)}.")
    return Layout({role: ids, request.value: values} | criterion, heading)


def _surely(name: str, role: str) -> bool:
    return bool(is_named(name, ROLES[role][0]))


def _row_role(table: Table, request: Request, found: dict[str, list[str]]) -> str:
    """What the rows stand for: by the user's word, by the header, or by names such as "Judge 1"."""

    def numbered(labels: pd.Series | pd.Index, role: str) -> bool:
        return all(_surely(re.sub(r"\d+$| \w$", "", label), role) for label in labels[:2])

    def evidence(role: str) -> tuple[bool, ...]:
        by_header = any(_surely(name, role) for name in found[role])
        by_names = numbered(table.cells.iloc[:, 0], role) or numbered(
            table.cells.columns[1:], request.other(role)
        )
        return role in request.choices, by_header, by_names

    return max([request.rows, request.other(request.rows)], key=evidence)


def _value_columns(table: Table, request: Request, role: str, keys: list[str]) -> list[str]:
    def is_aside(name: str) -> bool:
        return bool(
            is_named(name, rf"{names.TOTAL}|{names.VERDICT}|column \d+")
            or any(is_named(name, pattern) for pattern in ROLES[role])
            or mentions(name, names.CONFIDENCE, names.DERIVED, names.REMARK)
            or re.search(rf"\b({names.FACT})$", words(name))
        )

    scales = request.all_scales(table)
    return [
        name
        for name, cells in table.cells.items()
        if name not in keys
        and not is_aside(name)
        and (request.value == "label" or could_be_scores(cells, scales))
    ]


def _is_matrix(
    table: Table, request: Request, found: dict[str, list[str]], keys: list[str], values: list[str]
) -> bool:
    """Whether nothing suggests a table of another kind, with a column that is missing or oddly named."""
    who, what = found[request.who], found[request.what]
    if table.export.tool or request.value == "label" or len(values) < 2:
        return False
    if who and what and not columns.same_groups(table, who[0], what[0]):
        return False
    if {words(name) for name in set(values) & set(found[request.value])} - {"mark"}:  # Mark may be a judge
        return False
    if request.who == "grader" and any(mentions(name, names.QUALITY) for name in values):
        return False
    ids = table.cells[keys[0]]
    if not (who or what) and (table.sheet.header or ids.str.fullmatch(r"-?\d+[.,]\d+").all()):
        return False  # nested JSON could be either way round, and a first column of decimals is not ids
    return not table.cells.loc[(ids != "") & ~named_as_total(ids), keys].duplicated().any()


def _refuse_strays(table: Table, values: list[str], heading: str) -> None:
    """Refuse columns that hold numbers but are not people: a budget, or each paper's first review."""
    sample = table.cells[values[:200]].head(2000)
    advice = "pass `wide=True`, and `score=` once for each of their columns"
    tops = sample.apply(lambda cells: rough_numbers(cells).abs().max())
    if (strays := tops > 20 * max(1, tops.quantile(0.5, interpolation="lower"))).any():
        raise InputError(
            f"The numbers in {quoted(tops.index[strays])} are far larger than the rest. Correct them or, to "
            f"say which columns are {heading}s, {advice}."
        )
    filled = (sample != "").to_numpy(dtype=int)
    packed = (np.diff(filled, axis=1) <= 0).all() and (filled[:, 0] > filled[:, -1]).sum() >= 3
    if packed and all(re.fullmatch(columns.SLOT, name) for name in values):
        raise InputError(
            f"Columns {quoted(values)} seem to be each row's first review, second review and so on, so no "
            f"one's bias can be found. Add who wrote each. If each is one {heading} throughout, {advice}."
        )
