"""The one call to CVXPY: convexity, every solver status, and which terms conflict."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import cvxpy as cp
import numpy as np
from cvxpy.atoms.pnorm import Pnorm
from cvxpy.constraints import Equality, Inequality

from .errors import GradefixWarning, InfeasibleError, InputError, NonConvexError, SolverError
from .text import listing

INFEASIBLE = (cp.INFEASIBLE, cp.INFEASIBLE_INACCURATE)
UNBOUNDED = (cp.UNBOUNDED, cp.UNBOUNDED_INACCURATE)
PATIENT = {"min_switch_step_length": 0.01, "min_terminate_step_length": 1e-7}
ATTEMPTS: list[dict[str, Any]] = [
    {},
    {"max_step_fraction": 0.8, "max_iter": 500},
    {"max_step_fraction": 0.8, "max_iter": 500, **PATIENT},
    {"max_step_fraction": 0.5, "max_iter": 500, **PATIENT},
]

Cost = tuple[str, cp.Expression]
Rule = tuple[str, list[cp.Constraint]]


def evaluate(name: str, function: Callable[[Any], object], variables: object) -> object:
    """Call a user's function."""
    try:
        return function(variables)
    except NotImplementedError as error:
        raise InputError(
            f"CVXPY cannot express {name}: {error} Use <=, >= or ==, with a margin if need be."
        ) from error


def cost(name: str, value: object) -> Cost:
    """A term of the objective under its name, checked to be one convex number."""
    if not isinstance(value, cp.Expression) or not value.is_scalar():
        raise InputError(
            f"The penalty {name} must return one CVXPY number. Add up a vector with cvxpy.sum, "
            "and pass a comparison as a constraint."
        )
    if not value.is_convex():
        raise NonConvexError(
            f"The penalty {name} is not convex by CVXPY's rules. Build it from convex functions such as "
            "cvxpy.abs, cvxpy.pos or cvxpy.sum_squares, and do not multiply or divide two unknowns."
        )
    return name, value


def rule(name: str, value: object) -> Rule:
    """One or several constraints under one name, checked to be convex."""
    parts: list[Any] = list(value) if isinstance(value, list | tuple) else [value]
    if not all(isinstance(part, cp.Constraint) for part in parts):
        raise InputError(
            f"The constraint {name} must return a comparison of CVXPY expressions (<=, >= or ==), "
            "or a list of them."
        )
    if not all(part.is_dcp() for part in parts):
        raise NonConvexError(
            f"The constraint {name} is not convex by CVXPY's rules. Write it as convex <= concave or "
            "affine == affine, and do not multiply or divide two unknowns."
        )
    return name, parts


def own_rule(name: str, function: Callable[[Any], object], variables: object) -> Rule:
    """The constraints that a user's function returns, checked, and in units that suit Clarabel."""
    return name, [_rescaled(part) for part in rule(name, evaluate(name, function, variables))[1]]


@dataclass(frozen=True)
class Program:
    """A convex program whose parts keep the names that the user knows them by.

    ``definitions`` are the constraints that only say what the variables mean. They are never blamed.
    """

    costs: Sequence[Cost]
    rules: Sequence[Rule] = ()
    definitions: Sequence[cp.Constraint] = field(default=())

    @cached_property
    def problem(self) -> cp.Problem:
        """The plain CVXPY problem."""
        objective = sum((value for _, value in self.costs), start=cp.Constant(0))
        return cp.Problem(cp.Minimize(objective), self._constraints(self.rules))

    def solve(self, **options: Any) -> bool:
        """Solve with Clarabel, which takes ``options``. Return whether it reached full accuracy.

        Raises
        ------
        InfeasibleError
            With a minimal set of conflicting terms.
        SolverError
            If the program is unbounded, or the solver failed or ran into a limit.
        """
        status = _status(self.problem, options)
        if status in INFEASIBLE:
            conflict = self._conflict()
            terms = listing(conflict, most=len(conflict))
            what = "These terms cannot all hold" if len(conflict) > 1 else "This term cannot hold"
            raise InfeasibleError(f"{what}: {terms}. Drop or loosen one.", conflict)
        if status in UNBOUNDED:
            raise SolverError(
                f"The objective ({listing([name for name, _ in self.costs])}) can fall without end. "
                "Give each penalty a lowest value, or bound what it rewards with a constraint."
            )
        if status == cp.OPTIMAL_INACCURATE:
            warnings.warn(
                "Clarabel reached only reduced accuracy: trust about three digits of the result.",
                GradefixWarning,
                stacklevel=3,
            )
        elif status != cp.OPTIMAL:
            cause = "ran into its iteration or time limit" if status == cp.USER_LIMIT else "made no progress"
            raise SolverError(
                f"Clarabel {cause} before it found an optimum, so there is no result. "
                "Use fewer terms, or constants closer to the size of the data."
            )
        return status == cp.OPTIMAL

    def _constraints(self, rules: Sequence[Rule]) -> list[cp.Constraint]:
        return [*self.definitions, *(part for _, parts in rules for part in parts)]

    def _conflict(self) -> list[str]:
        """Drop each rule in turn, and leave it out if the rest still conflict."""
        needed = list(self.rules)
        for candidate in self.rules:
            rest = [other for other in needed if other is not candidate]
            if rest and _status(cp.Problem(cp.Minimize(0), self._constraints(rest)), {}) in INFEASIBLE:
                needed = rest
        return [name for name, _ in needed]


def _status(problem: cp.Problem, options: dict[str, Any]) -> str:
    """Solve, and again more warily if Clarabel stalls. Power cones need shorter steps from the start."""
    for attempt in ATTEMPTS[Pnorm in problem.atoms() :]:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Solution may be inaccurate")  # said in our own words
            try:
                problem.solve(solver=cp.CLARABEL, warm_start=False, **attempt | options)
                status = problem.status
            except cp.SolverError:
                status = cp.SOLVER_ERROR
        if status != cp.SOLVER_ERROR:
            break
    return status


def _rescaled(constraint: cp.Constraint) -> cp.Constraint:
    """A user's affine constraint in units of its own size, since points may be millionths or billions."""
    unknowns = constraint.variables()
    if not isinstance(constraint, Equality | Inequality) or not constraint.expr.is_affine():
        return constraint
    values = []
    for step in (0, 1):
        for unknown in unknowns:
            unknown.save_value(step * np.cos(np.arange(unknown.size) ** 2).reshape(unknown.shape))
        values.append(constraint.expr.value)
    for unknown in unknowns:
        unknown.save_value(None)
    size = np.max(np.abs(values[1] - values[0]), initial=0)
    return (
        constraint
        if size == 0 or 1e-2 < size < 1e2
        else type(constraint)(constraint.expr / size, cp.Constant(0))
    )
