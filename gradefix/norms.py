"""The p-norm for every p from 1 to infinity."""

from __future__ import annotations

from numbers import Real
from typing import TYPE_CHECKING

from .errors import InputError

if TYPE_CHECKING:
    import cvxpy as cp


def check_power(p: float) -> None:
    """Refuse a p that gives no norm."""
    if not isinstance(p, Real) or not p >= 1:
        raise InputError(f"A p-norm needs a number from 1 to infinity, not {p!r}. Try 1, 2 or float('inf').")


def pnorm(vector: cp.Expression, p: float) -> cp.Expression:
    """The exact p-norm, by power cones. Left to itself, CVXPY rounds p to a nearby fraction."""
    import cvxpy as cp

    check_power(p)
    return cp.pnorm(vector, p, approx=p == 2)  # type: ignore[arg-type]
