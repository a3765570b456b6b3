"""How a table is laid out: one row an entry, one column a grader, or "Reviewer 1, Score 1, Reviewer 2"."""

from dataclasses import replace

from ...errors import InputError
from .. import columns
from ..request import Layout, Request
from ..table import Table, quoted
from .doubts import refuse_constant, refuse_namesakes
from .pairs import pairs_layout
from .wide import wide_layout


def find_layout(table: Table, request: Request) -> Layout:
    """The layout that the header and the user's options describe."""
    for role in (request.who, request.what):
        if len(parts := request.choices.get(role, [])) > 1:
            request = replace(request, named={**request.named, role: _join(table, parts, role)})
    layout = _layout(table, request)
    if not table.export.tool:
        refuse_constant(table, layout, request)
        refuse_namesakes(table, layout, request)
    return layout


def _join(table: Table, parts: list[str], role: str) -> str:
    """Put one column in the place of several that make an id together, and give its name."""
    names = list(dict.fromkeys(table.column(part, role) for part in parts))
    joined = table.cells[names[0]]
    for name in names[1:]:
        joined = joined + " / " + table.cells[name]
    table.cells = table.cells.drop(columns=names).assign(**{" / ".join(names): joined.str.strip(" /")})
    return " / ".join(names)


def _layout(table: Table, request: Request) -> Layout:
    if not (request.wide and request.value in request.choices) and (pairs := pairs_layout(table, request)):
        return pairs
    found = {role: [table.column(name, role) for name in names] for role, names in request.choices.items()}
    taken = [name for names in found.values() for name in names]
    if len(set(taken)) < len(taken):
        raise InputError(f"One column cannot play two roles, but the options name {quoted(taken)}.")

    if request.what not in found:
        found[request.what] = columns.ids(table, request.what, table.export.what, taken)
    what = found[request.what]
    if request.who not in found:
        found[request.who] = columns.people(table, request.who, what, taken + what)
    who = found[request.who]
    if request.value not in found:
        found[request.value] = columns.values(table, request, what, taken + who + what)
    values = found[request.value]
    if request.wide or not (who and what and values):
        return wide_layout(table, request, found)

    if request.value not in request.choices:
        columns.the_one(values, request.value)
    if len(values) > 1:
        if "criterion" in found:
            raise InputError("Pass either several columns for `score=` or one for `criterion=`, not both.")
        return Layout(found, heading="criterion")
    return Layout(columns.criterion(table, request, who + what, taken + values) | found)
