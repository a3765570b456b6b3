"""Numbered slots side by side: "Reviewer 1, Score 1, Reviewer 2, Score 2"."""

import re
from collections import defaultdict

from ...errors import InputError
from .. import columns
from ..names import CONFIDENCE, GRADER, REMARK, ROLES, is_named, mentions, words
from ..request import Layout, Request
from ..table import Table, quoted

NUMBERED = re.compile(
    r"(?P<before>\D*?) ?(no )?(?P<slot>\d+|(?<= )[a-f]\b)(st\b|nd\b|rd\b|th\b)?(?P<after>.*)"
)
ORDINALS = {"first": "1", "second": "2", "third": "3", "fourth": "4", "fifth": "5", "sixth": "6"}


def pairs_layout(table: Table, request: Request) -> Layout | None:
    """The layout, if the table has numbered columns of both ids and values."""
    series = _series(table)

    def stems(role: str, pattern: str) -> list[str]:
        if role in request.choices:
            pattern = "|".join(re.escape(_stem(name)[0].replace(" ", "")) for name in request.choices[role])
        return [stem for stem in series if is_named(stem, pattern)]

    values = stems(request.value, f"({GRADER}|review|r)? s? ({ROLES[request.value][0]})")
    if request.value not in request.choices:
        values = [stem for stem in values if not mentions(stem, CONFIDENCE, REMARK)]
    # Either people are listed beside each object, or objects beside each person.
    slotted = {role: stems(role, ROLES[role][0]) for role in (request.who, request.what)}
    role = request.who if slotted[request.who] else request.what
    if not values or not slotted[role]:
        return None
    firsts = {next(iter(series[stem].values())): stem for stem in slotted[role]}
    people = series[firsts[columns.best_id(table, list(firsts), role)]]
    if request.value not in request.choices:
        values = [columns.the_one(values, request.value)]
    weights = stems("weight", "$^")[:1]
    used = [people, *(series[stem] for stem in values + weights)]
    complete = set.intersection(*map(set, used))
    if odd := [name for names in used for slot, name in names.items() if slot not in complete]:
        raise InputError(
            f"The columns come in numbered sets, but one is missing beside {quoted(odd)}. Add it."
        )

    places = [(slot, stem) for slot in people for stem in values]
    found = {role: [people[slot] for slot, _ in places]}
    found[request.value] = [series[stem][slot] for slot, stem in places]
    if weights:
        found["weight"] = [series[weights[0]][slot] for slot, _ in places]
    found |= {
        part: [table.column(own[0], part)] for part, own in request.choices.items() if part not in found
    }
    other, taken = request.other(role), [name for names in series.values() for name in names.values()]
    found[other] = found.get(other) or columns.ids(table, other, (), taken)
    if not found[other]:
        raise columns.missing(table, other, taken)
    return Layout(found, "criterion" if len(values) > 1 else "", [stem for _, stem in places])


def nameless_slots(table: Table, request: Request) -> list[str]:
    """Columns such as "Score 1, Score 2", which number the values and do not say whose they are."""
    numbered = (names for stem, names in _series(table).items() if is_named(stem, ROLES[request.value][0]))
    return list(next(numbered, {}).values())


def _stem(name: str) -> tuple[str, str]:
    """``_stem("Reviewer 2 score")`` is ("reviewer score", "2"). A name with no number is the first."""
    match = NUMBERED.fullmatch(" ".join(ORDINALS.get(word, word) for word in words(name).split()))
    return ((match["before"] + match["after"]).strip(), match["slot"]) if match else (words(name), "1")


def _series(table: Table) -> dict[str, dict[str, str]]:
    """The columns that differ only by a number, by their stem and then that number."""
    series: dict[str, dict[str, str]] = defaultdict(dict)
    for name in table.cells:
        stem, slot = _stem(name)
        if slot not in series[stem] or words(name) != stem:
            series[stem][slot] = name
    return {stem: names for stem, names in series.items() if len(names) > 1}
