"""Which column plays a role. Each search gives a list, which is empty if no column does."""

import re
from collections.abc import Collection, Sequence

import pandas as pd

from ..errors import InputError
from .cells import Levels, could_be_scores
from .names import (
    CONFIDENCE,
    DERIVED,
    FACT,
    REMARK,
    ROLES,
    SCORE,
    SUFFIXES,
    VERDICT,
    is_bookkeeping,
    is_named,
    key,
    mentions,
)
from .request import Request
from .table import NUMBER, NotHereError, Table, quoted

LEVELS = 15  # a column with more distinct words than this is not a scale
SLOT = r"(?i)(?:r|rev|review|reviewer|referee|reader|judge|rater|grader|slot)?[ _#]*([0-9]{1,2})"


def ids(table: Table, role: str, first: Sequence[str], taken: Collection[str]) -> list[str]:
    """The column of a role's ids, trying the patterns in ``first`` before the common names."""
    found = candidates(table, [*first, *ROLES[role]], taken)
    return found and [best_id(table, found, role)]


def people(table: Table, role: str, what: list[str], taken: Collection[str]) -> list[str]:
    """The column of graders or workers. It must name people, not number each object's reviews."""
    cells, export = table.cells, table.export
    if not what:
        return ids(table, role, export.who, taken)
    found = candidates(table, [*export.who, ROLES[role][0]], taken)
    if not found:  # a column such as Email may be the object's own
        found = [
            name for name in candidates(table, ROLES[role], taken) if not same_groups(table, name, what[0])
        ]
    if not found:
        return []
    if len(found) > 1:
        found = [name for name in found if _slot_counts(cells[name], cells[what[0]]) is None] or found
    who = best_id(table, found, role)
    if _is_slot(cells[who], cells[what[0]], who):
        raise InputError(
            f"Column {who!r} seems to number the reviews 1, 2, 3 afresh for each {what[0]}, so no one's "
            f"bias can be found. Pass `{role}=` with a column of people (there are {quoted(cells.columns)}), "
            f'or `{role}="{who}"` if each number is one person throughout.'
        )
    for true_id in candidates(table, [export.true_id], [*taken, who]) if export.true_id else ():
        if cells[true_id].nunique() > cells[who].nunique():
            table.notes.append(f"Two people share a name, so {true_id!r} tells them apart.")
            return [true_id]
    return [who]


def values(table: Table, request: Request, what: list[str], taken: Collection[str]) -> list[str]:
    """Every column that could be the score or the label. A confidence never is."""
    taken = [*taken, *(name for name in table.cells if mentions(name, CONFIDENCE))]
    sure, vague = ROLES[request.value]
    if request.value == "label":
        return candidates(table, [*table.export.value, sure, vague], taken) or _varying(table, what, taken)
    if request.who == "worker":  # which label was chosen says nothing of whether it was right
        sure, taken = f"(is)? correct|{sure}", taken + table.named(ROLES["label"][0])
    if found := candidates(table, [*table.export.value, sure], taken):
        return found
    rest = [name for name in table.cells if name not in taken]
    fair = [name for name in rest if not mentions(name, DERIVED, REMARK, "max|possible")]
    if found := [name for name in fair if mentions(name, f"({SCORE})s?|overall") and _is_free(table, name)]:
        return found
    last = fair if len(rest) == 1 and len(table.cells.columns) == 3 and not mentions(rest[0], FACT) else []
    named = candidates(table, [vague], taken)
    found = named or _varying(table, what, taken) or last
    scores = [name for name in found if could_be_scores(table.cells[name], request.all_scales(table))]
    return scores or [name for name in named if key(name) != "note" and table.cells[name].nunique() <= LEVELS]


def other_scores(table: Table, taken: Collection[str], scales: Sequence[Levels]) -> list[str]:
    """The columns, not blank or taken, that could hold scores by their cells and are not named otherwise."""
    fair = [name for name in table.cells if is_named(name, VERDICT) or not is_bookkeeping(name)]
    return [
        name for name in fair if _is_free(table, name, taken) and could_be_scores(table.cells[name], scales)
    ]


def _varying(table: Table, what: list[str], taken: Collection[str]) -> list[str]:
    """In an export whose answers may have any name, the columns that differ between people on one task."""
    if not what or not table.export.bookkeeping:
        return []
    others = table.cells[candidates(table, [f"(?!({table.export.bookkeeping})$).*"], taken)]
    return list(others.columns[others.groupby(table.cells[what[0]]).nunique().max() > 1])


def criterion(
    table: Table, request: Request, keys: list[str], taken: Collection[str]
) -> dict[str, list[str]]:
    """A column of criteria, if the reader takes one and it explains why the ``keys`` columns repeat."""
    if "criterion" not in request.named or "criterion" in request.choices:
        return {}
    found = [
        name
        for name in candidates(table, ROLES["criterion"], [*keys, *taken])
        if 2 * table.cells.duplicated([*keys, name]).sum() < table.cells.duplicated(keys).sum()
    ]
    return {"criterion": [the_one(found, "criterion")]} if found else {}


def candidates(table: Table, patterns: Sequence[str], taken: Collection[str] = ()) -> list[str]:
    """The columns, not blank or taken, that fit the first pattern that any fits."""
    fits = ([name for name in table.named(pattern) if _is_free(table, name, taken)] for pattern in patterns)
    return next(filter(None, fits), [])


def the_one(found: Sequence[str], role: str) -> str:
    """The only candidate."""
    if len(found) > 1:
        raise InputError(f"The {role} could be any of {quoted(found)}. Pass `{role}=` with the right one.")
    return found[0]


def missing(table: Table, role: str, taken: Collection[str] = (), hint: str = "") -> InputError:
    """The error for a role that no column plays."""
    if blank := [name for name in table.named(ROLES[role][0]) if not _is_free(table, name)]:
        return NotHereError(f"Column {quoted(blank)} is blank. Fill it in, or pass `{role}=` with another.")
    if any(re.fullmatch(NUMBER, name) for name in table.cells):
        hint += " If the file has no header row, add one."
    free = [name for name in table.cells if name not in taken]
    step = (
        f"Pass `{role}=` with one of {quoted(free)}" if free else "Export the file again with such a column"
    )
    return NotHereError(f"No column is named like the {role}. {step}.{hint}")


def best_id(table: Table, found: Sequence[str], role: str) -> str:
    """The best of several columns of ids. An id beats a name, but team or student is the user's choice."""
    if len(found) == 1:
        return found[0]

    def part(name: str, group: str) -> str:
        matches = filter(None, (is_named(name, pattern) for pattern in ROLES[role]))
        return next((match.groupdict().get(group, key(name)) for match in matches), key(name))

    def faults(name: str) -> tuple[int, int]:
        fits = (place for place, suffix in enumerate(SUFFIXES) if is_named(part(name, "suffix"), suffix))
        return (table.cells[name] == "").sum(), next(fits, len(SUFFIXES))

    best: dict[str, str] = {}
    for name in sorted(found, key=faults):
        best.setdefault(part(name, "noun"), name)
    rivals = list(best.values())
    if role in best or all(same_groups(table, rivals[0], name) for name in rivals[1:]):
        return best.get(role, rivals[0])
    return the_one(rivals, role)


def same_groups(table: Table, first: str, second: str) -> bool:
    """Whether two columns are two names for the same things."""
    pairs = distinct_pairs(table.cells[first], table.cells[second])
    return pairs.who.is_unique and pairs.what.is_unique


def _is_free(table: Table, name: str, taken: Collection[str] = ()) -> bool:
    return name not in taken and bool((table.cells[name] != "").any())


def distinct_pairs(who: pd.Series, what: pd.Series) -> pd.DataFrame:
    """The pairs of cells that occur side by side, neither of them blank."""
    return pd.DataFrame({"who": who, "what": what})[(who != "") & (what != "")].drop_duplicates()


def _slot_counts(who: pd.Series, what: pd.Series) -> pd.Series | None:
    """Each object's number of reviews, if every object's graders are just 1, 2, 3 and so on."""
    if not who.head(20).str.fullmatch(f"{SLOT}|").all() or who.nunique() > 20:
        return None
    pairs = distinct_pairs(who, what)
    numbers = {name: int(match[1]) for name in who.unique() if (match := re.fullmatch(SLOT, name))}
    slots = pairs.who.map(numbers).groupby(pairs.what)
    return slots.count() if (slots.max() == slots.count()).all() else None


def _is_slot(who: pd.Series, what: pd.Series, name: str) -> bool:
    """Whether numbers given afresh for each object are likelier than a panel who all graded everything."""
    counts = None if key(name) in ("grader", "worker") else _slot_counts(who, what)
    if counts is None or len(counts) < 2:
        return False
    says_so = (
        is_named(name, "(reviewer|referee) (number|no|nr|num)") or who.str.match("(?i)reviewer|referee").all()
    )
    return bool(says_so or (counts < counts.max()).sum() >= 3)
