"""What a reader looks for in a table, and where it turned out to be."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import ClassVar

from .cells import Levels
from .table import Table, listed


@dataclass(frozen=True)
class Request:
    """What a reader calls the three parts of an entry, and the user's options."""

    who: str
    what: str
    value: str
    rows: str  # the role that the rows of a wide table play, unless its header says otherwise
    named: Mapping[str, str | Sequence[str] | None] = field(default_factory=dict)  # columns, by role
    wide: bool = False
    levels: Levels | None = None
    decimal: str | None = None
    scales: Sequence[Levels] = ()  # word scales that need no option
    keep_blanks: bool = False  # list a missing score as NaN
    numeric: ClassVar = ("score", "weight")

    @property
    def roles(self) -> list[str]:
        """The roles that an entry may have, in order."""
        return [self.who, self.what, self.value, "criterion", "weight"]

    @property
    def choices(self) -> dict[str, list[str]]:
        """The columns that the user named, for each role that has any."""
        return {role: listed(names) for role, names in self.named.items() if names}

    def all_scales(self, table: Table) -> list[Levels]:
        """The word scales to try on a table, the user's first."""
        return [*([self.levels] if self.levels else []), *table.export.scales, *self.scales]

    def other(self, role: str) -> str:
        """The object for the grader, and the grader for the object."""
        return self.what if role == self.who else self.who


@dataclass(frozen=True)
class Layout:
    """Each role's columns: one for the whole row, or one for each column of values."""

    columns: dict[str, list[str]]
    heading: str = ""  # a role that has no column, since each column of values stands for one of its ids
    headings: Sequence[str] = ()  # those ids, where they are not the columns' names

    @property
    def used(self) -> set[str]:
        """Every column that plays a role."""
        return {name for names in self.columns.values() for name in names}
