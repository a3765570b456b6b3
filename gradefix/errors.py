"""What gradefix raises. Every message names the cause and a next step.

A message writes an option in backticks, as Python would pass it: `disconnected="separate"`, `score=`.
The command line rewrites those as its own flags.
"""

from collections.abc import Hashable, Sequence


class GradefixError(Exception):
    """The base of every error that gradefix raises on purpose."""


class InputError(GradefixError, ValueError):
    """The data or an option cannot be used as given."""


class TooLargeError(InputError):
    """The job is past a stated limit, and was refused before it started."""


class DisconnectedError(InputError):
    """No chain of shared objects joins some of the graders. ``groups`` holds each group's graders."""

    def __init__(self, message: str, groups: Sequence[Sequence[Hashable]] = ()) -> None:
        super().__init__(message)
        self.groups = groups


class UnsupportedError(GradefixError):
    """The request is sound, but not for this kind of model or back end."""


class NonConvexError(GradefixError):
    """A term is not convex by CVXPY's rules."""


class InfeasibleError(GradefixError):
    """No answer meets every constraint. ``conflict`` is a minimal set of terms that cannot all hold."""

    def __init__(self, message: str, conflict: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.conflict = list(conflict)


class CollapseError(GradefixError):
    """The optimum erases the differences between objects. ``graders`` holds those who caused it."""

    def __init__(self, message: str, graders: Sequence[Hashable] = ()) -> None:
        super().__init__(message)
        self.graders = list(graders)


class SolverError(GradefixError):
    """The solver stopped without an optimum."""


class GradefixWarning(UserWarning):
    """The result stands, but deserves a second look."""
