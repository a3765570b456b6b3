"""A matrix: one column of ids, then a column of values for each grader, or for each object."""

import re

import numpy as np
import pandas as pd

from ...errors import InputError
from .. import columns, names
from ..cells import could_be_scores, meant_as_scores, rough_numbers
from ..names import ROLES, is_named, mentions, words
from ..request import Layout, Request
from ..table import Table, quoted
from ..totals import TOTALS, derived_lines, named_as_total
from .pairs import nameless_slots

GRID = re.compile(r"(?P<question>.*?) ?\[(?P<id>.+)\]")  # how a form names each line of a grid
SAMPLE = 200  # the rows or columns along which a total is checked
LONGEST = 5_000  # past this many rows or columns, a total is known by its name alone
PICK = "pass `wide=True`, and `score=` once for each of their columns"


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
        raise _not_a_matrix(table, request, found, heading, values)
    if role == request.what == request.rows:
        _refuse_unclear_form(table, request, found)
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
    if request.value != "label":
        values = values if picked else _without_totals(table, request, values)
        _drop_total_rows(table, ids[0], values)
    if not picked and request.who == "grader":
        _refuse_strays(table, values, heading)
    if unused := list(table.cells.columns.difference(keys + values, sort=False)):
        table.notes.append(f"Not read as {heading}s: {quoted(unused, 8)}.")
        if not picked:
            table.notes += _unreadable(table, request, role, unused)
    headings = _grid_ids(values) if request.who == "grader" else []
    return Layout({role: ids, request.value: values} | criterion, heading, headings)


def _not_a_matrix(
    table: Table, request: Request, found: dict[str, list[str]], heading: str, values: list[str]
) -> InputError:
    lacking = next(part for part in (request.who, request.what, request.value) if not found[part])
    if lacking == request.who and (slots := nameless_slots(table, request)):
        return InputError(
            f"No column is named like the {lacking}, and {quoted(slots)} do not say who gave each. Add the "
            f"columns '{lacking} 1', '{lacking} 2' and so on. Only if each is one {lacking} throughout, "
            "pass `wide=True`."
        )
    words_too = "" if values else ", and `levels=` for words or letters"
    hint = f" If each {heading} has a column, pass `wide=True`{words_too}."
    taken = [name for known in found.values() for name in known]
    return columns.missing(
        table, lacking, taken, hint * (len(table.cells.columns) > 2 and not table.export.tool)
    )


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
        by_form = role == request.who and _has_respondents(table, found[role])
        return role in request.choices, by_header, by_form, by_names

    return max([request.rows, request.other(request.rows)], key=evidence)


def _has_respondents(table: Table, people: list[str]) -> bool:
    """Whether the rows are a form's responses, by named people or to a grid of questions."""
    return bool(table.named(names.FORM)) and (
        bool(people) or sum(map(bool, map(GRID.match, table.cells))) > 1
    )


def _refuse_unclear_form(table: Table, request: Request, found: dict[str, list[str]]) -> None:
    """Refuse to take a form's responses for objects, unless the user or the header alone says so."""
    who, what = request.who, request.what
    if what in request.choices or not table.named(names.FORM):
        return
    if _has_respondents(table, found[who]) or not any(_surely(name, what) for name in found[what]):
        raise InputError(
            f"These seem to be a form's responses, and each row could be one {who} or one {what}. "
            f"Pass `{who}=` or `{what}=` with the column that names it, of {quoted(table.cells.columns, 8)}."
        )


def _is_aside(name: str, request: Request, role: str) -> bool:
    """Whether a column's name shows that it is no grader or object. ``role`` is what the rows stand for."""
    no_person = name.endswith("?") or is_named(name, f"{names.OUTCOME}|{names.CONTEST}|{names.AFFILIATION}")
    return bool(
        names.is_bookkeeping(name)
        or any(is_named(name, pattern) for pattern in [names.FORM, *ROLES[role]])
        or (role == request.what and no_person)
    )


def _value_columns(table: Table, request: Request, role: str, keys: list[str]) -> list[str]:
    scales = request.all_scales(table)
    return [
        name
        for name, cells in table.cells.items()
        if name not in keys
        and not _is_aside(name, request, role)
        and (request.value == "label" or could_be_scores(cells, scales) or meant_as_scores(cells, scales))
    ]


def _unreadable(table: Table, request: Request, role: str, unused: list[str]) -> list[str]:
    """Why each column was left out whose name does not explain it."""
    scales = request.all_scales(table)
    texts = {name: table.cells[name] for name in unused[:8] if not _is_aside(name, request, role)}
    rows = {
        name: (cells != "").idxmax() for name, cells in texts.items() if not could_be_scores(cells, scales)
    }
    return [
        f"Column {name!r} does not hold {request.value}s: row {row} has {quoted([texts[name][row]])}."
        for name, row in rows.items()
    ]


def _matrix(cells: pd.DataFrame) -> np.ndarray:
    """One row of rough numbers for each column, with cells such as "85%" and "7/10" among them."""
    texts = pd.concat([column for _, column in cells.items()]).str.normalize("NFKC")
    bare = texts.str.replace(r" ?(%|/ ?\d+)$", "", regex=True)
    return rough_numbers(bare).to_numpy().reshape(cells.shape[::-1])


def _without_totals(table: Table, request: Request, values: list[str]) -> list[str]:
    """The columns, less a plain "Score" beside named ones, and any that sums up the rest."""
    plain = [name for name in values if _surely(name, request.value) and words(name) != "mark"]
    if len(plain) == 1 < len(values) - 1:
        values = [name for name in values if name not in plain]
    if len(values) > LONGEST:
        return values
    sample = table.cells.head(SAMPLE)
    derived = derived_lines(table, _matrix(sample[values]), values)
    return [name for place, name in enumerate(values) if place not in derived]


def _drop_total_rows(table: Table, ids: str, values: list[str]) -> None:
    """Leave out rows that sum up the rest under a name that does not say so."""
    if len(table.cells) > LONGEST:
        return
    rows = table.cells[~named_as_total(table.cells[ids], f"{names.TOTAL}|{names.CEILING}|")]
    if len(rows) > 2:
        for row in rows.index[derived_lines(table, _matrix(rows[values[:SAMPLE]]).T, rows[ids].tolist())]:
            table.drop(table.cells.index == row, f"{TOTALS}, {quoted([rows[ids][row]])}")


def _grid_ids(values: list[str]) -> list[str]:
    """The ids in columns such as "Rate each team [Alpha]", if they are a form's grid."""
    lines = [match for name in values if (match := GRID.fullmatch(name))]
    questions = {line["question"] for line in lines}
    if len(questions) == len(lines):
        return []
    if len(questions) > 1 or len(lines) < len(values):
        raise InputError(f"Columns {quoted(values)} answer several questions. To choose one, {PICK}.")
    return [line["id"] for line in lines]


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
    tops = sample.apply(lambda cells: rough_numbers(cells).abs().max())
    if (strays := tops > 20 * max(1, tops.quantile(0.5, interpolation="lower"))).any():
        raise InputError(
            f"The numbers in {quoted(tops.index[strays])} are far larger than the rest. Correct them or, to "
            f"say which columns are {heading}s, {PICK}."
        )
    filled = (sample != "").to_numpy(dtype=int)
    packed = (np.diff(filled, axis=1) <= 0).all() and (filled[:, 0] > filled[:, -1]).sum() >= 3
    if packed and all(re.fullmatch(columns.SLOT, name) for name in values):
        raise InputError(
            f"Columns {quoted(values)} seem to be each row's first review, second review and so on, so no "
            f"one's bias can be found. Add who wrote each. If each is one {heading} throughout, {PICK}."
        )
