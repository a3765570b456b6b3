"""How a table is laid out: one row an entry, one column a grader, or "Reviewer 1, Score 1, Reviewer 2"."""

from ...errors import InputError
from .. import columns
from ..request import Layout, Request
from ..table import Table, quoted
from .pairs import pairs_layout
from .wide import wide_layout


def find_layout(table: Table, request: Request) -> Layout:
    """The layout that the header and the user's options describe."""
    if not request.wide and (pairs := pairs_layout(table, request)):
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
